"""A job's rows, kept in the database so that whoever can read its itemsets can also recount."""

import zlib
from collections.abc import Iterable

from sqlalchemy import Connection

from apriori_home.grid.dataset import decode_rows
from apriori_home.mining.rows import Rows
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.jobs", "data_files.sql")

PART_BYTES = 16 << 20


def packed(content: bytes) -> list[bytes]:
    """`content` is the file that volunteers get: frequent items only, under their scrambled ids."""
    starts = range(0, len(content), PART_BYTES)
    return [zlib.compress(content[start : start + PART_BYTES], level=1) for start in starts]


def store_data_file(connection: Connection, job_id: int, parts: Iterable[bytes]) -> None:
    for number, part in enumerate(parts):
        sql.add_part(connection, job_id=job_id, number=number, content=part)


def rows_in(parts: Iterable[bytes]) -> Rows:
    return decode_rows(b"".join(map(zlib.decompress, parts)))
