"""Makes the rows that travel: frequent items only, under random ids, merged and shuffled."""

from dataclasses import dataclass, replace

import numpy as np

from apriori_home.arrays import Int32Array, take_slices
from apriori_home.mining.reduction import item_counts, reduce_rows
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search


@dataclass(frozen=True, eq=False)
class Scrambled:
    rows: Rows
    search: Search
    ids: Int32Array  # each item's new id, or -1 if it stays at home


def scramble(rows: Rows, search: Search) -> Scrambled:
    random = np.random.default_rng()
    travels = item_counts(rows) >= search.min_count
    travels[list(search.required)] = True
    ids = np.full(rows.n_items, -1, np.int32)
    ids[travels] = random.permutation(np.count_nonzero(travels))
    reduced = reduce_rows(rows, ids)
    order = random.permutation(len(reduced))
    return Scrambled(
        Rows(*take_slices(reduced.offsets, reduced.items, order), reduced.weights[order], reduced.n_items),
        replace(
            search,
            # Past these, any number means the same, and a workunit has no room for the largest.
            min_count=min(search.min_count, rows.n_baskets + 1),
            min_length=min(search.min_length, rows.n_items + 1),
            max_length=search.max_length and min(search.max_length, rows.n_items + 1),
            required=tuple(int(ids[item]) for item in search.required),
            excluded=tuple(int(ids[item]) for item in search.excluded if travels[item]),
        ),
        ids,
    )
