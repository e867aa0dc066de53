"""The depth-first search: Eclat (Zaki 2000), with the closure test of LCM and the look-ahead of MaxMiner."""

from apriori_home.mining.kernels.arena import mark, release
from apriori_home.mining.kernels.bitmaps import descend_bitmaps, frequent_tail_bitmaps
from apriori_home.mining.kernels.layout import (
    ALL,
    BITMAPS,
    CANCELLED,
    CLOSED,
    ITEM_MASK,
    LISTS,
    MAX_DEPTH,
    MAXIMAL,
    RUNNING,
    TOO_DEEP,
    WORDS,
    Node,
    Workspace,
)
from apriori_home.mining.kernels.light import descend_light
from apriori_home.mining.kernels.lists import descend_lists
from apriori_home.mining.kernels.nodes import begin_child
from apriori_home.mining.kernels.reporting import report
from apriori_home.mining.kernels.words import descend_words, frequent_tail_words
from apriori_home.native.language import call_back, inlined, kernel, local

local_node = local(Node)


@inlined
def descend(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    """Builds the child. False if an excluded item is in all its rows, or if the search has stopped."""
    if parent.n_fixed >= MAX_DEPTH:
        space.status = TOO_DEEP
        return False
    begin_child(space, parent, branch, child)
    if space.target == ALL and (branch == parent.n_items - 1 or child.n_fixed >= space.max_length):
        return True
    if parent.form == WORDS:
        return descend_words(space, parent, branch, child)
    if parent.form == BITMAPS:
        if branch < parent.first_heavy:
            return descend_light(space, parent, branch, child)
        return descend_bitmaps(space, parent, branch, child)
    return descend_lists(space, parent, branch, child)


@inlined
def frequent_tail(space: Workspace, node: Node, judge: bool) -> tuple[int, int]:
    """Where the longest run of last items that are frequent together starts, and that run's support.

    With `judge`, the support is 0 if another item could join the run.
    """
    if node.form == WORDS:
        return frequent_tail_words(space, node, judge)
    return frequent_tail_bitmaps(space, node, judge)


@inlined
def branches_within_lengths(space: Workspace, node: Node) -> int:
    """The end of the branches that can hold a set of a wanted length."""
    length = node.n_fixed + node.n_perfect
    if (node.n_fixed if space.target == ALL else length) >= space.max_length:
        return node.n_excluded
    return max(node.n_items - max(space.min_length - length - 1, 0), node.n_excluded)


@inlined
def settle(space: Workspace, node: Node, listing: bool) -> tuple[int, int, int]:
    """What can be said of a node without descending.

    Returns the end of the branches still to search, and the support (0 for none) and the number of perfect
    items of a family of sets to report. When the last items are frequent together, so is every subset of
    them, and only all of them can be maximal: they count as perfect, and their branches need no search.
    """
    end = branches_within_lengths(space, node)
    if space.target == CLOSED or (space.target == ALL and listing):
        return end, node.support, node.n_perfect
    if end == node.n_excluded or node.form == LISTS:
        extensible = space.target == MAXIMAL and node.n_items > 0
        return end, 0 if extensible else node.support, node.n_perfect
    start, support = frequent_tail(space, node, space.target == MAXIMAL)
    if listing:
        for position in range(start, node.n_items):
            space.perfect[node.n_perfect + position - start] = node.keys[position] & ITEM_MASK
    return min(end, start), support, node.n_perfect + node.n_items - start


@kernel
def search_branches(space: Workspace, node: Node, first: int, end: int) -> int:
    """Reports every set below the items from `first` up to `end`."""
    child, tables, depth = local_node(), space.tables, node.n_fixed
    marked = mark(tables)
    to_position = (node.n_perfect if space.target == ALL else 0) - node.n_excluded
    space.ends[depth] = end + to_position
    branch = first
    while branch + to_position < space.ends[depth] and space.status == RUNNING:
        space.positions[depth] = branch + to_position
        if space.work > space.alarm and call_back(space.pause, depth) == 0:
            space.status = CANCELLED
        elif descend(space, node, branch, child):
            child_end, support, n_perfect = settle(space, child, space.listing != 0)
            if support:
                report(space, support, child.n_fixed, n_perfect)
            if child_end > child.n_excluded:
                search_branches(space, child, child.n_excluded, child_end)
        release(tables, marked)
        branch += 1
    return 0
