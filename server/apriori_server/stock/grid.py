"""The grid interface, on a stock BOINC project on this machine."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.errors import AprioriError
from apriori_home.grid.apps import Release
from apriori_home.grid.interface import Outcome, Verdict
from apriori_home.grid.workunit import Workunit
from apriori_home.project import Project
from apriori_home.store.jobs.lifecycle import releases_in_use
from apriori_home.store.postgres.queries import Queries
from apriori_server.builtin.grid import BuiltinGrid, as_columns
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.installing import require_two_users, stopped_daemons
from apriori_server.stock.ledger import Ledger
from apriori_server.stock.releases import Releases
from apriori_server.stock.spool import Spool

sql = Queries("apriori_server.stock")

# Stands in where the stock server has already purged its record of who sent a result.
_UNKNOWN_USER = 0


class StockGrid:
    when_unserved = "waiting for `apriori-home serve`, which is not running"

    def __init__(self, project: Project, root: Path) -> None:
        self.stock = StockFolder(root)
        # It has the work for trusted hosts. Data stays in its folder too, so that a backup of that is whole.
        self.home = BuiltinGrid(project)

    def published_app(self, connection: Connection, sources: str) -> int | None:
        return Releases(self.stock).published(sources)

    def publish_app(self, connection: Connection, release: Release) -> int:
        return Releases(self.stock).publish(release, releases_in_use(connection))

    def publish_data(self, name: str, content: bytes) -> None:
        self.home.publish_data(name, content)

    def read_data(self, name: str) -> bytes:
        return self.home.read_data(name)

    def remove_data(self, name: str) -> None:
        self.home.remove_data(name)
        self.stock.unstage(name)

    def publish_workunits(
        self, connection: Connection, job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        sql.add_workunits(connection, job_id=job_id, **as_columns(workunits))

    def publish_for_trusted(
        self, connection: Connection, job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        self.home.publish_for_trusted(connection, job_id, workunits)

    def backlog(self, connection: Connection, job_id: int, most: int) -> int:
        return len(sql.open_workunits(connection, job_id=job_id).all())

    def hand_over(self, connection: Connection) -> list[Outcome]:
        row = sql.take_decided(connection).one_or_none()
        return [*([] if row is None else [self._outcome(connection, row)]), *self.home.hand_over(connection)]

    def _outcome(self, connection: Connection, row: Row[Any]) -> Outcome:
        workunit, result = Workunit.decode(bytes(row.file)), Spool(self.stock).result(row.name)
        outcome = Outcome(row.job_id, row.workunit_id, workunit, Verdict(row.verdict), result, row.reason)
        if outcome.verdict is not Verdict.VALID:
            return outcome
        vouchers = sql.count_valid(connection, users=row.users or [_UNKNOWN_USER]).all()
        return replace(
            outcome,
            vouchers=tuple(voucher.account_id for voucher in vouchers),
            experience=min(voucher.valid for voucher in vouchers) - 1,
            recounted=False,
        )

    def cancel(self, connection: Connection, job_id: int) -> None:
        sql.cancel_job(connection, job_id=job_id)
        self.home.cancel(connection, job_id)

    def waiting_for(self, connection: Connection, job_id: int) -> str:
        rows = sql.open_workunits(connection, job_id=job_id).all()
        if not rows:
            return self.home.waiting_for(connection, job_id)
        try:
            require_two_users(self.stock)
            tasks = Ledger(self.stock).task_counts([row.name for row in rows])
        except AprioriError as error:
            return f"waiting, since {error}"
        if stopped := stopped_daemons(self.stock):
            return f"waiting for the stock server's {' and '.join(stopped)}; run {self.stock.root}/bin/start"
        counts = {
            "workunits for `serve` to send": sum(row.state == "pending" for row in rows),
            "tasks out on hosts": tasks.out,
            "unsent": tasks.unsent,
            "results awaiting another volunteer's": tasks.unconfirmed,
        }
        waits = ", ".join(f"{words}: {count:,}" for words, count in counts.items() if count)
        resent = next((f"; a workunit was sent again, since {row.reason}" for row in rows if row.reason), "")
        return f"waiting for the stock server{f' ({waits})' if waits else ''}{resent}"
