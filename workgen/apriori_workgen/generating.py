"""Cuts queued ranges into workunits, only as fast as the grid uses them up."""

import json
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from apriori_home.errors import TooLargeError
from apriori_home.grid.interface import DataLostError, Grid, load_rows, new_workunit_name
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.classes import WHOLE_SEARCH, ClassRange, Path
from apriori_home.mining.splitter import Piece, bisect, split
from apriori_home.mining.tree import SearchTree
from apriori_home.store.jobs.lifecycle import fail_job, hold_running_jobs, queue_range
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_workgen")

# So many wait for a host. Those that are out on hosts come on top, up to the next figure.
ENOUGH_OPEN_WORKUNITS = 2000
MOST_OPEN_WORKUNITS = 500_000
BATCH_WORKUNITS = 500
# No audit refutes a result that hands its work back, so after this many a trusted host takes over.
MOST_SETBACKS = 12
_PIECES_OF_A_LARGE_RANGE = 4
_BATCH_SECONDS = 2.0
_JOBS_KEPT_IN_MEMORY = 4


class _Cutting(NamedTuple):
    pieces: Iterator[Piece]
    seconds: float  # of the range that it began with


class Generator:
    def __init__(self, database: Database, grid: Grid) -> None:
        self._database = database
        self._grid = grid
        self._tree = lru_cache(_JOBS_KEPT_IN_MEMORY)(self._load_tree)
        # By the job and the range that is left. Starting anew would probe all of that range again.
        self._cuttings: dict[tuple[int, Path, Path], _Cutting] = {}

    def generate(self) -> bool:
        """One batch for each job that is short of workunits. False if there was nothing to do."""
        with self._database.transaction() as connection:
            job_ids = [
                job_id
                for job_id in sql.jobs_with_queued_ranges(connection).scalars().all()
                if self._grid.backlog(connection, job_id, ENOUGH_OPEN_WORKUNITS) < ENOUGH_OPEN_WORKUNITS
                and sql.open_workunits(connection, job_id=job_id).scalar_one() < MOST_OPEN_WORKUNITS
            ]
        return sum(self.generate_for(job_id) for job_id in job_ids) > 0

    def begin(self, job_id: int, pieces: Iterator[Piece], seconds: float) -> None:
        """Makes a new job's first workunits, from the cuts of its submitter, who has the data at hand."""
        self._cuttings[job_id, *WHOLE_SEARCH] = _Cutting(pieces, seconds)
        self.generate_for(job_id)

    def generate_for(self, job_id: int) -> bool:
        with self._database.transaction() as connection:
            job = hold_running_jobs(connection, {job_id}).get(job_id)
            queued = None if job is None else sql.take_queued_range(connection, job_id=job_id).one_or_none()
            if job is None or queued is None:
                return False
            assignment = Assignment.from_json(job.assignment)
            try:
                cutting = self._cuttings.pop((job_id, tuple(queued.start), tuple(queued.stop)), None)
                cutting = cutting or _Cutting(
                    self._cut(assignment, queued, job.workunit_seconds), queued.seconds
                )
                pieces = _first_batch(cutting.pieces)
            except (DataLostError, TooLargeError) as error:
                fail_job(connection, self._grid, job, str(error))
                return True
            # Volunteers may only claim that it is too much, and must not be able to fail the job.
            uncut = queued.must_split and len(pieces) == 1
            # If it is large by our own estimate too, it was rightly handed back.
            is_large = not queued.must_split and len(pieces) >= _PIECES_OF_A_LARGE_RANGE
            setbacks = 0 if is_large else queued.setbacks
            reserved = uncut or setbacks >= MOST_SETBACKS
            publish = self._grid.publish_for_trusted if reserved else self._grid.publish_workunits
            publish(connection, job_id, _workunits(connection, job_id, setbacks, assignment, pieces))
            rest = ClassRange(pieces[-1].classes.stop, tuple(queued.stop))
            if rest.start < rest.stop:
                done = cutting.seconds * sum(piece.share for piece in pieces)
                queue_range(connection, job_id, rest, max(0.0, queued.seconds - done), setbacks=setbacks)
                self._cuttings[job_id, *rest] = cutting
                if len(self._cuttings) > _JOBS_KEPT_IN_MEMORY:
                    del self._cuttings[next(iter(self._cuttings))]
        return True

    def _cut(self, assignment: Assignment, queued: Row[Any], seconds: float) -> Iterator[Piece]:
        tree, classes = self._tree(assignment), ClassRange(tuple(queued.start), tuple(queued.stop))
        if not queued.must_split:
            return cut(tree, assignment, classes, seconds)
        parts = bisect(tree, classes)
        return (Piece(part, queued.seconds / len(parts), 0, 0, 1 / len(parts)) for part in parts)

    def _load_tree(self, assignment: Assignment) -> SearchTree:
        return SearchTree(load_rows(self._grid, assignment), assignment.search)


def _workunits(
    connection: Connection, job_id: int, setbacks: int, assignment: Assignment, pieces: list[Piece]
) -> list[tuple[int, Workunit]]:
    records = json.dumps([{**piece.classes._asdict(), "seconds": piece.seconds} for piece in pieces])
    added = sql.add_workunits(connection, job_id=job_id, setbacks=setbacks, pieces=records)
    return [
        (id_, Workunit(new_workunit_name(id_), assignment, ClassRange(tuple(start), tuple(stop))))
        for id_, start, stop in added
    ]


def cut(tree: SearchTree, assignment: Assignment, classes: ClassRange, seconds: float) -> Iterator[Piece]:
    """Into workunits of about so many seconds."""
    listing, max_bytes = assignment.listing, assignment.wanted_bytes
    return split(tree, classes, seconds, listing=listing, max_bytes=max_bytes, effort=probing_effort(seconds))


def probing_effort(workunit_seconds: float) -> float:
    """What a job's cuts are worth: with few probes, a workunit can turn out a hundred times too long."""
    return min(2 * workunit_seconds, 1.0)


def _first_batch(pieces: Iterator[Piece]) -> list[Piece]:
    batch, end = [], time.monotonic() + _BATCH_SECONDS
    for piece in pieces:
        batch.append(piece)
        if len(batch) == BATCH_WORKUNITS or time.monotonic() > end:
            break
    return batch
