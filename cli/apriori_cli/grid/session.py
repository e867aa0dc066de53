"""A command's hold on a project."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from apriori_home.errors import AprioriError
from apriori_home.project import Project
from apriori_home.store.jobs.lifecycle import SERVER
from apriori_home.store.jobs.progress import Status, statuses
from apriori_home.store.postgres.database import Database
from apriori_server.builtin.grid import BuiltinGrid
from apriori_server.grids import grid_of
from apriori_server.stock.grid import StockGrid
from apriori_server.stock.sending import cancel_ended

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Session:
    project: Project
    database: Database
    grid: BuiltinGrid | StockGrid

    def statuses(self, name: str | None = None) -> list[Status]:
        return statuses(self.database, self.grid, name)

    def pass_on_cancellations(self) -> None:
        """At once, for a stock server keeps volunteers busy even while `serve` is down."""
        if isinstance(self.grid, StockGrid):
            try:
                cancel_ended(self.database, self.grid.stock)
            except AprioriError as error:
                say(f"`serve` will stop its tasks later, since {error}.")


@contextmanager
def open_session(folder: Path, *, serving: bool = False) -> Iterator[Session]:
    project = Project.open(folder)
    with stopping_in_order(), project.database(SERVER if serving else "command") as database:
        yield Session(project, database, grid_of(project))


def create_project(folder: Path, database_url: str | None = None) -> Project:
    with stopping_in_order():
        project = Project.create(folder, database_url)
    with open_session(folder) as session, session.database.transaction() as connection:
        BuiltinGrid(project).set_up(connection)
    return project


@contextmanager
def stopping_in_order() -> Iterator[None]:
    """A kill or a hang-up acts like Ctrl-C, and a second one does not cut the cleaning-up short."""
    if signal.getsignal(signal.SIGINT) is _stop:
        yield
        return
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [number for number in _STOP_SIGNALS if not (number == signal.SIGHUP and under_nohup)]
    previous = {number: signal.signal(number, _stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _stop(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
