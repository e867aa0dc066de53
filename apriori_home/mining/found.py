"""Itemsets as the engine lists them: item ids and no labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array, offsets_of, take_slices

BYTES_PER_ITEM = 4
BYTES_PER_SET = 16


@dataclass(frozen=True, eq=False)
class Found:
    """Set s is `items[offsets[s]:offsets[s + 1]]`, ids ascending, and is in `counts[s]` baskets.

    Offsets start at 0. The order of the sets means nothing.
    """

    offsets: Int64Array
    items: Int32Array
    counts: Int64Array

    @classmethod
    def joined(cls, parts: Sequence["Found"]) -> "Found":
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([np.zeros(0, np.int64), *(part.lengths for part in parts)])
        items = np.concatenate([np.zeros(0, np.int32), *(part.items for part in parts)])
        counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in parts)])
        return cls(offsets_of(lengths), items, counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], int]]:
        items = self.items.tolist()
        for (start, stop), count in zip(pairwise(self.offsets.tolist()), self.counts.tolist(), strict=True):
            yield tuple(items[start:stop]), count

    @property
    def nbytes(self) -> int:
        return BYTES_PER_ITEM * len(self.items) + BYTES_PER_SET * len(self)

    @property
    def lengths(self) -> Int64Array:
        return np.diff(self.offsets)

    def by_length(self) -> dict[int, int]:
        return {length: sets for length, sets in enumerate(np.bincount(self.lengths).tolist()) if sets}

    def take(self, chosen: Int64Array) -> "Found":
        """The sets at these indices, in this order."""
        return Found(*take_slices(self.offsets, self.items, chosen), self.counts[chosen])
