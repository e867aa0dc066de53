"""The slow, obvious answer. It imports nothing from the product."""

from collections import Counter
from itertools import combinations


def brute_force(baskets, min_count, target="all", min_length=1, max_length=None, required=(), excluded=()):
    """{sorted tuple of items: count}"""
    counts = Counter()
    for basket, weight in Counter(tuple(sorted(set(basket))) for basket in baskets).items():
        for length in range(1, len(basket) + 1):
            for subset in combinations(basket, length):
                counts[subset] += weight
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    beaten = set()
    for items, count in frequent.items():
        for subset in combinations(items, len(items) - 1):
            if target == "maximal" or (target == "closed" and counts[subset] == count):
                beaten.add(subset)
    return {
        items: count
        for items, count in frequent.items()
        if items not in beaten
        and min_length <= len(items) <= (max_length or len(items))
        and set(required) <= set(items)
        and not set(excluded) & set(items)
    }


def tidset_eclat(baskets, min_count, target="all"):
    """The same answer where baskets are too long for every subset to be tried."""
    tidsets = Counter()
    for tid, basket in enumerate(baskets):
        for item in set(basket):
            tidsets[item] |= 1 << tid
    columns = sorted((item, tids) for item, tids in tidsets.items() if tids.bit_count() >= min_count)
    found = {}

    def visit(items, tids):
        count = tids.bit_count()
        others = [(item, both) for item, column in columns if item not in items and (both := tids & column)]
        others = [(item, both) for item, both in others if both.bit_count() >= min_count]
        is_closed = all(both != tids for _, both in others)
        if {"all": True, "closed": is_closed, "maximal": not others}[target]:
            found[items] = count
        for item, both in others:
            if item > items[-1]:
                visit((*items, item), both)

    for item, tids in columns:
        visit((item,), tids)
    return found
