"""pandas, Polars and Arrow frames, and anything else that offers Arrow's stream interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from apriori_home.arrays import STRETCH
from apriori_home.data.assembly import RawBaskets
from apriori_home.data.columns import (
    columns_needed,
    dropped_columns,
    evident_pair,
    find_column,
    without_extras,
)
from apriori_home.data.layout import Layout
from apriori_home.data.objects import is_collection, item_text, read_iterable
from apriori_home.data.onehot import holds_flags
from apriori_home.data.options import Options
from apriori_home.data.tables import Piece, Table, is_list
from apriori_home.data.tabular import read_table
from apriori_home.errors import InputError
from apriori_home.wording import shown

# Some rows of a frame. Columns are converted on demand, so that one which is not used can do no harm.
Batch = Callable[[int], pa.Array]


def read_frame(source: Any, options: Options) -> RawBaskets:
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if hasattr(source, "iloc"):
        return read_iterable(source, options) if source.ndim == 1 else _read_pandas(source, options)
    values = pa.chunked_array(source if hasattr(source, "__arrow_c_stream__") else [source])
    if not pa.types.is_struct(values.type):
        return read_batches(["items"], ([chunk].__getitem__ for chunk in values.chunks), options)
    # Small chunks are gathered, since every batch has its price.
    parts = (whole(values[start : start + STRETCH]) for start in range(0, len(values), STRETCH))
    names = [field.name for field in values.type]
    return read_batches(names, (part.flatten().__getitem__ for part in parts), options)


def read_batches(names: Sequence[object], batches: Iterable[Batch], options: Options) -> RawBaskets:
    """The first batch shows the layout."""
    header, later = [str(name).strip() for name in names], iter(batches)
    if (first := next(later, None)) is None or not header:
        raise InputError("There are no rows in it, and so no baskets. Check that it is the right data.")
    known: Batch = cache(first)

    def pieces(wanted: Sequence[int]) -> Iterator[Piece]:
        for batch in chain([known], later):
            columns = [_without_views(batch(index)) for index in wanted]
            for start in range(0, len(columns[0]), STRETCH):
                yield [values[start : start + STRETCH] for values in columns]

    layout, chosen = _recognise(header, known, options)
    return read_table(Table(header, pieces), layout, options, chosen)


def whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(values, pa.ChunkedArray):
        return values
    if values.num_chunks == 0:
        return pa.nulls(0, values.type)
    return values.chunk(0) if values.num_chunks == 1 else pa.concat_arrays(values.chunks)


def column_of(cells: Any, name: object) -> pa.Array:
    """A pandas Series or a list of Python objects, for Arrow."""
    with suppress(pa.ArrowException, OverflowError):
        values = whole(pa.array(cells, from_pandas=True))
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if not isinstance(kind, pa.BaseExtensionType):
            return values
    # Arrow has no type for a mixture, and no text for its extensions, such as UUIDs and intervals.
    texts = [list(map(item_text, cell)) if is_collection(cell) else item_text(cell) or None for cell in cells]
    if {list, str} <= set(map(type, texts)):
        raise InputError(f"Column {shown(str(name))} mixes lists with single values. Make each a list.")
    return pa.array(texts)


def _without_views(values: pa.Array) -> pa.Array:
    """Arrow cannot filter text in the form that Polars hands over."""
    plain = _plain_type(values.type)
    return values if plain == values.type else values.cast(plain)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    if is_list(kind) and (members := _plain_type(kind.value_type)) != kind.value_type:
        return pa.large_list(members)
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _read_pandas(frame: Any, options: Options) -> RawBaskets:
    if any(name in options.named_columns and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()

    def column(index: int) -> pa.Array:
        series = frame.iloc[:, index]
        return column_of(series.sparse.to_dense() if hasattr(series, "sparse") else series, series.name)

    return read_batches(frame.columns, [column] if len(frame) else [], options)


def _recognise(names: Sequence[str], first: Batch, options: Options) -> tuple[Layout, Sequence[int]]:
    """The layout, and the column that holds lists if one does."""
    if options.layout not in (None, Layout.BASKETS):
        return options.layout or Layout.PAIRS, ()
    named = None if options.item_column is None else [find_column(options.item_column, names)]
    candidates = named or ([] if options.basket_columns else range(len(names)))
    lists = [index for index in candidates if is_list(first(index).type)]
    if options.basket_columns and not lists:
        return Layout.PAIRS, ()
    if len(lists) > 1:
        raise InputError("Several columns hold lists. Name the one with the items in --item-column.")
    if lists or options.layout == Layout.BASKETS:
        return Layout.BASKETS, lists or named or ()
    plain = without_extras(names, options)
    if named or evident_pair(plain):
        return Layout.PAIRS, ()
    dropped = dropped_columns(names, options.dropped)
    if all(holds_flags(first(index)) for index, name in enumerate(plain) if name and index not in dropped):
        return Layout.ONEHOT, ()
    raise columns_needed(names)
