"""Estimates from a stream, stored as a job that each new snapshot replaces."""

import numpy as np
import pyarrow as pa

from apriori_home.arrays import FloatArray, Int32Array, Int64Array
from apriori_home.data.bridge import to_arrow
from apriori_home.data.labels import display_order
from apriori_home.errors import InputError
from apriori_home.store.jobs.lifecycle import check_job_name
from apriori_home.store.postgres.copying import array_texts, check_storable, copy_columns
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.jobs", "snapshots.sql")


def save_snapshot(
    database: Database,
    name: str,
    *,
    question: str,
    labels: pa.StringArray,
    offsets: Int64Array,
    items: Int32Array,
    counts: FloatArray,
    errors: FloatArray,
    weight: float,
    baskets_seen: int,
) -> None:
    """Set s is `items[offsets[s]:offsets[s + 1]]`. Counts, errors and `weight` are in decayed baskets."""
    check_job_name(name)
    labels, items = _used_in_display_order(labels, offsets, items)
    check_storable(labels)
    facts = {"name": name, "question": f"{question} (estimated)", "baskets": int(baskets_seen)}
    with database.transaction() as connection:
        job_id = (
            sql.renew_job(connection, **facts, weight=float(weight)).scalar()
            or sql.add_job(connection, **facts, weight=float(weight)).scalar()
        )
        if job_id is None:
            raise InputError(f"{name!r} is a mined job, which estimates never replace; choose another name")
        sql.clear(connection, job_id=job_id)
        ids = np.arange(len(labels))
        copy_columns(connection, "items", job_id=job_id, id=ids, label=labels, scrambled_id=ids)
        sets = array_texts(offsets, items)
        copy_columns(connection, "estimates", job_id=job_id, count=counts, error=errors, item_ids=sets)
        sql.store_counts(connection, job_id=job_id)


def _used_in_display_order(
    labels: pa.StringArray, offsets: Int64Array, items: Int32Array
) -> tuple[pa.StringArray, Int32Array]:
    """Numbers the items as a mined job does, and sorts each set."""
    used, positions = np.unique(items, return_inverse=True)
    labels = labels.take(to_arrow(used))
    order = display_order(labels)
    items = np.argsort(order).astype(np.int32)[positions]
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    return labels.take(to_arrow(order)), items[np.lexsort((items, owners))]
