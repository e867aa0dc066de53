"""The fast ways through a block of lines. `delimited` deals with what they do not take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import ByteArray, Int32Array
from apriori_home.data.assembly import Cells
from apriori_home.data.bridge import cut_texts
from apriori_home.data.kernels.layout import MAX_TEXT, PACKAGE, SPARE
from apriori_home.data.streams import NEWLINE
from apriori_home.errors import InputError
from apriori_home.native.loader import kernels


def plain_rows(text: bytes, separator: str) -> Cells:
    """The filled cells of each row that has any, for ASCII in which quotes mean nothing."""
    padded = _padded(text)
    # A filled cell takes at least two bytes, with the mark that ends it.
    (lengths, ends), cells = np.empty((2, len(text) // 2 + 1), np.int32), np.empty_like(padded)
    n_rows = kernels(PACKAGE).split_lines(padded, len(text), ord(separator), lengths, ends, cells)
    return Cells(lengths[:n_rows].copy(), cut_texts(cells.data, ends[: lengths[:n_rows].sum()]))


class RegularCells:
    """The cells of CSV, numbered through all rows. Row r has `lengths[r]` of them, from `firsts[r]` on."""

    def __init__(self, text: bytes, separator: str) -> None:
        self._text = _padded(text)
        self._scratch = np.empty_like(self._text)
        self._starts, firsts = np.empty((2, len(text) + 2), np.int32)
        n_rows = kernels(PACKAGE).find_cells(self._text, len(text), ord(separator), self._starts, firsts)
        # Irregular quotes stand inside cells or stay open. Such a text counts as having no rows.
        self.are_regular = n_rows >= 0
        n_rows = max(n_rows, 0)
        self.firsts, self.lengths = firsts[:n_rows], np.diff(firsts[: n_rows + 1])

    def rows_of_width(self, width: int) -> Int32Array | None:
        """Their first cells, if all other rows are blank lines."""
        others = self.firsts[self.lengths != width]
        if not self.are_regular or (self._text[self._starts[others]] != NEWLINE).any():
            return None
        return self.firsts[np.flatnonzero(self.lengths == width)]

    def texts(self, chosen: Int32Array) -> pa.StringArray:
        """No cell may be chosen twice: the scratch has room for the text only once."""
        ends = np.empty(len(chosen), np.int32)
        size = kernels(PACKAGE).copy_cells(self._text, self._starts, chosen, len(chosen), ends, self._scratch)
        texts = cut_texts(utf8 := self._scratch[:size].tobytes(), ends)
        return pc.replace_substring(texts, '""', '"') if b'"' in utf8 else texts


def _padded(text: bytes) -> ByteArray:
    if len(text) > MAX_TEXT:
        raise InputError("A few of its lines take over 2 GB. Write one basket or row a line.")
    return np.frombuffer(text + bytes(SPARE), np.uint8)
