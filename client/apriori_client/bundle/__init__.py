"""Builds what BOINC clients download: a launcher, an archive of Python and numpy, and one of our code.

Two archives, so that a new release costs volunteers only the small one.
"""

from apriori_client.bundle.assembling import build_release as build_release
from apriori_client.bundle.sources import source_hash as source_hash
