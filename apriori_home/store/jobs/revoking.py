"""Taking back what an account was given, and what a job had taken on its word."""

from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.store.jobs import partitions
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.jobs", "revoking.sql")


def shut_out(connection: Connection, account_id: int) -> None:
    """Its key stops working, and its undecided tasks go to others."""
    sql.shut_out(connection, account_id=account_id)


def reopen_job(connection: Connection, job: Row[Any]) -> None:
    """A complete job runs again, and readers see nothing of it until it is complete anew."""
    sql.reopen_job(connection, job_id=job.id)
    if job.listing:
        partitions.detach(connection, job.id)
