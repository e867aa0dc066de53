"""Packs the wrapper and the app into the one file that BOINC clients download."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

import apriori_client
import apriori_home
from apriori_home.atomic import write_atomically
from apriori_home.grid.apps import LINUX, AppFile, AppVersion, Release

_SHEBANG = b"#!/usr/bin/env python3\n"
# In words that any Python 3 understands, so that an old one gives the volunteer a reason and no traceback.
_MAIN = """import sys

if sys.version_info < (3, 11):
    with open("boinc_temporary_exit", "w") as file:
        file.write("3600\\napriori@home needs the python3 on BOINC's PATH to be 3.11 or later\\nnotice\\n")
    sys.exit(0)

from apriori_client.wrapper import main

sys.exit(main())
"""
# The same sources must give the same bytes, for those decide whether this is a new app version.
_NO_DATE = (1980, 1, 1, 0, 0, 0)
_NOT_FOR_VOLUNTEERS = {"api.py", "bundle.py", "data", "patterns", "project.py", "store", "worker.py"}


def source_hash() -> str:
    return hashlib.sha256(build_app()).hexdigest()[:24]


def build_release() -> Release:
    sources = source_hash()
    path = user_cache_path("apriori-home", ensure_exists=True) / f"apriori_{sources}.pyz"
    write_atomically(path, build_app())
    return Release(sources, (AppVersion(LINUX, None, AppFile(path), (), under_boinc_wrapper=False),))


def build_app() -> bytes:
    file = io.BytesIO()
    file.write(_SHEBANG)
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in [("__main__.py", _MAIN.encode()), *_sources()]:
            archive.writestr(zipfile.ZipInfo(name, _NO_DATE), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _sources() -> Iterator[tuple[str, bytes]]:
    for package in (apriori_client, apriori_home):
        folder = Path(package.__path__[0])
        for path in sorted(folder.rglob("*.py")):
            if path.relative_to(folder).parts[0] not in _NOT_FOR_VOLUNTEERS:
                yield path.relative_to(folder.parent).as_posix(), path.read_bytes()
