"""Eclat where at most 64 baskets remain: an item's tidset is one word."""

from apriori_home.mining.kernels.layout import ALL, Node, Workspace
from apriori_home.mining.kernels.nodes import finish_child, lanes_before, sort_out, take_item_arrays
from apriori_home.native.language import inlined, popcount
from apriori_home.native.shuffles import pack
from apriori_home.native.vectors import LANES, lanes_below, load, popcounts, splat


@inlined
def descend_words(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    keys, columns, n_items = parent.keys, parent.columns, parent.n_items
    if not take_item_arrays(space, child, n_items, 0):
        return False
    tids, n_excluded = splat(columns[branch]), 0
    if space.target != ALL:
        too_few, all_but_one = splat(space.min_count - 1), splat(child.support - 1)
        space.work += branch
        for first in range(0, branch, LANES):
            shared, lanes = tids & load(columns + first), lanes_before(branch - first)
            if lanes_below(all_but_one, popcounts(shared)) & lanes:
                return False
            lanes &= lanes_below(too_few, popcounts(shared))
            pack(child.columns + n_excluded, shared, lanes)
            n_excluded += popcount(lanes)

    filed = 0, child.n_perfect
    space.work += n_items - branch
    for first in range(branch + 1, n_items, LANES):
        shared = tids & load(columns + first)
        filed = sort_out(
            space, child, keys + first, popcounts(shared), shared, lanes_before(n_items - first), filed
        )
    finish_child(space, child, n_excluded, filed[0], filed[1])
    return True


@inlined
def frequent_tail_words(space: Workspace, node: Node, judge: bool) -> tuple[int, int]:
    """See `search.frequent_tail`."""
    columns, min_count = node.columns, space.min_count
    start = node.n_items - 1
    tids = columns[start]
    while start > node.n_excluded and popcount(tids & columns[start - 1]) >= min_count:
        start -= 1
        tids &= columns[start]
    if judge:
        for other in range(start - 1, -1, -1):
            if popcount(tids & columns[other]) >= min_count:
                return start, 0
    return start, popcount(tids)
