"""A job's life in the database: its queue and its end."""

import logging
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.errors import AprioriError, InputError
from apriori_home.grid.interface import Grid
from apriori_home.mining.classes import ClassRange
from apriori_home.store.jobs import partitions
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

logger = logging.getLogger(__name__)
sql = Queries("apriori_home.store.jobs")

# The name under which a process that moves jobs along connects, so that `status` can tell if one runs.
SERVER = "server"
MAX_NAME_LENGTH = 100


class JobState(StrEnum):
    RUNNING = "running"
    COMPLETE = "complete"
    FAILED = "failed"
    CANCELLED = "cancelled"


def check_job_name(name: str) -> None:
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"{name!r} cannot name a job; use 1 to {MAX_NAME_LENGTH} printable characters")


def find_job(connection: Connection, name: str) -> Row[Any]:
    job = sql.job(connection, name=name).one_or_none() if name.isprintable() else None
    if job is None:
        raise InputError(f"there is no job named {name!r}; `apriori-home status` lists them")
    return job


def no_result(name: str, failure: str | None) -> AprioriError:
    """For a job that failed, or else was cancelled."""
    why = f"failed ({failure})" if failure else "was cancelled"
    return AprioriError(f"the job {name!r} has no result, for it {why}; delete it and submit it again")


def deleted_meanwhile(name: str) -> AprioriError:
    return AprioriError(f"the job {name!r} has been deleted; submit it again")


def changed_meanwhile(name: str) -> AprioriError:
    return AprioriError(f"the job {name!r} changed while it was read; try again")


def is_served(connection: Connection) -> bool:
    return bool(sql.is_served(connection).scalar())


def releases_in_use(connection: Connection) -> set[int]:
    return set(sql.releases_in_use(connection).scalars())


def hold_running_jobs(connection: Connection, job_ids: set[int]) -> dict[int, Row[Any]]:
    """Keeps them from ending until the transaction does. Empty if any has ended, or is ending."""
    jobs = sql.hold_running_jobs(connection, job_ids=list(job_ids)).all() if job_ids else []
    return {job.id: job for job in jobs} if len(jobs) == len(job_ids) else {}


def queue_range(
    connection: Connection,
    job_id: int,
    classes: ClassRange,
    seconds: float,
    *,
    must_split: bool = False,
    setbacks: int = 0,
) -> None:
    start, stop = map(list, classes)
    history = {"must_split": must_split, "setbacks": setbacks}
    sql.queue_range(connection, job_id=job_id, start=start, stop=stop, seconds=seconds, **history)


def end_job(
    connection: Connection, grid: Grid, job_id: int, state: JobState, failure: str | None = None
) -> bool:
    """False if it had ended already. Only a complete job keeps its itemsets."""
    if sql.lock_job(connection, job_id=job_id).scalar() != JobState.RUNNING:
        return False
    sql.end_job(connection, job_id=job_id, state=state.value, failure=failure)
    if state != JobState.COMPLETE:
        grid.cancel(connection, job_id)
        partitions.drop(connection, job_id)
    return True


def fail_job(connection: Connection, grid: Grid, job: Row[Any], failure: str) -> None:
    if end_job(connection, grid, job.id, JobState.FAILED, failure):
        logger.error(
            "Job %s has failed: %s.", job.name, failure, extra={"event": "job_failed", "job": job.name}
        )


def cancel_job(database: Database, grid: Grid, name: str) -> None:
    with database.transaction() as connection:
        if not end_job(connection, grid, find_job(connection, name).id, JobState.CANCELLED):
            raise InputError(f"the job {name!r} has already ended; `apriori-home delete` removes it")


def delete_job(database: Database, grid: Grid, name: str) -> None:
    with database.transaction() as connection:
        job = find_job(connection, name)
        end_job(connection, grid, job.id, JobState.CANCELLED)
        partitions.drop(connection, job.id)
        sql.delete_job(connection, job_id=job.id)
    if not job.estimated:
        grid.remove_data(job.assignment["data"]["name"])


def set_published(database: Database, name: str, published: bool) -> None:
    """Whether the site shows it to anyone."""
    with database.transaction() as connection:
        sql.set_published(connection, job_id=find_job(connection, name).id, published=published)
