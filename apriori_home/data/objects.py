"""Python iterables of baskets, and matrices."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from apriori_home.data.assembly import Cells, RawBaskets, collect, group
from apriori_home.data.bridge import to_arrow
from apriori_home.data.codes import Coded
from apriori_home.data.layout import Layout
from apriori_home.data.options import Options
from apriori_home.data.wording import shown
from apriori_home.errors import InputError

_BASKETS_AT_A_TIME = 4096


def read_iterable(baskets: Any, options: Options) -> RawBaskets:
    if isinstance(baskets, Mapping):
        raise InputError("A mapping is not read as baskets. Pass its values(), or make a frame of it.")
    if not isinstance(baskets, Iterable):
        raise InputError(
            f"Cannot read baskets from {type(baskets).__name__}. "
            "Pass a path, an iterable of baskets, a frame or a sparse matrix."
        )
    options.refuse_columns("an iterable of baskets")
    return collect(_pieces(iter(baskets)))


def read_array(array: Any, options: Options) -> RawBaskets:
    """A two-dimensional numpy array: one-hot, or a basket in each row."""
    is_onehot = array.dtype.kind in "biuf" and bool(((array == 0) | (array == 1)).all())
    if options.layout == Layout.ONEHOT or (options.layout is None and is_onehot):
        return read_matrix(array, options)
    return read_iterable(map(np.ndarray.tolist, np.asarray(array)), options)


def read_matrix(matrix: Any, options: Options) -> RawBaskets:
    """A sparse or dense matrix. A row holds the numbers of the columns in which it is not zero."""
    if options.named_columns or options.layout not in (None, Layout.ONEHOT) or matrix.ndim != 2:
        raise InputError(
            "A matrix is read as one-hot: a row for each basket, a column for each item. "
            "Pass one with two dimensions, and no other layout or column names."
        )
    baskets, columns = (indices.astype(np.int32) for indices in matrix.nonzero())
    labels = to_arrow(np.arange(matrix.shape[1])).cast(pa.string())
    return group(baskets, matrix.shape[0], Coded(columns, labels), Layout.ONEHOT)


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
    if isinstance(item, bytes | list | set | dict | np.ndarray):
        raise InputError(f"An item must be text or a number, not {shown(str(item))}. Convert it first.")
    return str(item)


def _pieces(baskets: Iterator[object]) -> Iterator[Cells]:
    # Each basket is converted as it comes, since a generator may fill the same list again.
    while rows := [_labels(basket) for basket in islice(baskets, _BASKETS_AT_A_TIME)]:
        yield Cells.of(rows)


def _labels(basket: Any) -> list[str]:
    if type(basket) is not list and not is_collection(basket):
        raise InputError(
            f"A basket must be a collection of items, not {shown(str(basket))}. "
            "Pass baskets like [['tea', 'milk'], ['tea']]."
        )
    return [item if type(item) is str else item_text(item) for item in basket]
