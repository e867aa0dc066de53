"""The analysts' pages over plain HTTP: downloads, limits and bad addresses."""

import html
import io
import itertools
import re
import threading

import httpx
import pytest
from pyarrow import parquet
from starlette.exceptions import HTTPException

from apriori_home.store.jobs.lifecycle import set_published
from apriori_home.store.results import scanning
from apriori_home.store.results.job import Job
from apriori_server.settings import Settings
from apriori_server.site.analysis import downloads, limits, making, pages, searches
from browsing import send, text_of
from grid.support import made_baskets, wait_until

PATHS = ["itemsets", "rules", "basket?item=i1", "labels", "counts.csv", "itemsets.csv", "rules.csv"]


@pytest.fixture
def site_settings():
    return Settings()  # with its caches


@pytest.fixture
def job(bench):
    bench.submit()
    bench.work_off()
    job = bench.job()
    job.save_rules(min_confidence=0.5)
    return job


def listed_sets(response):
    cells = re.findall(r'<td class="lead">(.*?)</td>', response.text, re.DOTALL)
    return [tuple(map(html.unescape, re.findall("<bdi>(.*?)</bdi>", cell))) for cell in cells]


def test_only_a_published_job_can_be_read_by_all_and_nobody_but_staff_saves_rules(bench, job, client_of):
    visitor, volunteer = client_of(), client_of("volunteer")
    for published, statuses in [(False, (303, 404)), (True, (200, 200)), (False, (303, 404))]:
        set_published(bench.database, "job", published)
        for path in PATHS:
            assert tuple(c.get(f"jobs/1/{path}").status_code for c in (visitor, volunteer)) == statuses, path
        assert [send(client, "jobs/1/rules").status_code for client in (visitor, volunteer)] == [303, 403]


def test_pages_follow_each_other_and_end(job, client_of, monkeypatch):
    analyst, asked = client_of("analyst"), {"item": "i1", "sort": "longest", "min_length": 2}
    shown = [listed_sets(analyst.get("jobs/1/itemsets", params=asked | {"page": n})) for n in (1, 2, 3, 4)]
    expected = [items for items, _ in job.itemsets("i1", sort_by="longest", min_length=2)]
    assert shown[1] and [items for page in shown for items in page] == expected
    monkeypatch.setattr(searches, "DEEPEST_ROW", 50)
    monkeypatch.setitem(pages.templates.globals, "DEEPEST_ROW", 50)
    last = analyst.get("jobs/1/itemsets").text
    assert "Pages end here" in last and 'rel="next"' not in last
    assert analyst.get("jobs/1/itemsets?page=2").status_code == 400


def test_bad_addresses_get_a_message(job, client_of):
    analyst = client_of("analyst")
    for path, status, said in [
        ("itemsets?item=nothing", 200, "No itemset holds"),
        ("rules?item=%ff&item=" + "x" * 20_000, 200, "No itemset holds"),
        ("itemsets?min_length=99", 200, "No itemset fits"),
        ("itemsets?min_length=-1", 400, "whole number"),
        ("rules?page=200", 200, "end before this page"),
        ("rules?sort=luck", 400, "lift, confidence, support"),
        ("basket?item=" + ",".join(map(str, range(51))), 400, "up to 50 items"),
        ("rules.csv?item=nothing", 400, "Check the spelling"),
        ("itemsets.html", 404, "csv, jsonl, parquet"),
        ("counts.parquet", 400, "cannot be written"),
    ]:
        response = analyst.get(f"jobs/1/{path}")
        assert response.status_code == status and said in text_of(response), path[:40]


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_downloads_are_what_python_writes(job, client_of, tmp_path, format):
    def rows(content):
        if format == "parquet":
            return sorted(map(str, parquet.read_table(io.BytesIO(content)).to_pylist()))
        return sorted(content.splitlines())

    analyst, file = client_of("analyst"), tmp_path / f"expected.{format}"
    for path, expected in [
        (f"itemsets.{format}", job.itemsets()),
        (f"itemsets.{format}?min_length=99", job.itemsets(min_length=99)),
        (f"rules.{format}?item=i2&side=then", job.saved_rules(consequent_has="i2")),
    ]:
        expected.write(file)
        assert rows(analyst.get(f"jobs/1/{path}").content) == rows(file.read_bytes())


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_download_that_fails_does_not_look_whole(job, client_of, monkeypatch, format):
    def failing(self, *_, **__):
        yield self.itemsets()
        raise OSError("the disk has failed")

    monkeypatch.setattr(Job, "batches", failing)
    monkeypatch.setattr(downloads, "_PIECE_BYTES", 64)
    analyst = client_of("analyst")
    for _ in range(3):  # more than there are places, which must come free
        received = bytearray()
        with analyst.stream("GET", f"jobs/1/itemsets.{format}") as response:
            with pytest.raises(httpx.RemoteProtocolError):
                for piece in response.iter_bytes():
                    received += piece
            assert received and not received.endswith(b"PAR1")


def test_downloads_are_few_and_end_when_their_readers_leave(job, client_of, monkeypatch):
    def endless(self, *_, **__):
        yield from itertools.repeat(self.itemsets())

    monkeypatch.setattr(Job, "batches", endless)
    analyst, path = client_of("analyst"), "jobs/1/itemsets.csv"
    with analyst.stream("GET", path) as first, analyst.stream("GET", path) as second:
        assert [first.status_code, second.status_code, analyst.get(path).status_code] == [200, 200, 429]
        assert analyst.get("jobs/1/rules").status_code == 200
    wait_until(lambda: analyst.get("jobs/1/rules.csv").status_code == 200)


def test_a_dropped_download_holds_up_nobody_and_pays_for_its_last_piece(bench, job, client_of, monkeypatch):
    fetch, may_go_on = scanning.Scan._fetch, threading.Event()

    def slow_after_the_first(scan, page, spool):
        if page:
            may_go_on.wait()
            scan.reader.database.seconds_used += 1e6
        fetch(scan, page, spool)

    monkeypatch.setattr(scanning, "PIECE_PAGES", 1)
    monkeypatch.setattr(scanning.Scan, "_fetch", slow_after_the_first)
    set_published(bench.database, "job", True)
    try:
        assert client_of().head("jobs/1/itemsets.csv").status_code == 200
        assert client_of().get("health").status_code == 200
    finally:
        may_go_on.set()
    visitor = client_of()
    wait_until(lambda: "Many people" in visitor.get("jobs/1/rules.csv").text)


def test_the_public_runs_out_of_time_and_the_staff_does_not(bench, job, client_of, monkeypatch):
    budget = limits.Budget
    monkeypatch.setattr(limits, "Budget", lambda seconds, share: budget(seconds * 1e-9, 0))
    set_published(bench.database, "job", True)
    for client, statuses in [(client_of(), [200, 429]), (client_of("analyst"), [200, 200])]:
        for path in ("itemsets", "itemsets.csv"):
            assert [client.get(f"jobs/1/{path}").status_code for _ in statuses] == statuses


def test_a_slow_statement_is_stopped(bench):
    with (
        pytest.raises(HTTPException, match="takes too long"),
        limits.Impatient(bench.database, 0.01).transaction() as connection,
    ):
        connection.exec_driver_sql("SELECT pg_sleep(60)")
    assert bench.sql("SHOW statement_timeout") == [("0",)]


def test_rules_are_found_for_one_job_at_a_time_and_replace_the_cached_plots(
    bench, job, client_of, monkeypatch
):
    bench.submit("other", made_baskets(2))
    bench.work_off()
    analyst, go, run = client_of("analyst"), threading.Event(), making._run
    monkeypatch.setattr(making, "_run", lambda order: go.wait() and run(order))
    monkeypatch.setattr(pages, "MOST_RULES", 7)
    assert f"of {job.saving().rules:,} rules." in analyst.get("jobs/1/rules").text
    assert send(analyst, "jobs/1/rules", min_lift="1.1", one_item="on").status_code == 303
    assert "Finding the rules" in analyst.get("jobs/1/rules").text
    assert "Another job's rules are being found" in text_of(send(analyst, "jobs/2/rules"))
    go.set()
    wait_until(lambda: "Finding the rules" not in analyst.get("jobs/1/rules").text)
    page = analyst.get("jobs/1/rules").text
    assert "at most the 7 best by lift" in page and "A point for each of 7 rules." in page
    assert list(job.saved_rules()) == list(job.rules(min_lift=1.1, max_consequent_length=1, limit=7))


def test_a_refusal_while_finding_rules_is_shown(bench, client_of):
    bench.submit("wide", [list(range(40))] * 2, min_count=2, target="closed")
    bench.work_off()
    analyst = client_of("analyst")
    send(analyst, "jobs/1/rules")
    wait_until(lambda: "Finding the rules" not in analyst.get("jobs/1/rules").text)
    assert "past the limit" in analyst.get("jobs/1/rules").text and bench.job("wide").saving() is None


def test_a_sample_of_saved_rules_is_repeatable_and_of_the_size_asked(job):
    everything, sample = set(job.saved_rules()), list(job.sampled_rules(30))
    assert len(set(sample)) == 30 and set(sample) < everything and sample == list(job.sampled_rules(30))
    assert set(job.sampled_rules(len(everything))) == everything
