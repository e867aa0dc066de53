"""Runs a project: the site, and each role's step in a loop of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from apriori_assimilator.finishing import finish_next
from apriori_assimilator.merging import Assimilator
from apriori_cli.grid.running.logs import FigureLog
from apriori_cli.grid.running.loops import Loop, running
from apriori_cli.grid.session import Session
from apriori_client.worker import Worker
from apriori_server.accounts import operator_key
from apriori_server.builtin.housekeeping import remove_needless_files, watch_tasks
from apriori_server.listening import bind, listening
from apriori_server.monitoring import Monitor
from apriori_server.settings import Settings
from apriori_server.stock.collecting import blacklist_liars, collect_spool, resend_lost
from apriori_server.stock.grid import StockGrid
from apriori_server.stock.sending import cancel_ended, create_pending
from apriori_server.web import build_site
from apriori_validator.auditing import Auditor
from apriori_validator.convicting import carry_out_convictions
from apriori_validator.step import Validator
from apriori_workgen.generating import Generator

_NOW_AND_THEN_SECONDS = 10.0
_SELDOM_SECONDS = 60.0


@contextmanager
def running_project(
    session: Session, settings: Settings, host: str = "127.0.0.1", port: int = 0, *, auditing: bool = True
) -> Iterator[str]:
    """Yields the URL at which it listens. Any number of these may run on one project.

    With `auditing`, one thread mines what only trusted hosts may, so that no job depends on there being one.
    """
    project, database = session.project, session.database
    own_host = _OwnHost(session)
    validator, *loops = _role_loops(session, own_host)
    loops += [validator, *[own_host] * auditing]
    monitor = Monitor(project, database, lambda: [loop.name for loop in loops if loop.failure])
    loops.append(Loop("log of figures", FigureLog(monitor).write, idle=_SELDOM_SECONDS))
    site = build_site(project, database, settings, validator.wake, monitor)
    # The public address may lead through a proxy, or nowhere from here.
    with bind("127.0.0.1", 0) as private:
        own_host.url = f"http://127.0.0.1:{private.getsockname()[1]}/"
        with listening(site, host, port, private) as url, running(loops):
            yield url


def _role_loops(session: Session, own_host: Loop) -> list[Loop]:
    """The validator's first."""
    project, database, grid = session.project, session.database, session.grid
    senders = []
    if isinstance(grid, StockGrid):
        senders = [Loop("sender", partial(create_pending, database, project, grid.stock))]
    finisher = Loop("finisher", partial(finish_next, database, grid))
    generator = Loop("work generator", Generator(database, grid).generate, *senders)
    withdrawer = Loop("withdrawal", partial(carry_out_convictions, database), generator, finisher)
    merge = Assimilator(database, grid, Auditor(grid).audit).merge_next
    assimilator = Loop("assimilator", merge, withdrawer, generator, finisher, own_host)
    validate = Validator(database, grid, project).validate_next
    validator = Loop("validator", validate, withdrawer, assimilator, own_host)
    loops = [
        *(validator, assimilator, withdrawer, generator, finisher, *senders),
        Loop("watch on tasks", partial(watch_tasks, database), validator),
        Loop("cleaner", partial(remove_needless_files, database, project), idle=_NOW_AND_THEN_SECONDS),
    ]
    if isinstance(grid, StockGrid):
        loops += [
            Loop("collector", partial(collect_spool, database, grid), assimilator, *senders),
            Loop("canceller", partial(cancel_ended, database, grid.stock)),
            Loop("blacklist", partial(blacklist_liars, database, grid.stock), idle=_NOW_AND_THEN_SECONDS),
            Loop(
                "search for lost workunits", partial(resend_lost, database, grid.stock), idle=_SELDOM_SECONDS
            ),
        ]
    return loops


class _OwnHost(Loop):
    """The server as a trusted host."""

    def __init__(self, session: Session) -> None:
        super().__init__("auditor", self._work)
        self._session = session
        self._worker: Worker | None = None
        self.url = ""

    def wake(self) -> None:
        if self._worker:
            self._worker.wake()

    def stop(self) -> None:
        super().stop()
        self._woken.set()
        if self._worker:
            self._worker.stop()

    def _work(self) -> None:
        with self._session.database.transaction() as connection:
            key = operator_key(connection, self._session.project.keys)
        self.failure, self._worker = None, Worker(self.url, key, threads=1, audits_only=True)
        if not self._stopping.is_set():
            self._worker.run(stay=True)
