"""Sorting distinct keys. Most lists are short, and there a mispredicted branch costs more than comparing."""

from apriori_home.native.language import inlined, kernel, popcount
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, lanes_below, load, splat, store

LARGEST = 2**63 - 1
RANKING_LIMIT = 400


@kernel
def _shell_sort(keys: Int64s, values: Int64s, length: int) -> None:
    gap = length
    while gap > 1:
        gap = (gap * 3 // 8) | 1
        for index in range(gap, length):
            key, value = keys[index], values[index]
            place = index
            while place >= gap and keys[place - gap] > key:
                keys[place], values[place] = keys[place - gap], values[place - gap]
                place -= gap
            keys[place], values[place] = key, value


@inlined
def sort_into(keys: Int64s, values: Int64s, length: int, sorted_keys: Int64s, sorted_values: Int64s) -> None:
    """Overwrites the padding after `keys`."""
    if length > RANKING_LIMIT:
        for index in range(length):
            sorted_keys[index], sorted_values[index] = keys[index], values[index]
        _shell_sort(sorted_keys, sorted_values, length)
        return
    store(keys + length, splat(LARGEST))
    first = load(keys)
    for index in range(length):
        key = keys[index]
        rank = popcount(lanes_below(first, splat(key)))
        others = LANES
        while others < length:
            rank += popcount(lanes_below(load(keys + others), splat(key)))
            others += LANES
        sorted_values[rank] = values[index]
        sorted_keys[rank] = key
