"""Tells the stock server what PostgreSQL has committed: workunits to create, and workunits to cancel."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Row

from apriori_home.grid.apps import task_bounds
from apriori_home.grid.interface import QUORUM, Verdict
from apriori_home.grid.protocol import APP_NAME
from apriori_home.grid.workunit import Workunit
from apriori_home.project import Project
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.installing import require_two_users
from apriori_server.stock.ledger import Ledger

sql = Queries("apriori_server.stock")

_BATCH_WORKUNITS = 500
# The built-in grid declares each host's speed. This server measures it, and finds about this many times more.
_SPEED_FACTOR = 5
# All five, since create_work's defaults allow no retry.
_REPLICATION = {
    "min_quorum": QUORUM,
    "target_nresults": QUORUM,
    "max_error_results": 3,
    "max_success_results": 6,
    "max_total_results": 16,
}


def create_pending(database: Database, project: Project, stock: StockFolder) -> bool:
    """One batch. After a crash it comes again, and the names that the server already has are left out."""
    with database.transaction() as connection:
        rows = sql.lock_pending(connection, limit=_BATCH_WORKUNITS).all()
        if not rows:
            return False
        require_two_users(stock)
        names = [row.name for row in rows]
        terms = {row.name: row for row in sql.terms(connection, names=names)}
        existing = Ledger(stock).workunits(names)
        batches = defaultdict(list)
        for row in rows:
            if row.name in existing:
                continue
            workunit = Workunit.decode(bytes(row.file))
            data = workunit.assignment.data.name
            if _staged_data(project, stock, data):
                stock.stage(row.name, bytes(row.file))
                batches[_options(workunit, terms[row.name])].append(
                    f"--wu_name {row.name} {row.name} {data}\n"
                )
            else:
                reason = f"its data file {data} is missing"
                sql.decide(connection, name=row.name, verdict=Verdict.FAILED.value, reason=reason)
        for options, lines in batches.items():
            stock.run("create_work", "--appname", APP_NAME, *options, "--stdin", stdin="".join(lines))
        sql.mark_created(connection, names=names)
    return True


def cancel_ended(database: Database, stock: StockFolder) -> bool:
    with database.transaction() as connection:
        names = sql.take_cancelled(connection).scalars().all()
        existing = Ledger(stock).workunits(names)
        for first, last in _runs(sorted(entry.id for entry in existing.values())):
            stock.run("cancel_jobs", first, last)
        for name in set(names) - set(existing):
            stock.unstage(name)
    return bool(names)


def _staged_data(project: Project, stock: StockFolder, name: str) -> bool:
    if not stock.download_path(name).exists():
        if not (project.downloads / name).exists():
            return False
        stock.stage(name, (project.downloads / name).read_bytes())
    return True


def _options(workunit: Workunit, terms: Row[Any]) -> tuple[object, ...]:
    """These hold for a whole call of create_work, so durations are rounded to powers of two."""
    bounds = task_bounds(workunit.assignment, 2 ** round(math.log2(max(terms.seconds, 1))))
    bounds = bounds._replace(
        rsc_fpops_est=_SPEED_FACTOR * bounds.rsc_fpops_est,
        rsc_fpops_bound=_SPEED_FACTOR * bounds.rsc_fpops_bound,
    )
    options = {
        # Versions cut a workunit differently, so replicas from two of them would never agree.
        "app_version_num": terms.app_version,
        "delay_bound": math.ceil(terms.deadline.total_seconds()),
        **_REPLICATION,
        **bounds._asdict(),
    }
    return tuple(word for name, value in options.items() for word in (f"--{name}", value))


def _runs(ids: list[int]) -> Iterator[tuple[int, int]]:
    """The ends of each unbroken run, for the ids between two runs belong to other jobs."""
    for _, pairs in groupby(enumerate(ids), lambda pair: pair[1] - pair[0]):
        run = [id_ for _, id_ in pairs]
        yield run[0], run[-1]
