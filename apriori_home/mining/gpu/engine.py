"""The search tree of one question, mined on a GPU."""

from typing import TYPE_CHECKING, cast

from apriori_home.mining.classes import ClassRange
from apriori_home.mining.gpu.device import Device
from apriori_home.mining.gpu.miner import GpuMiner
from apriori_home.mining.miner import Miner
from apriori_home.mining.splitter import split
from apriori_home.mining.tree import SearchTree

if TYPE_CHECKING:
    from apriori_home.mining.threads import Progress

# In seconds of one core: long enough to fill a card, and for the estimates to cost next to nothing.
PROGRESS_SECONDS = 30.0


class GpuTree(SearchTree):
    """The same nodes as `tree`, and the same sets for any range. Their order differs from run to run.

    `progress` is told the share of a range that is done, on the thread that mines it.
    """

    def __init__(self, tree: SearchTree, device: Device, progress: "Progress | None" = None) -> None:
        vars(self).update(vars(tree))
        self._device, self._progress = device, progress

    def miner(self) -> GpuMiner:
        return GpuMiner(self.search, self._n_items, self._longest, self._device)

    def mine(self, miner: Miner, classes: ClassRange) -> None:
        if not self._progress:
            self._mine(cast(GpuMiner, miner), classes)
            return
        done = 0.0
        for piece in split(self, classes, PROGRESS_SECONDS, listing=False):
            self._mine(cast(GpuMiner, miner), piece.classes)
            done += piece.share
            self._progress(done)

    def _mine(self, miner: GpuMiner, classes: ClassRange) -> None:
        self._last_used = runs = list(self.branches(miner, classes))
        miner.mine_on_device(runs)
