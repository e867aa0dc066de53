"""Runs a compiled miner within a memory limit, in a way that Ctrl-C can stop, and filters what it finds."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from math import comb
from typing import Any, NamedTuple

import numpy as np
import psutil

from apriori_home.errors import TooLargeError
from apriori_home.mining.classic.apriori import apriori
from apriori_home.mining.classic.charm import charm
from apriori_home.mining.classic.compiling import compiled, prepare
from apriori_home.mining.classic.eclat import eclat
from apriori_home.mining.classic.run import HEADER, METER, Run
from apriori_home.mining.classic.selection import select
from apriori_home.mining.classic.vertical import intersection, root_class, weight_and_sum
from apriori_home.mining.found import Found
from apriori_home.mining.rows import MAX_BASKETS, Rows
from apriori_home.mining.search import Search, Target

# Each miner with its further argument: whether it may switch to diffsets.
_MINERS: dict[str, tuple[Callable[..., None], tuple[bool, ...]]] = {
    "apriori": (apriori, ()),
    "eclat": (eclat, (False,)),
    "declat": (eclat, (True,)),
    "charm": (charm, (True,)),
}
# The tape, the answer copied from it and the search each get a share of the memory.
_SHARES = 3
_TAPE_ENTRY_BYTES = 4
_ITEMS_PROBED = 200
_POLL_SECONDS = 0.1


class Outcome(NamedTuple):
    """The answer, the entries of all tidsets or diffsets made, and the most working memory held at once."""

    found: Found
    tids_stored: int
    peak_bytes: int


def run_miner(algorithm: str, rows: Rows, search: Search, max_bytes: int) -> Outcome:
    max_bytes = min(max_bytes, psutil.virtual_memory().available)
    run = _new_run(rows, search, max_bytes // _SHARES)
    miner, settings = _MINERS[algorithm]
    prepare(miner, (run, *settings), algorithm)

    if search.target == Target.ALL and _cannot_fit(run):
        run.meter["stopped"] = True
    else:
        _run_interruptibly(miner, run, settings)
    if run.meter["stopped"]:
        other_ways = (
            "set --max-length, use --target closed" if search.target == Target.ALL else "use --target maximal"
        )
        raise TooLargeError(
            f"{algorithm} needs more than the limit of {max_bytes / 2**20:,.0f} MB of memory for this. "
            f"Raise the threshold, {other_ways}, or use --count with --algorithm auto."
        )
    found = select(run.tape[: run.meter["tape_used"]], search, rows.n_items)
    return Outcome(found, int(run.meter["tids_stored"]), int(run.meter["peak_bytes"]))


def _new_run(rows: Rows, search: Search, share: int) -> Run:
    capped = search.target == Target.ALL and search.max_length is not None
    # One type for every array, or numba would compile again for each.
    return Run(
        offsets=np.require(rows.offsets, np.int64, ["C", "W"]),
        items=np.require(rows.items, np.int32, ["C", "W"]),
        weights=np.require(rows.weights, np.int32, ["C", "W"]),
        n_items=int(rows.n_items),
        min_count=int(min(search.min_count, MAX_BASKETS + 1)),
        max_length=int(min(search.max_length or 1, rows.n_items) if capped else rows.n_items),
        max_bytes_held=int(share),
        tape=np.empty(share // _TAPE_ENTRY_BYTES, np.int32),  # Takes memory only as it is written.
        meter=_new_meter(),
    )


def _new_meter() -> Any:
    return np.zeros(1, METER)[0]


def _run_interruptibly(miner: Callable[..., None], run: Run, settings: tuple[bool, ...]) -> None:
    """Compiled code never sees a signal, so it runs in a thread and watches the meter."""
    with ThreadPoolExecutor(1) as pool:
        try:
            mining = pool.submit(miner, run, *settings)
            # An endless wait would miss Ctrl-C once a library such as Polars has replaced the handler.
            while not wait([mining], _POLL_SECONDS).done:
                pass
            mining.result()
        except BaseException:
            run.meter["stopped"] = True
            raise


def _cannot_fit(run: Run) -> bool:
    """Whether the subsets of a single frequent itemset already overflow the tape."""
    longest = _length_of_a_long_itemset(run._replace(meter=_new_meter()))
    lengths = range(1, min(longest, run.max_length) + 1)
    return sum(comb(longest, length) * (HEADER + length) for length in lengths) > len(run.tape)


@compiled
def _length_of_a_long_itemset(run: Run) -> int:
    """Take the commonest items in turn, each if the itemset stays frequent with it."""
    members = root_class(run, False).members
    tids, length = np.arange(len(run.weights), dtype=np.int32), 0
    for member in members[:_ITEMS_PROBED]:
        common = intersection(tids, member.tids)
        if weight_and_sum(common, run.weights)[0] >= run.min_count:
            tids, length = common, length + 1
    return length
