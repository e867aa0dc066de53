"""Keeps the analysts' pages from taking the database and the processor that the grid needs."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg2.errors import QueryCanceled
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException

from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_server.site.analysis")

DEEPEST_ROW = 10_000
_DOWNLOADS_AT_ONCE = 2


class Budget:
    """Working time, which comes back at `share` seconds a second. Work that has begun may overdraw it."""

    def __init__(self, seconds: float, share: float) -> None:
        self._most = self._left = seconds
        self._share, self._updated, self._lock = share, time.monotonic(), threading.Lock()

    def charge(self, seconds: float) -> float:
        """Returns what is left."""
        with self._lock:
            now = time.monotonic()
            self._left = min(self._left + self._share * (now - self._updated), self._most) - seconds
            self._updated = now
            return self._left

    @contextmanager
    def spending(self) -> Iterator[None]:
        if self.charge(0) <= 0:
            raise HTTPException(429, "Many people are looking at results. Try again later, or log in.")
        start = time.monotonic()
        try:
            yield
        finally:
            self.charge(time.monotonic() - start)


@dataclass(frozen=True)
class Allowance:
    """For one kind of request, from all the staff or all the public together."""

    statement_seconds: float
    budget: Budget


class Audience:
    def __init__(self, pages: Allowance, downloads: Allowance) -> None:
        self.pages, self.downloads = pages, downloads
        self._places = threading.BoundedSemaphore(_DOWNLOADS_AT_ONCE)

    @classmethod
    def staff(cls) -> "Audience":
        endless = Budget(float("inf"), 1)
        return cls(Allowance(20, endless), Allowance(600, endless))

    @classmethod
    def public(cls) -> "Audience":
        return cls(Allowance(3, Budget(20, 0.2)), Allowance(60, Budget(20, 0.1)))

    @contextmanager
    def downloading(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise HTTPException(429, "Other downloads are under way. Try again in a moment.")
        try:
            yield
        finally:
            self._places.release()


class Impatient(Database):
    """A view of the same connections, whose statements get one core and little time."""

    def __init__(self, database: Database, seconds: float) -> None:
        self._database, self._seconds = database, seconds
        self.seconds_used = 0.0

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        start = time.monotonic()
        with self._database.transaction() as connection:
            sql.limit_statements(connection, milliseconds=round(1000 * self._seconds))
            try:
                yield connection
            except (DBAPIError, QueryCanceled) as error:
                if not isinstance(getattr(error, "orig", error), QueryCanceled):
                    raise
                raise HTTPException(503, "This search takes too long. Narrow it by an item.") from None
            finally:
                self.seconds_used += time.monotonic() - start
