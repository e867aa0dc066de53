"""What a check reports. Unless all is well, the text ends with the remedy."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "FAILED"


class Finding(NamedTuple):
    level: Level
    text: str


# A check yields what is amiss, then what it found in order. It may end by raising an AprioriError.
Findings = Iterator[Finding]
