"""The built-in grid's validator: looks at a workunit whenever one of its tasks has changed."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import Grid, Verdict
from apriori_home.project import Project
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_validator.convicting import convict
from apriori_validator.examining import Examiner, Finding
from apriori_validator.quorum import Decision, Replica, barred, decide

logger = logging.getLogger(__name__)
sql = Queries("apriori_validator")

_BATCH_TASKS = 256


class Validator:
    def __init__(self, database: Database, grid: Grid, project: Project) -> None:
        self._database = database
        self._examiner = Examiner(grid, project)

    def validate_next(self) -> bool:
        """One batch. False if there was nothing to do."""
        with self._database.quick_transaction() as connection:
            if not sql.try_validator_lock(connection).scalar():
                return False
            # Files never change, so they are read before any row is locked, and no host waits for that.
            news = sql.news(connection, limit=_BATCH_TASKS).all()
            findings = self._examiner.examine(news)
            ids = list({task.workunit_id for task in news if task.name in findings})
            offers = sql.lock_offers(connection, ids=ids).all() if ids else []
            if offers:
                self._review(connection, offers, findings)
        return bool(offers)

    def _review(
        self, connection: Connection, offers: Sequence[Row[Any]], findings: dict[str, Finding]
    ) -> None:
        tasks, ids = defaultdict(list), [offer.workunit_id for offer in offers]
        experience = {}  # each host's valid results so far
        for task in sql.lock_replicas(connection, ids=ids):
            tasks[task.workunit_id].append(task)
            experience[task.host_id] = task.experience or 0
        decisions = {}
        changes: dict[str, object] = {}
        for offer in offers:
            before = tasks[offer.workunit_id]
            decision, replicas = self._decide(connection, offer, before, findings)
            credit = (
                self._examiner.credit(connection, offer, decision.winner.name, findings)
                if decision.winner
                else 0.0
            )
            changes |= {
                task.name: _change(replica, credit)
                for task, replica in zip(before, replicas, strict=True)
                if not task.reviewed or replica.state != task.state
            }
            if not offer.settled:
                agreed = [replica.host_id for replica in replicas if replica.state == "valid"]
                least = min((experience[host] for host in agreed), default=0)
                experience.update({host: experience[host] + 1 for host in agreed})
                decisions[offer.workunit_id] = _recorded(decision, replicas, least)
        sql.record_decisions(connection, decisions=decisions, ids=list(decisions))
        sql.record_changes(connection, changes=changes, names=list(changes))

    def _decide(
        self, connection: Connection, offer: Row[Any], tasks: list[Row[Any]], findings: dict[str, Finding]
    ) -> tuple[Decision, list[Replica]]:
        """Also returns the replicas in their new states."""
        found = [findings.get(task.name, Finding()) for task in tasks]
        replicas = [_replica(task, finding) for task, finding in zip(tasks, found, strict=True)]
        for replica, finding in zip(replicas, found, strict=True):
            if finding.is_lie and not replica.trusted:
                convict(connection, [replica.account_id], f"host {replica.host_id} sent {finding.reason}")
        decision = Decision() if offer.settled else _decision(offer, replicas, found)
        if decision.verdict or offer.settled:
            replicas = [self._concluded(connection, offer, replica, decision) for replica in replicas]
        return decision, replicas

    def _concluded(
        self, connection: Connection, offer: Row[Any], replica: Replica, decision: Decision
    ) -> Replica:
        if replica.state == "checked" and (winner := decision.winner):
            if replica.digest == winner.digest:
                return replace(replica, state="valid")
            reason = "a result that differs from a trusted host's"
            logger.warning("Task %s has %s.", replica.name, reason, extra={"event": "invalid_result"})
            if not replica.trusted and self._examiner.contradict(
                connection, offer, replica.name, winner.name
            ):
                convict(connection, [replica.account_id], f"host {replica.host_id} sent {reason}")
            return replace(replica, state="invalid", reason=reason)
        if replica.state in ("sent", "missing", "reported", "checked"):
            return replace(replica, state="withdrawn")
        return replica


def _replica(task: Row[Any], finding: Finding) -> Replica:
    state, digest, reason = task.state, task.digest and bytes(task.digest), task.reason
    if state == "reported" and finding.state:
        state, digest, reason = finding.state, finding.digest, finding.reason
    return Replica(task.name, task.account_id, task.trusted, state, digest, reason, task.late, task.host_id)


def _decision(offer: Row[Any], replicas: list[Replica], findings: list[Finding]) -> Decision:
    if lost := next((finding.lost_data for finding in findings if finding.lost_data), None):
        return Decision(Verdict.FAILED, reason=lost)
    # A result that came in meanwhile may contradict the others. The next batch has it.
    if any(replica.state == "reported" for replica in replicas):
        return Decision()
    return decide(replicas, offer.reserved)


def _recorded(decision: Decision, replicas: list[Replica], experience: int) -> dict[str, object]:
    result = decision.winner and decision.winner.name
    return vars(decision) | {
        "winner": None,
        "result": result,
        "barred": list(barred(replicas)),
        "experience": experience,
    }


def _change(replica: Replica, credit: float) -> dict[str, object]:
    return {
        "state": replica.state,
        "reason": replica.reason,
        "digest": replica.digest and f"\\x{replica.digest.hex()}",
        "credit": credit if replica.state == "valid" else 0,
    }
