"""Numbers for texts."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from apriori_home.arrays import Int32Array
from apriori_home.data.bridge import cut_texts, text_buffers
from apriori_home.data.kernels.layout import BATCH, MAX_TEXT, PACKAGE, SPARE, TextTable
from apriori_home.errors import InputError
from apriori_home.native.loader import kernels

_FIRST_SLOTS = 1 << 7
# Each collision costs a mispredicted branch, so a table is kept sparse while that takes little memory.
_SPARSE_SLOTS = 1 << 17


class Vocabulary:
    """Numbers texts from 0, in order of first appearance."""

    def __init__(self) -> None:
        self._slots = np.zeros((0, 2), np.int64)
        self._offsets, self._text = np.zeros(1, np.int32), np.zeros(SPARE, np.uint8)
        self._table = TextTable()
        self._add_slots()
        self._add_text_room(SPARE)

    def encode(self, texts: pa.StringArray) -> Int32Array:
        offsets, utf8 = text_buffers(texts)
        text = np.frombuffer(b"".join([utf8[offsets[0] : offsets[-1]], bytes(SPARE)]), np.uint8)
        offsets = offsets - offsets[0] if offsets[0] else offsets
        codes, keys, done = np.empty(len(texts), np.int32), np.empty(BATCH, np.int64), 0
        while True:
            rest = offsets[done:], text, len(texts) - done, keys, codes[done:]
            done += kernels(PACKAGE).encode_texts(self._table, *rest)
            if done == len(texts):
                return codes
            if self._table.n_texts == self._table.most_texts:
                self._add_slots()
            else:
                self._add_text_room(int(offsets[done + 1] - offsets[done]))

    def texts(self) -> pa.StringArray:
        offsets = self._offsets[: self._table.n_texts + 1]
        return cut_texts(self._text[: offsets[-1]].tobytes(), offsets[1:])

    def _add_slots(self) -> None:
        old = self._slots
        n_slots = max(len(old) * (4 if len(old) < _SPARSE_SLOTS else 2), _FIRST_SLOTS)
        most_texts = n_slots // (8 if n_slots <= _SPARSE_SLOTS else 2)
        self._slots, self._offsets = np.zeros((n_slots, 2), np.int64), _longer(self._offsets, most_texts + 1)
        kernels(PACKAGE).move_slots(old, len(old), self._slots, n_slots)
        self._table.update(slots=self._slots, n_slots=n_slots, offsets=self._offsets, most_texts=most_texts)

    def _add_text_room(self, length: int) -> None:
        if (needed := int(self._offsets[self._table.n_texts]) + length) > MAX_TEXT:
            raise InputError("The distinct values of one column take over 2 GB. Use shorter keys or labels.")
        room = min(2 * needed, MAX_TEXT)
        self._text = _longer(self._text, room + SPARE)
        self._table.update(text=self._text, text_room=room)


def _longer(values: NDArray[Any], length: int) -> NDArray[Any]:
    longer = np.empty(length, values.dtype)
    longer[: len(values)] = values
    return longer
