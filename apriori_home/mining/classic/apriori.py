"""Apriori (Agrawal and Srikant, "Fast Algorithms for Mining Association Rules", VLDB 1994).

A level is a matrix with an itemset in each row. Items ascend within a row, and rows are in dictionary order.
"""

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array
from apriori_home.mining.classic.compiling import compiled
from apriori_home.mining.classic.run import Run, hold, record, row
from apriori_home.mining.classic.vertical import frequent_items, supports_within

# An item of a candidate lies in a growing list, in the level and in the table of skips.
_BYTES_PER_ITEM = 24


@compiled
def apriori(run: Run) -> None:
    level = _first_two_levels(run)
    while len(level) and level.shape[1] < run.max_length and not run.meter["stopped"]:
        candidates = apriori_gen(run, level)
        supports = count_candidates(run, candidates)
        frequent = np.flatnonzero(supports >= run.min_count)
        for index in frequent:
            record(run, candidates[index], supports[index])
        hold(run, -_BYTES_PER_ITEM * (level.size + candidates.size - len(frequent) * candidates.shape[1]))
        level = candidates[frequent]


@compiled
def _first_two_levels(run: Run) -> Int32Array:
    """Every pair of frequent items is a candidate, so pairs are counted without being listed first."""
    singles = frequent_items(run)
    pair, pairs = np.empty(2, np.int32), [np.int32(0)][:0]
    for index, x in enumerate(singles):
        pair[0] = x.item
        record(run, pair[:1], x.support)
        if run.max_length == 1 or run.meter["stopped"]:
            continue
        supports = supports_within(run, x.tids)
        for later in range(index + 1, len(singles)):
            pair[1] = singles[later].item
            if supports[pair[1]] >= run.min_count:
                record(run, pair, supports[pair[1]])
                _append(run, pairs, pair)
    return np.array(pairs, np.int32).reshape(-1, 2)


@compiled
def apriori_gen(run: Run, level: Int32Array) -> Int32Array:
    """Join itemsets that differ only in their last item, and prune those with an infrequent subset."""
    length = level.shape[1]
    candidate, candidates = np.empty(length + 1, np.int32), [np.int32(0)][:0]
    for first in range(len(level)):
        for second in range(first + 1, len(level)):
            if _shared_prefix(level[first], level[second]) < length - 1 or run.meter["stopped"]:
                break
            for position in range(length):
                candidate[position] = level[first, position]
            candidate[length] = level[second, length - 1]
            if _subsets_are_frequent(candidate, level):
                _append(run, candidates, candidate)
    return np.array(candidates, np.int32).reshape(-1, length + 1)


@compiled
def count_candidates(run: Run, candidates: Int32Array) -> Int64Array:
    """One pass over the rows. The sorted candidates are walked as a prefix tree, the paper's hash tree."""
    n_candidates, length = candidates.shape
    first_with, shared, skip = _as_tree(candidates, run.n_items)
    supports = np.zeros(n_candidates, np.int64)
    in_row = np.zeros(run.n_items, np.bool_)
    for tid in range(len(run.weights)):
        if run.meter["stopped"]:
            break
        for item in row(run, tid):
            in_row[item] = True
        for item in row(run, tid):
            index, matched = first_with[item], 1
            while index < n_candidates and matched > 0:
                while matched < length and in_row[candidates[index, matched]]:
                    matched += 1
                if matched == length:
                    supports[index] += run.weights[tid]
                    index += 1
                else:
                    index = skip[index, matched]
                matched = shared[index]
        for item in row(run, tid):
            in_row[item] = False
    return supports


@compiled
def _as_tree(candidates: Int32Array, n_items: int) -> tuple[Int64Array, Int64Array, Int32Array]:
    """The first candidate that starts with each item; how many items each shares with the one before it;
    and for each position, the next candidate that differs there or earlier.
    """
    n_candidates, length = candidates.shape
    first_with = np.full(n_items, n_candidates, np.int64)
    shared = np.zeros(n_candidates + 1, np.int64)
    skip = np.empty_like(candidates)
    for index in range(n_candidates - 1, -1, -1):
        first_with[candidates[index, 0]] = index
        if index > 0:
            shared[index] = _shared_prefix(candidates[index - 1], candidates[index])
        for position in range(length):
            skip[index, position] = skip[index + 1, position] if position < shared[index + 1] else index + 1
    return first_with, shared, skip


@compiled
def _subsets_are_frequent(candidate: Int32Array, level: Int32Array) -> bool:
    subset = candidate[1:].copy()
    # Leaving out either of the last two items gives the itemsets that were joined.
    for left_out in range(len(candidate) - 2):
        if not _contains(level, subset):
            return False
        subset[left_out] = candidate[left_out]
    return True


@compiled
def _contains(level: Int32Array, itemset: Int32Array) -> bool:
    low, high = 0, len(level)
    while low < high:
        middle = (low + high) // 2
        position = _shared_prefix(level[middle], itemset)
        if position == len(itemset):
            return True
        if level[middle, position] < itemset[position]:
            low = middle + 1
        else:
            high = middle
    return False


@compiled
def _shared_prefix(left: Int32Array, right: Int32Array) -> int:
    length = 0
    while length < len(left) and left[length] == right[length]:
        length += 1
    return length


@compiled
def _append(run: Run, items: list[np.int32], itemset: Int32Array) -> None:
    items.extend(itemset)
    hold(run, _BYTES_PER_ITEM * len(itemset))
