"""A question in the engine's terms: item ids and a minimum count."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from apriori_home.errors import InputError

Choice = TypeVar("Choice", bound=StrEnum)


class Target(StrEnum):
    ALL = "all"
    CLOSED = "closed"
    MAXIMAL = "maximal"


class Algorithm(StrEnum):
    AUTO = "auto"
    ECLAT = "eclat"
    DECLAT = "declat"
    CHARM = "charm"
    APRIORI = "apriori"


class Processor(StrEnum):
    """What `--device` names. AUTO means the CPU: no card has been measured against it."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def choose(choices: type[Choice], given: str, option: str) -> Choice:
    try:
        return choices(str(given).lower())
    except ValueError:
        raise InputError(f"{option} cannot be {given!r}; choose one of {', '.join(choices)}") from None


@dataclass(frozen=True)
class Search:
    """Lengths, `required` and `excluded` only select: closed and maximal are judged on the whole data."""

    min_count: int
    target: Target = Target.ALL
    min_length: int = 1
    max_length: int | None = None
    required: tuple[int, ...] = ()
    excluded: tuple[int, ...] = ()
