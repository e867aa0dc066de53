"""Python iterables of baskets, and matrices."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import Int32Array
from apriori_home.data.assembly import Cells, RawBaskets, collect, group
from apriori_home.data.bridge import to_arrow, to_mask, to_texts
from apriori_home.data.codes import SMALL_NUMBERS, Coded
from apriori_home.data.layout import Layout
from apriori_home.data.options import Options
from apriori_home.data.sample import ENOUGH_ROWS
from apriori_home.errors import InputError
from apriori_home.wording import shown

_BASKETS_AT_A_TIME = 4096
_USUAL_BASKETS = {list, tuple, set, frozenset}


def read_iterable(baskets: Any, options: Options) -> RawBaskets:
    if isinstance(baskets, Mapping):
        raise InputError("A mapping is not read as baskets. Pass its values(), or make a frame of it.")
    if not isinstance(baskets, Iterable):
        raise InputError(
            f"Cannot read baskets from {type(baskets).__name__}. "
            "Pass a path, an iterable of baskets, a frame or a sparse matrix."
        )
    options.refuse_columns("an iterable of baskets")
    raw = collect(_pieces(iter(baskets)))
    if options.layout is None:
        _refuse_table(raw)
    return raw


def read_array(cells: Any, options: Options) -> RawBaskets:
    """A two-dimensional numpy array: one-hot, or a basket in each row."""
    if options.layout == Layout.ONEHOT or (options.layout is None and _holds_flags(cells)):
        return read_matrix(cells, options)
    return read_iterable(map(np.ndarray.tolist, np.asarray(cells)), options)


def _holds_flags(cells: Any) -> bool:
    kind = cells.dtype.kind
    return kind == "b" or (kind in "iuf" and bool(((cells == 0) | (cells == 1) | (cells != cells)).all()))


def read_matrix(matrix: Any, options: Options) -> RawBaskets:
    """A sparse or dense matrix. A row holds the numbers of the columns in which it is not zero or NaN."""
    if options.named_columns or options.layout not in (None, Layout.ONEHOT) or matrix.ndim != 2:
        raise InputError(
            "A matrix is read as one-hot: a row for each basket, a column for each item. "
            "Pass one with two dimensions, and no other layout or column names."
        )
    if hasattr(matrix, "tocoo"):
        cells = matrix.tocoo()
        *places, values = cells.row, cells.col, cells.data
    else:
        places = list(np.divmod(np.flatnonzero(matrix), max(1, matrix.shape[1])))
        values = np.asarray(matrix)[*places]
    baskets, columns = (indices[(values != 0) & (values == values)].astype(np.int32) for indices in places)
    labels = to_arrow(np.arange(matrix.shape[1])).cast(pa.string())
    return group(baskets, matrix.shape[0], Coded(columns, labels), Layout.ONEHOT)


def is_frame(source: object) -> bool:
    """Of pandas or Polars, or anything else that Arrow can take."""
    marks = "iloc", "__arrow_c_stream__", "__arrow_c_array__"
    return type(source).__name__ == "LazyFrame" or any(hasattr(source, mark) for mark in marks)


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def item_text(item: object) -> str:
    """The label of a value; blank for a missing one. 12, 12.0 and "12" are one item."""
    if isinstance(item, str):
        return item
    if type(item) is int:
        return str(item)
    if isinstance(item, float | np.floating):
        return "" if item != item else str(int(item)) if item.is_integer() else str(item)
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(item, bool | np.bool_):
        raise InputError("True and False are not items. Pass one-hot data as a frame or a numpy array.")
    if isinstance(item, bytes | Mapping) or (is_collection(item) and not isinstance(item, tuple)):
        raise InputError(f"An item must be text or a number, not {shown(str(item))}. Convert it first.")
    return str(item)


def item_texts(items: Iterable[Any]) -> list[str]:
    return [item if type(item) is str else item_text(item) for item in items]


def require_basket(basket: object) -> None:
    if not is_collection(basket):
        raise InputError(
            f"A basket must be a collection of items, not {shown(str(basket))}. "
            "Write each like ['tea', 'milk']."
        )


def _pieces(baskets: Iterator[Any]) -> Iterator[Cells]:
    while True:
        items: list[Any] = []
        ends = [0]
        # Each basket is copied as it comes, since a generator may fill the same list again.
        for basket in islice(baskets, _BASKETS_AT_A_TIME):
            if type(basket) not in _USUAL_BASKETS:
                require_basket(basket)
            items.extend(basket)
            ends.append(len(items))
        if len(ends) == 1:
            return
        yield Cells(np.diff(array("q", ends)).astype(np.int32), _values(items))


def _values(items: list[Any]) -> pa.StringArray | Int32Array:
    """Items that are all texts, or all small numbers, need no look at each."""
    with suppress(TypeError, OverflowError):
        if not items or isinstance(items[0], str):
            return to_texts(items)
        # True and the members of an enum would pass for numbers too.
        if all(kind is int or issubclass(kind, np.integer) for kind in set(map(type, items))):
            numbers = np.asarray(array("Q", items))
            is_small = numbers.max() < SMALL_NUMBERS
            return numbers.astype(np.int32) if is_small else to_arrow(numbers).cast(pa.string())
    return to_texts(item_texts(items))


def _refuse_table(raw: RawBaskets) -> None:
    """Rows of one length may be those of a matrix or of a query."""
    lengths, texts = np.diff(raw.offsets), raw.items.texts
    if len(lengths) < 3 or (lengths != lengths[0]).any():
        return
    cells = raw.items.codes.reshape(len(lengths), lengths[0])
    if lengths[0] == 2 and _are_pairs(cells, texts):
        raise InputError(
            "These rows look like (basket, item) pairs. Make a frame of them and name its basket_column and "
            'item_column, or give layout="baskets" if each is a basket of two.'
        )
    if lengths[0] > 2 and _are_flags_or_amounts(cells, texts):
        raise InputError(
            "These rows look like a matrix with a column for each item. Pass a numpy array with "
            'layout="onehot", or give layout="baskets" if every number is an item.'
        )


def _are_flags_or_amounts(cells: Int32Array, texts: pa.StringArray) -> bool:
    is_zero = to_mask(pc.is_in(texts, value_set=to_texts(["0"])))
    mostly_zeros = len(cells) >= ENOUGH_ROWS and is_zero.any() and is_zero[cells].mean() > 0.5
    return bool(mostly_zeros) or set(texts[:3].to_pylist()) == {"0", "1"}


def _are_pairs(cells: Int32Array, texts: pa.StringArray) -> bool:
    """Whether numbered keys come in runs, and are never the second of a row."""
    keys, items = cells.T
    runs = keys[np.flatnonzero(np.diff(keys, prepend=-1))]
    return (
        ENOUGH_ROWS <= len(runs) == len(np.unique(runs)) < len(keys)
        and not np.isin(runs, items).any()
        and bool(to_mask(pc.match_substring_regex(texts.take(to_arrow(runs)), r"\d")).all())
    )
