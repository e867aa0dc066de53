"""Putting itemsets in order, and looking into them."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.arrays import Int64Array, offsets_of
from apriori_home.data.bridge import to_integers, to_mask
from apriori_home.data.labels import absent, as_labels, hint_about_codes
from apriori_home.mining.found import Found
from apriori_home.native.loader import kernels
from apriori_home.rules.kernels.layout import PACKAGE
from apriori_home.wording import listed


def lexical_ranks(sets: Found) -> Int64Array:
    """Equal sets have the same rank."""
    buffers = [None, pa.py_buffer(4 * sets.offsets), pa.py_buffer(sets.items.astype(">i4").view(np.uint8))]
    spelled = pa.Array.from_buffers(pa.large_binary(), len(sets), buffers)
    return to_integers(pc.rank(spelled, tiebreaker="dense")).astype(np.int64)


def picked(sets: Found, numbers: NDArray[Any]) -> Found:
    """As `Found.take`, with a kernel: rules have millions of sides."""
    offsets = offsets_of(sets.offsets[1:][numbers] - sets.offsets[numbers])
    items = np.empty(offsets[-1], np.int32)
    kernels(PACKAGE).copy_sets(sets.offsets, sets.items, numbers.astype(np.int32), len(numbers), items)
    return Found(offsets, items, sets.counts[numbers])


def number_marked(sets: Found, marked: NDArray[np.bool_]) -> Int64Array:
    """How many of each set's items are marked."""
    return np.diff(offsets_of(marked[sets.items])[sets.offsets])


def warn_of_unknown(basket: Sequence[str], labels: pa.StringArray) -> None:
    """A basket may hold new items. They are named, since they may as well be misspelt."""
    if unknown := absent(basket, labels):
        logging.getLogger("apriori_home").warning(
            "No rule knows of %s.%s", listed(unknown), hint_about_codes(unknown)
        )


def held_items(basket: Sequence[str], labels: pa.StringArray) -> NDArray[np.bool_]:
    warn_of_unknown(basket, labels)
    return to_mask(pc.is_in(labels, value_set=as_labels(basket)))
