"""Calls the functions of the schema `apriori` for one job, and puts labels to the ids that they return."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import psycopg2
import pyarrow as pa
from psycopg2.errors import InsufficientPrivilege, InvalidParameterValue, UndefinedTable
from sqlalchemy import Connection, Row
from sqlalchemy.exc import DBAPIError

from apriori_home.arrays import Int32Array
from apriori_home.data.bridge import to_texts
from apriori_home.data.labels import tidy
from apriori_home.errors import AprioriError, InputError
from apriori_home.mining.found import Found
from apriori_home.mining.reduction import reduce_rows
from apriori_home.mining.rows import Rows
from apriori_home.store.jobs.data_files import rows_in
from apriori_home.store.jobs.lifecycle import deleted_meanwhile
from apriori_home.store.postgres.copying import parse_arrays, read_batches
from apriori_home.store.postgres.database import Database, copy
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.results", "reading.sql")

Batch = dict[str, pa.Array]
# An answer up to this size is parsed twice, which costs less than fetching labels that it does not use.
_SMALL_ANSWER_BYTES = 1 << 18


class Vocabulary:
    """Some of a job's items. In results, an item goes by its position here."""

    def __init__(self, items: Iterable[Row[Any]]) -> None:
        items = list(items)
        self.labels = to_texts([item.label for item in items])
        self._ids = np.array([item.id for item in items], np.int32)
        self._data_ids = np.array([-1 if item.data_id is None else item.data_id for item in items], np.int32)
        self._positions = np.zeros(self._ids.max(initial=0) + 1, np.int32)
        self._positions[self._ids] = np.arange(len(items))

    def sets(self, arrays: pa.StringArray, counts: pa.Array) -> Found:
        offsets, ids = parse_arrays(arrays)
        return Found(offsets, self._positions[ids], np.from_dlpack(counts).round().astype(np.int64))

    def positions_by_data_id(self, n_items: int) -> Int32Array:
        positions, mined = np.full(n_items, -1, np.int32), np.flatnonzero(self._data_ids >= 0)
        positions[self._data_ids[mined]] = mined
        return positions


@dataclass(frozen=True)
class Answer:
    job: Row[Any]  # as it was when it answered
    vocabulary: Vocabulary
    batches: Iterator[Batch]  # at least one


@dataclass(frozen=True)
class Reader:
    database: Database
    id: int
    name: str

    @contextmanager
    def transaction(self) -> Iterator[tuple[Connection, Row[Any]]]:
        """With the job's row of `apriori.jobs`."""
        with plain_errors(), self.database.transaction() as connection:
            job = sql.begin_reading(connection, job_id=self.id).one_or_none()
            if job is None:
                raise deleted_meanwhile(self.name)
            if job.state != "complete":
                raise AprioriError(
                    f"the job {self.name!r} is not complete any more; see `apriori-home status`"
                )
            yield connection, job

    def rows(self, statement: str, **parameters: object) -> list[Any]:
        with self.transaction() as (connection, _):
            return list(getattr(sql, statement)(connection, job=self.name, **parameters))

    @contextmanager
    def answer(
        self,
        statement: str,
        types: Mapping[str, pa.DataType],
        parameters: dict[str, Any],
        *,
        all_items: bool = False,
    ) -> Iterator[Answer]:
        """Runs a COPY whose text columns are sets of ids. The rows wait in a file, not in a transaction."""
        with tempfile.TemporaryFile() as spool:
            with self.transaction() as (connection, job):
                copy(connection, sql.text[statement], spool, job=self.name, **parameters)
                if all_items or spool.tell() > _SMALL_ANSWER_BYTES:
                    vocabulary = self.vocabulary(connection, all_items=all_items)
                else:
                    ids = _ids_in(read_batches(spool, types))
                    vocabulary = Vocabulary(sql.chosen_items(connection, job=self.name, ids=ids))
            yield Answer(job, vocabulary, read_batches(spool, types))

    def vocabulary(self, connection: Connection, *, all_items: bool) -> Vocabulary:
        """All of the job's items, or those that can occur in its itemsets."""
        return Vocabulary((sql.all_items if all_items else sql.mined_items)(connection, job=self.name))

    def data(self, vocabulary: Vocabulary) -> Rows:
        """The job's rows, in the vocabulary's terms."""
        parts = [part for (part,) in self.rows("data_file")]
        if not parts:
            raise InputError(
                f"these rules need a recount, but the job {self.name!r} dates from before jobs kept their "
                "data; submit it again, or run `apriori-home rules` on its file"
            )
        rows = rows_in(parts)
        rows = reduce_rows(rows, vocabulary.positions_by_data_id(rows.n_items))
        return Rows(rows.offsets, rows.items, rows.weights, len(vocabulary.labels))


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, psycopg2.Error) as error:
        cause: Any = error.orig if isinstance(error, DBAPIError) else error
        if isinstance(cause, InvalidParameterValue):
            raise InputError(cause.diag.message_primary) from None
        if isinstance(cause, UndefinedTable):
            raise AprioriError("the job has been deleted; submit it again") from None
        if isinstance(cause, InsufficientPrivilege):
            raise AprioriError("this login may not do that; ask the project's operator") from None
        raise


def storable(text: str) -> str:
    """What PostgreSQL cannot take is spelled out, and so names no job or item."""
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\0")


def as_labels(items: object) -> list[str] | None:
    """One item or several, as the reader of baskets would spell them."""
    if items is None:
        return None
    several = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
    return list(tidy(to_texts([storable(str(item)) for item in several])).to_pylist())


def as_size(value: Any, name: str) -> int | None:
    if value is not None and not (hasattr(value, "__index__") and 0 <= value < 2**61):
        raise InputError(f"the {name} {value!r} is out of range; give a whole number from 0 up, or none")
    return None if value is None else int(value)


def _ids_in(batches: Iterable[Batch]) -> list[int]:
    columns = (column for batch in batches for column in batch.values() if column.type == pa.string())
    return list(np.unique(np.concatenate([parse_arrays(column)[1] for column in columns])).tolist())
