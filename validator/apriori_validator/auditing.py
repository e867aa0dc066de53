"""Stands between a grid and the assimilator, and has secretly chosen leaves mined again by trusted hosts.

An audit is a workunit of the same job, opened in the transaction that stores its subject. No job can thus
complete before its audits.
"""

import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.grid.interface import DataLostError, Grid, Outcome, Verdict, new_workunit_name
from apriori_home.grid.result import Leaf, Result, sets_by_length
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.classes import ClassRange
from apriori_home.store.postgres.queries import Queries
from apriori_validator.convicting import convict
from apriori_validator.recounting import Recounter
from apriori_validator.tallying import new_seed, tally

sql = Queries("apriori_validator")

# A host's first result is audited at this many times the job's rate, its second at half that, and so on.
NEWCOMER_FACTOR = 10
# An honest result has about as many leaves as its workunit has seconds, up to this.
_USUAL_LEAVES = 170
# It has at most one for each second of its budget, and so many more that were cut for their size.
_LEAVES_BY_SIZE = 16

_chance = secrets.SystemRandom()


def audit_rate(job_rate: float, experience: int) -> float:
    return min(1.0, job_rate * max(1.0, NEWCOMER_FACTOR / (1 + experience)))


class Auditor:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._recounter = Recounter(grid)

    def audit(
        self, connection: Connection, outcomes: list[Outcome], jobs: Mapping[int, Row[Any]]
    ) -> list[Outcome]:
        """The same, but with false results withdrawn, and the workunits of audits already closed.

        The caller holds the jobs, so that a conviction is either seen here or carried out after it commits.
        """
        ids = [outcome.workunit_id for outcome in outcomes]
        entries = {entry.id: entry for entry in sql.open_workunits(connection, ids=ids)}
        vouchers = list({account for outcome in outcomes for account in outcome.vouchers})
        liars = set(sql.convicted(connection, accounts=vouchers).scalars())

        def passed_on(outcome: Outcome) -> Outcome:
            entry = entries.get(outcome.workunit_id)
            if entry is None or outcome.verdict is Verdict.FAILED:
                return outcome
            if entry.subject_id is not None:
                return self._settle(connection, outcome, entry)
            if liars.intersection(outcome.vouchers):
                return replace(outcome, verdict=Verdict.WITHDRAWN)
            return self._audited(connection, outcome, jobs[outcome.job_id], entry.seconds)

        return [passed_on(outcome) for outcome in outcomes]

    def _audited(self, connection: Connection, outcome: Outcome, job: Row[Any], seconds: float) -> Outcome:
        if (result := outcome.result) is None or not outcome.vouchers:
            return outcome
        try:
            falsehood = None if outcome.recounted else self._recounter.falsehood(result)
        except DataLostError as error:
            return replace(outcome, verdict=Verdict.FAILED, reason=str(error))
        if falsehood:
            convict(connection, outcome.vouchers, f"it sent {falsehood}")
            return replace(outcome, verdict=Verdict.WITHDRAWN)
        result = _with_few_leaves(result)
        share = seconds / (len(result.mined) + len(result.returned))
        for leaf in _chosen_leaves(result, seconds, audit_rate(job.audit_rate, outcome.experience)):
            seed = new_seed()
            claim = {"subject_id": outcome.workunit_id, "seed": seed, "tally": Decimal(tally([leaf], seed))}
            self._open(connection, job.id, outcome.workunit.assignment, leaf.classes, share, claim)
        return outcome

    def _settle(self, connection: Connection, outcome: Outcome, audit: Row[Any]) -> Outcome:
        workunit, result = outcome.workunit, outcome.result
        unexplained = int(audit.tally) - (tally(result.mined, audit.seed) if result else 0)
        rest = ClassRange(result.mined_until if result else workunit.classes.start, workunit.classes.stop)
        # If the app can mine nothing of a leaf within the output budget, no honest host listed all of it.
        overflows = result is not None and not result.mined
        passed: bool | None = unexplained == 0 and not overflows
        if rest.start < rest.stop and unexplained >= 0 and not overflows:
            claim = {"subject_id": audit.subject_id, "seed": audit.seed, "tally": Decimal(unexplained)}
            self._open(connection, outcome.job_id, workunit.assignment, rest, audit.seconds, claim)
            passed = None
        vouchers = sql.close_audit(connection, workunit_id=outcome.workunit_id, passed=passed).scalar_one()
        if passed is False:
            convict(connection, vouchers, f"its result for workunit {audit.subject_id} failed an audit")
        return replace(outcome, verdict=Verdict.WITHDRAWN)

    def _open(
        self,
        connection: Connection,
        job_id: int,
        assignment: Assignment,
        classes: ClassRange,
        seconds: float,
        claim: dict[str, object],
    ) -> None:
        start, stop = map(list, classes)
        added = sql.add_audit(connection, job_id=job_id, start=start, stop=stop, seconds=seconds, **claim)
        id_ = added.scalar_one()
        self._grid.publish_for_trusted(
            connection, job_id, [(id_, Workunit(new_workunit_name(id_), assignment, classes))]
        )


def _with_few_leaves(result: Result) -> Result:
    """Or a host could bury the trusted ones in audits, by cutting a true result into crumbs."""
    leaves, most = result.mined, result.workunit.assignment.budget_seconds + _LEAVES_BY_SIZE
    if len(leaves) <= most:
        return result
    step = math.ceil(len(leaves) / most)
    return replace(result, mined=tuple(_joined(leaves[at : at + step]) for at in range(0, len(leaves), step)))


def _joined(leaves: Sequence[Leaf]) -> Leaf:
    classes = ClassRange(leaves[0].classes.start, leaves[-1].classes.stop)
    return Leaf(classes, sets_by_length(leaves), tuple(block for leaf in leaves for block in leaf.blocks))


def _chosen_leaves(result: Result, seconds: float, rate: float) -> list[Leaf]:
    """Each has at least the chance `rate`. Lumping a long workunit into few leaves only raises it."""
    expected = rate * max(len(result.mined), min(seconds, _USUAL_LEAVES))
    how_many = min(len(result.mined), math.floor(expected + _chance.random()))
    return _chance.sample(result.mined, how_many)
