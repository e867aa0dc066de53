"""Named statements, kept in .sql files."""

import re
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

from sqlalchemy import Connection, CursorResult

Rows = CursorResult[*tuple[Any, ...]]


class Queries:
    """The statement under `-- name: x` runs as `queries.x(connection, parameter=...)`."""

    def __init__(self, package: str, file: str = "queries.sql") -> None:
        _, *parts = re.split(r"^-- name: (\w+)$", (files(package) / file).read_text(), flags=re.MULTILINE)
        self.text = {
            name: body.strip().rstrip(";") for name, body in zip(parts[::2], parts[1::2], strict=True)
        }

    def __getattr__(self, name: str) -> Callable[..., Rows]:
        if name not in self.text:
            raise AttributeError(f"no statement is named {name}")
        return partial(_execute, self.text[name])


def _execute(statement: str, connection: Connection, /, **parameters: object) -> Rows:
    return connection.exec_driver_sql(statement, parameters)
