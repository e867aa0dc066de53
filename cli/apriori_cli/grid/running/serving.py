"""`serve`, on either grid."""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

from apriori_cli.grid.options import LogFormat
from apriori_cli.grid.running.logs import log_events
from apriori_cli.grid.running.pipeline import running_project
from apriori_cli.grid.session import Session, open_session, say
from apriori_home.grid.protocol import LOOPBACK_HOSTS
from apriori_home.project import Project
from apriori_home.store.postgres.database import DatabaseUnavailableError
from apriori_server.accounts import has_operator
from apriori_server.settings import Settings, checked_url
from apriori_server.stock.grid import StockGrid

logger = logging.getLogger(__name__)


def serve_project(folder: Path, settings: Settings, host: str, port: int, log_format: LogFormat) -> None:
    log_events(log_format)
    with (
        suppress(KeyboardInterrupt),
        open_session(folder, serving=True) as session,
        running_project(session, settings, host, port) as address,
    ):
        for line in _greeting(session, settings, host, address):
            if log_format is LogFormat.JSON:
                logger.info("%s", line, extra={"event": "started"})
            else:
                say(line)
        wait_for_signal()
    if any(thread.name == "auditor" for thread in threading.enumerate()):
        # It may be inside a kernel, whose memory an orderly exit would free under it.
        sys.stderr.flush()
        os._exit(0)


def _greeting(session: Session, settings: Settings, host: str, address: str) -> list[str]:
    url = settings.public_url
    if isinstance(session.grid, StockGrid):
        lines = [
            f"Serving {session.grid.stock.setting('master_url')}",
            f"That is the stock server. Trusted `work` and the site are at {url or address}. Ctrl-C stops.",
        ]
    else:
        invitation = "`apriori-home account invite` lets a volunteer in"
        sign_up = "Anyone may sign up, and work on --public jobs" if settings.open_sign_up else invitation
        lines = [f"Serving {url or address}", f"{sign_up}. Ctrl-C stops."]
        if earlier_url := _remember(session.project, url):
            lines.append(
                f"The URL was {earlier_url} before. Clients that attached to that keep calling there."
            )
    lines.append(_way_in(session, checked_url(url or address)))
    if host not in LOOPBACK_HOSTS and not (url or "").startswith("https:"):
        lines.append("This is plain HTTP: keys and data cross the network unencrypted.")
    return lines


def _way_in(session: Session, url: str) -> str:
    """A command and not a link, since this goes to a log."""
    with suppress(DatabaseUnavailableError), session.database.transaction() as connection:
        if has_operator(connection):
            return f"Log in to the site at {url}login"
    return f"To get into the site as its operator: `apriori-home account invite --role operator --url {url}`"


def _remember(project: Project, url: str | None) -> str | None:
    """For `doctor`. Returns the URL that this one replaces."""
    if url is None or (url := checked_url(url)) == project.public_url:
        return None
    project.served_at(url)
    return project.public_url


def wait_for_signal() -> None:
    while True:
        signal.pause()
