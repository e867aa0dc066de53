"""The Python side of the kernels that split itemsets into rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apriori_home.arrays import ByteArray, Int32Array, Int64Array
from apriori_home.mining.found import Found
from apriori_home.native.loader import kernels
from apriori_home.rules.kernels.layout import MEMOS, PACKAGE, Index, Walk
from apriori_home.rules.limits import require_few_recounts, require_room
from apriori_home.rules.options import UNLIMITED

# The measures of this many rules stay in the cache while they are worked out.
BATCH_RULES = 1 << 14
# Python sees Ctrl-C only between calls.
_STEPS_PER_CALL = 1 << 20


class Splits(NamedTuple):
    """Rules as the numbers of three sets."""

    wholes: Int32Array
    lefts: Int32Array
    rights: Int32Array


@dataclass(frozen=True)
class Sides:
    """`allowed` has the bits LEFT and RIGHT for each item."""

    allowed: ByteArray
    min_left: int = 1
    max_left: int = UNLIMITED
    min_right: int = 1
    max_right: int = UNLIMITED
    drop_redundant: bool = False


class SetIndex:
    """Sets that the kernels can look up. They add those they miss, with unknown counts, up to `spare`."""

    def __init__(self, sets: Found, n_items: int, spare: int = 0) -> None:
        self.longest, self._n_items, self._n_given = int(sets.lengths.max(initial=0)), n_items, len(sets)
        offsets, items, counts = sets.offsets, sets.items, sets.counts
        if spare:
            items = np.pad(items, (0, spare * min(self.longest, 8) + self.longest))
            offsets, counts = np.pad(offsets, (0, spare)), np.pad(counts, (0, spare))
        self._arrays = offsets, items, counts
        n_slots = 1 << (3 * len(counts) // 2).bit_length()
        keys = np.random.PCG64(0).random_raw(2 * n_items)
        self.record = Index(offsets=offsets, items=items, counts=counts, n_sets=len(sets), item_keys=keys)
        self.record.update(room_for_sets=len(counts), room_for_items=len(items))
        self.record.update(idleness=np.zeros(len(counts), np.uint8))
        self.record.update(slots=np.zeros(2 * n_slots, np.int64), mask=n_slots - 1)
        kernels(PACKAGE).fill_index(self.record)

    @property
    def sets(self) -> Found:
        (offsets, items, counts), n_sets = self._arrays, self.record.n_sets
        return Found(offsets[: n_sets + 1], items[: offsets[n_sets]], counts[:n_sets])

    def completed(
        self, numbers: Int64Array, most_left: Int64Array, sides: Sides, count: Callable[[Found], Int64Array]
    ) -> "SetIndex":
        """An index in which a Splitter with these arguments lacks nothing.

        It takes rounds, because the count of a left side decides whether those of its subsets are needed.
        """
        index = self
        while len(numbers):
            n_known = len(index.sets)
            require_few_recounts(n_known - self._n_given, self._n_given)
            if index._is_full():
                index = SetIndex(index.sets, self._n_items, spare=n_known + 1000)
                index._n_given = self._n_given
            splitter = Splitter(index, numbers, most_left, sides)
            for _ in splitter:
                require_room(splitter.n_confident, 0, [])
            if len(sets := index.sets) > n_known:
                sets.counts[n_known:] = count(sets.take(np.arange(n_known, len(sets))))
            numbers, most_left = numbers[splitter.lacking], most_left[splitter.lacking]
        return index

    def _is_full(self) -> bool:
        no_items_fit = len(self.sets.items) + self.longest > self.record.room_for_items
        return no_items_fit or self.record.n_sets == self.record.room_for_sets


class Splitter:
    """Iterates once, in batches, over the rules of the sets with these numbers.

    A set's left sides may have a count of up to its `most_left`. `lacking` marks the sets whose rules are
    incomplete, because a count was unknown.
    """

    def __init__(self, index: SetIndex, numbers: Int64Array, most_left: Int64Array, sides: Sides) -> None:
        self._index, self.lacking = index, np.zeros(len(numbers), np.bool_)
        self._walk = walk = Walk(**vars(sides), lacking=self.lacking, most_left=most_left)
        walk.update(sets=numbers.astype(np.int32), n_sets=len(numbers))
        walk.update(memos=np.zeros(2 * MEMOS * sides.drop_redundant, np.int64))
        movable, moved = np.empty((2, index.longest), np.int64)
        walk.update(places=np.empty(index.longest, np.uint8), movable=movable, moved=moved)

    @property
    def n_confident(self) -> int:
        """The rules looked at so far, redundant ones included."""
        return self._walk.n_confident

    @property
    def share_done(self) -> float:
        return self._walk.current / max(self._walk.n_sets, 1)

    def __iter__(self) -> Iterator[Splits]:
        remaining = True
        while remaining:
            wholes, lefts, rights = output = np.empty((3, BATCH_RULES), np.int32)
            self._walk.update(wholes=wholes, lefts=lefts, rights=rights)
            remaining = bool(
                kernels(PACKAGE).walk_splits(self._index.record, self._walk, BATCH_RULES, _STEPS_PER_CALL)
            )
            found = output[:, : self._walk.n_rules]
            yield Splits(*(found if self._walk.n_rules == BATCH_RULES else found.copy()))
