"""What the work generator and the assimilator need of a grid.

Each call takes the caller's transaction, so that a grid which lives in the same database changes with it.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from apriori_home.grid.apps import Release
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.result import Result
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.rows import Rows

if TYPE_CHECKING:
    from sqlalchemy import Connection

QUORUM = 2
# How often one account may fail at one workunit before it is no longer given it.
TRIES_PER_ACCOUNT = 2


def new_workunit_name(workunit_id: int) -> str:
    """The random part keeps a name from ever coming back, even after the database is restored."""
    return f"wu{workunit_id}_{secrets.token_hex(8)}"


class Verdict(StrEnum):
    VALID = "valid"
    TOO_LARGE = "too_large"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"  # it rests on the word of a liar


@dataclass(frozen=True)
class Outcome:
    job_id: int
    workunit_id: int
    workunit: Workunit
    verdict: Verdict
    content: bytes  # the validated file; empty if there is none, or if it was lost
    reason: str | None
    vouchers: tuple[int, ...] = ()  # the accounts on whose word it rests; none if a trusted one mined it
    experience: int = 0  # earlier valid results of the newest of their hosts
    recounted: bool = True  # whether a sample of its itemsets has been
    trusted: bool = False  # a trusted host gave the verdict

    @cached_property
    def result(self) -> Result | None:
        """None unless there is a valid one."""
        try:
            return Result.decode(self.content, self.workunit) if self.verdict is Verdict.VALID else None
        except MalformedError:
            return None


class Grid(Protocol):
    when_unserved: str  # what jobs wait for while no process moves them along

    def published_app(self, connection: "Connection", sources: str) -> int | None:
        """The number of the newest release of these sources, if one with any version has been published."""

    def publish_app(self, connection: "Connection", release: Release) -> int:
        """Returns its number. Versions join those already published for the same sources.

        A release without versions is for `work` alone; a grid that has no `work` refuses it.
        """

    def publish_data(self, name: str, content: bytes) -> None: ...

    def read_data(self, name: str) -> bytes: ...

    def remove_data(self, name: str) -> None: ...

    def publish_workunits(
        self, connection: "Connection", job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        """Takes them with their ids."""

    def publish_for_trusted(
        self, connection: "Connection", job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        """Likewise, for trusted hosts alone."""

    def backlog(self, connection: "Connection", job_id: int, most: int) -> int:
        """How many of the job's workunits wait for a host. It may stop counting at `most`."""

    def hand_over(self, connection: "Connection") -> list[Outcome]:
        """The next few decided workunits. They come again unless the transaction commits.

        If there are none, it must be rolled back.
        """

    def cancel(self, connection: "Connection", job_id: int) -> None: ...

    def waiting_for(self, connection: "Connection", job_id: int) -> str:
        """What must happen for the job's open workunits to close, in words for the operator."""


class DataLostError(Exception):
    """The message says which file."""


def load_rows(grid: Grid, assignment: Assignment) -> Rows:
    try:
        return assignment.rows_from(grid.read_data(assignment.data.name))
    except (FileNotFoundError, MalformedError):
        raise DataLostError(f"its data file {assignment.data.name} is missing or damaged") from None
