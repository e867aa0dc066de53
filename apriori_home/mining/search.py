"""A question in the engine's terms: item ids and a minimum count."""

from dataclasses import dataclass
from enum import StrEnum


class Target(StrEnum):
    ALL = "all"
    CLOSED = "closed"
    MAXIMAL = "maximal"


@dataclass(frozen=True)
class Search:
    """Lengths, `required` and `excluded` only select: closed and maximal are judged on the whole data."""

    min_count: int
    target: Target = Target.ALL
    min_length: int = 1
    max_length: int | None = None
    required: tuple[int, ...] = ()
    excluded: tuple[int, ...] = ()
