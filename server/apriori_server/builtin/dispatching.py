"""Chooses the tasks that a host is sent."""

import math
import random
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.apps import CUDA
from apriori_home.grid.protocol import WORKER_LEASE_SECONDS
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import hash_key, new_key
from apriori_server.builtin.catalogue import Job, Shelf
from apriori_server.builtin.contact import Contact, Request

sql = Queries("apriori_server.builtin", "scheduler.sql")

MAX_TASKS_PER_CPU = 32
MAX_TASKS_PER_HOST = 512
# An idle client asks for some 14 hours of work per core, which would starve the other hosts. Towards the
# end of a job it gets less still, down to what lasts between two of its contacts.
SECONDS_PER_CPU = (8, 1800)
_SHARE_OF_THE_REST = 0.25
# Work is estimated in CPU time, and a card's queue is as long as that of this many cores.
CPUS_PER_GPU = 16
GPU_REST = "1 day"
# A stranger's account may have this many undecided tasks, and one more for each valid result.
STRANGERS_TASKS = 64
# An audit is of one leaf, however long the workunit was.
_AUDIT_SECONDS = 1
_NEVER_LATE = 1e9
_FRESH_SECONDS = 5


@dataclass
class Host:
    id: int
    account: Row[Any]
    contact: Contact
    shelf: Shelf
    known: dict[str, Row[Any]] = field(default_factory=dict)  # its tasks that are out or that it names
    held: list[Row[Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    name: str
    offer: Row[Any]
    job: Job
    app: Row[Any] | None  # `work` brings its own
    due_seconds: float
    upload_key: str = field(default_factory=new_key, repr=False)


@dataclass(frozen=True)
class _Appetite:
    """How much a host's cores, or its cards, may be sent."""

    plan_class: str | None
    request: Request
    cores: int
    max_tasks: int

    @classmethod
    def of_cores(cls, plan_class: str | None, request: Request, cores: int) -> "_Appetite":
        return cls(plan_class, request, cores, min(MAX_TASKS_PER_CPU * cores, MAX_TASKS_PER_HOST))


class Allowance:
    """The seconds of work that a host may hold for each core."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seconds: float = SECONDS_PER_CPU[0]
        self._jobs: set[int] = set()
        self._stale_at = -math.inf

    def per_core(self, jobs: list[Job]) -> float:
        new_jobs = {job.id for job in jobs} - self._jobs
        if new_jobs or time.monotonic() > self._stale_at:
            self._stale_at = time.monotonic() + _FRESH_SECONDS
            self._jobs |= new_jobs
            with self._database.transaction() as connection:
                share = _SHARE_OF_THE_REST * sql.seconds_per_core(connection).scalar_one()
            # It only ever doubles, since the first hosts to call may be the first of many.
            self._seconds = min(max(share, SECONDS_PER_CPU[0]), 2 * self._seconds, SECONDS_PER_CPU[1])
        return self._seconds


class Dispatch:
    """For the hosts of one transaction. A workunit goes to at most one of them."""

    def __init__(self, connection: Connection, allowance: Allowance, poll_seconds: float) -> None:
        self._connection = connection
        self._allowance = allowance
        self._poll_seconds = poll_seconds
        self._sent: dict[int, dict[str, object]] = {}  # by workunit
        self._per_account: Counter[int] = Counter()

    def tasks_for(self, host: Host) -> list[Task]:
        cpus = host.contact.cpus
        return [
            task
            for appetite in (
                _gpu_appetite(self._connection, host),
                _Appetite.of_cores(None, cpus, cpus.count),
            )
            if appetite and (appetite.request.idle or appetite.request.seconds)
            for task in self._tasks(host, appetite)
        ]

    def record(self) -> None:
        if self._sent:
            sql.send_tasks(self._connection, ids=list(self._sent), tasks=self._sent)

    def _tasks(self, host: Host, appetite: _Appetite) -> Iterator[Task]:
        contact, account, on_gpu = host.contact, host.account, appetite.plan_class is not None
        apps = {
            job.id: host.shelf.version(job, contact.platforms, appetite.plan_class) for job in host.shelf.jobs
        }
        jobs = {job.id: job for job in host.shelf.jobs if apps[job.id] or contact.is_worker}
        held = [task.seconds for task in host.held if task.on_gpu == on_gpu]
        for offer in self._choose(host, list(jobs.values()), appetite, held) if jobs else []:
            job = jobs[offer.job_id]
            due = WORKER_LEASE_SECONDS if contact.is_worker else job.deadline_seconds
            task = Task(f"{offer.name}_{secrets.token_hex(8)}", offer, job, apps[job.id], due)
            wait = sum(held) / appetite.cores if len(held) >= appetite.request.count else 0
            # Each replica after the third is given more time, in case it is the estimate that is wrong.
            late = self._poll_seconds + max(1, offer.earlier - 1) * (wait + offer.seconds)
            held.append(offer.seconds)
            self._per_account[account.account_id] += 1
            self._sent[offer.workunit_id] = {
                "name": task.name,
                "key_hash": hash_key(task.upload_key).hex(),
                "due": due,
                # `work` shows that it is alive by renewing its lease.
                "late": _NEVER_LATE if contact.is_worker else min(late, _NEVER_LATE),
                "account_id": account.account_id,
                "host_id": host.id,
                "trusted": account.trusted,
                "on_gpu": on_gpu,
            }
            yield task

    def _choose(self, host: Host, jobs: list[Job], appetite: _Appetite, held: list[float]) -> list[Row[Any]]:
        """One for each idle core or card, and then as many as fill the time that the host asks for."""
        connection, account, request = self._connection, host.account, appetite.request
        room = appetite.max_tasks - len(held)
        if not account.invited:
            undecided = sql.undecided_tasks(connection, account_id=account.account_id).scalar_one()
            room = min(
                room, STRANGERS_TASKS + account.valid - undecided - self._per_account[account.account_id]
            )
        seconds = request.seconds
        if seconds:
            seconds = min(seconds, self._allowance.per_core(jobs) * appetite.cores - sum(held))
        shortest = min(job.workunit_seconds for job in jobs)
        fitting = math.ceil(seconds / (min(shortest, _AUDIT_SECONDS) if account.trusted else shortest))
        limit, idle = min(room, max(request.idle, fitting)), min(room, request.idle)
        if limit <= 0:
            return []
        queues, taken = _queues(jobs, host), list(self._sent)
        chosen: list[Row[Any]] = []
        for offer in sql.wanted_offers(connection, limit=limit, taken=taken, **queues).all():
            if len(chosen) >= idle and seconds <= 0:
                break
            chosen.append(offer)
            seconds -= offer.seconds
        # Rather than stand idle, it does what others are late with: they may never come back.
        if not chosen and idle > 0:
            chosen += sql.spare_offers(connection, limit=idle, taken=taken, host_id=host.id, **queues)
        if not chosen and idle > 0 and account.trusted and not host.contact.audits_only:
            job_ids = [job.id for job in jobs]
            chosen += sql.offers_out_with_volunteers(connection, job_ids=job_ids, limit=idle, taken=taken)
        return chosen


def _queues(jobs: list[Job], host: Host) -> dict[str, Any]:
    """Jobs take turns by chance, and what only trusted hosts may have comes first."""
    kinds = [True] * host.account.trusted + [False] * (not host.contact.audits_only)
    job_ids = [job.id for job in random.sample(jobs, len(jobs))]
    return {
        "job_ids": job_ids * len(kinds),
        "trusted_only": [kind for kind in kinds for _ in job_ids],
        # A trusted account never has had its turn.
        "account_id": 0 if host.account.trusted else host.account.account_id,
    }


def _gpu_appetite(connection: Connection, host: Host) -> _Appetite | None:
    gpus = host.contact.gpus
    if (
        gpus is None
        or gpus.compute_capability < CUDA.min_compute_capability
        or gpus.cuda_version < CUDA.min_cuda_version
        or gpus.memory_bytes < CUDA.min_memory_bytes
    ):
        return None
    record = sql.gpu_record(connection, host_id=host.id, rest=GPU_REST).one()
    if record.resting:
        return None
    appetite = _Appetite.of_cores(CUDA.name, gpus.request, CPUS_PER_GPU * gpus.request.count)
    # Until a card has finished a task, a full queue could be one that is mined at a core's pace.
    return (
        appetite
        if record.proven
        else replace(appetite, max_tasks=min(gpus.request.count, appetite.max_tasks))
    )
