"""The k commonest itemsets, with all that tie with the k-th."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

import numpy as np

from apriori_home.arrays import Int64Array
from apriori_home.mining.found import Found
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search
from apriori_home.mining.threads import Team, interruptibly
from apriori_home.mining.tree import BATCH_IN_PASSING, SearchTree


def kth_count(rows: Rows, search: Search, k: int) -> int:
    """The highest minimum count, from `search.min_count` up, that leaves k sets.

    The threshold falls by halves until there are enough. A trial stops as soon as there are far too many,
    and the next one then bisects.
    """
    enough, too_high = 0, rows.n_baskets + 1
    while max(enough + 1, search.min_count) < too_high:
        trial = max((enough + too_high) // 2, search.min_count)
        counts = _counts(rows, replace(search, min_count=trial), most=4 * k + 100_000)
        if counts is None:
            enough = trial
        elif len(counts) < k:
            too_high = trial
        else:
            return _kth_largest(counts, k)
    return max(enough, search.min_count)


def commonest(batches: Iterable[Found], k: int) -> Found:
    """Holds little more than the answer at any time."""
    kept: list[Found] = []
    least, waiting, settled = 0, 0, 0

    def settle() -> Found:
        found = Found.joined(kept)
        cut = _kth_largest(found.counts, k) if len(found) > k else 0
        return found.take(np.flatnonzero(found.counts >= cut))

    for batch in batches:
        kept.append(batch.take(np.flatnonzero(batch.counts >= least)))
        waiting += len(kept[-1])
        if waiting > k + settled:
            kept = [settle()]
            least, waiting, settled = int(kept[0].counts.min()), 0, len(kept[0])
    return settle()


def _kth_largest(counts: Int64Array, k: int) -> int:
    return int(np.partition(counts, -k)[-k])


def _counts(rows: Rows, search: Search, most: int) -> Int64Array | None:
    tree = interruptibly(lambda: SearchTree(rows, search))
    parts, n_sets = [np.zeros(0, np.int64)], 0
    with closing(Team(tree, threads=1).batches(BATCH_IN_PASSING)) as batches:
        for _, found in batches:
            parts.append(found.counts.copy())
            n_sets += len(found)
            if n_sets > most:
                return None
    return np.concatenate(parts)
