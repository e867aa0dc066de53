"""The search tree of one question, mined on a GPU."""

import math
from collections.abc import Iterable

from apriori_home.mining.classes import ClassRange
from apriori_home.mining.gpu.device import Device
from apriori_home.mining.gpu.miner import GpuMiner
from apriori_home.mining.miner import Miner
from apriori_home.mining.splitter import Piece, split
from apriori_home.mining.threads import Progress
from apriori_home.mining.tree import SearchTree

# In seconds of one core: long enough to fill a card, and for the estimates to cost next to nothing.
PROGRESS_SECONDS = 30.0
PROGRESS_BYTES = 1e9


class GpuTree(SearchTree):
    """The same nodes as `tree`, and the same sets for any range. Their order differs from run to run.

    `progress` is told the share of a range that is done, on the thread that mines it.
    """

    def __init__(self, tree: SearchTree, device: Device, progress: Progress | None = None) -> None:
        vars(self).update(vars(tree))
        self._device, self._progress = device, progress

    def miner(self) -> GpuMiner:
        return GpuMiner(self.search, self._n_items, self._longest, self._device)

    def mine(self, miner: Miner, classes: ClassRange) -> None:
        assert isinstance(miner, GpuMiner)
        pieces: Iterable[Piece] = [Piece(classes, 0, 0, 0)]
        if self._progress:
            max_bytes = PROGRESS_BYTES if miner.is_listing else math.inf
            pieces = split(self, classes, PROGRESS_SECONDS, listing=miner.is_listing, max_bytes=max_bytes)
        done = 0.0
        for piece in pieces:
            self._last_used = runs = list(self.branches(miner, piece.classes))
            miner.mine_on_device(runs)
            done += piece.share
            if self._progress:
                self._progress(done)
