"""Long columns of text held as four-byte codes."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from apriori_home.arrays import Int32Array, Int64Array, occurrences, stretches
from apriori_home.data.bridge import to_arrow
from apriori_home.data.vocabulary import Vocabulary

# Numbers below this may serve as indices into tables.
SMALL_NUMBERS = 10**7


class Coded(NamedTuple):
    """Value i of the column is `texts[codes[i]]`. The codes may be overwritten by whoever takes them."""

    codes: Int32Array
    texts: pa.StringArray

    def occurrences(self) -> Int64Array:
        """How often each text occurs."""
        return occurrences(self.codes, len(self.texts))

    def without_unused(self) -> "Coded":
        return Coded(self.codes, self.texts.take(to_arrow(_close_gaps(self.codes))))


class Coder:
    """Takes a column in pieces, and keeps each distinct text once, in order of first appearance."""

    def __init__(self) -> None:
        self._codes = bytearray()
        self._only_numbers = True
        self._known = Vocabulary()

    def add_numbers(self, numbers: Int32Array) -> None:
        """Add the decimal texts of small numbers. Until other text arrives, each is its own code."""
        if self._only_numbers:
            self._codes += numbers.data
        else:
            self.add(to_arrow(numbers).cast(pa.string()))

    def add(self, texts: pa.StringArray) -> None:
        self._spell_numbers()
        self._codes += self._known.encode(texts).data

    def finish(self) -> Coded:
        self._spell_numbers()
        return Coded(np.frombuffer(self._codes, np.int32), self._known.texts())

    def _spell_numbers(self) -> None:
        if self._only_numbers and self._codes:
            self._known.encode(to_arrow(_close_gaps(np.frombuffer(self._codes, np.int32))).cast(pa.string()))
        self._only_numbers = False


def coded(texts: pa.StringArray) -> Coded:
    known = Vocabulary()
    return Coded(known.encode(texts), known.texts())


def recode(codes: Int32Array, new_codes: Int32Array) -> None:
    """Replace each code c by `new_codes[c]`, in place."""
    if not np.array_equal(new_codes, np.arange(len(new_codes))):
        for stretch in stretches(codes):
            stretch[:] = new_codes.take(stretch)


def _close_gaps(codes: Int32Array) -> Int32Array:
    """Renumber codes from 0 in place, keeping their order, and return the old ones that were in use."""
    used = np.zeros(codes.max(initial=-1) + 1, np.bool_)
    for stretch in stretches(codes):
        used[stretch.astype(np.intp)] = True
    old_codes = np.flatnonzero(used).astype(np.int32)
    new_codes = np.zeros(len(used), np.int32)
    new_codes[old_codes] = np.arange(len(old_codes))
    recode(codes, new_codes)
    return old_codes
