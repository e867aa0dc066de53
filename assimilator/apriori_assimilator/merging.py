"""One transaction stores a result, closes its workunit and queues what it handed back."""

import logging
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from sqlalchemy import Connection

from apriori_home.grid.framing import MalformedError, Numbers
from apriori_home.grid.interface import Grid, Outcome, Verdict
from apriori_home.grid.result import Block, Result
from apriori_home.store import partitions
from apriori_home.store.database import Database
from apriori_home.store.jobs import JobState, end_job, hold_running_job, queue_range
from apriori_home.store.queries import Queries

logger = logging.getLogger(__name__)
sql = Queries("apriori_assimilator")


class Assimilator:
    def __init__(self, database: Database, grid: Grid) -> None:
        self._database = database
        self._grid = grid
        self._last_job: tuple[int, Numbers] | None = None

    def merge_next(self) -> bool:
        """False if there was nothing to do."""
        with self._database.transaction() as connection:
            outcome = self._grid.hand_over(connection)
            if outcome is None:
                return False
            job = hold_running_job(connection, outcome.job_id)
            if job is None:
                # It is being cancelled, and that waits for the workunit which this transaction has locked.
                connection.rollback()
                return False
            if outcome.verdict == Verdict.FAILED:
                failure = f"workunit {outcome.workunit_id} cannot be done: {outcome.reason}"
                end_job(connection, self._grid, job.id, JobState.FAILED, failure)
                logger.error("Job %s has failed: %s.", job.name, failure)
            else:
                self._merge(connection, outcome)
        return True

    def _merge(self, connection: Connection, outcome: Outcome) -> None:
        result = _result_of(outcome)
        by_length: Counter[int] = Counter()
        for leaf in result.mined:
            by_length.update(leaf.by_length)
        seconds = sql.close_workunit(
            connection,
            workunit_id=outcome.workunit_id,
            mined_until=list(result.mined_until),
            **as_arrays(by_length),
        ).scalar()
        if seconds is None:
            return
        if by_length and outcome.workunit.assignment.listing:
            blocks = _unscrambled(result, self._original_ids(connection, outcome.job_id))
            partitions.append(connection, outcome.job_id, outcome.workunit_id, blocks)
        share = seconds / (len(result.mined) + len(result.returned))
        for classes in result.returned:
            queue_range(
                connection, outcome.job_id, classes, share, must_split=outcome.verdict == Verdict.TOO_LARGE
            )

    def _original_ids(self, connection: Connection, job_id: int) -> Numbers:
        if self._last_job is None or self._last_job[0] != job_id:
            self._last_job = (
                job_id,
                np.array(sql.original_ids(connection, job_id=job_id).scalars().all(), np.uint32),
            )
        return self._last_job[1]


def as_arrays(by_length: dict[int, int]) -> dict[str, Any]:
    """Decimal, because Python refuses to print an int of thousands of digits."""
    return {"lengths": list(by_length), "itemsets": [Decimal(sets) for sets in by_length.values()]}


def _result_of(outcome: Outcome) -> Result:
    """Where there is no file to be read, one that hands the whole workunit back."""
    if outcome.verdict == Verdict.VALID:
        try:
            return Result.decode(outcome.result, outcome.workunit)
        except MalformedError:
            logger.warning(
                "The result of workunit %d was lost, and will be mined again.", outcome.workunit_id
            )
    return Result(outcome.workunit, (), (outcome.workunit.classes,))


def _unscrambled(result: Result, original_ids: Numbers) -> Iterator[Block]:
    for leaf in result.mined:
        for block in leaf.blocks:
            items = original_ids[block.items]
            items.sort(axis=1)
            yield Block(items, block.counts)
