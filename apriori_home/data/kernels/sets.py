"""Rows of items become sets."""

from apriori_home.data.kernels.layout import NO_ITEM, SHORT_ROW
from apriori_home.native.language import kernel, popcount
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import LANES, lanes_below, load, splat, store

LARGEST = 2**63 - 1


@kernel
def make_sets(offsets: Int64s, n_rows: int, items: Int32s, row: Int64s) -> int:
    """Sorts each row and squeezes out repeats and NO_ITEM, in place. Returns how many items are left.

    Rows longer than SHORT_ROW must be sorted already. `row` has room for a short one and a vector more.
    """
    start = filled = 0
    for index in range(1, n_rows + 1):
        source, length = items + start, offsets[index] - start
        start += length
        previous, is_sorted = NO_ITEM, True
        if length <= SHORT_ROW:
            for place in range(length):
                row[place] = source[place]
                is_sorted &= source[place] >= previous
                previous = source[place]
        if not is_sorted:
            # An item's place is the number of smaller ones, which takes no branch that could be mispredicted.
            # Equal items share a place, and leave NO_ITEM in the ones after it.
            store(row + length, splat(LARGEST))
            for place in range(length):
                source[place] = NO_ITEM
            for place in range(length):
                item, rank = row[place], 0
                for others in range(0, length, LANES):
                    rank += popcount(lanes_below(load(row + others), splat(item)))
                source[rank] = item
        previous = NO_ITEM
        for place in range(length):
            item = source[place]
            items[filled] = item
            filled += item > previous
            previous = max(previous, item)
        offsets[index] = filled
    return filled
