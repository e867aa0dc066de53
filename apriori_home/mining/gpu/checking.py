"""A few small searches that a card must get right before it is trusted with any other."""

import math

import numpy as np

from apriori_home.arrays import offsets_of
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.gpu.device import Card, Device, DeviceUnusable, Tuning
from apriori_home.mining.gpu.engine import GpuTree
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search, Target
from apriori_home.mining.tree import SearchTree

POOL_BYTES = 1 << 22
# Makes small data reach every kernel.
EAGER = Tuning(launch_seconds=None, light_quads=2, wide_branches=6, wide_quads=2, shrink_percent=0)


def require_right_answers(card: Card) -> None:
    device = Device(card, POOL_BYTES, EAGER)
    for rows, min_count in [(_random_rows(12, 0.6), 300), (_random_rows(400, 0.008), 3)]:
        for target in Target:
            on_cpu = SearchTree(rows, Search(min_count, target))
            on_gpu = GpuTree(on_cpu, device)
            expected, found = (tree.collect(WHOLE_SEARCH, math.inf) for tree in (on_cpu, on_gpu))
            if sorted(found) != sorted(expected) or on_gpu.count(WHOLE_SEARCH) != expected.by_length():
                raise DeviceUnusable(
                    f"{card.name} gets a small test search wrong; use the CPU, and report this"
                )


def _random_rows(n_items: int, density: float) -> Rows:
    generator = np.random.default_rng(1)
    held = generator.random((700, n_items)) < density
    weights = generator.integers(1, 4, len(held), np.int32)
    return Rows(offsets_of(held.sum(axis=1)), held.nonzero()[1].astype(np.int32), weights, n_items)
