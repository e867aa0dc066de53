"""Counting or listing the itemsets of one node."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int64s
from apriori_home.mining.kernels.layout import ALL, CANCELLED, MAX_DEPTH, RUNNING, TOO_DEEP, Workspace
from apriori_home.mining.kernels.sorting import LARGEST, sort_into
from apriori_home.native.language import call_back, inlined, kernel
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, larger, load, smaller, splat, store, store_narrowed


@inlined
def _append(space: Workspace, itemset: Int64s, length: int, support: int) -> None:
    if space.n_sets == space.room_for_sets or space.offsets[space.n_sets] + length > space.room_for_items:
        if space.status != RUNNING:
            return
        if call_back(space.flush, length) == 0:
            space.status = CANCELLED
            return
    index = space.n_sets
    start = space.offsets[index]
    target, done = space.items + start, 0
    while done < length:
        store_narrowed(target + done, load(itemset + done))
        store_narrowed(target + (done + LANES), load(itemset + (done + LANES)))
        done += 2 * LANES
    space.offsets[index + 1], space.counts[index], space.n_sets = start + length, support, index + 1


@inlined
def _take_itemset(space: Workspace, length: int) -> Int64s:
    """Room for a sorted itemset between two sentinels."""
    itemset = take_int64s(space.scratch, length + 3 * LANES) + LANES
    itemset[-1] = -1
    return itemset


@kernel
def _list_supersets(space: Workspace, itemset: Int64s, length: int, n_optional: int, support: int) -> None:
    """Lists the itemset joined with each non-empty subset of the first `n_optional` perfect items."""
    marked = mark(space.scratch)
    if not reserve(space, space.scratch, length):
        return
    longer = _take_itemset(space, length + 1)
    for index in range(max(space.min_length - length - 1, 0), n_optional):
        # Inserting x into a sorted list puts max(left neighbour, min(own value, x)) in each place.
        item, done = splat(space.perfect[index]), 0
        while done <= length:
            store(longer + done, larger(load(itemset + (done - 1)), smaller(load(itemset + done), item)))
            done += LANES
        if length + 1 >= space.min_length:
            _append(space, longer, length + 1, support)
        if index > 0 and length + 1 < space.max_length and space.status == RUNNING:
            longer[length + 1] = LARGEST
            _list_supersets(space, longer, length + 1, index, support)
    release(space.scratch, marked)


@kernel
def _list(space: Workspace, support: int, n_fixed: int, n_perfect: int) -> None:
    n_optional = n_perfect if space.target == ALL else 0
    length = n_fixed + n_perfect - n_optional
    if length > space.max_length or length + n_optional < space.min_length:
        return
    if min(n_optional, space.max_length - length) > MAX_DEPTH:
        space.status = TOO_DEEP
        return
    marked = mark(space.scratch)
    if not reserve(space, space.scratch, 2 * length):
        return
    loose, itemset = take_int64s(space.scratch, length), _take_itemset(space, length)
    for start in range(0, n_fixed, LANES):
        store(loose + start, load(space.fixed + start))
    for start in range(0, length - n_fixed, LANES):
        store(loose + (n_fixed + start), load(space.perfect + start))
    sort_into(loose, loose, length, itemset, itemset)
    if length >= space.min_length:
        _append(space, itemset, length, support)
    if n_optional > 0 and length < space.max_length:
        itemset[length] = LARGEST
        _list_supersets(space, itemset, length, n_optional, support)
    release(space.scratch, marked)


@inlined
def report(space: Workspace, support: int, n_fixed: int, n_perfect: int) -> None:
    """For all sets: the fixed items with every subset of the perfect ones. Otherwise: the one set of both."""
    if space.listing:
        _list(space, support, n_fixed, n_perfect)
    elif space.target == ALL:
        space.tally[n_fixed * space.tally_width + n_perfect] += 1
        space.tally_height = max(space.tally_height, n_fixed + 1)
    else:
        space.tally[n_fixed + n_perfect] += 1
