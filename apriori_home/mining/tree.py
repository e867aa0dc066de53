"""The search tree of one question on one data set."""

from collections.abc import Iterator
from weakref import WeakValueDictionary

import numpy as np

from apriori_home.errors import InputError, TooLargeError
from apriori_home.mining.classes import PAST_LAST, ClassRange, Path
from apriori_home.mining.found import Found
from apriori_home.mining.miner import Miner
from apriori_home.mining.prefixes import OWN, Branches, Prefix
from apriori_home.mining.reduction import rows_holding
from apriori_home.mining.rows import MAX_BASKETS, Rows
from apriori_home.mining.search import Search, Target

# Large enough for huge pages, which halve the cost of filling fresh memory.
BATCH_IN_MEMORY = 1 << 22
# Small enough to stay in the cache until it is written out.
BATCH_IN_PASSING = 1 << 19


class SearchTree:
    def __init__(self, rows: Rows, search: Search) -> None:
        if max(rows.n_baskets, len(rows.items) + len(rows)) > MAX_BASKETS:
            raise InputError(f"the data holds over {MAX_BASKETS:,} baskets and items together; mine a sample")
        self.search, self._n_items = search, rows.n_items
        self._longest = int(np.diff(rows.offsets).max(initial=0))
        self._prefixes: WeakValueDictionary[Path, Prefix] = WeakValueDictionary()
        self._last_used: list[Branches] = []
        self.root = self._build_root(rows_holding(rows, search.required))

    def miner(self) -> Miner:
        return Miner(self.search, self._n_items, self._longest)

    def count(self, classes: ClassRange) -> dict[int, int]:
        """The number of itemsets of each length, on this thread."""
        miner = self.miner()
        self.mine(miner, classes)
        return miner.by_length()

    def collect(self, classes: ClassRange, max_bytes: float) -> Found:
        """The itemsets, on this thread. Raises TooLargeError exactly if their `nbytes` pass `max_bytes`."""
        parts: list[Found] = []

        def keep(found: Found) -> None:
            parts.append(found)
            if sum(part.nbytes for part in parts) > max_bytes:
                raise TooLargeError(f"the itemsets take more than {max_bytes:,.0f} bytes")

        miner = self.miner()
        output = miner.list_to(keep, BATCH_IN_MEMORY)
        self.mine(miner, classes)
        output.flush()
        return Found.joined(parts)

    def mine(self, miner: Miner, classes: ClassRange) -> None:
        # The next range most likely starts where this one stops, so its nodes are kept.
        self._last_used = runs = list(self.branches(miner, classes))
        for branches in runs:
            miner.mine(branches)

    def branches(self, miner: Miner, classes: ClassRange) -> Iterator[Branches]:
        """The range as runs of whole branches, in order."""
        return self._between(miner, self.root, *classes)

    def child(self, miner: Miner, parent: Prefix, position: int) -> Prefix | None:
        child = self._prefixes.get(parent.path_of(position)) or miner.child(parent, position)
        if child:
            self._prefixes[child.path] = child
        return child

    def _between(self, miner: Miner, prefix: Prefix | None, start: Path, stop: Path) -> Iterator[Branches]:
        """Here the paths are relative to `prefix`."""
        if prefix is None or stop <= start:
            return
        first, last = start[0] if start else OWN, stop[0]
        if len(start) > 1:
            inner_stop = stop[1:] if first == last else (PAST_LAST,)
            yield from self._between(miner, self.child(miner, prefix, first), start[1:], inner_stop)
            first += 1
        if first < (end := min(last, prefix.n_branches)):
            yield Branches(prefix, first, end)
        if len(stop) > 1 and first <= last:
            yield from self._between(miner, self.child(miner, prefix, last), (), stop[1:])

    def _build_root(self, rows: Rows) -> Prefix | None:
        search = self.search
        if rows.n_baskets < search.min_count or set(search.required) & set(search.excluded):
            return None
        ids, set_aside = np.arange(rows.n_items), [*search.excluded, *search.required]
        if set_aside:
            # The kernels tell excluded, required and allowed items apart by their order.
            ids = np.concatenate([set_aside, np.delete(ids, set_aside)])
            rows = Rows(
                rows.offsets, np.argsort(ids).astype(np.int32)[rows.items], rows.weights, rows.n_items
            )
        excluded_below = 0 if search.target is Target.ALL else len(search.excluded)
        return self.miner().root(rows, ids, excluded_below, len(set_aside))
