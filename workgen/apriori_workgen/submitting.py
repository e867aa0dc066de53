"""Turns a data set and a question into a job, all in one transaction."""

import hashlib
import io
import json
import math
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sqlalchemy import Connection

from apriori_home.arrays import Int32Array
from apriori_home.data.bridge import to_arrow
from apriori_home.data.transactions import Transactions
from apriori_home.errors import InputError
from apriori_home.grid.dataset import encode_rows
from apriori_home.grid.interface import Grid
from apriori_home.grid.workunit import Assignment, DataFile
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.forecast import listing_seconds
from apriori_home.mining.found import BYTES_PER_ITEM, BYTES_PER_SET
from apriori_home.mining.planning import Room, Size, measure, require_room
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search
from apriori_home.mining.splitter import Piece, split
from apriori_home.mining.threads import interruptibly
from apriori_home.mining.tree import SearchTree
from apriori_home.store.jobs import partitions
from apriori_home.store.jobs.data_files import packed, store_data_file
from apriori_home.store.jobs.lifecycle import check_job_name, queue_range
from apriori_home.store.postgres.copying import check_storable
from apriori_home.store.postgres.database import Database, copy
from apriori_home.store.postgres.health import free_bytes
from apriori_home.store.postgres.queries import Queries
from apriori_workgen.generating import BATCH_WORKUNITS, Generator, cut, probing_effort
from apriori_workgen.provenance import provenance
from apriori_workgen.scrambling import Scrambled, scramble

sql = Queries("apriori_workgen")

OUTPUT_BUDGET_BYTES = 64 << 20
# The app stops at this multiple of the wanted duration, by its own finer estimates.
_COST_BUDGET = 3
# Unless told otherwise: about this many workunits, of a duration within these bounds.
_USUAL_WORKUNITS = 100
_USUAL_SECONDS = (1.0, 600.0)
_SHORTEST_SECONDS = 1e-6
_SMALL_JOB_SECONDS = 10
_TRIAL_CUTS = 8
_MEASURING_SECONDS = 0.5
# Of the free space. Estimates err by less than this leaves.
_SURELY_FITS = 0.1
_MOST_KEPT = 2**63 - 1
USUAL_AUDIT_RATE = 0.04


@dataclass(frozen=True)
class Order:
    """How a job is to be run."""

    name: str
    listing: bool = True
    workunit_seconds: float | None = None
    workunits: int | None = None
    deadline_hours: float = 24
    public: bool = False
    audit_rate: float = USUAL_AUDIT_RATE

    def __post_init__(self) -> None:
        check_job_name(self.name)
        if self.workunit_seconds is not None and self.workunits is not None:
            raise InputError("--workunit-seconds and --workunits contradict each other; give one")
        for option, value, lowest, highest in [
            ("--workunit-seconds", self.workunit_seconds, _SHORTEST_SECONDS, 86_400),
            ("--workunits", self.workunits, 1, 10**9),
            ("--deadline-hours", self.deadline_hours, 0.001, 8760),
            ("--audit-percent", 100 * self.audit_rate, 0.1, 100),
        ]:
            if value is not None and not lowest <= value <= highest:
                raise InputError(f"{option} {value} is out of range; give {lowest:g} to {highest:,}")
        if (self.workunit_seconds or 0) > 3600 * self.deadline_hours / 2:
            raise InputError("workunits this long would miss their deadline; raise --deadline-hours")


@dataclass(frozen=True)
class Query:
    """What a job is to find."""

    transactions: Transactions
    search: Search
    description: str
    keep_top: int | None = None
    file: Path | None = None  # from which the baskets were read

    @cached_property
    def scrambled(self) -> Scrambled:
        return scramble(self.transactions.rows, self.search)

    @cached_property
    def tree(self) -> SearchTree:
        """As the hosts will build it."""
        scrambled = self.scrambled
        return interruptibly(lambda: SearchTree(scrambled.rows, scrambled.search))


@dataclass(frozen=True)
class Receipt:
    seconds: float  # estimated, on one core, for one replica
    workunits: int  # estimated


def refuse_taken_name(database: Database, name: str) -> None:
    """For failing early, before a large file is read."""
    with database.transaction() as connection:
        if sql.name_is_taken(connection, name=name).scalar():
            raise _name_taken(name)


def submit(database: Database, grid: Grid, app_version: int, query: Query, order: Order) -> Receipt:
    labels = query.transactions.labels
    check_storable(labels)
    scrambled, tree = query.scrambled, query.tree
    content = encode_rows(scrambled.rows)
    # Hashing and compressing leave the interpreter free, so they go on beside the estimates.
    with ThreadPoolExecutor(1) as aside:
        origin = aside.submit(provenance, query.transactions, query.search, query.file)
        parts = aside.submit(packed, content if order.listing else b"")
        size = _size(database, query, order)
    whole = _as_piece(size, listing=order.listing)
    seconds = _workunit_seconds(tree, order, whole.seconds)
    data = describe_data(content, scrambled.rows)
    assignment = Assignment(
        data, scrambled.search, order.listing, _COST_BUDGET * max(seconds, 1), OUTPUT_BUDGET_BYTES
    )
    with database.transaction() as connection:
        job_id = sql.add_job(
            connection,
            name=order.name,
            question=query.description,
            baskets=len(query.transactions),
            listing=order.listing,
            keep_top=query.keep_top and min(query.keep_top, _MOST_KEPT),
            assignment=json.dumps(assignment.to_json()),
            app_version=app_version,
            workunit_seconds=seconds,
            deadline=timedelta(hours=order.deadline_hours),
            public=order.public,
            audit_rate=order.audit_rate,
            provenance=json.dumps(origin.result()),
        ).scalar()
        if job_id is None:
            raise _name_taken(order.name)
        _store_items(connection, job_id, labels, scrambled.ids)
        if order.listing:
            partitions.create(connection, job_id)
            store_data_file(connection, job_id, parts.result())
        queue_range(connection, job_id, WHOLE_SEARCH, whole.seconds)
        # Last, so that a failure above leaves no file, and no job is ever seen without its data.
        grid.publish_data(data.name, content)
    by_estimate = max(whole.seconds / seconds, whole.bytes / assignment.wanted_bytes, 1)
    is_one_workunit = size.exact and by_estimate == 1
    pieces = iter([whole]) if is_one_workunit else cut(tree, assignment, WHOLE_SEARCH, seconds)
    Generator(database, grid).begin(job_id, pieces, whole.seconds)
    return Receipt(whole.seconds, order.workunits or math.ceil(by_estimate))


def _size(database: Database, query: Query, order: Order) -> Size:
    """Refuses a list that the database has no room for."""
    size = measure(query.tree, _MEASURING_SECONDS)
    if order.listing:
        room = Room(
            free_bytes(database), "for the database", partitions.BYTES_PER_SET, partitions.BYTES_PER_ITEM
        )
        if room.share_taken_by(size) > _SURELY_FITS:
            require_room(query.scrambled.rows, query.tree, room, _MEASURING_SECONDS)
    return size


def _as_piece(size: Size, *, listing: bool) -> Piece:
    if not listing:
        return Piece(WHOLE_SEARCH, size.seconds, size.itemsets, 0)
    seconds = size.seconds + listing_seconds(size.itemsets, size.items)
    return Piece(
        WHOLE_SEARCH, seconds, size.itemsets, BYTES_PER_SET * size.itemsets + BYTES_PER_ITEM * size.items
    )


def _workunit_seconds(tree: SearchTree, order: Order, total_seconds: float) -> float:
    if order.workunits is None:
        return order.workunit_seconds or float(np.clip(total_seconds / _USUAL_WORKUNITS, *_USUAL_SECONDS))
    seconds = max(total_seconds / order.workunits, _SHORTEST_SECONDS)
    # Small jobs get few probes, and so rough estimates; but they are also cheap to cut on trial.
    for _ in range(
        _TRIAL_CUTS if total_seconds < _SMALL_JOB_SECONDS and order.workunits <= BATCH_WORKUNITS else 0
    ):
        pieces = split(tree, WHOLE_SEARCH, seconds, listing=order.listing, effort=probing_effort(seconds))
        made = len(list(islice(pieces, order.workunits)))
        if made == order.workunits:
            break
        seconds = max(0.95 * seconds * made / order.workunits, _SHORTEST_SECONDS)
    return seconds


def _name_taken(name: str) -> InputError:
    return InputError(f"there already is a job named {name!r}; choose another --name, or delete that job")


def describe_data(content: bytes, rows: Rows) -> DataFile:
    return DataFile(
        name=f"data_{secrets.token_hex(16)}",
        bytes=len(content),
        md5=hashlib.md5(content).hexdigest(),
        sha256=hashlib.sha256(content).hexdigest(),
        n_items=rows.n_items,
        n_baskets=rows.n_baskets,
    )


def _store_items(
    connection: Connection, job_id: int, labels: pa.StringArray, scrambled_ids: Int32Array
) -> None:
    columns = {
        "job_id": to_arrow(np.full(len(labels), job_id)),
        "id": to_arrow(np.arange(len(labels))),
        "label": labels,
        "scrambled_id": to_arrow(scrambled_ids),
    }
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns), file, pyarrow.csv.WriteOptions(include_header=False))
    file.seek(0)
    copy(connection, sql.text["copy_items"], file)
