"""A job's own table of itemsets: filled by COPY, then indexed and attached to the one that readers see."""

import io
import struct
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection

from apriori_home.grid.result import Block
from apriori_home.store.postgres.database import copy

# What an itemset takes on disk, indexes included.
BYTES_PER_SET = 100
BYTES_PER_ITEM = 5

_COPY_START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_END = b"\xff\xff"
_INTEGER_TYPE = 23
# The number of fields; three numbers, each after its size; then the array's size and its five-word header.
_ROW_START = struct.Struct(">h iq ii ii i iiiii")
_COUNT_AT = struct.calcsize(">h iq ii i")


def create(connection: Connection, job_id: int) -> None:
    # The check spares `attach` a scan.
    connection.exec_driver_sql(f"CREATE TABLE {_name(job_id)} (LIKE itemsets, CHECK (job_id = {job_id:d}))")


def append(connection: Connection, job_id: int, workunit_id: int, blocks: Iterable[Block]) -> None:
    rows = (_binary_rows(job_id, workunit_id, block) for block in blocks)
    file = io.BytesIO(b"".join([_COPY_START, *rows, _COPY_END]))
    copy(connection, f"COPY {_name(job_id)} FROM STDIN (FORMAT binary)", file)


def keep_commonest(connection: Connection, job_id: int, how_many: int) -> None:
    """Ties with the last one stay."""
    table = _name(job_id)
    connection.exec_driver_sql(
        f"DELETE FROM {table} "
        f"WHERE count < (SELECT count FROM {table} ORDER BY count DESC OFFSET {how_many - 1:d} LIMIT 1)"
    )


def count_by_length(connection: Connection, job_id: int) -> dict[int, int]:
    rows = connection.exec_driver_sql(
        f"SELECT cardinality(item_ids), count(*) FROM {_name(job_id)} GROUP BY 1"
    )
    return {int(length): int(sets) for length, sets in rows}


def attach(connection: Connection, job_id: int) -> None:
    table = _name(job_id)
    connection.exec_driver_sql(
        f"SELECT index_itemsets({job_id:d});"
        f"ALTER TABLE itemsets ATTACH PARTITION {table} FOR VALUES IN ({job_id:d})"
    )


def detach(connection: Connection, job_id: int) -> None:
    """Undoes `attach`. The rules go, since they were made from these itemsets."""
    table = _name(job_id)
    connection.exec_driver_sql(
        f"ALTER TABLE itemsets DETACH PARTITION {table};"
        f"DROP TABLE IF EXISTS {rules_name(job_id)};"
        f"DELETE FROM saved_rules WHERE job_id = {job_id:d};"
        f"DELETE FROM bands WHERE job_id = {job_id:d}"
    )
    indexes = f"SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = '{table}'::regclass"
    for index in connection.exec_driver_sql(indexes).scalars().all():
        connection.exec_driver_sql(f"DROP INDEX {index}")


def remove_workunits(connection: Connection, job_id: int, workunit_ids: list[int]) -> None:
    statement = f"DELETE FROM {_name(job_id)} WHERE workunit_id IN (SELECT unnest(%(ids)s::bigint[]))"
    connection.exec_driver_sql(statement, {"ids": workunit_ids})


def drop(connection: Connection, job_id: int) -> None:
    """Removes all of the job's result that no foreign key does."""
    connection.exec_driver_sql(
        f"DROP TABLE IF EXISTS {_name(job_id)}, {rules_name(job_id)};"
        f"DELETE FROM estimates WHERE job_id = {job_id:d}"
    )


def rules_name(job_id: int) -> str:
    return f"rules_{job_id:d}"


def _name(job_id: int) -> str:
    return f"itemsets_{job_id:d}"


def _binary_rows(job_id: int, workunit_id: int, block: Block) -> memoryview:
    """Rows of one length have one size, so they are a matrix of bytes that differ only in count and items."""
    sets, length = block.items.shape
    start = _ROW_START.pack(
        4, 8, workunit_id, 4, job_id, 4, 0, 20 + 8 * length, 1, 0, _INTEGER_TYPE, length, 1
    )
    rows = np.empty((sets, len(start) + 8 * length), np.uint8)
    rows[:] = np.frombuffer(start + struct.pack(">ii", 4, 0) * length, np.uint8)
    rows[:, _COUNT_AT : _COUNT_AT + 4].view(">i4")[:, 0] = block.counts
    rows[:, len(start) :].view(">i4")[:, 1::2] = block.items
    return rows.data
