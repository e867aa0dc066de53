"""Array types, and lists of lists kept as flat values with offsets."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Int32Array = NDArray[np.int32]
Int64Array = NDArray[np.int64]
FloatArray = NDArray[np.float64]
ByteArray = NDArray[np.uint8]

# Passes over long arrays go a stretch at a time, so that their temporary arrays stay in the cache.
STRETCH = 1 << 16


def stretches(values: Int32Array) -> Iterator[Int32Array]:
    return (values[start : start + STRETCH] for start in range(0, len(values), STRETCH))


def occurrences(values: Int32Array, n_values: int) -> Int64Array:
    """As np.bincount, which would first copy all values to 64 bits."""
    counts = np.zeros(n_values, np.int64)
    for stretch in stretches(values):
        np.add.at(counts, stretch, 1)
    return counts


def offsets_of(lengths: NDArray[Any]) -> Int64Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def take_slices(offsets: Int64Array, values: Int32Array, chosen: Int64Array) -> tuple[Int64Array, Int32Array]:
    """The offsets and values of the lists at these indices, in this order."""
    starts = offsets[chosen]
    lengths = offsets[chosen + 1] - starts
    taken = offsets_of(lengths)
    return taken, values[np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])]


def ascend_within(offsets: Int64Array, values: Int32Array) -> bool:
    """Whether each value is above the one before it in its list."""
    ascends = np.ones(len(values) + 1, np.bool_)
    ascends[1:-1] = values[1:] > values[:-1]
    ascends[offsets] = True
    return bool(ascends.all())


def sorted_within(offsets: Int64Array, values: Int32Array) -> Int32Array:
    """Each list in ascending order. No value is negative."""
    if ascend_within(offsets, values):
        return values
    lists = np.repeat(np.arange(len(offsets) - 1, dtype=np.int64) << 32, np.diff(offsets))
    return np.sort(lists | values).astype(np.int32)
