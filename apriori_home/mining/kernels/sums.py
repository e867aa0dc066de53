"""Each item's sum over some rows, and the node that the frequent ones make."""

from apriori_home.mining.kernels.layout import ITEM_MASK, LISTS, WORD_BASKETS, WORDS, Node, Workspace
from apriori_home.mining.kernels.nodes import finish_child, take_item_arrays
from apriori_home.native.language import inlined, kernel, lowest_bit, popcount, shifted_down
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import LANES, lanes_below, load, popcounts, splat, store

CELL_WORK = 2


@inlined
def summand(weight: int, baskets_before: int, in_words: bool) -> int:
    """What a row adds to the sums of its items.

    For at most 64 baskets these are the row's own bits, so that the sums are tidsets. Otherwise a sum is
    rows << 32 | support.
    """
    return shifted_down(-1, 64 - weight) << baskets_before if in_words else 1 << 32 | weight


@inlined
def support_of(summed: int, in_words: bool) -> int:
    return popcount(summed) if in_words else summed & ITEM_MASK


@inlined
def frequent_in_range(space: Workspace, first: int, end: int, least: int, in_words: bool) -> int:
    """Lists the items of at least this support, and their sums, and zeroes all sums. Returns how many."""
    sums, items, kept, too_few = space.sums, space.frequent, space.frequent_sums, splat(least - 1)
    n_frequent = 0
    for start in range(first, end, 64):
        frequent = 0
        for lane in range(0, 64, LANES):
            summed = load(sums + (start + lane))
            frequent |= (
                lanes_below(too_few, popcounts(summed) if in_words else summed & splat(ITEM_MASK)) << lane
            )
        while frequent:
            item = start + lowest_bit(frequent)
            frequent &= frequent - 1
            items[n_frequent], kept[n_frequent] = item, sums[item]
            n_frequent += 1
        for lane in range(0, 64, LANES):
            store(sums + (start + lane), splat(0))
    space.work += (end - first) // 4
    return n_frequent


@inlined
def frequent_among(
    space: Workspace, candidates: Int32s, n_candidates: int, least: int, in_words: bool
) -> int:
    """As `frequent_in_range`, for a few items of many. An item may be named more than once."""
    sums, items, kept = space.sums, space.frequent, space.frequent_sums
    n_frequent = 0
    for index in range(n_candidates):
        item = candidates[index]
        summed = sums[item]
        sums[item] = 0
        items[n_frequent], kept[n_frequent] = item, summed
        n_frequent += support_of(summed, in_words) >= least
    space.work += CELL_WORK * n_candidates
    return n_frequent


@kernel
def node_from_sums(
    space: Workspace, node: Node, ids: Int64s, excluded_below: int, allowed_from: int, n_frequent: int
) -> bool:
    """Gives a node, whose prefix and support are set, the frequent items that the workspace lists.

    With over 64 baskets it still lacks rows, and its columns are rows << 32 | the item's number in the list.
    """
    if not take_item_arrays(space, node, n_frequent, 0):
        return False
    full, in_words, perfect = node.support, node.support <= WORD_BASKETS, space.perfect
    keys, columns, loose_keys, loose_columns = node.keys, node.columns, space.loose_keys, space.loose_columns
    sources, sums = space.frequent, space.frequent_sums
    n_excluded, n_allowed, n_perfect, covered = 0, 0, node.n_perfect, False
    space.work += 10 * n_frequent
    for index in range(n_frequent):
        source, summed = sources[index], sums[index]
        support, item = support_of(summed, in_words), ids[source] & ITEM_MASK
        column = summed if in_words else summed & ~ITEM_MASK | source
        loose_keys[n_allowed], loose_columns[n_allowed] = support << 32 | item, column
        n_allowed += (source >= allowed_from) & (support != full)
        perfect[n_perfect] = item
        n_perfect += (source >= allowed_from) & (support == full)
        keys[n_excluded], columns[n_excluded] = support << 32, column
        n_excluded += source < excluded_below
        covered |= (source < excluded_below) & (support == full)
    if covered:
        return False
    finish_child(space, node, n_excluded, n_allowed, n_perfect)
    node.form = WORDS if in_words else LISTS
    return True
