"""A miner that hands the search to a GPU, and keeps for the CPU only what needs no rows or does not fit."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from apriori_home.errors import AprioriError
from apriori_home.mining.found import Found
from apriori_home.mining.gpu.descent import Descent, Families, Unfit, room_for_roots
from apriori_home.mining.gpu.device import Device
from apriori_home.mining.gpu.layout import ALL, LIGHT_ITEMS, LIGHT_QUADS, Plan
from apriori_home.mining.gpu.roots import Root
from apriori_home.mining.kernels.layout import MAX_DEPTH, RUNNING
from apriori_home.mining.memory import Output
from apriori_home.mining.miner import Miner
from apriori_home.mining.prefixes import Branches, Prefix
from apriori_home.mining.search import Search

# Each root keeps its rows on the host until the batch is done.
MOST_ROOTS = 256


class GpuMiner(Miner):
    def __init__(self, search: Search, n_items: int, longest: int, device: Device) -> None:
        super().__init__(search, n_items, longest)
        self._device = device
        self._consume: Callable[[Found], None] | None = None

    @property
    def is_listing(self) -> bool:
        return bool(self._space.listing)

    def list_to(self, consume: Callable[[Found], None], batch_items: int) -> Output:
        self._consume = consume
        return super().list_to(consume, batch_items)

    def close(self) -> None:
        self._consume = None
        super().close()

    def mine_on_device(self, runs: Iterable[Branches]) -> None:
        """Runs go to the device together. Of one that is too large for it, the children go instead."""
        plan, room = self._plan(), room_for_roots(self._device)
        sources, batch = [iter(runs)], list[Root]()
        while sources or batch:
            if not sources:
                sources, batch = [self._descend(batch)], []
            elif not (run := next(sources[-1], None)):
                sources.pop()
            elif searched := self._mine_without_rows(run):
                root = Root(searched, plan)
                if root.n_words > room or root.longest_task > plan.longest_task:
                    sources.append(self._children(searched.prefix, range(searched.first, searched.end)))
                elif len(batch) < MOST_ROOTS and sum(other.n_words for other in batch) + root.n_words <= room:
                    batch.append(root)
                else:
                    sources, batch = [*sources, self._descend(batch)], [root]

    def _mine_without_rows(self, run: Branches) -> Branches | None:
        """Returns the rest of the run. A node may have no rows at all if its children cannot grow."""
        prefix, first, end = run
        last_level = self._space.target == ALL and len(prefix.fixed) + 1 >= self._space.max_length
        first_searched = end if last_level else min(max(first, prefix.n_free), end)
        if first < first_searched:
            self.mine(Branches(prefix, first, first_searched))
        return Branches(prefix, first_searched, end) if first_searched < end else None

    def _children(self, prefix: Prefix, positions: Iterable[int]) -> Iterator[Branches]:
        return (child.whole for position in positions if (child := self.child(prefix, position)))

    def _descend(self, roots: list[Root]) -> Iterator[Branches]:
        """Mines the roots, and returns those of their children that have to become roots themselves."""
        postponed = []
        with self._device.lock:
            descent = Descent(self._device, self._plan(), roots)
            for event in descent.run():
                if descent.too_deep:
                    self._require_depth(MAX_DEPTH + 1)
                if self._space.status != RUNNING:
                    raise AprioriError("the search was stopped")
                if isinstance(event, Unfit) and len(event.path) == 1:
                    postponed.append(event)
                elif isinstance(event, Unfit):
                    self._mine_on_cpu(event)
                elif isinstance(event, Families):
                    np.add.at(self._tally, (event.n_fixed, event.n_perfect), event.counts)
                    self._space.tally_height = (
                        int(event.n_fixed.max(initial=self._space.tally_height - 1)) + 1
                    )
                elif event and self._consume:
                    self._consume(event)
        return (child for root, path in postponed for child in self._children(root, path))

    def _mine_on_cpu(self, unfit: Unfit) -> None:
        prefix: Prefix | None = unfit.root
        for position in unfit.path:
            prefix = prefix and self.child(prefix, position)
        if prefix:
            self.mine(prefix.whole)

    def _plan(self) -> Plan:
        space, tuning = self._space, self._device.tuning
        return Plan(
            target=space.target,
            listing=space.listing,
            min_count=space.min_count,
            min_length=space.min_length,
            max_length=space.max_length,
            longest_task=tuning.longest_task,
            light_items=min(tuning.light_items, LIGHT_ITEMS),
            light_quads=min(tuning.light_quads, LIGHT_QUADS),
            wide_branches=tuning.wide_branches,
            wide_quads=tuning.wide_quads,
            slice_quads=tuning.slice_quads,
            shrink_percent=tuning.shrink_percent,
        )
