"""Runs the app on the files in a BOINC slot, with checkpoints."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from apriori_client.app import load_tree, mine
from apriori_client.slot import init_field, resolve
from apriori_home.atomic import write_atomically
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import DATA_FILE, RESULT_FILE, WORKUNIT_FILE
from apriori_home.grid.result import Leaf, Result
from apriori_home.grid.workunit import Workunit

_CHECKPOINT = Path("checkpoint")


def run_task(report: Callable[[float, bool], None]) -> None:
    """Calls `report(fraction_done, checkpointed)` after each leaf."""
    data = resolve(DATA_FILE)
    # The data lies in the project's folder, which outlives the slot: the engine is compiled once per host.
    os.environ["APRIORI_CACHE"] = str(data.resolve().parent)
    workunit = Workunit.decode(resolve(WORKUNIT_FILE).read_bytes())
    tree = load_tree(workunit.assignment, data.read_bytes())
    period, saved_at = float(init_field("checkpoint_period", "60")), time.monotonic()
    for step in mine(tree, workunit, _checkpointed_leaves(workunit)):
        due = bool(step.result.returned) and time.monotonic() - saved_at >= period
        if due:
            write_atomically(_CHECKPOINT, step.result.encode())
            saved_at = time.monotonic()
        report(step.fraction_done, due)
    resolve(RESULT_FILE).write_bytes(step.result.encode())


def _checkpointed_leaves(workunit: Workunit) -> tuple[Leaf, ...]:
    with suppress(FileNotFoundError, MalformedError):
        return Result.decode(_CHECKPOINT.read_bytes(), workunit).mined
    return ()
