"""Baskets as the engine takes them: item ids and no labels."""

from dataclasses import dataclass

from apriori_home.arrays import Int32Array, Int64Array

MAX_BASKETS = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Rows:
    """Row r holds `items[offsets[r]:offsets[r + 1]]`: distinct ids below `n_items`, in any order.

    It stands for `weights[r]` baskets, at least one. The engine checks no bounds, so whoever builds Rows
    from outside data must check all of this first.
    """

    offsets: Int64Array
    items: Int32Array
    weights: Int32Array
    n_items: int

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def n_baskets(self) -> int:
        return int(self.weights.sum())
