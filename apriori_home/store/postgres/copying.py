"""Columns into and out of PostgreSQL by COPY, with sets of ids as its array texts: {3,17}."""

import io
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray
from sqlalchemy import Connection

from apriori_home.arrays import Int32Array, Int64Array
from apriori_home.data.bridge import to_arrow, to_integers, to_texts
from apriori_home.errors import InputError
from apriori_home.store.postgres.database import copy

BATCH_BYTES = 8 << 20


def copy_columns(connection: Connection, table: str, job_id: int, **columns: pa.Array | NDArray[Any]) -> None:
    arrays = {name: to_arrow(c) if isinstance(c, np.ndarray) else c for name, c in columns.items()}
    arrays["job_id"] = to_arrow(np.full(len(next(iter(arrays.values()))), job_id))
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(arrays), file, pyarrow.csv.WriteOptions(include_header=False))
    file.seek(0)
    copy(connection, f"COPY {table} ({', '.join(arrays)}) FROM STDIN (FORMAT csv)", file)


def array_texts(offsets: Int64Array, ids: Int32Array) -> pa.StringArray:
    opening, comma, closing, nothing = to_texts(["{", ",", "}", ""])
    sets = pa.LargeListArray.from_arrays(to_arrow(offsets), to_arrow(ids).cast(pa.string()))
    return pc.binary_join_element_wise(opening, pc.binary_join(sets, comma), closing, nothing)


def read_batches(spool: IO[bytes], types: Mapping[str, pa.DataType]) -> Iterator[dict[str, pa.Array]]:
    """Reads what a COPY of numbers and arrays of numbers wrote. There is at least one batch."""
    if spool.seek(0, io.SEEK_END) == 0:
        yield {name: to_texts([]).cast(kind) for name, kind in types.items()}
    spool.seek(0)
    while lines := spool.read(BATCH_BYTES) + spool.readline():
        table = pyarrow.csv.read_csv(
            pa.py_buffer(lines),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=len(lines) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(column_types=types),
        )
        yield {name: table[name].combine_chunks() for name in types}


def parse_arrays(texts: pa.StringArray) -> tuple[Int64Array, Int32Array]:
    """The offsets and ids of arrays that are not empty."""
    if len(texts) == 0:
        return np.zeros(1, np.int64), np.zeros(0, np.int32)
    sets = pc.split_pattern(pc.ascii_trim(texts, "{}"), ",")
    return to_integers(sets.offsets).astype(np.int64), to_integers(sets.values)


def check_storable(labels: pa.StringArray) -> None:
    if pc.any(pc.match_substring(labels, "\0")).as_py():
        raise InputError("an item holds a NUL character, which PostgreSQL cannot store; clean the data")
