"""What the validator can learn from the uploaded files."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.apps import FLOPS
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.interface import DataLostError, Grid
from apriori_home.grid.result import Result
from apriori_home.grid.workunit import Workunit
from apriori_home.mining.classes import ClassRange
from apriori_home.mining.splitter import estimate
from apriori_home.mining.tree import SearchTree
from apriori_home.project import Project
from apriori_home.store.postgres.queries import Queries
from apriori_validator.checking import check_result, digest
from apriori_validator.recounting import Recounter
from apriori_validator.tallying import new_seed, tally

logger = logging.getLogger(__name__)
sql = Queries("apriori_validator")

# BOINC's unit: 200 for a day at a billion operations a second.
CREDIT_PER_SECOND = 200 / 86_400 * FLOPS / 1e9
_BATCH_SECONDS = 1.0
_ESTIMATING_SECONDS = 0.01


@dataclass(frozen=True)
class Finding:
    state: str | None = None  # the task's new one, if it had a file to look at
    digest: bytes | None = None
    reason: str | None = None
    is_lie: bool = False
    is_whole: bool = False  # it hands nothing back
    lost_data: str | None = None


class Examiner:
    def __init__(self, grid: Grid, project: Project) -> None:
        self._project = project
        self._recounter = Recounter(grid)
        self._tree = lru_cache(1)(lambda job: SearchTree(self._recounter.rows(job), job.search))

    def examine(self, tasks: Sequence[Row[Any]]) -> dict[str, Finding]:
        """As many of them as take about a second, by name."""
        findings, end = {}, time.monotonic() + _BATCH_SECONDS
        for position, task in enumerate(tasks):
            if time.monotonic() > end and task.workunit_id != tasks[position - 1].workunit_id:
                break
            findings[task.name] = self._examine(task) if task.file else Finding()
        return findings

    def contradict(self, connection: Connection, offer: Row[Any], first: str, second: str) -> bool:
        """Whether one of two results must be false. Two releases may cut one workunit differently."""
        one, other = self._read(connection, offer, first), self._read(connection, offer, second)
        if one is None or other is None or one.mined_until != other.mined_until:
            return False
        seed = new_seed()
        return tally(one.mined, seed) != tally(other.mined, seed)

    def credit(
        self, connection: Connection, offer: Row[Any], task: str, findings: dict[str, Finding]
    ) -> float:
        """By the server's own estimate of what the result has mined."""
        seconds: float = offer.seconds
        result = None if findings.get(task, Finding()).is_whole else self._read(connection, offer, task)
        if result is not None and result.returned:
            seconds = self._seconds_mined(result) if result.mined else 0.0
        return CREDIT_PER_SECOND * seconds

    def _seconds_mined(self, result: Result) -> float:
        job, mined = result.workunit.assignment, ClassRange(result.workunit.classes.start, result.mined_until)
        try:
            piece = estimate(self._tree(job), mined, listing=job.listing, effort=_ESTIMATING_SECONDS)
        except DataLostError:
            return 0.0
        return min(piece.seconds, job.budget_seconds)

    def _examine(self, task: Row[Any]) -> Finding:
        try:
            result = check_result(
                self._project.uploaded(task.name, task.content), Workunit.decode(bytes(task.file))
            )
            falsehood = self._recounter.falsehood(result)
        except FileNotFoundError:
            return Finding("failed", reason="a report but no result file")
        except DataLostError as error:
            return Finding(lost_data=str(error))
        except MalformedError as error:
            finding = Finding("invalid", reason=f"an invalid result: {error}")
        else:
            if falsehood is None:
                return Finding("checked", digest(result), is_whole=not result.returned)
            finding = Finding("invalid", reason=falsehood, is_lie=True)
        logger.warning("Task %s has %s.", task.name, finding.reason, extra={"event": "invalid_result"})
        return finding

    def _read(self, connection: Connection, offer: Row[Any], task: str) -> Result | None:
        content = sql.content(connection, name=task).scalar()
        try:
            return Result.decode(self._project.uploaded(task, content), Workunit.decode(bytes(offer.file)))
        except (FileNotFoundError, MalformedError):
            return None
