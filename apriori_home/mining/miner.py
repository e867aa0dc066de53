"""One thread's handle on the kernels."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from apriori_home.arrays import FloatArray, Int64Array
from apriori_home.errors import AprioriError, TooLargeError
from apriori_home.mining.classes import ClassRange, Path
from apriori_home.mining.found import Found
from apriori_home.mining.kernels import layout
from apriori_home.mining.kernels.layout import (
    MAX_DEPTH,
    PADDING,
    BranchEstimates,
    Estimate,
    Node,
    Table,
    Workspace,
)
from apriori_home.mining.memory import Blocks, Output, Serving
from apriori_home.mining.prefixes import OWN, Branches, Prefix
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search, Target
from apriori_home.mining.tally import sets_by_length
from apriori_home.native.loader import kernels

_TARGETS = {Target.ALL: layout.ALL, Target.CLOSED: layout.CLOSED, Target.MAXIMAL: layout.MAXIMAL}


NEVER = 2**63 - 1


def _give_up(_: "Miner") -> None:
    raise TimeoutError


class Miner(Serving):
    """Counts what it mines, unless `list_to` was called."""

    def __init__(self, search: Search, n_items: int, longest: int) -> None:
        self._kernels, self._search = kernels(), search
        self._tables, self._scratch = Blocks(), Blocks()
        self._output: Output | None = None
        self._action: Callable[[Miner], None] = _give_up
        self._fixed = np.empty(longest + MAX_DEPTH + PADDING, np.int64)
        self._perfect = np.empty(longest + PADDING, np.int64)
        self._positions, self._ends = np.empty((2, MAX_DEPTH + 1), np.int64)
        height = min(longest, MAX_DEPTH) + 1 if search.target is Target.ALL else 1
        self._tally = np.zeros((height, longest + 1), np.int64)
        self._space = Workspace(
            target=_TARGETS[search.target],
            min_count=min(search.min_count, 2**31),
            min_length=min(search.min_length, longest + 1),
            max_length=min(search.max_length or longest + 2, longest + 2),
            alarm=NEVER,
            pause=self._address_of(self._pause),
            positions=self._positions,
            ends=self._ends,
            tables=self._tables.arena,
            scratch=self._scratch.arena,
            fixed=self._fixed,
            perfect=self._perfect,
            sums=np.zeros(n_items + 64, np.int64),
            frequent=np.empty(n_items + PADDING, np.int64),
            frequent_sums=np.empty(n_items + PADDING, np.int64),
            loose_keys=np.empty(n_items + PADDING, np.int64),
            loose_columns=np.empty(n_items + PADDING, np.int64),
            noted=np.empty(layout.NOTED_WORDS, np.int64),
            tally=self._tally,
            tally_width=longest + 1,
            tally_height=1,
        )

    @property
    def work(self) -> int:
        return self._space.work

    @property
    def seconds(self) -> float:
        """The work so far, as time on the reference core."""
        return self.work / layout.WORK_PER_SECOND

    def cancel(self) -> None:
        """Stops the miner for good. Any thread may call this."""
        self._space.status = layout.CANCELLED

    def close(self) -> None:
        """Lets go of the callbacks and the rows, so that their memory is freed at once. Counts stay."""
        self._output, self._action = None, _give_up
        vars(self).pop("_mining", None)

    def list_to(self, consume: Callable[[Found], None], batch_items: int) -> Output:
        self._output = Output(self._space, consume, batch_items)
        return self._output

    def by_length(self) -> dict[int, int]:
        return sets_by_length(self._tally[: self._space.tally_height], self._search)

    def root(self, rows: Rows, ids: Int64Array, excluded_below: int, allowed_from: int) -> Prefix | None:
        """All rows hold the required items. Item i of the rows is reported as `ids[i]`."""
        required = self._search.required
        node = Node(support=rows.n_baskets, n_fixed=len(required))
        self._require_depth(len(required))
        self._fixed[: len(required)] = required
        table = Table(
            n_rows=len(rows),
            offsets=np.ascontiguousarray(rows.offsets, np.int64),
            items=np.ascontiguousarray(rows.items, np.int32),
            weights=np.ascontiguousarray(rows.weights, np.int32),
            ids=ids,
            excluded_below=excluded_below,
            allowed_from=allowed_from,
        )
        return self._build((), None, node, "build_root", node, table, rows.n_items)

    def child(self, parent: Prefix, position: int) -> Prefix | None:
        """None if the branch holds nothing."""
        if position >= parent.n_branches:
            return None
        self._enter(parent)
        path, node = parent.path_of(position), Node()
        if position >= parent.n_free:
            branch = parent.item_position(position)
            return self._build(path, parent, node, "build_child", parent.node, branch, node)
        n_fixed, n_perfect = self._fix_free_item(parent, position)
        node.update(support=parent.node.support, n_fixed=n_fixed, n_perfect=n_perfect)
        return self._prefix(path, node, None, None)

    def mine(self, branches: Branches) -> None:
        prefix, first, end = branches
        self._mining = prefix
        self._enter(prefix)
        for _, n_fixed, n_perfect in self._families(branches, together=True):
            self._call("report_family", prefix.node.support, n_fixed, n_perfect)
        self._call("search_branches", prefix.node, prefix.item_position(first), prefix.item_position(end))

    def mine_within(self, branches: Branches, seconds: float) -> bool:
        """Gives up for good after that much work, and says whether it finished."""
        self.set_alarm(self.seconds + seconds, _give_up)
        with suppress(TimeoutError):
            self.mine(branches)
            return True
        return False

    def set_alarm(self, seconds: float, action: Callable[["Miner"], None]) -> None:
        """Has the mining thread call `action` once, between two branches, when `self.seconds` gets there."""
        self._action = action
        self._space.alarm = int(seconds * layout.WORK_PER_SECOND)

    def give_away(self) -> ClassRange | None:
        """During an alarm: leaves half of the unstarted branches nearest the root for others to mine."""
        top, path = len(self._mining.fixed), self._mining.path
        for depth in range(top, self._depth + 1):
            position, end = int(self._positions[depth]), int(self._ends[depth])
            if position + 1 < end:
                self._ends[depth] = middle = (position + 1 + end) // 2
                return ClassRange((*path, middle), (*path, end))
            path = (*path, position)
        return None

    def _pause(self, depth: int) -> None:
        self._depth, self._space.alarm = depth, NEVER
        self._action(self)

    def probe(self, branches: Branches, probes: int, seed: int, *, listing: bool) -> FloatArray:
        """Rows of importance, work, sets and items, with a column per position. See `BranchEstimates`."""
        prefix, first, end = branches
        figures, family = np.zeros((4, end - first)), Estimate()
        self._enter(prefix)
        for position, n_fixed, n_perfect in self._families(branches, together=not listing):
            self._call("estimate_family", n_fixed, n_perfect, family)
            figures[2:, position - first] = family.sets, family.items
        searched = figures[:, max(prefix.n_free - first, 0) :]
        if searched.size:
            each = BranchEstimates(**dict(zip(BranchEstimates.fields, searched, strict=True)))
            self._space.update(random=seed, listing=listing)
            items = prefix.item_position(first), prefix.item_position(end)
            self._call("probe_branches", prefix.node, *items, probes, each)
        return figures

    def _families(self, branches: Branches, *, together: bool) -> Iterator[tuple[int, int, int]]:
        """Position, fixed and perfect items of what these positions hold without any search."""
        (prefix, first, end), target = branches, self._search.target
        node, free = prefix.node, range(max(first, 0), min(end, prefix.n_free))
        if first == OWN and not (target is Target.MAXIMAL and node.n_items):
            if target is not Target.ALL or (together and len(free) == prefix.n_free):
                yield OWN, node.n_fixed, node.n_perfect
                return
            yield OWN, node.n_fixed, 0
        for position in free:
            yield position, *self._fix_free_item(prefix, position)

    def _fix_free_item(self, prefix: Prefix, position: int) -> tuple[int, int]:
        n_fixed, n_perfect = len(prefix.fixed) + 1, prefix.n_free - 1 - position
        self._require_depth(n_fixed)
        self._fixed[n_fixed - 1], self._space.n_sorted = prefix.perfect[n_perfect], 0
        return n_fixed, n_perfect

    def _enter(self, prefix: Prefix) -> None:
        self._fixed[: len(prefix.fixed)], self._space.n_sorted = prefix.fixed, 0
        self._perfect[: len(prefix.perfect)] = prefix.perfect

    def _build(self, path: Path, parent: Prefix | None, node: Node, *call: Any) -> Prefix | None:
        memory, usual = Blocks(), self._tables
        self._tables, self._space.tables = memory, memory.arena
        try:
            return self._prefix(path, node, memory, parent) if self._call(*call) else None
        finally:
            self._tables, self._space.tables = usual, usual.arena

    def _prefix(self, path: Path, node: Node, memory: Blocks | None, parent: Prefix | None) -> Prefix:
        has_free = self._search.target is Target.ALL and node.n_fixed < self._space.max_length
        n_free = node.n_perfect if has_free else 0
        n_branches = n_free + self._call("end_of_branches", node) - node.n_excluded
        fixed, perfect = self._fixed[: node.n_fixed].copy(), np.sort(self._perfect[: node.n_perfect])
        return Prefix(path, node, fixed, perfect, n_free, n_branches, memory, parent)

    def _require_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise TooLargeError(
                f"the search goes more than {MAX_DEPTH} items deep; raise the threshold or give --max-length"
            )

    def _call(self, kernel: str, *arguments: Any) -> int:
        result = getattr(self._kernels, kernel)(self._space, *arguments)
        if self._space.status == layout.RUNNING:
            return int(result)
        if self._space.status == layout.TOO_DEEP:
            self._require_depth(MAX_DEPTH + 1)
        failures = (part.failure for part in (self, self._tables, self._scratch, self._output) if part)
        raise next(filter(None, failures), AprioriError("the search was stopped"))
