"""Connections to the project's database."""

import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Self

import psycopg2
from psycopg2.extensions import parse_dsn
from sqlalchemy import Connection, Engine, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from apriori_home.errors import AprioriError, InputError

# A private cluster needs Unix, and a URL does not.
if TYPE_CHECKING:
    from apriori_home.store.postgres.cluster import Cluster

INTERNAL_SCHEMA = "apriori_internal"
# Among a connection's execution options: its named statements are prepared.
BY_INDEX = "by_index"
# A plan is made once, perhaps while the tables are empty, and must still do when they have grown.
_BY_INDEX_SETTINGS = (
    "plan_cache_mode=force_generic_plan",
    "jit=off",
    *(f"enable_{method}=off" for method in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")),
)
_PASSING_ERRORS = (psycopg2.OperationalError, psycopg2.InterfaceError, PoolTimeoutError)


class DatabaseUnavailableError(AprioriError):
    """Nothing was stored, and the same step may succeed later."""


class Database:
    """Given a private cluster, it keeps that running until it is closed or the program ends."""

    def __init__(self, place: "str | Cluster", user: str) -> None:
        self._connector = _Connector(place, user)
        engine = partial(create_engine, "postgresql+psycopg2://", pool_size=12, hide_parameters=True)
        self._engine = engine(creator=self._connector.connect)
        self._quick_engine = engine(
            creator=partial(self._connector.connect, *_BY_INDEX_SETTINGS), execution_options={BY_INDEX: True}
        )
        self.close = weakref.finalize(self, _close, [self._engine, self._quick_engine], self._connector)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def transaction(self) -> AbstractContextManager[Connection]:
        return _transaction(self._engine)

    def quick_transaction(self) -> AbstractContextManager[Connection]:
        """For statements that run very often, and find all their rows by index."""
        return _transaction(self._quick_engine)

    def parameters(self) -> dict[str, str]:
        """What libpq needs to reach it, password included."""
        return self._connector.parameters()


class _Connector:
    def __init__(self, place: "str | Cluster", user: str) -> None:
        self._place: dict[str, str] | Cluster | None = _parse(place) if isinstance(place, str) else place
        self._user = user

    def parameters(self) -> dict[str, str]:
        if self._place is None:
            raise DatabaseUnavailableError("this connection is closed; connect again")
        if isinstance(self._place, dict):
            return {"connect_timeout": "10", **self._place}
        from apriori_home.store.postgres.cluster import DATABASE, PORT, USER

        try:
            sockets = self._place.acquire()
        except AprioriError as error:
            raise DatabaseUnavailableError(str(error)) from None
        return {"host": str(sockets), "port": PORT, "user": USER, "dbname": DATABASE}

    def connect(self, *settings: str) -> Any:
        parameters = self.parameters()
        options = [parameters.get("options", ""), f"search_path={INTERNAL_SCHEMA}", *settings]
        parameters["options"] = " -c ".join(options)
        parameters.update(application_name=f"apriori-home {self._user}", client_encoding="UTF8")
        return psycopg2.connect(**parameters)

    def close(self) -> None:
        place, self._place = self._place, None
        if not isinstance(place, dict | None):
            place.release()


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except (DBAPIError, psycopg2.Error, PoolTimeoutError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        # A server that dies in mid-reply gives a bare DatabaseError.
        lost = type(cause) is psycopg2.DatabaseError
        if not (lost or isinstance(cause, _PASSING_ERRORS)):
            raise
        raise DatabaseUnavailableError(
            f"the database is not available ({first_line(cause)}); "
            "check that it runs, has disk space and takes the project's URL"
        ) from None


def _close(engines: list[Engine], connector: _Connector) -> None:
    for engine in engines:
        engine.dispose()
    connector.close()


def _parse(url: str) -> dict[str, str]:
    try:
        return dict(parse_dsn(url.replace("postgresql+psycopg2://", "postgresql://", 1)))
    except psycopg2.ProgrammingError:
        # Not quoted, for it may hold a password.
        raise InputError(
            "the database URL is not valid; write postgresql://USER:PASSWORD@HOST/NAME"
        ) from None


def first_line(error: BaseException | None) -> str:
    return " ".join(str(error).strip().partition("\n")[0].split())


def copy(connection: Connection, statement: str, file: IO[bytes], **parameters: object) -> None:
    """Runs a COPY from STDIN or to STDOUT."""
    cursor: Any = connection.connection.cursor()
    with cursor:
        cursor.copy_expert(cursor.mogrify(statement, parameters), file, size=1 << 20)
