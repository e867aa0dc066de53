"""`stock install`: makes a stock BOINC project the grid of ours."""

import sys
from pathlib import Path

from apriori_cli.grid.session import Session, say
from apriori_client.bundle import build_release, source_hash
from apriori_home.errors import AprioriError, InputError
from apriori_home.grid.framing import MAX_HEADER_BYTES
from apriori_home.store.jobs.lifecycle import JobState, is_served
from apriori_server.stock import installing
from apriori_server.stock.grid import StockGrid
from apriori_workgen.submitting import OUTPUT_BUDGET_BYTES

_SCRIPTS = (sys.executable, "-P", "-m", "apriori_cli.stock.scripts")


def move_to_stock(session: Session, root: Path) -> None:
    grid = StockGrid(session.project, root)
    stock = grid.stock
    if session.project.stock_folder != root:
        _require_idle(session)
    try:
        with (
            installing.installed(stock, session.project.id, _SCRIPTS, MAX_HEADER_BYTES + OUTPUT_BUDGET_BYTES),
            session.database.transaction() as connection,
        ):
            number = grid.published_app(connection, source_hash())
            number = number or grid.publish_app(connection, build_release())
    except OSError as error:
        raise AprioriError(f"cannot install in {root} ({error}); mend that, then run this again") from None
    session.project.moved_to_stock(root)
    say(f"Installed release {number}. Volunteers attach to {stock.setting('master_url')}")
    if installing.unsafe_settings(stock):
        say("Uploads stay unchecked for the sake of older tasks. Run this again when those have ended.")
    if stock.is_open:
        say("Its sign-up is open, so it takes only jobs that are submitted as --public.")
    start = "" if installing.is_enabled(stock) else f"{root}/bin/start, then "
    say(f"Next: {start}`apriori-home serve` and `apriori-home submit`.")


def _require_idle(session: Session) -> None:
    if running := [job.name for job in session.statuses() if job.state == JobState.RUNNING]:
        raise InputError(f"the job {running[0]!r} cannot move while it runs; let it end, or cancel it")
    with session.database.transaction() as connection:
        if is_served(connection):
            raise InputError("`serve` or `work` is running on the old grid; stop it first")
