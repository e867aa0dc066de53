"""One transaction stores a result, closes its workunit and queues what it handed back."""

import logging
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from apriori_home.grid.framing import Numbers
from apriori_home.grid.interface import Grid, Outcome, Verdict
from apriori_home.grid.result import Block, Result, sets_by_length
from apriori_home.store.jobs import partitions
from apriori_home.store.jobs.lifecycle import fail_job, hold_running_jobs, queue_range
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

logger = logging.getLogger(__name__)
sql = Queries("apriori_assimilator")

# The validator's last word on outcomes, given their jobs.
Audit = Callable[[Connection, list[Outcome], Mapping[int, Row[Any]]], list[Outcome]]

# An honest result hands back a few ranges at most, and each becomes at least one workunit.
_MOST_RETURNED = 32
_PARTS_OF_A_SPLIT = 4


class Assimilator:
    def __init__(self, database: Database, grid: Grid, audit: Audit) -> None:
        self._database = database
        self._grid = grid
        self._audit = audit
        self._last_job: tuple[int, Numbers] | None = None

    def merge_next(self) -> bool:
        """One batch. False if there was nothing to do."""
        with self._database.quick_transaction() as connection:
            outcomes = self._grid.hand_over(connection)
            jobs = hold_running_jobs(connection, {outcome.job_id for outcome in outcomes})
            if not jobs:
                # One may be ending, and that waits for the workunits that are locked here.
                connection.rollback()
                return False
            outcomes = self._audit(connection, outcomes, jobs)
            self._merge(connection, [each for each in outcomes if each.verdict is not Verdict.FAILED])
            for failed in (each for each in outcomes if each.verdict is Verdict.FAILED):
                failure = f"workunit {failed.workunit_id} cannot be done: {failed.reason}"
                fail_job(connection, self._grid, jobs[failed.job_id], failure)
        return True

    def _merge(self, connection: Connection, outcomes: list[Outcome]) -> None:
        results = {outcome.workunit_id: (outcome, _result_of(outcome)) for outcome in outcomes}
        endings = {id_: _ending(*both) for id_, both in results.items()}
        closed = sql.close_workunits(connection, ids=list(results), endings=endings).all()
        for workunit_id, seconds, setbacks in closed:
            outcome, result = results[workunit_id]
            if any(leaf.blocks for leaf in result.mined):
                blocks = _unscrambled(result, self._original_ids(connection, outcome.job_id))
                partitions.append(connection, outcome.job_id, workunit_id, blocks)
            if result.returned:
                _queue_returned(connection, outcome, result, seconds, setbacks)

    def _original_ids(self, connection: Connection, job_id: int) -> Numbers:
        if self._last_job is None or self._last_job[0] != job_id:
            self._last_job = (
                job_id,
                np.array(sql.original_ids(connection, job_id=job_id).scalars().all(), np.uint32),
            )
        return self._last_job[1]


def _queue_returned(
    connection: Connection, outcome: Outcome, result: Result, seconds: float, setbacks: int
) -> None:
    returned = list(result.returned[:_MOST_RETURNED])
    returned[-1] = returned[-1]._replace(stop=result.returned[-1].stop)
    share, must_split = seconds / (len(result.mined) + len(returned)), outcome.verdict is Verdict.TOO_LARGE
    # One more for each doubling of the parts, so that the limit on setbacks also bounds their number.
    parts = _PARTS_OF_A_SPLIT if must_split else len(returned)
    setbacks = 0 if outcome.trusted else setbacks + max(1, (parts - 1).bit_length())
    for classes in returned:
        queue_range(connection, outcome.job_id, classes, share, must_split=must_split, setbacks=setbacks)


def _ending(outcome: Outcome, result: Result) -> dict[str, object]:
    by_length = sets_by_length(result.mined)
    return {
        "mined_until": result.mined_until,
        "vouchers": outcome.vouchers if outcome.vouchers and result.mined else None,
        "lengths": list(by_length),
        # Decimal, because Python refuses to print an int of thousands of digits.
        "itemsets": [str(Decimal(sets)) for sets in by_length.values()],
    }


def _result_of(outcome: Outcome) -> Result:
    """Where there is no file to be read, one that hands the whole workunit back."""
    if outcome.result is None and outcome.verdict is Verdict.VALID:
        logger.warning("The result of workunit %d was lost, and will be mined again.", outcome.workunit_id)
    return outcome.result or Result(outcome.workunit, (), (outcome.workunit.classes,))


def _unscrambled(result: Result, original_ids: Numbers) -> Iterator[Block]:
    for leaf in result.mined:
        for block in leaf.blocks:
            items = original_ids[block.items]
            items.sort(axis=1)
            yield Block(items, block.counts)
