"""One contact with a host: takes its reports and gives it tasks."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import TRIES_PER_ACCOUNT
from apriori_home.grid.protocol import WORKER_LEASE_SECONDS, WORKER_PLATFORM
from apriori_home.grid.workunit import Workunit
from apriori_home.store.queries import Queries
from apriori_server.accounts import authenticate, hash_key, new_key
from apriori_server.contact import Contact

sql = Queries("apriori_server")

# The app is a Python program, and its wrapper uses Unix calls.
PLATFORMS = ("x86_64-pc-linux-gnu", "aarch64-unknown-linux-gnu")
MAX_TASKS_PER_CPU = 32
MAX_TASKS_PER_HOST = 512
# An idle client asks for some 14 hours of work per core, which would starve the other hosts.
MAX_SECONDS_PER_CPU = 1800
# Each aborted task doubles the time for which a BOINC client stays away, so few are aborted at once,
# and short ones not at all.
_ABORTS_PER_CONTACT = 1
_SHORT_SECONDS = 60
_LEASE = timedelta(seconds=WORKER_LEASE_SECONDS)


class RefusedError(Exception):
    """The message goes to the host's owner."""


@dataclass(frozen=True)
class Task:
    name: str
    workunit: Workunit
    workunit_file: bytes
    seconds: float
    app: Row[Any]
    deadline: datetime
    upload_key: str = field(default_factory=new_key, repr=False)


@dataclass(frozen=True)
class Answer:
    account_name: str
    new_host_id: int | None
    platform: str
    tasks: list[Task]
    aborted: list[str]
    released_files: list[str]
    running_jobs: int


def answer(connection: Connection, contact: Contact) -> Answer:
    account = authenticate(connection, contact.key)
    if account is None:
        raise RefusedError(
            "this key is unknown or has been revoked; ask the project's operator for a new one"
        )
    platform = _platform(contact, account)
    known = sql.see_host(connection, host_id=contact.host_id, account_id=account.id).scalar()
    host_id = known or sql.add_host(connection, account_id=account.id).scalar_one()
    _record(connection, contact, host_id)
    is_worker = platform == WORKER_PLATFORM
    if is_worker and contact.held:
        sql.renew_leases(connection, host_id=host_id, lease=_LEASE)
    data_in_use = sql.running_jobs(connection).scalars().all()
    return Answer(
        account_name=account.name,
        new_host_id=None if known else host_id,
        platform=platform,
        tasks=_send_tasks(connection, contact, account, host_id, is_worker) if data_in_use else [],
        aborted=_needless_tasks(connection, contact, host_id, is_worker),
        released_files=[name for name in contact.sticky_files if name not in data_in_use],
        running_jobs=len(data_in_use),
    )


def _platform(contact: Contact, account: Row[Any]) -> str:
    if WORKER_PLATFORM in contact.platforms:
        if not account.trusted:
            raise RefusedError(
                "`work` needs a trusted token; make one with `apriori-home account add --trusted`"
            )
        return WORKER_PLATFORM
    for platform in contact.platforms:
        if platform in PLATFORMS:
            return platform
    raise RefusedError("this project has an app for 64-bit Linux only")


def _record(connection: Connection, contact: Contact, host_id: int) -> None:
    if reports := contact.reports:
        sql.record_reports(
            connection,
            host_id=host_id,
            names=[report.name for report in reports],
            states=[report.state for report in reports],
            reasons=[report.reason for report in reports],
        )
    if contact.held is not None:
        sql.mark_dropped(connection, host_id=host_id, held=contact.held)


def _needless_tasks(connection: Connection, contact: Contact, host_id: int, is_worker: bool) -> list[str]:
    if not contact.held:
        return []
    limit, short = (None, 0) if is_worker else (_ABORTS_PER_CONTACT, _SHORT_SECONDS)
    needless = sql.needless_tasks(
        connection, host_id=host_id, held=contact.held, short_seconds=short, limit=limit
    )
    return list(needless.scalars())


def _send_tasks(
    connection: Connection, contact: Contact, account: Row[Any], host_id: int, is_worker: bool
) -> list[Task]:
    offers = _choose_offers(connection, contact, account, host_id)
    if not offers:
        return []
    apps = {app.id: app for app in sql.job_apps(connection, job_ids=list({offer.job_id for offer in offers}))}
    now = datetime.now(UTC)
    tasks = [
        Task(
            name=f"{offer.name}_{secrets.token_hex(8)}",
            workunit=Workunit.decode(bytes(offer.file)),
            workunit_file=bytes(offer.file),
            seconds=offer.seconds,
            app=apps[offer.job_id],
            deadline=now + (_LEASE if is_worker else apps[offer.job_id].deadline),
        )
        for offer in offers
    ]
    sql.send_tasks(
        connection,
        account_id=account.id,
        host_id=host_id,
        trusted=account.trusted,
        names=[task.name for task in tasks],
        ids=[offer.workunit_id for offer in offers],
        key_hashes=[hash_key(task.upload_key) for task in tasks],
        deadlines=[task.deadline for task in tasks],
    )
    return tasks


def _choose_offers(
    connection: Connection, contact: Contact, account: Row[Any], host_id: int
) -> list[Row[Any]]:
    """One for each idle core, and then as many as fill the time that the host asks for."""
    held = sql.held_tasks(connection, host_id=host_id).one()
    room = min(MAX_TASKS_PER_CPU * contact.cpus, MAX_TASKS_PER_HOST) - held.tasks
    seconds = min(contact.wanted_seconds, MAX_SECONDS_PER_CPU * contact.cpus - held.seconds)
    limit = room if seconds > 0 else min(room, contact.idle_cpus)
    if limit <= 0:
        return []
    offers = sql.wanted_offers(connection, account_id=account.id, tries=TRIES_PER_ACCOUNT, limit=limit).all()
    if not offers and account.trusted:
        # Rather than stand idle, it finishes what volunteers still hold: they may never come back.
        offers = sql.offers_out_with_volunteers(connection, limit=min(limit, contact.idle_cpus)).all()
    chosen: list[Row[Any]] = []
    for offer in offers:
        if len(chosen) >= contact.idle_cpus and seconds <= 0:
            break
        chosen.append(offer)
        seconds -= offer.seconds
    return chosen
