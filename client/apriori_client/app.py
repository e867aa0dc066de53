"""The mining app. What it returns depends on the workunit alone, never on the host or the clock."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from apriori_home.errors import TooLargeError
from apriori_home.grid.result import MAX_LEAVES, Leaf, Result
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.classes import ClassRange
from apriori_home.mining.found import Found
from apriori_home.mining.splitter import bisect, split
from apriori_home.mining.tree import SearchTree

_SHORTEST_LEAF_SECONDS = 1.0
_LEAVES_PER_BUDGET = 512


class Engine(Protocol):
    """What mines a leaf. The cutting is always done on the CPU."""

    def count(self, classes: ClassRange) -> dict[int, int]: ...

    def collect(self, classes: ClassRange, max_bytes: float) -> Found: ...


class Step(NamedTuple):
    """`result` is whole as it stands, with the rest handed back, and so serves as a checkpoint."""

    result: Result
    fraction_done: float


def load_tree(assignment: Assignment, data: bytes) -> SearchTree:
    return SearchTree(assignment.rows_from(data), assignment.search)


def mine(
    tree: SearchTree, workunit: Workunit, done: Sequence[Leaf] = (), engine: Engine | None = None
) -> Iterator[Step]:
    """A step for each leaf, and at least one; the last holds the result. `done` are a checkpoint's leaves."""
    assignment = workunit.assignment
    leaf_seconds = max(_SHORTEST_LEAF_SECONDS, assignment.budget_seconds / _LEAVES_PER_BUDGET)
    known = {leaf.classes: leaf for leaf in done}
    mined: list[Leaf] = []
    room, seconds, fraction = assignment.budget_bytes, 0.0, 0.0
    for piece in split(
        tree, workunit.classes, leaf_seconds, listing=assignment.listing, max_bytes=assignment.wanted_bytes
    ):
        seconds += piece.seconds
        if mined and (seconds > assignment.budget_seconds or len(mined) == MAX_LEAVES - 1):
            return
        rest = _after(piece.classes, workunit)
        try:
            leaf = known.get(piece.classes) or _mine_leaf(engine or tree, assignment, piece.classes, room)
        except TooLargeError:
            if not mined:
                yield Step(Result(workunit, (), (*bisect(tree, piece.classes), *rest)), 1.0)
            return
        mined.append(leaf)
        room -= leaf.budget_bytes
        fraction += piece.share
        yield Step(
            Result(workunit, tuple(mined), rest), min(1.0, max(fraction, seconds / assignment.budget_seconds))
        )


def _mine_leaf(engine: Engine, assignment: Assignment, classes: ClassRange, room: int) -> Leaf:
    if assignment.listing:
        return Leaf.listed(classes, engine.collect(classes, room), assignment)
    return Leaf(classes, engine.count(classes))


def _after(classes: ClassRange, workunit: Workunit) -> tuple[ClassRange, ...]:
    stop = workunit.classes.stop
    return (ClassRange(classes.stop, stop),) if classes.stop < stop else ()
