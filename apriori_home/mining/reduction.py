"""Making rows fewer and shorter before they are mined or sent."""

from collections.abc import Sequence

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array, occurrences, offsets_of, take_slices
from apriori_home.mining.rows import Rows


def item_counts(rows: Rows) -> Int64Array:
    """How many baskets hold each item."""
    if rows.n_baskets == len(rows):
        return occurrences(rows.items, rows.n_items)
    weights = np.repeat(rows.weights, np.diff(rows.offsets))
    return np.bincount(rows.items, weights, rows.n_items).astype(np.int64)


def rows_holding(rows: Rows, items: Sequence[int]) -> Rows:
    if not items:
        return rows
    hits = np.searchsorted(rows.offsets, np.flatnonzero(np.isin(rows.items, items)), side="right") - 1
    chosen = np.flatnonzero(np.bincount(hits) == len(items))
    return Rows(*take_slices(rows.offsets, rows.items, chosen), rows.weights[chosen], rows.n_items)


def reduce_rows(rows: Rows, new_ids: Int32Array) -> Rows:
    """Renames item i to `new_ids[i]` (-1 drops it), sorts rows, drops empty ones and merges equal ones."""
    renamed = new_ids[rows.items]
    kept = renamed >= 0
    offsets = offsets_of(kept)[rows.offsets]
    items, lengths = renamed[kept], np.diff(offsets)
    by_length = np.argsort(lengths, kind="stable")
    tables, weights = [np.zeros((0, 0), np.int32)], [rows.weights[:0]]
    for group in np.split(by_length, np.flatnonzero(np.diff(lengths[by_length])) + 1):
        if len(group) and (length := int(lengths[group[0]])):
            table = np.sort(take_slices(offsets, items, group)[1].reshape(-1, length), axis=1)
            distinct, twin = np.unique(table.view(f"V{4 * length}").ravel(), return_inverse=True)
            tables.append(distinct.view(np.int32).reshape(-1, length))
            weights.append(np.bincount(twin, rows.weights[group]).astype(np.int32))
    return Rows(
        offsets_of(np.concatenate([np.full(*table.shape) for table in tables])),
        np.concatenate([table.ravel() for table in tables]),
        np.concatenate(weights),
        int(new_ids.max(initial=-1)) + 1,
    )
