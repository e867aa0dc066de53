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
    return _view(values, np.dtype(np.int32))


def to_floats(values: pa.Array) -> NDArray[np.float64]:
    return _view(values, np.dtype(np.float64))


def _view(values: pa.Array, dtype: np.dtype[Any]) -> NDArray[Any]:
    if len(values) == 0:
        return np.zeros(0, dtype)
    values = values.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(values.buffers()[1], dtype, len(values), dtype.itemsize * values.offset)


def to_mask(values: pa.Array) -> NDArray[np.bool_]:
    """Of booleans or numbers, without nulls."""
    if not pa.types.is_boolean(values.type) or len(values) == 0:
        return to_integers(values).astype(np.bool_)
    bits = np.frombuffer(values.buffers()[1], np.uint8, offset=values.offset // 8)
    skipped = values.offset % 8
    return np.unpackbits(bits, count=skipped + len(values), bitorder="little")[skipped:].view(np.bool_)


def to_texts(strings: Sequence[str]) -> pa.StringArray:
    # Finding marks between the texts is far faster than asking each for its length.
    marked = ("\0".join(strings) + "\0").encode()
    marks = np.flatnonzero(np.frombuffer(marked, np.uint8) == 0)
    if len(marks) == len(strings):
        return cut_texts(marked.translate(None, b"\0"), marks - np.arange(len(marks)))
    encoded = [text.encode() for text in strings]
    return cut_texts(b"".join(encoded), np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded))))


def text_buffers(texts: pa.StringArray) -> tuple[Int32Array, memoryview]:
    """Where each text starts and the last ends, and the bytes."""
    _, offsets, utf8 = texts.buffers()
    return np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset), memoryview(utf8 or b"")


def cut_texts(utf8: bytes | memoryview, ends: NDArray[np.integer[Any]]) -> pa.StringArray:
    """The pieces of `utf8` that end at these offsets."""
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends
    return pa.Array.from_buffers(pa.string(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(utf8)])
