"""Reading a job piece by piece."""

import pytest

from apriori_home.errors import AprioriError
from apriori_home.store.jobs.lifecycle import delete_job, find_job
from apriori_home.store.jobs.revoking import reopen_job
from apriori_home.store.results import scanning
from grid.support import made_baskets, mined_locally

BASKETS = made_baskets(2, 200, 12, 0.6)


@pytest.fixture
def job(mined, monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_PAGES", 2)
    return mined("job", BASKETS, min_count=5)


def test_the_pieces_hold_each_set_once(bench, job):
    for lengths in [{}, {"min_length": 5}, {"max_length": 4}, {"min_length": 4, "max_length": 5}]:
        batches = list(job.batches(**lengths))
        assert len(batches) > 5
        assert sorted(found for batch in batches for found in batch) == mined_locally(
            BASKETS, min_count=5, **lengths
        )
    assert sorted(job.all_itemsets()) == mined_locally(BASKETS, min_count=5)


def delete(bench):
    delete_job(bench.database, bench.grid, "job")


def reopen(bench):
    with bench.database.transaction() as connection:
        reopen_job(connection, find_job(connection, "job"))


def complete_anew(bench):
    reopen(bench)
    bench.settle()


def reorder(bench):
    bench.sql("CREATE INDEX by_count ON itemsets_1 (count); CLUSTER itemsets_1 USING by_count")


def lose_rows(bench):
    bench.sql("DELETE FROM itemsets_1 WHERE ctid > '(9,0)'")


@pytest.mark.parametrize("change", [delete, reopen, complete_anew, reorder, lose_rows])
def test_a_waiting_reader_holds_no_lock_and_notices_any_change(bench, job, change):
    batches = job.batches()
    assert len(next(batches)) > 0
    change(bench)
    with pytest.raises(AprioriError, match=r"deleted|not complete any more|changed while it was read"):
        list(batches)
