"""The data file: the rows that every workunit of a job searches."""

import numpy as np

from apriori_home.arrays import ascend_within, offsets_of, sorted_within
from apriori_home.grid.framing import Unpacker, integer, narrowest, pack, require
from apriori_home.mining.rows import MAX_BASKETS, Rows

_MAGIC = b"apriori-home data 1\n"
_MAX_ITEMS = 2**31 - 1


def encode_rows(rows: Rows) -> bytes:
    lengths, items = np.diff(rows.offsets), sorted_within(rows.offsets, rows.items)
    heaviest = int(rows.weights.max(initial=1))
    return pack(
        _MAGIC,
        {"rows": len(rows), "items": rows.n_items, "heaviest": heaviest},
        [
            lengths.astype(narrowest(rows.n_items)),
            rows.weights.astype(narrowest(heaviest)),
            items.astype(narrowest(rows.n_items - 1)),
        ],
    )


def decode_rows(content: bytes) -> Rows:
    """Checks all that the engine relies on."""
    file = Unpacker(_MAGIC, content)
    n_rows = integer(file.header.get("rows"))
    n_items = integer(file.header.get("items"), 0, _MAX_ITEMS)
    lengths = file.array(n_items, n_rows)
    weights = file.array(integer(file.header.get("heaviest"), 1, MAX_BASKETS), n_rows).astype(np.int32)
    offsets = offsets_of(lengths.astype(np.int64))
    items = file.array(n_items - 1, int(offsets[-1])).astype(np.int32)
    file.finish()
    require(weights.all() and weights.sum(dtype=np.int64) <= MAX_BASKETS, "a weight in it is out of range")
    require(lengths.all(), "a row in it is empty")
    require(ascend_within(offsets, items), "a row's items are not in ascending order")
    return Rows(offsets, items, weights, n_items)
