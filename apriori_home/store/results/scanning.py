"""Reads much of a job straight from its table, so that the first sets come at once.

Each piece is a short transaction of its own, and a slow reader thus holds no connection.
"""

import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import pyarrow as pa
from sqlalchemy import Row

from apriori_home.store.jobs.lifecycle import changed_meanwhile
from apriori_home.store.postgres.copying import read_batches
from apriori_home.store.postgres.database import copy
from apriori_home.store.postgres.queries import Queries
from apriori_home.store.results import reading
from apriori_home.store.results.reading import Answer, Batch, Reader

sql = Queries("apriori_home.store.results", "scanning.sql")

PIECE_PAGES = 2048
_COLUMNS = {"items": pa.string(), "count": pa.int64()}
# Fewer of a job's sets are found sooner by its indexes.
_LEAST_SHARE = 0.1


def plan_scan(
    reader: Reader, min_length: int | None, max_length: int | None, min_count: int
) -> "Scan | None":
    """The sets within these limits, in any order. None if a search would serve better."""
    with reader.transaction() as (connection, job):
        if job.estimated or not job.listing:
            return None
        wanted = {
            length: int(sets)
            for length, sets in reading.sql.counts(connection, job=job.name)
            if (min_length or 0) <= length and (max_length is None or length <= max_length)
        }
        if sum(wanted.values()) <= _LEAST_SHARE * int(job.itemsets):
            return None
        return Scan(reader, job, sql.table_facts(connection, job_id=job.id).one(), wanted, min_count)


@dataclass(frozen=True)
class Scan:
    reader: Reader
    job: Row[Any]
    table: Row[Any]
    wanted: dict[int, int]  # the number of sets of each length
    min_count: int

    @contextmanager
    def answer(self, *, all_items: bool) -> Iterator[Answer]:
        with self.reader.transaction() as (connection, _):
            vocabulary = self.reader.vocabulary(connection, all_items=all_items)
        with closing(self._batches()) as batches:
            yield Answer(self.job, vocabulary, batches)

    def _batches(self) -> Generator[Batch, None, None]:
        """The database writes the next piece while the last one is used."""
        n_sets = 0
        with (
            tempfile.TemporaryFile() as ready,
            tempfile.TemporaryFile() as coming,
            ThreadPoolExecutor(1) as thread,
        ):
            fetching = thread.submit(self._fetch, 0, coming)
            for next_page in range(PIECE_PAGES, self.table.pages + PIECE_PAGES, PIECE_PAGES):
                fetching.result()
                ready, coming = coming, ready
                if next_page < self.table.pages:
                    fetching = thread.submit(self._fetch, next_page, coming)
                for batch in read_batches(ready, _COLUMNS):
                    n_sets += len(batch["count"])
                    yield batch
        self._require_unchanged(n_sets)

    def _fetch(self, page: int, spool: IO[bytes]) -> None:
        spool.seek(0)
        spool.truncate()
        places = {"start": f"({page},0)", "stop": f"({page + PIECE_PAGES},0)"}
        limits = {"shortest": min(self.wanted), "longest": max(self.wanted), "min_count": self.min_count}
        with self.reader.transaction() as (connection, job):
            copy(connection, sql.text["copy_piece"], spool, job_id=job.id, **places, **limits)

    def _require_unchanged(self, n_sets: int) -> None:
        with self.reader.transaction() as (connection, job):
            file = sql.table_facts(connection, job_id=job.id).one().file
        lacks_sets = self.min_count <= job.min_count and n_sets != sum(self.wanted.values())
        if lacks_sets or (job.finished_at, file) != (self.job.finished_at, self.table.file):
            raise changed_meanwhile(job.name)
