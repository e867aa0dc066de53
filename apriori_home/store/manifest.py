"""A complete job in one record, to cite it and to check another run against it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from decimal import Decimal
from importlib.metadata import version
from typing import Any

from apriori_home.errors import AprioriError, InputError
from apriori_home.store.jobs.lifecycle import find_job, sql
from apriori_home.store.jobs.progress import verification
from apriori_home.store.postgres.database import Database
from apriori_home.store.results.api import Results


def manifest(database: Database, name: str) -> dict[str, Any]:
    job = Results(database).job(name)
    if job.estimated:
        raise InputError(f"{name!r} holds a stream's estimates, which nothing has verified; name a job")
    with database.transaction() as connection:
        row = find_job(connection, name)
        checks = verification(connection, name)
        sources = sql.release_sources(connection, number=row.app_version).scalar()
    counts = job.counts()
    listed = (found for batch in job.batches() for found in batch)
    digest = result_digest(
        listed if job.listing else (((f"{n}",), sets) for n, sets in counts.by_length.items())
    )
    with database.transaction() as connection:
        if checks is None or find_job(connection, name).finished_at != row.finished_at:
            raise AprioriError(f"the job {name!r} changed while it was read; try again")
    return {
        "format": "apriori-home manifest 1",
        "job": name,
        "submitted_at": row.submitted_at.isoformat(),
        "finished_at": row.finished_at.isoformat(),
        "data": row.provenance.get("data", {"baskets": row.baskets}),
        "question": {"text": row.question, **row.provenance.get("search", {}), "keep_top": row.keep_top},
        "versions": {
            "submitted_with": row.provenance.get("version"),
            "exported_with": version("apriori-at-home"),
            "app_release": row.app_version,
            "app_sources": sources,
        },
        "verification": {"mode": checks.mode}
        | {key: value for key, value in asdict(checks).items() if key not in ("unaudited", "listing")},
        "result": {
            "listed": job.listing,
            # As text: counts may pass what a JSON reader holds exactly.
            "itemsets": str(Decimal(counts.total)),
            "by_length": {length: str(Decimal(sets)) for length, sets in counts.by_length.items()},
            "digest": digest,
        },
    }


def result_digest(itemsets: Iterable[tuple[Iterable[str], int]]) -> str:
    """The sum of their hashes, which no order changes."""
    lines = (f"{count:x} {json.dumps(sorted(items))}" for items, count in itemsets)
    total = sum(int.from_bytes(hashlib.sha256(line.encode()).digest()) for line in lines)
    return f"{total % 2**256:064x}"
