"""Itemsets as the engine lists them: item ids and no labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array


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
        lengths = np.concatenate([np.zeros(1, np.int64), *(part.lengths for part in parts)])
        items = np.concatenate([np.zeros(0, np.int32), *(part.items for part in parts)])
        counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in parts)])
        return cls(np.cumsum(lengths), items, counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], int]]:
        items = self.items.tolist()
        for (start, stop), count in zip(pairwise(self.offsets.tolist()), self.counts.tolist(), strict=True):
            yield tuple(items[start:stop]), count

    @property
    def lengths(self) -> Int64Array:
        return np.diff(self.offsets)

    def by_length(self) -> dict[int, int]:
        return {length: sets for length, sets in enumerate(np.bincount(self.lengths).tolist()) if sets}

    def take(self, chosen: Int64Array) -> "Found":
        """The sets at these indices, in this order."""
        starts = self.offsets[chosen]
        lengths = self.offsets[chosen + 1] - starts
        offsets = np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths)])
        sources = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Found(offsets, self.items[sources], self.counts[chosen])
