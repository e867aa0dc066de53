"""An account that is caught lying is shut out, and all that rests on its word is withdrawn and done again."""

import logging
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.mining.classes import ClassRange
from apriori_home.store.jobs import partitions
from apriori_home.store.jobs.lifecycle import queue_range
from apriori_home.store.jobs.revoking import reopen_job, shut_out
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

logger = logging.getLogger(__name__)
sql = Queries("apriori_validator")


def convict(connection: Connection, accounts: Iterable[int], reason: str) -> None:
    """No job completes between this and `carry_out_convictions`."""
    for account in sql.convict(connection, accounts=list(accounts), reason=reason).scalars():
        logger.warning(
            "Account %d is shut out: %s.", account, reason, extra={"event": "conviction", "account": account}
        )


def carry_out_convictions(database: Database) -> bool:
    """False if there was nothing to do."""
    with database.transaction() as connection:
        accounts = list(sql.pending_convictions(connection).scalars())
        if not accounts:
            return False
        sql.validator_lock(connection)
        for account in accounts:
            shut_out(connection, account)
        sql.forfeit_credit(connection, accounts=accounts)
    # Each apart, since it may wait long: for a job that is being indexed, and then for a job's readers.
    with database.transaction() as connection:
        sql.lock_running_jobs(connection)
    with database.transaction() as connection:
        for job in sql.lock_tainted_jobs(connection, accounts=accounts).all():
            _withdraw(connection, job, accounts)
        sql.mark_carried_out(connection, accounts=accounts)
    return True


def _withdraw(connection: Connection, job: Row[Any], accounts: list[int]) -> None:
    # Of a finished top-k job only the best itemsets are left, and others may now take their place.
    everything = job.state == "complete" and job.keep_top is not None
    workunits = sql.withdraw_workunits(connection, job_id=job.id, accounts=accounts, all=everything).all()
    if job.state == "complete":
        reopen_job(connection, job)
    if job.listing:
        partitions.remove_workunits(connection, job.id, [workunit.id for workunit in workunits])
    for workunit in workunits:
        classes = ClassRange(tuple(workunit.start), tuple(workunit.mined_until))
        queue_range(connection, job.id, classes, workunit.seconds)
    logger.warning(
        "Job %s must do %d of its workunits again.",
        job.name,
        len(workunits),
        extra={"event": "withdrawal", "job": job.name, "workunits": len(workunits)},
    )
