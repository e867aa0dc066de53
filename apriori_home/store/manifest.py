"""A complete job in one record, to cite it and to check another run against it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from decimal import Decimal
from importlib.metadata import version
from typing import Any

import numpy as np
import pyarrow.compute as pc

from apriori_home.arrays import sorted_within
from apriori_home.data.bridge import to_integers
from apriori_home.errors import InputError
from apriori_home.patterns.itemsets import Itemsets
from apriori_home.patterns.lines import LineWriter, Style
from apriori_home.store.jobs.lifecycle import changed_meanwhile, find_job, sql
from apriori_home.store.jobs.progress import verification
from apriori_home.store.postgres.database import Database
from apriori_home.store.results.api import Results

_LINE = Style("", "{0:x} [", json.dumps, ", ", "]\n", quote='"')


def manifest(database: Database, name: str) -> dict[str, Any]:
    job = Results(database).job(name)
    if job.estimated:
        raise InputError(f"{name!r} holds a stream's estimates, which nothing has verified; name a job")
    with database.transaction() as connection:
        row = find_job(connection, name)
        checks = verification(connection, name)
        sources = sql.release_sources(connection, number=row.app_version).scalar()
    counts = job.counts()
    counted = (f'{sets:x} ["{length}"]'.encode() for length, sets in counts.by_length.items())
    digest = _digest(_lines(job.batches()) if job.listing else [counted])
    with database.transaction() as connection:
        if checks is None or find_job(connection, name).finished_at != row.finished_at:
            raise changed_meanwhile(name)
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


def result_digest(itemsets: Itemsets) -> str:
    return _digest(_lines([itemsets]))


def _digest(blocks: Iterable[Iterable[bytes]]) -> str:
    """The sum of the lines' hashes, which no order changes."""
    total = 0
    for lines in blocks:
        hashes = b"".join([hashlib.sha256(line).digest() for line in lines])
        words = np.frombuffer(hashes, ">u4").reshape(-1, 8).sum(axis=0, dtype=np.uint64)
        total += sum(word << 32 * place for place, word in enumerate(reversed(words.tolist())))
    return f"{total % 2**256:064x}"


def _lines(batches: Iterable[Itemsets]) -> Iterator[list[bytes]]:
    labels = None
    for batch in batches:
        if batch.labels is not labels:
            labels, order = batch.labels, pc.sort_indices(batch.labels)
            ranks = np.argsort(to_integers(order)).astype(np.int32)
            writer = LineWriter(_LINE, labels.take(order), batch.n_baskets)
        for part in batch.parts:
            for block in writer.lines(replace(part, items=sorted_within(part.offsets, ranks[part.items]))):
                yield block.tobytes().splitlines()
