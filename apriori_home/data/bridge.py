"""Between Arrow, numpy and Python by way of buffers.

Arrow's own conversions (`pa.array`, `pa.scalar`, `to_numpy`, a Python value given to a compute function)
import pandas wherever it is installed, which takes longer than reading most files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from apriori_home.arrays import Int32Array


def to_arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype == np.bool_:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_integers(values: pa.Array) -> Int32Array:
    """A read-only view of an array without nulls."""
    if len(values) == 0:
        return np.zeros(0, np.int32)
    values = values.cast(pa.int32())
    return np.frombuffer(values.buffers()[1], np.int32, len(values), 4 * values.offset)


def to_mask(values: pa.BooleanArray) -> NDArray[np.bool_]:
    return to_integers(values).astype(np.bool_)


def to_texts(strings: Sequence[str]) -> pa.StringArray:
    joined = "".join(strings)
    sizes = map(len, strings if joined.isascii() else map(str.encode, strings))
    return cut_texts(joined.encode(), np.cumsum(np.fromiter(sizes, np.int64, len(strings))))


def cut_texts(utf8: bytes, ends: NDArray[np.integer[Any]]) -> pa.StringArray:
    """The pieces of `utf8` that end at these offsets."""
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends
    return pa.Array.from_buffers(pa.string(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(utf8)])
