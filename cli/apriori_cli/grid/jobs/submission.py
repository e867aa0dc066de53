"""`submit`: from baskets and a question to a running job."""

from dataclasses import replace
from pathlib import Path

from apriori_cli.grid.session import Session, say
from apriori_client.bundle import build_release, source_hash
from apriori_home.data.transactions import Transactions
from apriori_home.errors import AprioriError, InputError
from apriori_home.grid.apps import Release
from apriori_home.mining.question import Question
from apriori_home.wording import rough_duration, rough_number
from apriori_server.stock.grid import StockGrid
from apriori_workgen.submitting import Order, Query, submit


def submit_job(
    session: Session, transactions: Transactions, question: Question, order: Order, file: Path | None = None
) -> None:
    if isinstance(session.grid, StockGrid) and session.grid.stock.is_open and not order.public:
        raise InputError(
            "anyone may sign up at the stock server and download any job's data; "
            "add --public, or set disable_account_creation in its config.xml"
        )
    search = question.resolve(transactions)
    keep_top = question.top_k if question.ranks_afterwards else None
    if keep_top is not None:
        order = replace(order, listing=True)
    query = Query(transactions, search, question.describe(), keep_top, file)
    receipt = submit(session.database, session.grid, _app_version(session), query, order)
    workunits = (
        f"about {rough_number(receipt.workunits)} workunits" if receipt.workunits > 1 else "one workunit"
    )
    cost = f"About {rough_duration(receipt.seconds)} of CPU time, in {workunits}."
    say(f"Submitted {order.name}: {query.description}. {cost}")


def _app_version(session: Session) -> int:
    """Publishes the app if these sources have none yet."""
    sources = source_hash()
    with session.database.transaction() as connection:
        number = session.grid.published_app(connection, sources)
    if number is not None:
        return number
    try:
        return _publish(session, build_release())
    except AprioriError as error:
        say(f"BOINC clients get no work until `app publish` succeeds: {error}.")
        return _publish(session, Release(sources, ()))


def _publish(session: Session, release: Release) -> int:
    with session.database.transaction() as connection:
        return session.grid.publish_app(connection, release)
