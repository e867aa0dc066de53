"""Reads the stock server's MySQL database. Except for the blacklist, only BOINC's own tools write to it."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pymysql

from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import APP_NAME
from apriori_home.store.postgres.queries import Queries
from apriori_server.stock.folder import StockFolder

_STATEMENTS = Queries("apriori_server.stock", "ledger.sql").text
# BOINC's tools take "localhost" to mean a socket, on which a user may need no password.
_USUAL_SOCKETS = ("/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock")


class Entry(NamedTuple):
    id: int
    assimilated: bool


class TaskCounts(NamedTuple):
    unsent: int
    out: int
    unconfirmed: int


class Ledger:
    def __init__(self, stock: StockFolder) -> None:
        self._stock = stock

    def workunits(self, names: Collection[str]) -> dict[str, Entry]:
        """Those of them that it knows."""
        rows = self._run("workunits", names=tuple(names)) if names else ()
        return {name: Entry(id_, bool(assimilated)) for name, id_, assimilated in rows}

    def failed_tasks(self, name: str) -> list[int]:
        """Their exit statuses. It is 0 where the file was missing or refused."""
        return [status for (status,) in self._run("failed_tasks", name=name)]

    def valid_users(self, name: str) -> list[int]:
        return [user for (user,) in self._run("valid_users", name=name)]

    def blacklist(self, users: Collection[int]) -> None:
        self._run("blacklist", users=tuple(users))

    def task_counts(self, names: Collection[str]) -> TaskCounts:
        return TaskCounts(*(int(count or 0) for count in self._run("task_counts", names=tuple(names))[0]))

    def app_versions(self) -> set[tuple[int, str, str]]:
        """Each one's number, platform and plan class."""
        return set(self._run("app_versions", app=APP_NAME))

    def oldest_version_sent(self) -> int | None:
        """None if the app is not installed."""
        return next((number for (number,) in self._run("min_version", app=APP_NAME)), None)

    def plan_classes_of_other_apps(self) -> list[str]:
        return [name for (name,) in self._run("plan_classes_of_other_apps", app=APP_NAME)]

    def has_tasks_without_certificate(self) -> bool:
        return bool(self._run("task_without_certificate"))

    def _run(self, statement: str, **parameters: object) -> tuple[tuple[Any, ...], ...]:
        try:
            with self._connect() as connection, connection.cursor() as cursor:
                cursor.execute(_STATEMENTS[statement], parameters)
                return tuple(cursor.fetchall())
        except pymysql.Error as error:
            raise AprioriError(
                f"the stock server's database is not available ({error.args[-1]}); "
                f"check that it runs and takes the db_ settings in {self._stock.root / 'config.xml'}"
            ) from None

    def _connect(self) -> Any:
        setting = self._stock.setting
        host, _, port = setting("db_host", "localhost").partition(":")
        return pymysql.connect(
            host=host,
            port=int(port or 3306),
            unix_socket=_socket() if host == "localhost" else None,
            user=setting("db_user"),
            password=setting("db_passwd", "").encode(),
            database=setting("db_name"),
            read_timeout=120,
            autocommit=True,
        )


def _socket() -> str:
    paths = [os.environ["MYSQL_UNIX_PORT"]] if "MYSQL_UNIX_PORT" in os.environ else _USUAL_SOCKETS
    for path in paths:
        if Path(path).exists():
            return path
    raise pymysql.OperationalError(f"no socket at {paths[0]}; MYSQL_UNIX_PORT may name another")
