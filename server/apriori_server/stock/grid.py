"""The grid interface, on a stock BOINC project on this machine."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection

from apriori_home.errors import AprioriError
from apriori_home.grid.apps import Release
from apriori_home.grid.interface import Outcome, Verdict
from apriori_home.grid.workunit import Workunit
from apriori_home.project import Project
from apriori_home.store.jobs import releases_in_use
from apriori_home.store.queries import Queries
from apriori_server.builtin import BuiltinGrid
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.installing import require_two_users, stopped_daemons
from apriori_server.stock.ledger import Ledger
from apriori_server.stock.releases import Releases
from apriori_server.stock.spool import Spool

sql = Queries("apriori_server.stock")


class StockGrid:
    when_unserved = "waiting for `apriori-home serve`, which is not running"

    def __init__(self, project: Project, root: Path) -> None:
        self.stock = StockFolder(root)
        # Data stays in our own folder too, so that a backup of that is whole.
        self._home = BuiltinGrid(project)

    def published_app(self, connection: Connection, sources: str) -> int | None:
        return Releases(self.stock).published(sources)

    def publish_app(self, connection: Connection, release: Release) -> int:
        return Releases(self.stock).publish(release, releases_in_use(connection))

    def publish_data(self, name: str, content: bytes) -> None:
        self._home.publish_data(name, content)

    def read_data(self, name: str) -> bytes:
        return self._home.read_data(name)

    def remove_data(self, name: str) -> None:
        self._home.remove_data(name)
        self.stock.unstage(name)

    def publish_workunits(
        self, connection: Connection, job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        sql.add_workunits(
            connection,
            job_id=job_id,
            ids=[workunit_id for workunit_id, _ in workunits],
            names=[workunit.name for _, workunit in workunits],
            files=[workunit.encode() for _, workunit in workunits],
        )

    def hand_over(self, connection: Connection) -> Outcome | None:
        row = sql.take_decided(connection).one_or_none()
        if row is None:
            return None
        workunit, result = Workunit.decode(bytes(row.file)), Spool(self.stock).result(row.name)
        return Outcome(row.job_id, row.workunit_id, workunit, Verdict(row.verdict), result, row.reason)

    def cancel(self, connection: Connection, job_id: int) -> None:
        sql.cancel_job(connection, job_id=job_id)

    def waiting_for(self, connection: Connection, job_id: int) -> str:
        rows = sql.open_workunits(connection, job_id=job_id).all()
        if not rows:
            return "storing results"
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
