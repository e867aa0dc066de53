"""Baskets as any reader finds them become Transactions: tidy labels, ids in display order, no repeats."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import Int32Array, Int64Array, take_slices
from apriori_home.data.bridge import to_arrow, to_mask, to_texts
from apriori_home.data.codes import Coded, Coder, recode
from apriori_home.data.kernels.layout import NO_ITEM, PACKAGE, SHORT_ROW, SPARE
from apriori_home.data.labels import absent, as_labels, display_order, tidy, warn_of_idle_drops
from apriori_home.data.layout import Layout
from apriori_home.data.transactions import Transactions
from apriori_home.data.weights import check_total
from apriori_home.errors import InputError
from apriori_home.mining.rows import Rows
from apriori_home.native.loader import kernels


class Cells(NamedTuple):
    """Rows of these lengths, their values laid end to end. Numbers stand for their decimal text."""

    lengths: Int32Array
    values: pa.StringArray | Int32Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Cells":
        lengths = np.fromiter(map(len, rows), np.int32, len(rows))
        return cls(lengths, to_texts([cell for row in rows for cell in row]))


class RawBaskets(NamedTuple):
    """Basket b has the items from `offsets[b]` to `offsets[b + 1]`, which may repeat or be blank.

    Every text of `items` occurs in some basket. `already_dropped` are the values of --drop-item that the
    reader has dealt with, such as codes and the names of columns.
    """

    offsets: Int64Array
    items: Coded
    layout: Layout
    weights: Int32Array | None = None
    already_dropped: Collection[str] = ()


def collect(pieces: Iterable[Cells], layout: Layout = Layout.BASKETS) -> RawBaskets:
    """Each row is a basket."""
    lengths, coder = [np.zeros(1, np.int32)], Coder()
    for piece in pieces:
        lengths.append(piece.lengths)
        if isinstance(piece.values, np.ndarray):
            coder.add_numbers(piece.values)
        else:
            coder.add(piece.values)
    offsets = np.concatenate(lengths, dtype=np.int64)
    return RawBaskets(np.cumsum(offsets, out=offsets), coder.finish(), layout)


def group(baskets: Int32Array, n_baskets: int, items: Coded, layout: Layout) -> RawBaskets:
    """Item i belongs to basket number `baskets[i]`."""
    if (baskets[1:] < baskets[:-1]).any():
        _sort_together(baskets, items.codes)
    offsets = np.searchsorted(baskets, np.arange(n_baskets + 1, dtype=np.int32))
    return RawBaskets(offsets, items.without_unused(), layout)


def assemble(raw: RawBaskets, dropped: Sequence[str]) -> Transactions:
    weights = np.ones(len(raw.offsets) - 1, np.int32) if raw.weights is None else raw.weights
    check_total(int(weights.sum(dtype=np.int64)))
    offsets, items = raw.offsets, raw.items
    if not weights.all():
        offsets, codes = take_slices(offsets, items.codes, np.flatnonzero(weights))
        items, weights = Coded(codes, items.texts).without_unused(), weights[weights > 0]
    if len(weights) == 0:
        raise InputError("There are no baskets in it. Check that it is the right data, and complete.")
    labels, ids = _number_labels(items.texts, [name for name in dropped if name not in raw.already_dropped])
    recode(items.codes, ids)
    return Transactions(
        Rows(offsets, _make_sets(offsets, items.codes), weights, len(labels)), labels, raw.layout
    )


def _number_labels(texts: pa.StringArray, dropped: Sequence[str]) -> tuple[pa.StringArray, Int32Array]:
    """The labels in display order, and the item id of each text."""
    texts = tidy(texts)
    warn_of_idle_drops(absent(dropped, texts))
    kept = np.flatnonzero(~to_mask(pc.is_in(texts, value_set=as_labels(["", *dropped]))))
    kept = kept[display_order(texts.take(to_arrow(kept)))]
    in_order, is_new = texts.take(to_arrow(kept)), np.ones(len(kept), np.bool_)
    is_new[1:] = to_mask(pc.not_equal(in_order[1:], in_order[:-1]))
    ids = np.full(len(texts), NO_ITEM, np.int32)
    ids[kept] = np.cumsum(is_new) - 1
    return in_order.filter(to_arrow(is_new)), ids


def _make_sets(offsets: Int64Array, items: Int32Array) -> Int32Array:
    """Sort each row and squeeze out repeats and NO_ITEM, in place. Returns the part of `items` in use."""
    for row in np.flatnonzero(np.diff(offsets) > SHORT_ROW).tolist():
        items[offsets[row] : offsets[row + 1]].sort()
    scratch = np.empty(SHORT_ROW + SPARE, np.int64)
    return items[: kernels(PACKAGE).make_sets(offsets, len(offsets) - 1, items, scratch)]


def _sort_together(major: Int32Array, minor: Int32Array) -> None:
    """Sort pairs of non-negative numbers in place. As one word they sort far faster than by index."""
    packed = major.astype(np.int64)
    packed <<= 32
    packed |= minor
    packed.sort()
    minor[:] = packed
    packed >>= 32
    major[:] = packed
