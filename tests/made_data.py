"""Seeded baskets, and Rows made from plain lists."""

import random
from itertools import accumulate

import numpy as np

from apriori_home.mining.rows import Rows


def random_baskets(seed, n_baskets, n_items, length, skew):
    """Item i is drawn in proportion to (i + 1) ** -skew."""
    generator = random.Random(seed)
    weights = list(accumulate(round(1e6 * (item + 1) ** -skew) for item in range(n_items)))
    sizes = [length // 2 + int(generator.random() * (length + 1)) for _ in range(n_baskets)]
    return [list(dict.fromkeys(generator.choices(range(n_items), cum_weights=weights, k=k))) for k in sizes]


def rows_of(baskets, weights=None, n_items=None):
    items = np.array([item for basket in baskets for item in basket], np.int32)
    offsets = np.cumsum([0, *map(len, baskets)], dtype=np.int64)
    weights = np.array([1] * len(baskets) if weights is None else weights, np.int32)
    return Rows(offsets, items, weights, n_items or int(items.max(initial=0)) + 1)
