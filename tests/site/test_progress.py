"""The figures and the picture of a job."""

from types import SimpleNamespace

import pytest

from apriori_home.mining.classes import PAST_LAST
from apriori_home.store.jobs.lifecycle import find_job
from apriori_server.site import search_space
from apriori_server.site.progress import progress


@pytest.fixture
def job(bench):
    """Of twelve classes, with ranges that each test writes itself."""
    bench.submit()
    bench.sql("DELETE FROM queued_ranges; DELETE FROM workunits")
    with bench.database.transaction() as connection:
        return find_job(connection, "job")


@pytest.fixture
def site(bench):
    return SimpleNamespace(database=bench.database, grid=bench.grid, cached_for=lambda _, __, make: make())


def add(bench, start, stop, seconds, mined_until=None, table="workunits"):
    paths = [f"ARRAY{list(path)}::integer[]" for path in (start, stop, mined_until or ())]
    bench.sql(
        f"INSERT INTO {table} (job_id, start, stop, seconds) VALUES (1, {paths[0]}, {paths[1]}, {seconds})"
    )
    if mined_until is not None:
        newest = "(SELECT max(id) FROM workunits)"
        bench.sql(f"UPDATE workunits SET mined_until = {paths[2]}, closed_at = now() WHERE id = {newest}")


def test_each_range_fills_the_classes_that_it_touches(bench, job, site, monkeypatch):
    add(bench, (), (2,), 8, mined_until=(2,))
    add(bench, (2,), (4,), 3, mined_until=(2, 5))
    add(bench, (2, 5), (3, PAST_LAST), 2)
    add(bench, (3, PAST_LAST), (5,), 7, mined_until=(3, PAST_LAST))  # withdrawn
    add(bench, (3, PAST_LAST), (PAST_LAST,), 16, table="queued_ranges")
    add(bench, (0,), (1,), 9)
    bench.sql("INSERT INTO audits SELECT max(id), min(id), 0, 0 FROM workunits")
    drawn = [tuple(cell.seconds.values()) for cell in search_space.search_space(site, job)]
    assert drawn == [(4, 0, 0), (4, 0, 0), (3, 1, 0), (0, 1, 0), *[(0, 0, 2)] * 8]
    monkeypatch.setattr(search_space, "MOST_CELLS", 2)
    halves = [(cell.first, cell.last, cell.cost) for cell in search_space.search_space(site, job)]
    assert halves == [(1, 6, 21), (7, 12, 8)]


def test_time_left_follows_the_recent_speed_and_not_the_wait_before(bench, job, site):
    bench.sql("UPDATE jobs SET submitted_at = now() - interval '1 day'")
    add(bench, (), (1,), 5000, mined_until=(1,))
    bench.sql("UPDATE workunits SET closed_at = now() - interval '2 hours'")
    add(bench, (2,), (3,), 100)
    add(bench, (3,), (PAST_LAST,), 200, table="queued_ranges")
    assert progress(site, job).seconds_left is None
    add(bench, (1,), (2,), 60, mined_until=(2,))
    now = progress(site, job)
    assert (now.seconds_left, now.workunits_per_hour) == pytest.approx((3000, 6))


def test_workunits_and_audits_note_when_they_close(bench):
    bench.submit(workunits=3, order={"audit_rate": 1})
    bench.work_off(bench.host(), bench.host())
    assert bench.status().state == "complete" and bench.sql("SELECT passed FROM audits")
    assert bench.sql("SELECT DISTINCT closed_at IS NOT NULL FROM workunits") == [(True,)]
