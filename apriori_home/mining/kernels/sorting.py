"""Sorting distinct keys. Most lists are short, and there a mispredicted branch costs more than comparing."""

from apriori_home.mining.kernels.layout import Workspace
from apriori_home.native.language import inlined, kernel, popcount
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, lanes_below, load, ones_where_below, splat, store

RANKING_LIMIT = 200
DIGITS = 256


@inlined
def _spread(
    keys: Int64s, values: Int64s, length: int, to_keys: Int64s, to_values: Int64s, shift: int, starts: Int64s
) -> None:
    for digit in range(DIGITS):
        starts[digit] = 0
    for index in range(length):
        starts[keys[index] >> shift & DIGITS - 1] += 1
    reached = 0
    for digit in range(DIGITS):
        starts[digit], reached = reached, reached + starts[digit]
    for index in range(length):
        key = keys[index]
        place = starts[key >> shift & DIGITS - 1]
        starts[key >> shift & DIGITS - 1] = place + 1
        to_keys[place], to_values[place] = key, values[index]


@kernel
def _radix_sort(space: Workspace, length: int, sorted_keys: Int64s, sorted_values: Int64s) -> None:
    """A byte at a time, and only those in which the keys differ."""
    keys, values, differing, at_home = space.loose_keys, space.loose_columns, 0, False
    for index in range(length):
        differing |= keys[index] ^ keys[0]
    for shift in range(0, 64, 8):
        if differing >> shift & DIGITS - 1:
            _spread(keys, values, length, sorted_keys, sorted_values, shift, space.noted)
            keys, values, sorted_keys, sorted_values = sorted_keys, sorted_values, keys, values
            at_home = not at_home
    if not at_home:
        for index in range(length):
            sorted_keys[index], sorted_values[index] = keys[index], values[index]


@kernel
def _rank_sort(space: Workspace, length: int, sorted_keys: Int64s, sorted_values: Int64s) -> None:
    keys, values, ranks, first = space.loose_keys, space.loose_columns, space.noted, 0
    while first < length:
        low, high = load(keys + first), load(keys + (first + LANES))
        below_low = below_high = splat(0)
        for index in range(length):
            key = splat(keys[index])
            below_low = below_low - ones_where_below(key, low)
            below_high = below_high - ones_where_below(key, high)
        store(ranks + first, below_low)
        store(ranks + (first + LANES), below_high)
        first += 2 * LANES
    for index in range(length):
        sorted_keys[ranks[index]], sorted_values[ranks[index]] = keys[index], values[index]


@inlined
def sort_loose(space: Workspace, length: int, sorted_keys: Int64s, sorted_values: Int64s) -> None:
    """Sorts the workspace's loose keys and columns, which it uses up."""
    if length <= LANES:
        keys, values = space.loose_keys, space.loose_columns
        all_keys, wanted = load(keys), (1 << length) - 1
        for index in range(length):
            key = keys[index]
            rank = popcount(lanes_below(all_keys, splat(key)) & wanted)
            sorted_keys[rank], sorted_values[rank] = key, values[index]
    elif length <= RANKING_LIMIT:
        _rank_sort(space, length, sorted_keys, sorted_values)
    else:
        _radix_sort(space, length, sorted_keys, sorted_values)
