"""Runs a project: the site, and each role's step in a loop of its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from apriori_assimilator.finishing import finish_next
from apriori_assimilator.merging import Assimilator
from apriori_cli.grid.session import Session
from apriori_home.errors import AprioriError
from apriori_server.listening import listening
from apriori_server.stock.collecting import collect_spool, resend_lost
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.sending import cancel_ended, create_pending
from apriori_server.web import Settings, build_site
from apriori_validator.step import validate_next
from apriori_workgen.generating import Generator

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 1.0
_SEARCH_SECONDS = 60.0
_RETRY_SECONDS = 5.0
_STOP_SECONDS = 3.0

Step = Callable[[], bool]


@contextmanager
def running_project(
    session: Session, settings: Settings, host: str = "127.0.0.1", port: int = 0
) -> Iterator[str]:
    """Yields the URL at which it listens. Any number of these may run on one project."""
    database, grid = session.database, session.builtin_grid("it has no site of its own")
    assimilator, *others = _job_loops(session)
    validator = _Loop("validator", partial(validate_next, database, session.project.uploads), assimilator)
    housekeeper = _Loop("housekeeper", partial(grid.keep_house, database), validator)
    with (
        listening(build_site(session.project, database, settings, validator.wake), host, port) as url,
        _running(assimilator, *others, validator, housekeeper),
    ):
        yield url


@contextmanager
def feeding_stock_server(session: Session, stock: StockFolder) -> Iterator[None]:
    """That server's own daemons stand in for the site and the validator."""
    database = session.database
    sender = _Loop("sender", partial(create_pending, database, session.project, stock))
    assimilator, *others = _job_loops(session, sender)
    collector = _Loop("collector", partial(collect_spool, database, stock), assimilator, sender)
    canceller = _Loop("canceller", partial(cancel_ended, database, stock))
    searcher = _Loop("search for lost workunits", partial(resend_lost, database, stock), idle=_SEARCH_SECONDS)
    with _running(assimilator, *others, sender, collector, canceller, searcher):
        yield


def _job_loops(session: Session, *after_generator: "_Loop") -> tuple["_Loop", ...]:
    """Those that either grid needs, the assimilator's first."""
    database, grid = session.database, session.grid
    finisher = _Loop("finisher", partial(finish_next, database, grid))
    generator = _Loop("work generator", Generator(database, grid).generate, *after_generator)
    return (
        _Loop("assimilator", Assimilator(database, grid).merge_next, generator, finisher),
        generator,
        finisher,
    )


@contextmanager
def _running(*loops: "_Loop") -> Iterator[None]:
    try:
        for loop in loops:
            loop.start()
        yield
    finally:
        _stop(loops)


class _Loop(threading.Thread):
    """Repeats a step while it finds work, and wakes the loops that this work may feed."""

    def __init__(self, name: str, step: Step, *followers: "_Loop", idle: float = _IDLE_SECONDS) -> None:
        super().__init__(name=name, daemon=True)
        self._step = step
        self._followers = followers
        self._idle_seconds = idle
        self._woken = threading.Event()
        self.stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def run(self) -> None:
        while not self.stopping.is_set():
            self._woken.clear()
            if self._try_step():
                for follower in self._followers:
                    follower.wake()
            elif not self.stopping.is_set():
                self._woken.wait(self._idle_seconds)

    def _try_step(self) -> bool:
        """A step is one transaction, so one that fails has changed nothing and can be tried again."""
        try:
            return self._step()
        except Exception as error:
            if not self.stopping.is_set():
                expected = isinstance(error, AprioriError | OSError)
                logger.error("The %s will try again. %s", self.name, error, exc_info=not expected)
            self.stopping.wait(_RETRY_SECONDS)
            return False


def _stop(loops: tuple[_Loop, ...]) -> None:
    """A step that takes longer, such as building an index, is abandoned, and done again at the next start."""
    for loop in loops:
        loop.stopping.set()
        loop.wake()
    end = time.monotonic() + _STOP_SECONDS
    for loop in loops:
        if loop.is_alive():
            loop.join(max(0, end - time.monotonic()))
