"""Eclat where at most 64 baskets remain: an item's tidset is one word."""

from apriori_home.mining.kernels.layout import ALL, ITEM_MASK, Node, Workspace
from apriori_home.mining.kernels.nodes import finish_child, take_item_arrays
from apriori_home.native.language import inlined, popcount


@inlined
def descend_words(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    keys, columns, n_items = parent.keys, parent.columns, parent.n_items
    if not take_item_arrays(space, child, n_items, 0):
        return False
    tids, min_count = columns[branch], space.min_count

    n_excluded = 0
    if space.target != ALL:
        excluded_columns = child.columns
        space.work += 2 * branch
        for other in range(branch - 1, -1, -1):
            shared = tids & columns[other]
            if shared == tids:
                return False
            excluded_columns[n_excluded] = shared
            n_excluded += popcount(shared) >= min_count

    loose_keys, loose_columns, perfect = space.loose_keys, space.loose_columns, space.perfect
    n_allowed, n_perfect = 0, child.n_perfect
    space.work += 3 * (n_items - branch)
    for other in range(branch + 1, n_items):
        shared, item = tids & columns[other], keys[other] & ITEM_MASK
        support = popcount(shared)
        loose_keys[n_allowed], loose_columns[n_allowed] = support << 32 | item, shared
        n_allowed += (support >= min_count) & (shared != tids)
        perfect[n_perfect] = item
        n_perfect += shared == tids
    finish_child(space, child, n_excluded, n_allowed, n_perfect)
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
