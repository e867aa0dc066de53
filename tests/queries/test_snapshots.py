import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from apriori_home.arrays import offsets_of
from apriori_home.errors import InputError
from apriori_home.store.jobs.lifecycle import delete_job
from apriori_home.store.jobs.snapshots import save_snapshot

LABELS = ['tea, "green"', "unused", "jam", "\\."]
SETS = {(0,): 6e9 + 0.5, (2, 0): 0.25, (3,): 2.75}


def save(bench, name="live", sets=SETS, weight=8e9):
    save_snapshot(
        bench.database,
        name,
        question="all itemsets",
        labels=pa.array(LABELS),
        offsets=offsets_of(np.array([len(items) for items in sets], np.int64)),
        items=np.array([item for items in sets for item in items], np.int32),
        counts=np.array(list(sets.values()), float),
        errors=np.full(len(sets), 0.125),
        weight=weight,
        baskets_seen=10**10,
    )


def test_a_snapshot_reads_as_a_job_of_estimates(bench):
    save(bench)
    job, error = bench.job("live"), 0.125
    expected = [
        ([LABELS[0]], 6 * 10**9, (6e9 + 0.5) / 8e9, True, error),
        (["\\."], 3, 2.75 / 8e9, True, error),
        (["jam", LABELS[0]], 0, 0.25 / 8e9, True, error),
    ]
    assert (
        job.estimated
        and job.counts().by_length == {1: 2, 2: 1}
        and "estimated" in bench.status("live").question
    )
    assert [tuple(row.values()) for row in job.itemsets().to_arrow().to_pylist()] == expected
    assert job.itemsets("jam").to_pandas()["support"].tolist() == [0.25 / 8e9]
    columns = "items, count, support, estimated, error"
    assert bench.sql(f"SELECT {columns} FROM apriori.itemsets ORDER BY support DESC") == expected
    assert bench.sql(f"SELECT {columns} FROM apriori.search('live')") == expected
    assert job.count_of("\\.") == 3 and job.count_of("jam") is job.count_of("unseen") is None
    for refused in (job.rules, job.save_rules, job.saved_rules, job.itemsets().rules):
        with pytest.raises(InputError, match="estimates"):
            refused()


def test_every_output_is_marked(bench, command, tmp_path):
    save(bench)
    done = command("query", "live", "--format", "jsonl")
    assert (
        "estimates" in done.stderr
        and [json.loads(line)["estimated"] for line in done.stdout.splitlines()] == [True] * 3
    )
    assert "exact counts" in command("rules", "--job", "live", status=2).stderr
    itemsets = bench.job("live").itemsets()
    itemsets.write(tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == itemsets.to_arrow().to_pylist()
    itemsets.write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("items,count,support,estimated,error\n")
    assert "estimated" in itemsets._repr_html_()
    with pytest.raises(InputError, match="exact counts"):
        itemsets.write(tmp_path / "out.fimi")


def test_a_snapshot_replaces_only_a_snapshot(bench, mined):
    real = mined()
    with pytest.raises(InputError, match="mined job"):
        save(bench, "job")
    save(bench)
    job = bench.job("live")
    save(bench, sets={(1,): 3.0}, weight=4.0)
    assert job.itemsets().to_pandas()[["items", "support"]].values.tolist() == [[("unused",), 0.75]]
    assert {row["reason"] for row in real.compare("live")} == {"not estimated", "unknown item"}
    save(bench, sets={}, weight=0.0)
    assert len(job.itemsets()) == 0
    save(bench)
    delete_job(bench.database, bench.grid, "live")
    assert bench.sql("SELECT FROM estimates") == [] and not real.estimated and len(real.itemsets()) > 0
