"""How far jobs are, and what they are waiting for."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import Grid
from apriori_home.store.jobs.lifecycle import JobState, find_job, is_served
from apriori_home.store.jobs.verification import Verification
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.jobs", "progress.sql")


@dataclass(frozen=True)
class Status:
    name: str
    state: JobState
    question: str
    workunits_done: int
    workunits_open: int
    fraction_done: float  # of the estimated cost
    elapsed_seconds: float
    itemsets: int | None  # once it is complete
    remark: str  # what it is waiting for, or why it failed
    verification: Verification | None  # None for a snapshot of a stream


def statuses(database: Database, grid: Grid, name: str | None = None) -> list[Status]:
    with database.transaction() as connection:
        if name is not None:
            find_job(connection, name)
        return [
            Status(
                name=job.name,
                state=JobState(job.state),
                question=job.question,
                workunits_done=job.done,
                workunits_open=job.open,
                fraction_done=_fraction_done(job),
                elapsed_seconds=job.elapsed,
                itemsets=None if job.itemsets is None else int(job.itemsets),
                remark=_waiting_for(connection, grid, job) if job.state == "running" else job.failure or "",
                verification=None if job.estimated else Verification.of(job),
            )
            for job in sql.progress(connection, name=name).all()
        ]


def verification(connection: Connection, name: str) -> Verification | None:
    return next(map(Verification.of, sql.progress(connection, name=name)), None)


def _fraction_done(job: Row[Any]) -> float:
    if job.state == JobState.COMPLETE:
        return 1.0
    return min(0.99, float(job.done_seconds / (job.done_seconds + job.left_seconds or 1)))


def _waiting_for(connection: Connection, grid: Grid, job: Row[Any]) -> str:
    if not is_served(connection):
        return grid.when_unserved
    if job.open or job.auditing:
        return grid.waiting_for(connection, job.id)
    return "making workunits" if job.queued else "indexing the itemsets"
