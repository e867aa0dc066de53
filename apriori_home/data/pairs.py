"""The pairs layout: each row puts one item into the basket that its key columns name."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.arrays import Int32Array
from apriori_home.data.assembly import RawBaskets, group
from apriori_home.data.bridge import to_arrow, to_integers, to_mask, to_texts
from apriori_home.data.codes import Coded, Coder, recode
from apriori_home.data.labels import tidy
from apriori_home.data.layout import Layout
from apriori_home.data.wording import counted, listed
from apriori_home.errors import InputError

log = logging.getLogger("apriori_home")

_NO_KEY = -1


def read_pairs(pieces: Iterable[Sequence[pa.StringArray]], key_names: Sequence[str]) -> RawBaskets:
    """Each piece is a stretch of rows: the key columns, then the item column."""
    coders = [Coder() for _ in range(len(key_names) + 1)]
    for piece in pieces:
        for coder, column in zip(coders, piece, strict=True):
            coder.add(column)
    *key_columns, items = (coder.finish() for coder in coders)
    keys = [_key_numbers(column, name) for column, name in zip(key_columns, key_names, strict=True)]

    keyless = np.logical_or.reduce([key == _NO_KEY for key in keys])
    if keyless.any():
        _report_keyless(Coded(items.codes[keyless], items.texts), key_names, bool(keyless.all()))
        keys, items = [key[~keyless] for key in keys], Coded(items.codes[~keyless], items.texts)

    if len(items.codes) and not _is_filled(items.texts).any():
        raise InputError("The item column is blank in every row. Name another --item-column.")

    baskets = keys[0]
    for key in keys[1:]:
        combined = to_arrow(baskets.astype(np.int64) << 32 | key)
        baskets = to_integers(combined.dictionary_encode().indices).copy()
    return group(baskets, int(baskets.max(initial=-1)) + 1, items, Layout.PAIRS)


def _key_numbers(column: Coded, name: str) -> Int32Array:
    """Number the distinct keys from 0. The column's name is no key: it is the header of a joined file."""
    no_keys = tidy(to_texts(["", name])).unique()
    encoded = pa.concat_arrays([no_keys, tidy(column.texts)]).dictionary_encode()
    recode(column.codes, np.maximum(to_integers(encoded.indices)[len(no_keys) :] - len(no_keys), _NO_KEY))
    return column.codes


def _is_filled(texts: pa.StringArray) -> NDArray[np.bool_]:
    return to_mask(pc.binary_length(tidy(texts)))


def _report_keyless(items: Coded, key_names: Sequence[str], every_row: bool) -> None:
    lost = int(_is_filled(items.texts)[items.codes].sum())
    if lost and every_row:
        raise InputError(f"No row has a value for {listed(key_names)}. Name another --basket-column.")
    if lost:
        log.warning("Left out %s with no value for %s.", counted(lost, "row"), listed(key_names))
