"""Addresses in the search tree.

Each node of the tree is a prefix class (required, allowed, excluded). Its allowed items stand in ascending
order of support, ties by item id, and branch i requires the i-th and excludes those before it. A path of
branch positions therefore names a class, and tuple order on paths is depth-first order.
"""

from collections.abc import Iterable
from typing import NamedTuple

Path = tuple[int, ...]

# A position that no branch has: (*path, PAST_LAST) comes after everything below path.
PAST_LAST = 2**31 - 1


class ClassRange(NamedTuple):
    """The nodes from `start` up to, but not including, `stop`. A path that names no node is just a bound."""

    start: Path
    stop: Path

    def is_tiled_by(self, parts: Iterable["ClassRange"]) -> bool:
        """Whether `parts`, in this order, hold each of its nodes exactly once, whatever the data."""
        reached = self.start
        for part in parts:
            if part.start != reached or part.stop <= part.start:
                return False
            reached = part.stop
        return reached == self.stop


WHOLE_SEARCH = ClassRange((), (PAST_LAST,))
