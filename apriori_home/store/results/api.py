"""`ah.connect`: a project's jobs, for reading."""

import os
from pathlib import Path
from typing import Any, Self

from apriori_home.errors import AprioriError, InputError
from apriori_home.store.jobs.lifecycle import JobState, no_result
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.schema import check_schema
from apriori_home.store.results.job import Job
from apriori_home.store.results.reading import plain_errors, sql, storable


def connect(project_or_url: str | os.PathLike[str]) -> "Results":
    """Takes a project's folder or its database's URL. A private database runs until this is closed."""
    if isinstance(project_or_url, str) and "://" in project_or_url:
        database = Database(project_or_url, "analyst")
        with plain_errors():
            check_schema(database)
        return Results(database)
    # Only here, since a project's folder needs Unix and a URL does not.
    from apriori_home.project import Project

    return Results(Project.open(Path(project_or_url)).database("analyst"))


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def jobs(self) -> list[dict[str, Any]]:
        """The rows of `apriori.jobs`, oldest first."""
        with plain_errors(), self._database.transaction() as connection:
            return [job._asdict() for job in sql.jobs(connection)]

    def job(self, name: str) -> "Job":
        """Refuses a job that is not complete: part of an answer would pass for all of it."""
        with plain_errors(), self._database.transaction() as connection:
            job = sql.job(connection, name=storable(name)).one_or_none()
        if job is None:
            raise InputError(f"there is no job named {name!r}; `apriori-home status` lists them")
        if job.state == JobState.RUNNING:
            raise AprioriError(
                f"the job {name!r} is not complete yet; `apriori-home status --wait` waits for it"
            )
        if job.state != JobState.COMPLETE:
            raise no_result(name, job.failure)
        return Job(self._database, job)
