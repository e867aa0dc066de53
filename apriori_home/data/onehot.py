"""The one-hot layout: a column for each item, and in each cell whether the row's basket holds it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.data.assembly import Cells, RawBaskets, collect
from apriori_home.data.bridge import text_buffers, to_arrow, to_integers, to_mask, to_texts
from apriori_home.data.codes import Coded
from apriori_home.data.layout import Layout
from apriori_home.data.tables import Table, as_texts
from apriori_home.data.vocabulary import Vocabulary
from apriori_home.errors import InputError
from apriori_home.wording import shown

FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", ""], False),
}


def read_onehot(table: Table, columns: Sequence[int], ignored: Sequence[int]) -> RawBaskets:
    """The `ignored` columns may hold anything. They only show that a row is not blank."""
    names, spellings = [table.names[index] for index in columns], _Spellings()

    def rows() -> Iterator[Cells]:
        for piece in table.pieces([*columns, *ignored]):
            # Row << 32 | column, for each cell that is set.
            cells = [np.zeros(0, np.int64)]
            for index, name in enumerate(names):
                cells.append(np.flatnonzero(spellings.presence(piece[index], name)) << 32 | index)
            in_order = np.sort(np.concatenate(cells))
            lengths = np.bincount(in_order >> 32, minlength=len(piece[0]))
            yield Cells(lengths.astype(np.int32), in_order.astype(np.int32))

    raw = collect(rows(), Layout.ONEHOT)
    labels = to_texts(names).take(to_arrow(to_integers(raw.items.texts)))
    return raw._replace(items=Coded(raw.items.codes, labels))


def holds_flags(values: pa.Array) -> bool:
    """Whether a column of a frame holds only booleans, or only 0 and 1."""
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return set(as_texts(values.unique()[:5], "").to_pylist()) <= {"", "0", "1"}
    return bool(pa.types.is_boolean(values.type))


def _lone_digits(values: pa.Array) -> NDArray[np.uint8] | None:
    """The fast way through the usual file: if every cell is one byte, how far each lies above '0'."""
    if not pa.types.is_string(values.type) or values.null_count:
        return None
    ends, utf8 = text_buffers(values)
    return (
        np.frombuffer(utf8, np.uint8)[ends[0] : ends[-1]] - np.uint8(ord("0"))
        if (np.diff(ends) == 1).all()
        else None
    )


class _Spellings:
    """The few ways in which a table spells yes and no."""

    def __init__(self) -> None:
        self._known, self._meanings = Vocabulary(), np.zeros(0, np.bool_)

    def presence(self, values: pa.Array, name: str) -> NDArray[np.bool_]:
        if pa.types.is_boolean(values.type):
            return to_mask(pc.and_kleene(values, values.is_valid()) if values.null_count else values)
        if (digits := _lone_digits(values)) is not None and digits.max(initial=0) <= 1:
            return digits.view(np.bool_)
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            encoded = values.dictionary_encode(null_encoding="encode")
            return self.presence(as_texts(encoded.dictionary, name), name).take(to_integers(encoded.indices))
        codes = self._known.encode(as_texts(values, name))
        if codes.max(initial=-1) >= len(self._meanings):
            self._meanings = np.array([_meaning(text, name) for text in self._known.texts().to_pylist()])
        return self._meanings.take(codes)


def _meaning(text: str, name: str) -> bool:
    if (meaning := FLAGS.get(text.strip().lower())) is None:
        raise InputError(
            f"Column {shown(name)} holds {shown(text)}, but a one-hot table holds only 1 and 0, or true "
            f"and false. If the column is no item, give --drop-item {shown(name)}."
        )
    return meaning
