"""`serve`, on either grid."""

import signal
from contextlib import suppress
from pathlib import Path

from apriori_cli.grid.pipeline import feeding_stock_server, running_project
from apriori_cli.grid.session import Session, log_events, open_session, say
from apriori_home.grid.protocol import LOOPBACK_HOSTS
from apriori_home.project import Project
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.grid import StockGrid
from apriori_server.web import Settings


def serve_project(folder: Path, settings: Settings, host: str, port: int) -> None:
    log_events()
    with suppress(KeyboardInterrupt), open_session(folder, serving=True) as session:
        if isinstance(session.grid, StockGrid):
            _serve_stock(session, session.grid.stock)
        else:
            _serve_builtin(session, settings, host, port)


def _serve_builtin(session: Session, settings: Settings, host: str, port: int) -> None:
    url = settings.public_url
    with running_project(session, settings, host, port) as address:
        earlier_url = _remember(session.project, url)
        invitation = "`apriori-home account add NAME` makes a volunteer's key"
        sign_up = "Anyone may sign up" if settings.open_sign_up else invitation
        say(f"Serving {url or address}\n{sign_up}. Ctrl-C stops.")
        if earlier_url:
            say(f"The URL was {earlier_url} before. Clients that attached to that keep calling there.")
        if host not in LOOPBACK_HOSTS and not (url or "").startswith("https:"):
            say("This is plain HTTP: keys and data cross the network unencrypted.")
        _wait()


def _serve_stock(session: Session, stock: StockFolder) -> None:
    url = stock.setting("master_url")
    with feeding_stock_server(session, stock):
        say(
            f"Serving {url}\nThe stock server listens there, under its own settings. Ctrl-C stops feeding it."
        )
        _wait()


def _remember(project: Project, url: str | None) -> str | None:
    """For `doctor`. Returns the URL that this one replaces."""
    if url is None or (url := url.rstrip("/") + "/") == project.public_url:
        return None
    project.served_at(url)
    return project.public_url


def _wait() -> None:
    while True:
        signal.pause()
