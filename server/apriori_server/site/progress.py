"""How far a job is, how fast it goes, and how long it has left."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from apriori_home.store.jobs.lifecycle import JobState
from apriori_home.store.jobs.progress import Status, statuses
from apriori_home.store.postgres.queries import Queries
from apriori_server.site.context import Site

sql = Queries("apriori_server.site", "jobs.sql")

# Speed is measured over the longer of these two.
_SPAN_SECONDS = 600
_SPAN_WORKUNITS = 5


@dataclass(frozen=True)
class Progress:
    status: Status
    span_seconds: float = 0
    workunits_per_hour: float = 0
    seconds_left: float | None = None  # None if nothing was done within the span


def progress(site: Site, job: Row[Any]) -> Progress:
    return site.cached_for(job, "progress", lambda: _measure(site, job))


def _measure(site: Site, job: Row[Any]) -> Progress:
    (status,) = statuses(site.database, site.grid, job.name)
    if status.state != JobState.RUNNING:
        return Progress(status)
    span = max(1, min(max(_SPAN_SECONDS, _SPAN_WORKUNITS * job.workunit_seconds), status.elapsed_seconds))
    with site.database.transaction() as connection:
        lately = sql.lately(connection, job_id=job.id, span=span).one()
    left = lately.left_seconds / lately.seconds * span if lately.seconds else None
    return Progress(status, span, lately.workunits / span * 3600, left)
