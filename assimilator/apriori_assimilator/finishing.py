"""Completes a job once nothing of it is open, after checking that nothing is missing or doubled."""

import logging
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import Grid
from apriori_home.mining.classes import WHOLE_SEARCH, ClassRange
from apriori_home.store.jobs import partitions
from apriori_home.store.jobs.lifecycle import JobState, end_job, fail_job
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

logger = logging.getLogger(__name__)
sql = Queries("apriori_assimilator")


def finish_next(database: Database, grid: Grid) -> bool:
    """False if there was nothing to do."""
    with database.transaction() as connection:
        job = sql.lock_job_with_nothing_open(connection).one_or_none()
        # Asked again, now that nothing can change: the first look may have been from before a withdrawal.
        if job is None or not sql.has_nothing_open(connection, job_id=job.id).scalar():
            return False
        by_length = {length: int(sets) for length, sets in sql.reported_counts(connection, job_id=job.id)}
        if fault := _fault(connection, job, by_length):
            fail_job(connection, grid, job, f"the database is damaged: {fault}")
            return True
        if job.keep_top is not None:
            partitions.keep_commonest(connection, job.id, job.keep_top)
            by_length = partitions.count_by_length(connection, job.id)
        if job.listing:
            partitions.attach(connection, job.id)
        itemsets = [Decimal(sets) for sets in by_length.values()]  # too long, perhaps, to print as an int
        sql.store_counts(connection, job_id=job.id, lengths=list(by_length), itemsets=itemsets)
        end_job(connection, grid, job.id, JobState.COMPLETE)
    logger.info("Job %s is complete.", job.name, extra={"event": "job_complete", "job": job.name})
    return True


def _fault(connection: Connection, job: Row[Any], by_length: dict[int, int]) -> str | None:
    mined = (
        ClassRange(tuple(start), tuple(stop)) for start, stop in sql.mined_ranges(connection, job_id=job.id)
    )
    if not WHOLE_SEARCH.is_tiled_by(mined):
        return "its workunits do not cover the search exactly once"
    if job.listing and partitions.count_by_length(connection, job.id) != by_length:
        return "the stored itemsets are not those that its workunits reported"
    return None
