"""The built-in grid's validator: looks at a workunit whenever one of its tasks has changed."""

import logging
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from apriori_home.grid.framing import MalformedError
from apriori_home.grid.workunit import Workunit
from apriori_home.store.database import Database
from apriori_home.store.queries import Queries
from apriori_validator.checking import check_result
from apriori_validator.quorum import Decision, Replica, decide

logger = logging.getLogger(__name__)
sql = Queries("apriori_validator")


def validate_next(database: Database, uploads: Path) -> bool:
    """False if there was nothing to do."""
    with database.transaction() as connection:
        offer = sql.lock_offer_with_news(connection).one_or_none()
        if offer is None:
            return False
        replicas = [
            Replica(**{**task._asdict(), "digest": task.digest and bytes(task.digest)})
            for task in sql.lock_replicas(connection, workunit_id=offer.workunit_id)
        ]
        if not offer.settled:
            workunit = Workunit.decode(bytes(offer.file))
            replicas = [_checked(replica, workunit, uploads) for replica in replicas]
            decision = decide(replicas)
            _record(connection, offer.workunit_id, decision)
            if decision.verdict is not None:
                replicas = [_concluded(replica, decision.winner) for replica in replicas]
        sql.update_replicas(
            connection,
            names=[replica.name for replica in replicas],
            states=[replica.state for replica in replicas],
            digests=[replica.digest for replica in replicas],
            reasons=[replica.reason for replica in replicas],
        )
    return True


def _checked(replica: Replica, workunit: Workunit, uploads: Path) -> Replica:
    if replica.state != "reported":
        return replica
    try:
        return replace(
            replica, state="checked", digest=check_result((uploads / replica.name).read_bytes(), workunit)
        )
    except FileNotFoundError:
        return replace(replica, state="failed", reason="a report but no result file")
    except MalformedError as error:
        logger.warning("The result of task %s is invalid: %s.", replica.name, error)
        return replace(replica, state="invalid", reason=f"an invalid result: {error}")


def _record(connection: Connection, workunit_id: int, decision: Decision) -> None:
    sql.record_decision(
        connection,
        workunit_id=workunit_id,
        verdict=decision.verdict and decision.verdict.value,
        result=decision.winner and decision.winner.name,
        reason=decision.reason,
        wanted=decision.wanted,
    )


def _concluded(replica: Replica, winner: Replica | None) -> Replica:
    if replica.state == "checked" and winner is not None:
        if replica.digest == winner.digest:
            return replace(replica, state="valid")
        logger.warning("The result of task %s was outvoted.", replica.name)
        return replace(replica, state="invalid", reason="a result that was outvoted")
    if replica.state in ("sent", "missing", "checked"):
        return replace(replica, state="withdrawn")
    return replica
