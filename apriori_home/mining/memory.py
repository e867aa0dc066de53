"""The Python side of the kernels' memory: arenas, and the buffers that listed sets go into."""

import ctypes
import weakref
from collections.abc import Callable

import numpy as np

from apriori_home.arrays import Int64Array
from apriori_home.mining.found import Found
from apriori_home.mining.kernels.layout import (
    NO_ITEM,
    PADDING,
    SORTED_DEPTHS,
    SORTED_STRIDE,
    Arena,
    Workspace,
)
from apriori_home.native.loader import Callback
from apriori_home.native.structs import as_word

SMALLEST_BLOCK = 1 << 16
SMALLEST_BUFFER = 1 << 14


class Serving:
    """Lends one method to the kernels. An exception cannot cross them, so it waits in `failure`."""

    failure: BaseException | None = None

    def _address_of(self, method: Callable[[int], None]) -> int:
        # Weak, so that large arrays are freed at once and not by the cycle collector.
        owner, bound = weakref.proxy(self), weakref.WeakMethod(method)

        def call(value: int) -> int:
            try:
                bound()(value)  # type: ignore[misc]
            except BaseException as error:
                owner.failure = error
                return 0
            return 1

        self._callback = Callback(call)
        return ctypes.cast(self._callback, ctypes.c_void_p).value or 0


class Blocks(Serving):
    """An arena and the memory behind it."""

    def __init__(self) -> None:
        self._blocks: dict[int, Int64Array] = {}
        anchor = np.zeros(2, np.int64)  # the link to the first block
        self.arena = Arena(top=anchor, limit=anchor, add_block=self._address_of(self._add_block))

    def _add_block(self, size: int) -> None:
        """Takes the place of the block that followed the current one, which was too small."""
        size = max(3 * size, min(SMALLEST_BLOCK << len(self._blocks), 1 << 22))
        block = np.empty(size // 8 + 16, np.int64)
        link = (ctypes.c_int64 * 2).from_address(self.arena.limit)
        block[-2:] = self._blocks.pop(link[1])[-2:] if link[1] else 0
        link[0], link[1] = (as_word(block) + 63) & -64, as_word(block[-2:])
        self._blocks[link[1]] = block


class Output(Serving):
    """Buffers for listed sets. They grow up to `batch_items`, and each filled stretch goes to `consume`."""

    def __init__(self, space: Workspace, consume: Callable[[Found], None], batch_items: int) -> None:
        self._space, self._consume, self._largest = space, consume, batch_items
        self._size = SMALLEST_BUFFER
        self._items = np.empty(0, np.int32)
        self._offsets = self._counts = np.empty(0, np.int64)
        prefixes = np.full((SORTED_DEPTHS + 2) * SORTED_STRIDE, NO_ITEM, np.int32)
        first = SORTED_STRIDE - as_word(prefixes) % 64 // 4
        prefixes[first - 1 :: SORTED_STRIDE] = -1
        space.update(sorted_prefixes=prefixes[first:], n_sorted=0)
        space.update(listing=1, n_sets=0, flush=self._address_of(self.flush))
        self.flush()

    def flush(self, next_length: int = 0) -> None:
        n_sets = self._space.n_sets
        n_items = int(self._offsets[n_sets]) if n_sets else 0
        found = Found(self._offsets[: n_sets + 1], self._items[:n_items], self._counts[:n_sets])
        self._items = self._items[n_items:]
        self._offsets, self._counts = self._offsets[n_sets + 1 :], self._counts[n_sets + 1 :]
        if len(self._items) < next_length + 16 * PADDING:
            self._size = min(4 * self._size, self._largest)
            self._items = np.empty(self._size + next_length + PADDING, np.int32)
        if len(self._offsets) < 16:
            self._size = min(4 * self._size, self._largest)
            self._offsets, self._counts = np.empty((2, self._size // 4), np.int64)
        self._offsets[0] = 0
        self._space.update(items=self._items, offsets=self._offsets, counts=self._counts, n_sets=0)
        self._space.update(room_for_items=len(self._items) - PADDING, room_for_sets=len(self._offsets) - 1)
        if n_sets:
            self._consume(found)
