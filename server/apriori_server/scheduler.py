"""One contact with a host: takes its reports and gives it tasks."""

import secrets
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.apps import CUDA
from apriori_home.grid.interface import TRIES_PER_ACCOUNT
from apriori_home.grid.protocol import WORKER_LEASE_SECONDS, WORKER_PLATFORM
from apriori_home.grid.workunit import Workunit
from apriori_home.store.queries import Queries
from apriori_server.accounts import authenticate, hash_key, new_key
from apriori_server.contact import Contact, Request

sql = Queries("apriori_server")

MAX_TASKS_PER_CPU = 32
MAX_TASKS_PER_HOST = 512
# An idle client asks for some 14 hours of work per core, which would starve the other hosts.
MAX_SECONDS_PER_CPU = 1800
# Work is estimated in CPU time, and a card's queue is as long as that of this many cores.
CPUS_PER_GPU = 16
GPU_REST = timedelta(days=1)
# Each aborted task doubles the time for which a BOINC client stays away, so few are aborted at once,
# and short ones not at all.
_ABORTS_PER_CONTACT = 1
_SHORT_SECONDS = 60
_LEASE = timedelta(seconds=WORKER_LEASE_SECONDS)


@dataclass(frozen=True)
class _Appetite:
    """How much a host's cores, or its cards, may be sent."""

    plan_class: str | None
    request: Request
    max_tasks: int
    max_seconds: float

    @classmethod
    def of_cores(cls, plan_class: str | None, request: Request, cores: int) -> "_Appetite":
        tasks = min(MAX_TASKS_PER_CPU * cores, MAX_TASKS_PER_HOST)
        return cls(plan_class, request, tasks, MAX_SECONDS_PER_CPU * cores)

    @property
    def on_gpu(self) -> bool:
        return self.plan_class is not None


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
    is_worker = WORKER_PLATFORM in contact.platforms
    _require_platform(connection, contact, account)
    known = sql.see_host(connection, host_id=contact.host_id, account_id=account.id).scalar()
    host_id = known or sql.add_host(connection, account_id=account.id).scalar_one()
    _record(connection, contact, host_id)
    if is_worker and contact.held:
        sql.renew_leases(connection, host_id=host_id, lease=_LEASE)
    data_in_use = sql.running_jobs(connection).scalars().all()
    return Answer(
        account_name=account.name,
        new_host_id=None if known else host_id,
        tasks=_all_tasks(connection, contact, account, host_id) if data_in_use else [],
        aborted=_needless_tasks(connection, contact, host_id, is_worker),
        released_files=[name for name in contact.sticky_files if name not in data_in_use],
        running_jobs=len(data_in_use),
    )


def _require_platform(connection: Connection, contact: Contact, account: Row[Any]) -> None:
    if WORKER_PLATFORM in contact.platforms:
        if not account.trusted:
            raise RefusedError(
                "`work` needs a trusted token; make one with `apriori-home account add --trusted`"
            )
        return
    published = sql.published_platforms(connection).scalars().all()
    if published and set(published).isdisjoint(contact.platforms):
        raise RefusedError(f"this project has no app for your system, only for {' and '.join(published)}")


def _record(connection: Connection, contact: Contact, host_id: int) -> None:
    if reports := contact.reports:
        sql.record_reports(
            connection,
            host_id=host_id,
            names=[report.name for report in reports],
            states=[report.state for report in reports],
            reasons=[report.reason for report in reports],
        )
        _judge_gpu(connection, contact, host_id)
    if contact.held is not None:
        sql.mark_dropped(connection, host_id=host_id, held=contact.held)


def _judge_gpu(connection: Connection, contact: Contact, host_id: int) -> None:
    if contact.gpus:
        tried = [report for report in contact.reports if report.state != "missing"]
        failed = [report.name for report in tried if report.gave_up_gpu or report.state != "reported"]
        sql.judge_gpu(connection, host_id=host_id, names=[report.name for report in tried], failed=failed)


def _needless_tasks(connection: Connection, contact: Contact, host_id: int, is_worker: bool) -> list[str]:
    if not contact.held:
        return []
    limit, short = (None, 0) if is_worker else (_ABORTS_PER_CONTACT, _SHORT_SECONDS)
    needless = sql.needless_tasks(
        connection, host_id=host_id, held=contact.held, short_seconds=short, limit=limit
    )
    return list(needless.scalars())


def _all_tasks(connection: Connection, contact: Contact, account: Row[Any], host_id: int) -> list[Task]:
    appetites = [
        _gpu_appetite(connection, contact, host_id),
        _Appetite.of_cores(None, contact.cpus, contact.cpus.count),
    ]
    return [
        task
        for appetite in appetites
        if appetite and (appetite.request.idle or appetite.request.seconds)
        for task in _send_tasks(connection, contact, account, host_id, appetite)
    ]


def _gpu_appetite(connection: Connection, contact: Contact, host_id: int) -> _Appetite | None:
    gpus = contact.gpus
    if (
        gpus is None
        or gpus.compute_capability < CUDA.min_compute_capability
        or gpus.cuda_version < CUDA.min_cuda_version
        or gpus.memory_bytes < CUDA.min_memory_bytes
    ):
        return None
    record = sql.gpu_record(connection, host_id=host_id, rest=GPU_REST).one()
    if record.resting:
        return None
    appetite = _Appetite.of_cores(CUDA.name, gpus.request, CPUS_PER_GPU * gpus.request.count)
    # Until a card has finished a task, a full queue could be one that is mined at a core's pace.
    return (
        appetite
        if record.proven
        else replace(appetite, max_tasks=min(gpus.request.count, appetite.max_tasks))
    )


def _send_tasks(
    connection: Connection, contact: Contact, account: Row[Any], host_id: int, appetite: _Appetite
) -> list[Task]:
    is_worker = WORKER_PLATFORM in contact.platforms
    usable = sql.job_apps(
        connection, platforms=contact.platforms, plan_class=appetite.plan_class, brings_its_own=is_worker
    )
    apps = {app.id: app for app in usable}
    offers = _choose_offers(connection, appetite, account, host_id, list(apps)) if apps else []
    if not offers:
        return []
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
        on_gpu=appetite.on_gpu,
        names=[task.name for task in tasks],
        ids=[offer.workunit_id for offer in offers],
        key_hashes=[hash_key(task.upload_key) for task in tasks],
        deadlines=[task.deadline for task in tasks],
    )
    return tasks


def _choose_offers(
    connection: Connection, appetite: _Appetite, account: Row[Any], host_id: int, job_ids: list[int]
) -> list[Row[Any]]:
    """One for each idle core or card, and then as many as fill the time that the host asks for."""
    held = sql.held_tasks(connection, host_id=host_id, on_gpu=appetite.on_gpu).one()
    room, idle = appetite.max_tasks - held.tasks, appetite.request.idle
    seconds = min(appetite.request.seconds, appetite.max_seconds - held.seconds)
    limit = room if seconds > 0 else min(room, idle)
    if limit <= 0:
        return []
    offers = sql.wanted_offers(
        connection, job_ids=job_ids, account_id=account.id, tries=TRIES_PER_ACCOUNT, limit=limit
    ).all()
    if not offers and account.trusted:
        # Rather than stand idle, it finishes what volunteers still hold: they may never come back.
        offers = sql.offers_out_with_volunteers(connection, job_ids=job_ids, limit=min(limit, idle)).all()
    chosen: list[Row[Any]] = []
    for offer in offers:
        if len(chosen) >= idle and seconds <= 0:
            break
        chosen.append(offer)
        seconds -= offer.seconds
    return chosen
