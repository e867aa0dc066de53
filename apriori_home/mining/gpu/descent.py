"""Searching below some roots on the device: breadth first within a level, depth first between levels.

A level is a batch of nodes and the queues of their branches. Expanding the top level's tasks fills a new
level above it, until that has its share of the free memory. A level is dropped when its queues are empty
and so are all above it, whose nodes may point into it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from apriori_home.arrays import Int64Array
from apriori_home.mining.classes import Path
from apriori_home.mining.found import Found
from apriori_home.mining.gpu.device import Device
from apriori_home.mining.gpu.layout import (
    ALL,
    BLOCK_THREADS,
    NEVER,
    OUTPUT_WORDS,
    QUAD_WORDS,
    TALLY_CELLS,
    TASK_WORDS,
    Counters,
    Node,
    Plan,
    granted,
    whole_quads,
)
from apriori_home.mining.gpu.roots import Root
from apriori_home.mining.gpu.source import Kernel
from apriori_home.mining.prefixes import Prefix

# A level's queues take at most twice the words of its nodes, so a third of the memory is always safe.
SAFE_SHARE = 3
USUAL_SHARE = 16
MOST_NODES = 1 << 22
MOST_LISTED_ITEMS = 1 << 24
# Claims of up to so many words, by all teams at once, still fit their counter.
MOST_LEVEL_WORDS = 1 << 26
MOST_EXTRA_WORDS = 1 << 23
TALLY_WIDTH = 64
_FIXED_WORDS = 2 * TALLY_CELLS + len(Counters().words())
_TASKS_PER_BLOCK = {Kernel.EXPAND_LIGHT: BLOCK_THREADS, Kernel.EXPAND_HEAVY: BLOCK_THREADS // 32}


class Unfit(NamedTuple):
    """A branch, this far below a root, that the device has no room for."""

    root: Prefix
    path: Path


class Families(NamedTuple):
    """To be added to these cells of the CPU's tally."""

    n_fixed: Int64Array
    n_perfect: Int64Array
    counts: Int64Array


Event = Found | Families | Unfit | None


@dataclass
class _Queue:
    kernel: Kernel
    address: int
    first: int
    end: int
    most_blocks: int = 1 << 30

    def __bool__(self) -> bool:
        return self.first < self.end


class _Level(NamedTuple):
    queues: list[_Queue]
    top: int


def room_for_roots(device: Device) -> int:
    """A quarter of the pool is enough for the output and the lists of new nodes."""
    return (device.n_words * 3 // 4 - _FIXED_WORDS) // SAFE_SHARE


class Descent:
    """Holds the device's pool from its start to the end of `run`."""

    def __init__(self, device: Device, plan: Plan, roots: list[Root]) -> None:
        self._device, self._plan, self._roots = device, plan, roots
        self._counters = Counters()
        self._top = whole_quads(len(self._counters.words()))
        self.too_deep = False
        plan.most_nodes = max(min(device.n_words // 256, MOST_NODES), len(roots))
        plan.fresh, plan.chores = self._take(plan.most_nodes), self._take(TASK_WORDS * plan.most_nodes)
        plan.most_listed_items = min(device.n_words // 8, MOST_LISTED_ITEMS)
        plan.most_outputs = plan.most_listed_items // 4
        plan.listed_items = self._take(plan.most_listed_items)
        plan.outputs = self._take(OUTPUT_WORDS * plan.most_outputs)
        plan.tally = self._take(2 * TALLY_CELLS)
        device.write(plan.tally, np.zeros(2 * TALLY_CELLS, np.uint32))
        if plan.target == ALL:
            plan.tally_width, plan.least_fixed = TALLY_WIDTH, min(root.node.n_fixed for root in roots)
            plan.least_perfect = min(root.node.n_perfect for root in roots)
        else:
            plan.tally_width = TALLY_CELLS

    def run(self) -> Iterator[Event]:
        """Yields after every launch, so that the caller can stop."""
        levels: list[_Level] = []
        yield from self._plant(levels)
        while levels:
            if any(levels[-1].queues):
                yield from self._expand(levels)
            else:
                levels.pop()
        plan = self._plan
        cells = self._device.read(plan.tally, 2 * TALLY_CELLS).view(np.int64)
        rows, columns = np.divmod(cells.nonzero()[0], plan.tally_width)
        yield Families(rows + plan.least_fixed, columns + plan.least_perfect, cells[cells != 0])

    def _take(self, n_words: int) -> int:
        self._top += whole_quads(n_words)
        return self._top - whole_quads(n_words)

    def _plant(self, levels: list[_Level]) -> Iterator[Unfit | None]:
        plan, device = self._plan, self._device
        spare = room_for_roots(device) - sum(root.n_words for root in self._roots)
        for root in self._roots:
            n_branches = root.node.end - root.node.first
            n_pairs = whole_quads(n_branches * root.node.n_items)
            wide = n_branches >= plan.wide_branches and root.node.quads >= max(plan.wide_quads, 1)
            if wide and n_pairs <= min(spare, MOST_EXTRA_WORDS):
                root.node.pairs, spare = self._take(n_pairs), spare - n_pairs
        start = self._top
        device.write(start, np.concatenate([root.image(self._take(root.n_words)) for root in self._roots]))

        queues = []
        for root in (root for root in self._roots if root.has_lists):
            tasks, too_long = root.list_tasks()
            plan.most_list_items = max(plan.most_list_items, root.node.n_items)
            queues.append(_Queue(Kernel.EXPAND_LISTS, self._take(len(tasks)), 0, len(tasks) // TASK_WORDS))
            device.write(queues[-1].address, tasks)
            yield from (Unfit(root.branches.prefix, (position,)) for position in too_long)
        others = [root for root in self._roots if not root.has_lists]
        chores = [(root.address, 0) for root in others if root.node.pairs]
        device.write(plan.fresh, np.array([root.address for root in others], np.uint32))
        device.write(plan.chores, np.array(chores, np.uint32).ravel())
        n_tasks = sum(root.node.end - root.node.first for root in others)
        self._counters = Counters(n_chores=len(chores), n_tasks=n_tasks)
        yield from self._push(levels, len(others), self._top, queues)

    def _expand(self, levels: list[_Level]) -> Iterator[Event]:
        queues, top = levels[-1]
        self._begin_level(top, USUAL_SHARE)
        progressed = False
        for queue in queues:
            while queue and self._counters.nodes_refused == NEVER:
                first = queue.first
                finished = self._serve(queue, queue.end)
                reached = first + self._counters.cursor
                if finished and queue.first == first and reached < queue.end:
                    # Or each launch would start at a task that may never fit, and pass all done since.
                    queues.append(replace(queue, end=reached))
                    queue.first = reached
                yield self._output()
                if not finished:
                    break
                progressed = True
        if not progressed and (stuck := next(filter(None, queues), None)):
            # Alone, and with nothing set aside, a task has the best chance it will get.
            self._begin_level(top, SAFE_SHARE)
            self._plan.most_extra, index = 0, stuck.first
            self._serve(stuck, index + 1)
            yield self._output()
            if stuck.first == index:
                stuck.first += 1
                yield self._trace(*self._device.read(stuck.address + TASK_WORDS * index, TASK_WORDS).tolist())
        if self._counters.n_tasks:
            n_nodes, n_words = granted(self._counters.nodes_claimed, self._counters.nodes_refused)
            yield from self._push(levels, n_nodes, top + n_words, [])

    def _begin_level(self, top: int, share: int) -> None:
        plan = self._plan
        plan.nodes = top
        plan.node_words = min((self._device.n_words - top) // share, MOST_LEVEL_WORDS) & -QUAD_WORDS
        plan.most_extra = min(plan.node_words // 4, MOST_EXTRA_WORDS)
        self._scratch_from(top + plan.node_words)
        self._counters = Counters(nodes_refused=NEVER)

    def _scratch_from(self, address: int) -> None:
        self._plan.scratch, self._plan.scratch_words = address, self._device.n_words - address

    def _push(self, levels: list[_Level], n_nodes: int, top: int, queues: list[_Queue]) -> Iterator[None]:
        """Makes a level of the new nodes, which end at `top`."""
        plan, counters = self._plan, self._counters
        self._scratch_from(top)
        yield from self._drain(_Queue(Kernel.PREPARE, plan.chores, 0, counters.n_chores))
        if n_nodes:
            plan.queue, plan.end, plan.n_tasks = top, n_nodes, counters.n_tasks
            plan.tiles = top + TASK_WORDS * counters.n_tasks
            counters.spent = 0
            self._device.launch(Kernel.ENQUEUE, -(-n_nodes // BLOCK_THREADS), plan, counters)
            yield from self._drain(_Queue(Kernel.COUNT_PAIRS, plan.tiles, 0, counters.n_tiles))
            heavy = _Queue(Kernel.EXPAND_HEAVY, top, counters.light_queued, counters.n_tasks)
            queues = [*queues, heavy, _Queue(Kernel.EXPAND_LIGHT, top, 0, counters.light_queued)]
        levels.append(_Level(queues, top + whole_quads(TASK_WORDS * counters.n_tasks)))

    def _drain(self, queue: _Queue) -> Iterator[None]:
        """For chores and tiles: the first of them to start in a launch always finishes."""
        while queue:
            self._serve(queue, queue.end)
            yield None

    def _serve(self, queue: _Queue, end: int) -> int:
        """One launch. Returns how many tasks it finished."""
        plan, counters = self._plan, self._counters
        plan.queue, plan.first, plan.end = queue.address, queue.first, end
        counters.cursor = counters.spent = counters.finished = counters.scratch = counters.output_claimed = 0
        counters.unfinished = counters.output_refused = NEVER
        wanted = -(-(end - queue.first) // _TASKS_PER_BLOCK.get(queue.kernel, 1))
        blocks = min(wanted, queue.most_blocks, self._device.most_blocks)
        self._device.launch(queue.kernel, blocks, plan, counters)
        if counters.scratch > plan.scratch_words:
            queue.most_blocks = max(blocks // 2, 1)
        queue.first = min(queue.first + counters.cursor, counters.unfinished, end)
        self.too_deep |= counters.too_deep > 0
        return counters.finished

    def _output(self) -> Found | Families | None:
        n_records, n_items = granted(self._counters.output_claimed, self._counters.output_refused)
        if not n_records:
            return None
        plan, read = self._plan, self._device.read
        first, second = (
            read(plan.outputs, OUTPUT_WORDS * n_records).reshape(-1, OUTPUT_WORDS).T.astype(np.int64, "C")
        )
        if not plan.listing:
            return Families(first, second, np.ones_like(first))
        return Found(np.insert(first, 0, 0), read(plan.listed_items, n_items).view(np.int32), second)

    def _trace(self, address: int, position: int) -> Unfit:
        path, node = [position], Node()
        while True:
            node.words()[:] = self._device.read(address, len(node.words()))
            if not node.parent:
                root = next(root for root in self._roots if root.address == address)
                return Unfit(root.branches.prefix, tuple(reversed(path)))
            path.append(node.position)
            address = node.parent
