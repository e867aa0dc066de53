"""How many itemsets there are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    by_length: dict[int, int]

    @property
    def total(self) -> int:
        return sum(self.by_length.values())
