"""Nodes of the search tree that Python holds on to, and runs of their branches."""

from dataclasses import dataclass
from typing import NamedTuple

from apriori_home.arrays import Int64Array
from apriori_home.mining.classes import Path
from apriori_home.mining.kernels.layout import Node
from apriori_home.mining.memory import Blocks

# The position of a node's own itemset, which comes before all its branches.
OWN = -1


@dataclass(frozen=True, eq=False)
class Prefix:
    """A prefix class with its rows. Threads share it and only read it.

    When all sets are wanted, each perfect item is a branch too, so that even 2^40 sets with one tidset can
    be split. Those `n_free` branches come first and need no rows.
    """

    path: Path
    node: Node
    fixed: Int64Array
    perfect: Int64Array
    n_free: int
    n_branches: int
    # What the node's pointers lead into.
    memory: Blocks | None
    parent: "Prefix | None"

    @property
    def whole(self) -> "Branches":
        return Branches(self, OWN, self.n_branches)

    def path_of(self, position: int) -> Path:
        return self.path if position == OWN else (*self.path, position)

    def item_position(self, position: int) -> int:
        """Where the item of this branch stands among the node's items."""
        return max(position - self.n_free, 0) + self.node.n_excluded


class Branches(NamedTuple):
    """The positions from `first` up to `end` of one node, each with all that lies below it."""

    prefix: Prefix
    first: int
    end: int
