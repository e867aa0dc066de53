"""The built-in grid: a BOINC project whose state lives in the project's own database."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from apriori_home.atomic import write_atomically
from apriori_home.errors import AprioriError
from apriori_home.grid.apps import Release
from apriori_home.grid.interface import QUORUM, Outcome, Verdict
from apriori_home.grid.workunit import Workunit
from apriori_home.project import Project
from apriori_home.store.database import Database
from apriori_home.store.queries import Queries
from apriori_home.wording import rough_duration
from apriori_server import publishing, signing
from apriori_server.accounts import operator_key

sql = Queries("apriori_server")


class BuiltinGrid:
    when_unserved = "waiting for `apriori-home serve` or `apriori-home work`: neither is running"

    def __init__(self, project: Project) -> None:
        self._project = project

    def set_up(self, connection: Connection) -> None:
        signing.create_keys(self._project.keys)
        operator_key(connection, self._project.keys)

    def published_app(self, connection: Connection, sources: str) -> int | None:
        number: int | None = sql.newest_release(connection, sources=sources).scalar()
        return number if sql.versions_of(connection, number=number).all() else None

    def publish_app(self, connection: Connection, release: Release) -> int:
        return publishing.publish(connection, release, self._project.keys, self.publish_data)

    def publish_data(self, name: str, content: bytes) -> None:
        try:
            write_atomically(self._project.downloads / name, content)
        except OSError as error:
            raise AprioriError(
                f"cannot write to {self._project.downloads} ({error.strerror}); make room"
            ) from None

    def read_data(self, name: str) -> bytes:
        return (self._project.downloads / name).read_bytes()

    def remove_data(self, name: str) -> None:
        (self._project.downloads / name).unlink(missing_ok=True)

    def publish_workunits(
        self, connection: Connection, job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        sql.add_offers(
            connection,
            job_id=job_id,
            wanted=QUORUM,
            ids=[workunit_id for workunit_id, _ in workunits],
            names=[workunit.name for _, workunit in workunits],
            files=[workunit.encode() for _, workunit in workunits],
        )

    def hand_over(self, connection: Connection) -> Outcome | None:
        offer = sql.close_decided_offer(connection).one_or_none()
        if offer is None:
            return None
        result = b""
        if offer.result is not None:
            with suppress(FileNotFoundError):
                result = (self._project.uploads / offer.result).read_bytes()
        workunit = Workunit.decode(bytes(offer.file))
        return Outcome(
            offer.job_id, offer.workunit_id, workunit, Verdict(offer.verdict), result, offer.reason
        )

    def cancel(self, connection: Connection, job_id: int) -> None:
        # Two statements, so that the second sees the tasks sent while the first waited for its locks.
        sql.close_job_offers(connection, job_id=job_id)
        sql.withdraw_job_tasks(connection, job_id=job_id)

    def waiting_for(self, connection: Connection, job_id: int) -> str:
        offers = sql.open_offers(connection, job_id=job_id).one()
        waits = []
        if offers.out:
            waits.append(f"tasks out on hosts ({offers.out}, the first due in {rough_duration(offers.due)})")
        if offers.unsent:
            waits.append(f"a host to ask for work ({offers.unsent} unsent)")
        if offers.unconfirmed:
            disputed = f", {offers.disputed} with results that disagree" if offers.disputed else ""
            waits.append(f"another volunteer or `work` ({offers.unconfirmed} to confirm{disputed})")
        if not waits:
            return "checking and storing results"
        failure = f"; a task failed with {offers.failure}" if offers.failure else ""
        return f"waiting for {' and for '.join(waits)}{failure}"

    def keep_house(self, database: Database) -> bool:
        """Gives up on tasks past their deadline, and removes the uploads that nothing needs any more."""
        uploads = {path: path.name.partition(".")[0] for path in self._project.uploads.iterdir()}
        with database.transaction() as connection:
            expired = sql.expire_tasks(connection).rowcount
            needed = set(sql.needed_uploads(connection, names=list(uploads.values())).scalars())
        for path, task in uploads.items():
            if task not in needed:
                path.unlink(missing_ok=True)
        return expired > 0


def last_failure(connection: Connection) -> str | None:
    """Why a task of any job failed, if one did."""
    reason: str | None = sql.last_failure(connection).scalar()
    return reason
