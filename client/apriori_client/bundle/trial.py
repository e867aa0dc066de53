"""Runs a fresh build once, so that one which cannot mine never reaches a volunteer."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from apriori_client.bundle.steps import run
from apriori_client.main import UNDER_BOINC_WRAPPER
from apriori_home.errors import AprioriError
from apriori_home.grid.dataset import encode_rows
from apriori_home.grid.protocol import DATA_FILE, RESULT_FILE, WORKUNIT_FILE
from apriori_home.grid.result import Result
from apriori_home.grid.workunit import Assignment, DataFile, Workunit
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search

# The baskets {0, 1, 2}, {0, 1} and {1, 2}, and how many itemsets of each length lie in two of them.
_ROWS = Rows(np.array([0, 3, 5, 7]), np.array([0, 1, 2, 0, 1, 1, 2], np.int32), np.ones(3, np.int32), 3)
_FREQUENT = {1: 3, 2: 2}


def try_out(launcher: Path, archives: Sequence[Path], folder: Path) -> None:
    data = encode_rows(_ROWS)
    described = DataFile(DATA_FILE, len(data), "", hashlib.sha256(data).hexdigest(), 3, 3)
    workunit = Workunit("trial", Assignment(described, Search(min_count=2), True, 1, 1 << 20), WHOLE_SEARCH)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        slot = Path(name)
        for file in (launcher, *archives):
            shutil.copy(file, slot)
        (slot / DATA_FILE).write_bytes(data)
        (slot / WORKUNIT_FILE).write_bytes(workunit.encode())
        remedy = "set APRIORI_CACHE to a folder where programs may run"
        run("run a trial task", remedy, slot / launcher.name, UNDER_BOINC_WRAPPER, folder=slot)
        result = Result.decode((slot / RESULT_FILE).read_bytes(), workunit)
    if [leaf.by_length for leaf in result.mined] != [_FREQUENT]:
        raise AprioriError("the volunteers' app, as built here, gives a wrong answer; report this")
