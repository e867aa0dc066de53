"""The running jobs and the app's versions, which each contact needs and which seldom change."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.workunit import Assignment
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_server.builtin", "scheduler.sql")

_SHELVES_KEPT = 8


@dataclass(frozen=True)
class Job:
    id: int
    assignment: Assignment
    deadline_seconds: float
    workunit_seconds: float
    release: int


@dataclass(frozen=True)
class Shelf:
    """What one account may be given."""

    jobs: list[Job]
    versions: dict[tuple[int, str, str | None], Row[Any]]  # by release, platform and plan class
    platforms: set[str]
    data_files: set[str]

    def version(self, job: Job, platforms: list[str], plan_class: str | None) -> Row[Any] | None:
        """For the platform that a host names first."""
        keys = ((job.release, platform, plan_class) for platform in platforms)
        return next((self.versions[key] for key in keys if key in self.versions), None)


class Catalogue:
    def __init__(self) -> None:
        self._shelves: dict[tuple[int, ...], Shelf] = {}

    def shelf(self, connection: Connection, job_ids: list[int], n_versions: int) -> Shelf:
        """A job's terms never change, and versions are only ever added."""
        key = (n_versions, *job_ids)
        if (shelf := self._shelves.get(key)) is None:
            if len(self._shelves) >= _SHELVES_KEPT:
                self._shelves.clear()
            shelf = self._shelves[key] = _load(connection, job_ids)
        return shelf


def _load(connection: Connection, job_ids: list[int]) -> Shelf:
    jobs = [
        Job(id_, Assignment.from_json(assignment), deadline.total_seconds(), seconds, release)
        for id_, assignment, deadline, seconds, release in sql.jobs(connection, ids=job_ids)
    ]
    versions = {(row.number, row.platform, row.plan_class): row for row in sql.app_versions(connection)}
    platforms = {platform for _, platform, _ in versions}
    return Shelf(jobs, versions, platforms, {job.assignment.data.name for job in jobs})
