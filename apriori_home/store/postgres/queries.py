"""Named statements, kept in .sql files."""

import itertools
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import orjson
from sqlalchemy import Connection, CursorResult

from apriori_home.store.postgres.database import BY_INDEX

Rows = CursorResult[*tuple[Any, ...]]

_PARAMETER = re.compile(r"%\(\w+\)s")
_numbers = itertools.count()


class Queries:
    """The statement under `-- name: x` runs as `queries.x(connection, name=...)`. A dict goes as JSON."""

    def __init__(self, package: str, file: str = "queries.sql") -> None:
        _, *parts = re.split(r"^-- name: (\w+)$", (files(package) / file).read_text(), flags=re.MULTILINE)
        self.text = {
            name: body.strip().rstrip(";") for name, body in zip(parts[::2], parts[1::2], strict=True)
        }

    def __getattr__(self, name: str) -> Callable[..., Rows]:
        if name not in self.text:
            raise AttributeError(f"no statement is named {name}")
        statement = _Statement(self.text[name])
        setattr(self, name, statement)
        return statement


class _Statement:
    def __init__(self, text: str) -> None:
        self._text = text
        name, parameters = f"s{next(_numbers)}", list(dict.fromkeys(_PARAMETER.findall(text)))
        numbered = _PARAMETER.sub(lambda found: f"${parameters.index(found[0]) + 1}", text)
        self._prepare = f"PREPARE {name} AS {numbered}"
        self._execute = f"EXECUTE {name} ({', '.join(parameters)})" if parameters else f"EXECUTE {name}"

    def __call__(self, connection: Connection, /, **parameters: object) -> Rows:
        for name, value in parameters.items():
            if isinstance(value, dict):
                parameters[name] = orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS).decode()
        if not connection.get_execution_options().get(BY_INDEX):
            return connection.exec_driver_sql(self._text, parameters)
        # Both this dictionary and a prepared statement last as long as the connection.
        if self not in connection.info:
            connection.exec_driver_sql(self._prepare, {})
            connection.info[self] = True
        return connection.exec_driver_sql(self._execute, parameters)
