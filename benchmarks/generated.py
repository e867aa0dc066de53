"""Seeded data of kinds that the public suite lacks. Each function returns offsets and items."""

import numpy as np


def _baskets(rows, items, n_baskets):
    # np.unique hashes, which takes minutes on a hundred million values.
    cells = np.sort(rows.astype(np.int64) << 32 | items)
    cells = cells[np.append(True, cells[1:] != cells[:-1])]
    return np.searchsorted(cells >> 32, np.arange(n_baskets + 1)), (cells & 0xFFFFFFFF).astype(np.int32)


def topical(n_baskets, n_items, length, *, skew=1.0, topics=50, spread=0.8, seed=1):
    """Log-normal lengths and Zipf items. Half of a basket comes from its topic's own ranking of the items."""
    random = np.random.default_rng(seed)
    lengths = np.ceil(random.lognormal(np.log(length) - spread**2 / 2, spread, n_baskets)).astype(np.int64)
    rows = np.repeat(np.arange(n_baskets, dtype=np.int32), lengths)
    popularity = np.cumsum(np.arange(1, n_items + 1) ** -skew)
    ranks = np.searchsorted(popularity, random.random(len(rows)) * popularity[-1])
    shifts = random.integers(n_items, size=topics)[random.integers(topics, size=n_baskets)]
    return _baskets(rows, (ranks + shifts[rows] * (random.random(len(rows)) < 0.5)) % n_items, n_baskets)


def categorical(n_baskets, n_columns, *, factors=6, noise=0.6, lopsided=1.0, seed=1):
    """A table whose columns follow a few hidden factors, cut into three values each: one item per cell."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(n_baskets, factors))[:, random.integers(factors, size=n_columns)]
    values = (hidden + noise * random.normal(size=hidden.shape)) / np.hypot(1, noise)
    cuts = random.normal(lopsided, 0.6, n_columns)
    items = 3 * np.arange(n_columns) + (values > cuts) + (values > cuts + 0.7)
    return np.arange(n_baskets + 1) * n_columns, items.astype(np.int32).ravel()


def one_long_basket(length, n_others, seed=1):
    offsets, items = topical(n_others, length, 8, seed=seed)
    return np.append(offsets, len(items) + length), np.append(items, np.arange(length, dtype=np.int32))
