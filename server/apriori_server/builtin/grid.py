"""The built-in grid: a BOINC project whose state lives in the project's own database."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.atomic import write_atomically
from apriori_home.errors import AprioriError
from apriori_home.grid.apps import Release
from apriori_home.grid.interface import QUORUM, Outcome, Verdict
from apriori_home.grid.workunit import Workunit
from apriori_home.project import Project
from apriori_home.store.postgres.queries import Queries
from apriori_home.wording import rough_duration
from apriori_server import signing
from apriori_server.accounts import operator_key
from apriori_server.builtin import publishing

sql = Queries("apriori_server.builtin")

_BATCH_WORKUNITS, _BATCH_BYTES = 256, 4 << 20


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
        sql.add_offers(connection, job_id=job_id, wanted=QUORUM, reserved=False, **as_columns(workunits))

    def publish_for_trusted(
        self, connection: Connection, job_id: int, workunits: Sequence[tuple[int, Workunit]]
    ) -> None:
        sql.add_offers(connection, job_id=job_id, wanted=1, reserved=True, **as_columns(workunits))

    def backlog(self, connection: Connection, job_id: int, most: int) -> int:
        return int(sql.backlog(connection, job_id=job_id, most=most).scalar_one())

    def hand_over(self, connection: Connection) -> list[Outcome]:
        outcomes, size = [], 0
        for offer in sql.lock_decided_offers(connection, limit=_BATCH_WORKUNITS).all():
            content = b"" if offer.result is None else self._content(offer)
            outcomes.append(
                Outcome(
                    *(offer.job_id, offer.workunit_id, Workunit.decode(bytes(offer.file))),
                    *(Verdict(offer.verdict), content, offer.reason),
                    vouchers=tuple(offer.vouchers or ()),
                    experience=offer.experience,
                    trusted=offer.vouchers is None,
                )
            )
            if (size := size + len(content)) > _BATCH_BYTES:
                break
        if outcomes:
            sql.close_offers(connection, ids=[outcome.workunit_id for outcome in outcomes])
        return outcomes

    def _content(self, offer: Row[Any]) -> bytes:
        with suppress(FileNotFoundError):
            return self._project.uploaded(offer.result, offer.content)
        return b""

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
            invited = "an invited host (the job is not --public)" if offers.strangers_kept_out else "a host"
            waits.append(f"{invited} to ask for work ({offers.unsent} unsent)")
        if offers.unconfirmed:
            waits.append(f"another volunteer or `work` ({offers.unconfirmed} to confirm)")
        if offers.audits:
            waits.append(f"a trusted host to audit ({offers.audits} to do)")
        if offers.doubtful:
            waits.append(f"a trusted host where volunteers disagree or fail ({offers.doubtful} to settle)")
        if not waits:
            return "checking and storing results"
        failure = f"; a task failed with {offers.failure}" if offers.failure else ""
        return f"waiting for {' and for '.join(waits)}{failure}"


def as_columns(workunits: Sequence[tuple[int, Workunit]]) -> dict[str, list[object]]:
    return {
        "ids": [workunit_id for workunit_id, _ in workunits],
        "names": [workunit.name for _, workunit in workunits],
        "files": [workunit.encode() for _, workunit in workunits],
    }


def last_failure(connection: Connection) -> str | None:
    """Why a task of any job failed, if one did."""
    reason: str | None = sql.last_failure(connection).scalar()
    return reason
