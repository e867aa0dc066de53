"""Gives each workunit that the stock server is done with a verdict, or sends it again."""

import logging
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import QUORUM, Verdict, new_workunit_name
from apriori_home.grid.workunit import Workunit
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server.builtin.contact import TOO_LARGE
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.grid import StockGrid
from apriori_server.stock.ledger import Ledger
from apriori_server.stock.spool import Spool

logger = logging.getLogger(__name__)
sql = Queries("apriori_server.stock")

MAX_FAILURES = 5
_ERROR_MASK = {
    1: "no host could be sent it",
    2: "too many of its tasks failed",
    4: "its results disagreed",
    8: "too many of its tasks were never returned",
    16: "it was cancelled on the stock server",
    32: "its result went missing",
}


def collect_spool(database: Database, grid: StockGrid) -> bool:
    """Also clears the spool of what was stored, cancelled or delivered twice."""
    spool, ledger = Spool(grid.stock), Ledger(grid.stock)
    spooled = list(spool.names())
    if not spooled:
        return False
    with database.transaction() as connection:
        undecided = sql.lock_undecided(connection, names=spooled).all()
        for row in undecided:
            error_mask = spool.error_mask(row.name)
            if error_mask is None:
                sql.decide_valid(connection, name=row.name, users=ledger.valid_users(row.name))
            else:
                _after_failure(connection, grid, row, error_mask)
        needed = set(sql.known_names(connection, names=spooled).scalars())
    for name in set(spooled) - needed:
        spool.remove(name)
    return bool(undecided)


def resend_lost(database: Database, stock: StockFolder) -> bool:
    """Finds the workunits of which no word will ever come, as after either database was restored."""
    with database.transaction() as connection:
        created = sql.created_names(connection).scalars().all()
        entries = Ledger(stock).workunits(created)
        over = {name for name in created if name not in entries or entries[name].assimilated}
        # In this order: a workunit is spooled before it is marked as assimilated.
        lost = sql.lock_undecided(connection, names=list(over - Spool(stock).names())).all()
        for row in lost:
            _send_again(connection, row, row.failures, "the stock server had lost it")
    return bool(lost)


def blacklist_liars(database: Database, stock: StockFolder) -> bool:
    """Again and again, for they may attach new hosts."""
    with database.transaction() as connection:
        users = sql.convicted_users(connection).scalars().all()
    if users:
        Ledger(stock).blacklist(users)
    return False


def _after_failure(connection: Connection, grid: StockGrid, row: Row[Any], error_mask: int) -> None:
    statuses = Ledger(grid.stock).failed_tasks(row.name)
    causes = [words for bit, words in _ERROR_MASK.items() if error_mask & bit] or [f"error mask {error_mask}"]
    reason = " and ".join(causes)
    if statuses:
        last = f"exit status {statuses[-1]}" if statuses[-1] else "an invalid or missing result"
        reason = f"{reason}, the last with {last}"
    if sum(status in TOO_LARGE for status in statuses) >= QUORUM:
        sql.decide(connection, name=row.name, verdict=Verdict.TOO_LARGE.value, reason=reason)
    elif row.failures + 1 >= MAX_FAILURES:
        logger.warning("Workunit %s goes to a trusted host: %s.", row.name, reason)
        sql.forget(connection, name=row.name)
        grid.publish_for_trusted(
            connection, row.job_id, [(row.workunit_id, Workunit.decode(bytes(row.file)))]
        )
    else:
        _send_again(connection, row, row.failures + 1, reason)


def _send_again(connection: Connection, row: Row[Any], failures: int, reason: str) -> None:
    """Under a new name, for on the stock server a workunit's end is final."""
    logger.warning("Workunit %s will be sent again: %s.", row.name, reason)
    workunit = replace(Workunit.decode(bytes(row.file)), name=new_workunit_name(row.workunit_id))
    sql.send_again(
        connection,
        name=row.name,
        new_name=workunit.name,
        file=workunit.encode(),
        failures=failures,
        reason=reason,
    )
