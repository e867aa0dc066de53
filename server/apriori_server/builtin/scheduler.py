"""Contacts with hosts: takes their reports and gives them tasks."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.protocol import WORKER_LEASE_SECONDS
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import hash_key
from apriori_server.builtin.catalogue import Catalogue
from apriori_server.builtin.contact import Contact
from apriori_server.builtin.dispatching import Allowance, Dispatch, Host, Task

sql = Queries("apriori_server.builtin", "scheduler.sql")

NEW_HOSTS_A_DAY = 1000  # for one account
# After this many failures with no valid result between, an account rests, and again after each further one.
STRIKES = 16
REST = timedelta(hours=1)
# Each aborted task doubles the time for which a BOINC client stays away, so few are aborted at once,
# and short ones not at all.
_ABORTS_PER_CONTACT = 1
_SHORT_SECONDS = 60
_MOST_CORES = 1024


class RefusedError(Exception):
    """The message goes to the host's owner."""


@dataclass(frozen=True)
class Answer:
    account: Row[Any]
    new_host_id: int | None
    tasks: list[Task]
    aborted: list[str]
    released_files: list[str]
    notice: str | None


class Scheduler:
    def __init__(self, database: Database, poll_seconds: float) -> None:
        self._database = database
        self._poll_seconds = poll_seconds
        self._catalogue = Catalogue()
        self._allowance = Allowance(database)

    def answer(self, contacts: list[Contact]) -> list[Answer | RefusedError]:
        """All in one transaction."""
        with self._database.quick_transaction() as connection:
            callers = self._meet(connection, contacts)
            hosts = [host for host in callers if isinstance(host, Host)]
            _record(connection, hosts)
            dispatch = Dispatch(connection, self._allowance, self._poll_seconds)
            answers = [_answer(host, dispatch) if isinstance(host, Host) else host for host in callers]
            dispatch.record()
        return answers

    def _meet(self, connection: Connection, contacts: list[Contact]) -> list[Host | RefusedError]:
        key_hashes, host_ids = [hash_key(each.key) for each in contacts], [each.host_id for each in contacts]
        met = sql.meet_hosts(connection, key_hashes=key_hashes, host_ids=host_ids, strikes=STRIKES, rest=REST)
        accounts = {account.place - 1: account for account in met}
        callers: list[Host | RefusedError] = []
        for place, contact in enumerate(contacts):
            try:
                callers.append(self._admit(connection, contact, accounts.get(place)))
            except RefusedError as refusal:
                callers.append(refusal)
        return callers

    def _admit(self, connection: Connection, contact: Contact, account: Row[Any] | None) -> Host:
        if account is None:
            if reason := sql.conviction(connection, key_hash=hash_key(contact.key)).scalar():
                raise RefusedError(f"this account is shut out, since {reason}; ask the project's operator")
            raise RefusedError(
                "this key is unknown or has been revoked; ask the project's operator for a new one"
            )
        if contact.is_worker and not account.trusted:
            raise RefusedError(
                "`work` needs a trusted token; make one with `apriori-home account add --trusted`"
            )
        shelf = self._catalogue.shelf(connection, account.job_ids, account.app_versions)
        if shelf.platforms and not contact.is_worker and shelf.platforms.isdisjoint(contact.platforms):
            platforms = " and ".join(sorted(shelf.platforms))
            raise RefusedError(f"this project has no app for your system, only for {platforms}")
        host_id = account.host_id
        if host_id is None:
            most = 2**62 if account.trusted else NEW_HOSTS_A_DAY
            host_id = sql.add_host(
                connection, account_id=account.account_id, most=most, **_facts(contact)
            ).scalar()
        if host_id is None:
            raise RefusedError(
                f"an account may attach {NEW_HOSTS_A_DAY:,} new hosts a day; try again tomorrow"
            )
        return Host(host_id, account, contact, shelf)


def _facts(contact: Contact) -> dict[str, object]:
    return {"cores": min(contact.cpus.count, _MOST_CORES), "platform": next(iter(contact.platforms), None)}


def _record(connection: Connection, hosts: list[Host]) -> None:
    """Takes what they say, and fills in their tasks."""
    if seen := {host.id: _facts(host.contact) for host in hosts if host.account.seen_lately is False}:
        sql.see_hosts(connection, ids=list(seen), facts=seen)
    names = [name for host in hosts for name in host.contact.task_names]
    tasks: dict[int, dict[str, Row[Any]]] = defaultdict(dict)
    for task in sql.host_tasks(connection, host_ids=[host.id for host in hosts], names=names):
        tasks[task.host_id][task.name] = task
    changes: dict[str, dict[str, str | None]] = {}
    for host in hosts:
        host.known = tasks[host.id]
        changes |= _changes(host)
        host.held = [
            task
            for name, task in host.known.items()
            if changes.get(name, {}).get("state", task.state) == "sent"
        ]
        _judge_gpu(connection, host)
    if changes:
        lease = timedelta(seconds=WORKER_LEASE_SECONDS)
        sql.change_tasks(connection, names=list(changes), changes=changes, lease=lease)


def _changes(host: Host) -> dict[str, dict[str, str | None]]:
    contact = host.contact
    out = {name for name, task in host.known.items() if task.state in ("sent", "missing")}
    changes: dict[str, dict[str, str | None]] = {}
    if contact.held is not None:
        dropped = out.difference(contact.held)
        changes |= {name: {"state": "missing"} for name in dropped if host.known[name].state == "sent"}
        if contact.is_worker:
            changes |= {name: {"state": "sent"} for name in out - dropped}
    reports = (report for report in contact.reports if report.name in out)
    return changes | {report.name: {"state": report.state, "reason": report.reason} for report in reports}


def _judge_gpu(connection: Connection, host: Host) -> None:
    on_gpu = [
        each for each in host.contact.reports if each.name in host.known and host.known[each.name].on_gpu
    ]
    if tried := [report for report in on_gpu if report.state != "missing"]:
        failed = any(report.gave_up_gpu or report.state != "reported" for report in tried)
        sql.judge_gpu(connection, host_id=host.id, failed=failed)


def _answer(host: Host, dispatch: Dispatch) -> Answer:
    resting = host.account.resting and not host.account.trusted
    return Answer(
        account=host.account,
        new_host_id=None if host.account.host_id else host.id,
        tasks=dispatch.tasks_for(host) if host.shelf.jobs and not resting else [],
        aborted=_needless(host.contact, host.known),
        released_files=[name for name in host.contact.sticky_files if name not in host.shelf.data_files],
        notice=f"your last {STRIKES} tasks failed, so you get none for an hour" if resting else None,
    )


def _needless(contact: Contact, known: dict[str, Row[Any]]) -> list[str]:
    """Those it holds that were withdrawn or deleted, except ones known to end soon by themselves."""
    limit, short = (None, 0) if contact.is_worker else (_ABORTS_PER_CONTACT, _SHORT_SECONDS)
    return [
        name
        for name in contact.held or ()
        if name not in known or (known[name].state == "withdrawn" and known[name].seconds >= short)
    ][:limit]
