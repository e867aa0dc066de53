"""pandas, Polars and Arrow frames, and anything else that offers Arrow's stream interface."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.data.assembly import Cells, RawBaskets, collect, group
from apriori_home.data.bridge import to_integers, to_mask, to_texts
from apriori_home.data.codes import STRETCH, Coded, Coder
from apriori_home.data.columns import columns_needed, evident_pair, find_column, pair_columns
from apriori_home.data.layout import Layout
from apriori_home.data.objects import is_collection, item_text, read_iterable
from apriori_home.data.onehot import not_a_flag
from apriori_home.data.options import Options
from apriori_home.data.pairs import read_pairs
from apriori_home.data.wording import shown
from apriori_home.errors import InputError


class _Frame(NamedTuple):
    """Columns are converted on demand, so that one which is not used can do no harm."""

    names: list[str]
    n_rows: int
    column: Callable[[int], pa.Array]


def read_frame(source: Any, options: Options) -> RawBaskets:
    if hasattr(source, "iloc"):
        if source.ndim == 1:
            return read_iterable(source, options)
        return _read(_from_pandas(source, options), options)
    values = _whole(pa.chunked_array(source if hasattr(source, "__arrow_c_stream__") else [source]))
    if pa.types.is_struct(values.type):
        names, columns = [field.name.strip() for field in values.type], values.flatten()
    else:
        names, columns = ["items"], [values]
    return _read(_Frame(names, len(values), columns.__getitem__), options)


def _whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(values, pa.ChunkedArray):
        return values
    if values.num_chunks == 0:
        return pa.nulls(0, values.type)
    return values.chunk(0) if values.num_chunks == 1 else pa.concat_arrays(values.chunks)


def _from_pandas(frame: Any, options: Options) -> _Frame:
    if any(name in options.named_columns and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()

    def column(index: int) -> pa.Array:
        series = frame.iloc[:, index]
        if hasattr(series, "sparse"):
            series = series.sparse.to_dense()
        with suppress(pa.ArrowException, OverflowError):
            return _whole(pa.array(series, from_pandas=True))
        # Arrow has no type for a mixture of Python objects.
        cells = [
            list(map(item_text, cell)) if is_collection(cell) else item_text(cell) or None for cell in series
        ]
        if {list, str} <= set(map(type, cells)):
            raise InputError(
                f"Column {shown(str(series.name))} mixes lists with single values. Make each a list."
            )
        return pa.array(cells)

    return _Frame([str(name).strip() for name in frame.columns], len(frame), column)


def _read(frame: _Frame, options: Options) -> RawBaskets:
    if options.layout == Layout.ONEHOT:
        return _read_onehot(frame, options.dropped)
    if not options.basket_columns and options.layout != Layout.PAIRS:
        everything = range(len(frame.names))
        chosen = (
            everything if options.item_column is None else [find_column(options.item_column, frame.names)]
        )
        lists = [index for index in chosen if _is_list(frame.column(index).type)]
        if len(lists) == 1:
            return _read_lists(frame.column(lists[0]), frame.names[lists[0]])
        if lists:
            raise InputError("Several columns hold lists. Name the one with the items in --item-column.")
        if options.layout == Layout.BASKETS:
            return _read_cells(frame, chosen)
        if options.item_column is None and not evident_pair(frame.names):
            if all(
                _non_flags(frame.column(i)) is None
                for i in everything
                if frame.names[i] not in options.dropped
            ):
                return _read_onehot(frame, options.dropped)
            raise columns_needed(frame.names)
    chosen = pair_columns(frame.names, options)
    return read_pairs(_text_pieces(frame, chosen), [frame.names[index] for index in chosen[:-1]])


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(
        kind
    )


def _read_lists(lists: pa.Array, name: str) -> RawBaskets:
    """A null is no basket, and an empty list is one."""
    pieces = (lists[start : start + STRETCH].drop_null() for start in range(0, len(lists), STRETCH))
    return collect(
        Cells(to_integers(pc.list_value_length(piece)), _texts(piece.flatten(), name)) for piece in pieces
    )


def _read_cells(frame: _Frame, chosen: Sequence[int]) -> RawBaskets:
    """Every cell is an item of its row. A row of blanks is no basket."""
    coder, rows = Coder(), [np.zeros(0, np.intp)]
    for index in chosen:
        texts = pc.utf8_trim_whitespace(_texts(frame.column(index), frame.names[index]))
        filled = pc.binary_length(texts).cast(pa.bool_())
        coder.add(texts.filter(filled))
        rows.append(np.flatnonzero(to_mask(filled)))
    in_use, baskets = np.unique(np.concatenate(rows), return_inverse=True)
    return group(baskets.astype(np.int32), len(in_use), coder.finish(), Layout.BASKETS)


def _read_onehot(frame: _Frame, dropped: Sequence[str]) -> RawBaskets:
    rows = []
    for index, name in enumerate(frame.names):
        values = frame.column(index)
        if name in dropped:
            values = values.is_valid()
        elif (strange := _non_flags(values)) is not None:
            raise not_a_flag(strange, name)
        rows.append(to_integers(pc.indices_nonzero(values)))
    items = np.repeat(np.arange(len(rows), dtype=np.int32), np.fromiter(map(len, rows), np.intp))
    baskets = np.concatenate([np.zeros(0, np.int32), *rows])
    return group(baskets, frame.n_rows, Coded(items, to_texts(frame.names)), Layout.ONEHOT)


def _non_flags(values: pa.Array) -> str | None:
    """A value that a one-hot column may not hold, if there is one."""
    if pa.types.is_boolean(values.type):
        return None
    if not pa.types.is_integer(values.type) and not pa.types.is_floating(values.type):
        return f"values of type {values.type}"
    return next((str(value) for value in values.unique()[:4].to_pylist() if value not in (0, 1, None)), None)


def _text_pieces(frame: _Frame, chosen: Sequence[int]) -> Iterator[list[pa.StringArray]]:
    columns = [(frame.column(index), frame.names[index]) for index in chosen]
    for start in range(0, frame.n_rows, STRETCH):
        yield [_texts(values[start : start + STRETCH], name) for values, name in columns]


def _texts(values: pa.Array, name: str) -> pa.StringArray:
    """Labels for the values, blank for missing ones."""
    if pa.types.is_floating(values.type):
        # Arrow would write long whole numbers with an exponent, and NaN as a word.
        encoded = values.dictionary_encode(null_encoding="encode")
        return to_texts([item_text(value) for value in encoded.dictionary.to_pylist()]).take(encoded.indices)
    try:
        return pc.coalesce(values.cast(pa.string()), to_texts([""])[0])
    except pa.ArrowException as error:
        raise InputError(
            f"Column {shown(name)} holds {values.type}, which cannot be labels. Use text or numbers."
        ) from error
