"""A GPU, with the one block of its memory that searches run in."""

import threading
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from apriori_home.errors import AprioriError
from apriori_home.mining.gpu.layout import (
    LIGHT_ITEMS,
    LIGHT_QUADS,
    QUAD_WORDS,
    RESIDENT_BLOCKS,
    Counters,
    Plan,
    Words,
)
from apriori_home.mining.gpu.source import Kernel

MIN_COMPUTE_CAPABILITY = (6, 0)
# As the driver reports it: 1000 * major + 10 * minor.
MIN_CUDA_VERSION = 12000
# Free on the card, once the driver has taken its own.
MIN_MEMORY_BYTES = 256 << 20

LARGEST_POOL_BYTES = 8 << 30
SMALLEST_POOL_BYTES = 1 << 15
SHARE_OF_FREE_MEMORY = 0.6


class DeviceUnusable(AprioriError):
    """The GPU cannot be used, or has failed."""


class Card(Protocol):
    """What the engine needs of CUDA. Pointers count bytes; `allocate` returns None if memory is short."""

    name: str
    multiprocessors: int

    def free_bytes(self) -> int: ...
    def allocate(self, n_bytes: int) -> int | None: ...
    def free(self, pointer: int) -> None: ...
    def write(self, pointer: int, words: Words) -> None: ...
    def read(self, pointer: int, words: Words) -> None: ...
    def launch(self, kernel: Kernel, blocks: int, plan: Plan) -> None: ...


@dataclass(frozen=True)
class Tuning:
    """None of these changes an answer. Work is counted in quads, of 128 rows, intersected."""

    # A launch's work for each multiprocessor. With `launch_seconds` it then follows the clock.
    first_budget: int = 2_000_000
    launch_seconds: float | None = 0.025
    # The CPU takes a node apart if one of its tasks would be more work than this.
    longest_task: int = 1 << 23
    # Up to this size a node's branches get a thread each, and beyond it a warp.
    light_items: int = LIGHT_ITEMS
    light_quads: int = LIGHT_QUADS
    # From this size on a node's pairs are counted in tiles, each over a slice of its width.
    wide_branches: int = 32
    wide_quads: int = 8
    slice_quads: int = 256
    # Rows are merged anew if the work saved seems to be this much of the work it takes.
    # The guess at a subtree is generous: on dense data 1600 left half the work that 100 did.
    shrink_percent: int = 1600


class Device:
    """One search at a time may use it, and holds `lock` meanwhile. Addresses count words of the pool."""

    def __init__(self, card: Card, memory_limit: int | None = None, tuning: Tuning | None = None) -> None:
        self._card, self.name, self.tuning = card, card.name, tuning or Tuning()
        self.most_blocks = RESIDENT_BLOCKS * card.multiprocessors
        self.lock = threading.Lock()
        self._budgets = dict.fromkeys(Kernel, self.tuning.first_budget * card.multiprocessors)
        # The driver sets memory aside at a kernel's first launch, so that must come before the pool is sized.
        self._allocate(SMALLEST_POOL_BYTES)
        for kernel in Kernel:
            self.launch(kernel, 1, Plan(), Counters())
        self._release()
        wanted = min(int(SHARE_OF_FREE_MEMORY * card.free_bytes()), LARGEST_POOL_BYTES)
        self._allocate(wanted if memory_limit is None else min(wanted, memory_limit))

    def write(self, address: int, words: Words) -> None:
        if len(words):
            self._card.write(self._pool + 4 * address, np.ascontiguousarray(words, np.uint32))

    def read(self, address: int, n_words: int) -> Words:
        words = np.empty(n_words, np.uint32)
        if n_words:
            self._card.read(self._pool + 4 * address, words)
        return words

    def launch(self, kernel: Kernel, blocks: int, plan: Plan, counters: Counters) -> None:
        """Sends the counters, runs the kernel, and brings them back."""
        plan.pool, plan.budget = self._pool, self._budgets[kernel]
        words, started = counters.words(), time.perf_counter()
        self._card.write(self._pool, words)
        self._card.launch(kernel, min(blocks, self.most_blocks), plan)
        self._card.read(self._pool, words)
        if wanted := self.tuning.launch_seconds:
            pace = wanted / max(time.perf_counter() - started, 1e-6)
            if pace < 1 or counters.spent > plan.budget:
                least = self.tuning.first_budget * self._card.multiprocessors // 64
                self._budgets[kernel] = max(int(plan.budget * min(max(pace, 0.25), 2)), least)

    def _allocate(self, n_bytes: int) -> None:
        """Takes less if it must."""
        n_bytes = max(n_bytes, SMALLEST_POOL_BYTES)
        while (pool := self._card.allocate(n_bytes)) is None:
            if n_bytes == SMALLEST_POOL_BYTES:
                raise DeviceUnusable(f"{self.name} has no memory free; close other programs that use it")
            n_bytes = max(n_bytes // 2, SMALLEST_POOL_BYTES)
        self._pool, self.n_words = pool, n_bytes // (4 * QUAD_WORDS) * QUAD_WORDS
        self._release = weakref.finalize(self, _free, self._card, pool)
        self._release.atexit = False


def first_line(error: BaseException) -> str:
    lines = (line.strip() for line in str(error.__cause__ or error).splitlines())
    return next((line for line in lines if line.strip("=")), type(error).__name__)


def _free(card: Card, pointer: int) -> None:
    # A card that has failed refuses this too, and has already said why.
    with suppress(DeviceUnusable):
        card.free(pointer)
