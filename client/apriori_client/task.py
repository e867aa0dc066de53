"""Runs the app on the files in a BOINC slot, with checkpoints."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from apriori_client.app import load_tree, mine
from apriori_client.gpu import GpuThenCpu
from apriori_client.slot import CHECKPOINT, assigned_gpu, init_field, resolve
from apriori_home.atomic import remove_drafts, write_atomically
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import DATA_FILE, RESULT_FILE, WORKUNIT_FILE
from apriori_home.grid.result import Leaf, Result
from apriori_home.grid.workunit import Workunit


def run_task(report: Callable[[float, bool], None], *, may_use_gpu: bool = True) -> None:
    """Calls `report(fraction_done, checkpointed)` after each leaf."""
    remove_drafts(Path())
    data = resolve(DATA_FILE)
    workunit = Workunit.decode(resolve(WORKUNIT_FILE).read_bytes())
    tree = load_tree(workunit.assignment, data.read_bytes())
    gpu = assigned_gpu() if may_use_gpu else None
    # The data lies in the project's folder, which outlives the slot.
    engine = None if gpu is None else GpuThenCpu(tree, gpu, data.resolve().with_name("gpu_kernels"))
    period, saved_at = float(init_field("checkpoint_period", "60")), time.monotonic()
    done = _checkpointed_leaves(workunit)
    for step in mine(tree, workunit, done, engine):
        if len(step.result.mined) < len(done):
            continue  # neither the checkpoint nor the progress may go backwards
        due = bool(step.result.returned) and time.monotonic() - saved_at >= period
        if due:
            write_atomically(CHECKPOINT, step.result.encode())
            saved_at = time.monotonic()
        report(step.fraction_done, due)
    with resolve(RESULT_FILE).open("wb") as file:
        file.write(step.result.encode())
        file.flush()
        os.fsync(file.fileno())  # the client must not learn of a result that a power cut could lose


def _checkpointed_leaves(workunit: Workunit) -> tuple[Leaf, ...]:
    with suppress(FileNotFoundError, MalformedError):
        return Result.decode(CHECKPOINT.read_bytes(), workunit).mined
    return ()
