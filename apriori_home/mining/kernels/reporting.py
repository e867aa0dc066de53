"""Counting or listing the itemsets of one node.

A listed set is kept sorted, in whole vectors that are filled up with NO_ITEM and follow a -1.
"""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int32s, take_int64s
from apriori_home.mining.kernels.layout import (
    ALL,
    CANCELLED,
    MAX_DEPTH,
    NO_ITEM,
    RUNNING,
    SORTED_DEPTHS,
    SORTED_STRIDE,
    TOO_DEEP,
    Workspace,
)
from apriori_home.mining.kernels.sorting import sort_loose
from apriori_home.native.language import call_back, inlined, kernel
from apriori_home.native.narrow import NARROW_LANES, copy_narrow, fill_narrow, insert_narrow
from apriori_home.native.structs import Int32s

MOST_INSERTIONS = 64


@inlined
def _append(space: Workspace, itemset: Int32s, length: int, support: int) -> None:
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
        copy_narrow(target + done, itemset + done)
        done += NARROW_LANES
    space.offsets[index + 1], space.counts[index], space.n_sets = start + length, support, index + 1


@inlined
def _take_itemset(space: Workspace, length: int) -> Int32s:
    itemset = take_int32s(space.scratch, length + 2 * NARROW_LANES) + NARROW_LANES
    itemset[-1] = -1
    return itemset


@inlined
def _insert(longer: Int32s, itemset: Int32s, length: int, item: int) -> None:
    """Works from the end, so `longer` may be the itemset itself."""
    start = length & -NARROW_LANES
    fill_narrow(longer + (start + NARROW_LANES), NO_ITEM)
    while start >= 0:
        insert_narrow(longer + start, itemset + start, item)
        start -= NARROW_LANES


@kernel
def _list_supersets(space: Workspace, itemset: Int32s, length: int, n_optional: int, support: int) -> None:
    """Lists the itemset joined with each non-empty subset of the first `n_optional` perfect items."""
    marked = mark(space.scratch)
    if not reserve(space, space.scratch, length):
        return
    longer = _take_itemset(space, length + 1)
    for index in range(max(space.min_length - length - 1, 0), n_optional):
        _insert(longer, itemset, length, space.perfect[index])
        if length + 1 >= space.min_length:
            _append(space, longer, length + 1, support)
        if index > 0 and length + 1 < space.max_length and space.status == RUNNING:
            _list_supersets(space, longer, length + 1, index, support)
    release(space.scratch, marked)


@inlined
def _sorted_itemset(space: Workspace, n_fixed: int, length: int) -> Int32s:
    """The fixed items and the first perfect ones. Short prefixes stay sorted from one node to the next."""
    fixed, perfect, depth = space.fixed, space.perfect, min(n_fixed, SORTED_DEPTHS)
    for known in range(space.n_sorted, depth):
        shorter = space.sorted_prefixes + known * SORTED_STRIDE
        _insert(shorter + SORTED_STRIDE, shorter, known, fixed[known])
    space.n_sorted = depth
    itemset = space.sorted_prefixes + depth * SORTED_STRIDE
    if length == depth:
        return itemset
    whole = _take_itemset(space, length)
    if length - depth <= MOST_INSERTIONS:
        for index in range(depth, length):
            _insert(whole, itemset, index, fixed[index] if index < n_fixed else perfect[index - n_fixed])
            itemset = whole
        return whole
    ordered = take_int64s(space.scratch, length)
    for index in range(length):
        item = fixed[index] if index < n_fixed else perfect[index - n_fixed]
        space.loose_keys[index] = space.loose_columns[index] = item
    sort_loose(space, length, ordered, ordered)
    for index in range(length):
        whole[index] = ordered[index]
    fill_narrow(whole + length, NO_ITEM)
    return whole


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
    if not reserve(space, space.scratch, 3 * length):
        return
    itemset = _sorted_itemset(space, n_fixed, length)
    if length >= space.min_length:
        _append(space, itemset, length, support)
    if n_optional > 0 and length < space.max_length:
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
