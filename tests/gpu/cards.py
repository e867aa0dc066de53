"""The card that the tests run on: the real one if there is one, and otherwise the CPU shim."""

import math
from collections import Counter
from functools import cache

from apriori_home.mining.gpu.device import Device, DeviceUnusable, Tuning
from apriori_home.mining.gpu.layout import Counters
from apriori_home.mining.gpu.opening import open_card
from gpu.shim import ShimCard


@cache
def real_card():
    try:
        return open_card(0)
    except DeviceUnusable:
        return None


class Watched:
    """Counts launches, and refuses large allocations as if another program had just taken the memory."""

    def __init__(self, seed=0, refuse_above=math.inf):
        self._card, self._refuse_above = (
            real_card() or ShimCard(seed=seed, most_blocks=1 + seed % 3),
            refuse_above,
        )
        self.launches, self.finished, self.held = Counter(), Counter(), {}

    def __getattr__(self, name):
        return getattr(self._card, name)

    def allocate(self, n_bytes):
        pointer = None if n_bytes > self._refuse_above else self._card.allocate(n_bytes)
        if pointer:
            self.held[pointer] = n_bytes
        return pointer

    def free(self, pointer):
        del self.held[pointer]
        self._card.free(pointer)

    def launch(self, kernel, blocks, plan):
        self._card.launch(kernel, blocks, plan)
        counters = Counters()
        self._card.read(plan.pool, counters.words())
        self.launches[kernel] += plan.first < plan.end
        self.finished[kernel] += counters.finished


def device_on(card, memory_limit=1 << 22, **tuning):
    """Budgets do not follow the clock here, so that a run on the shim can be repeated."""
    return Device(card, memory_limit, Tuning(**{"launch_seconds": None, **tuning}))
