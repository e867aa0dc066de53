"""What every miner is handed: the data, a tape for its itemsets, and a meter for its memory."""

from typing import Any, NamedTuple

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array
from apriori_home.mining.classic.compiling import compiled

METER = np.dtype(
    [
        ("tape_used", np.int64),
        ("bytes_held", np.int64),
        ("peak_bytes", np.int64),
        ("tids_stored", np.int64),
        ("stopped", np.int64),
    ]
)
# On the tape an itemset is its length, its support and then its items.
HEADER = 2


class Run(NamedTuple):
    """The rows are as in Rows, and a row's index is its tid. Another thread may set `meter["stopped"]`."""

    offsets: Int64Array
    items: Int32Array
    weights: Int32Array
    n_items: int
    min_count: int
    max_length: int
    max_bytes_held: int
    tape: Int32Array
    meter: Any


@compiled
def row(run: Run, tid: int) -> Int32Array:
    return run.items[run.offsets[tid] : run.offsets[tid + 1]]


@compiled
def record(run: Run, itemset: Int32Array, support: int) -> None:
    start = run.meter["tape_used"]
    if start + HEADER + len(itemset) > len(run.tape):
        run.meter["stopped"] = True
        return
    run.tape[start], run.tape[start + 1] = len(itemset), support
    for index, item in enumerate(itemset):
        run.tape[start + HEADER + index] = item
    run.meter["tape_used"] += HEADER + len(itemset)


@compiled
def recorded_at(tape: Int32Array, start: int) -> Int32Array:
    return tape[start + HEADER : start + HEADER + tape[start]]


@compiled
def hold(run: Run, n_bytes: int) -> None:
    """Account for working memory taken or, if negative, given back."""
    run.meter["bytes_held"] += n_bytes
    run.meter["peak_bytes"] = max(run.meter["peak_bytes"], run.meter["bytes_held"])
    if run.meter["bytes_held"] > run.max_bytes_held:
        run.meter["stopped"] = True
