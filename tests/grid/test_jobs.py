"""Jobs from submission to their result, on real PostgreSQL, with hosts that behave and misbehave."""

import math
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

import apriori_home as ah
from apriori_assimilator import merging
from apriori_home.errors import AprioriError, InputError, TooLargeError
from apriori_home.grid.protocol import WORKER_PLATFORM, Exit
from apriori_home.store.jobs.lifecycle import delete_job
from apriori_home.store.postgres import copying
from apriori_workgen import generating, submitting
from grid.support import BASKETS, made_baskets, mined_locally

EXPECTED = {"min_count": 6}


def assert_right(bench):
    assert sorted(bench.job().itemsets()) == mined_locally(**EXPECTED)


QUESTIONS = [
    {"min_count": 6},
    {"min_support": "10%", "target": "closed", "min_length": 2, "max_length": 3},
    {"min_count": 4, "target": "maximal", "require": "i3", "exclude": ["i4", "rare"]},
    {"min_count": 4, "target": "closed", "exclude": "i0"},
    {"min_count": 2, "require": "rare"},
    {"top_k": 25},
    {"top_k": 5, "min_count": 5, "target": "maximal"},
    {"min_count": 1000},
    {"min_count": 10**30, "min_length": 10**30},
    {"min_count": 9, "max_length": 10**30, "top_k": 10**30, "target": "maximal"},
]


@pytest.mark.parametrize("listing", [True, False])
def test_the_grid_answers_as_mine_does(bench, listing):
    baskets = [*BASKETS, ["rare", "i1"], []]
    for number, asked in enumerate(QUESTIONS):
        bench.submit(str(number), baskets, listing, workunits=5, **asked)
    bench.work_off(bench.host(), bench.host())
    for number, asked in enumerate(QUESTIONS):
        job = bench.job(str(number))
        assert job.counts() == ah.count(baskets, **asked), asked
        assert job.n_baskets == len(baskets)
        if listing:
            assert sorted(job.itemsets()) == mined_locally(baskets, **asked), asked


def test_counts_pass_64_bits(bench):
    bench.submit(baskets=[range(100)] * 2, listing=False, min_count=2)
    bench.work_off()
    assert bench.job().counts().by_length == {length: math.comb(100, length) for length in range(1, 101)}
    assert bench.sql("SELECT itemsets FROM apriori.jobs") == [(2**100 - 1,)]
    with pytest.raises(InputError, match="only counted"):
        bench.job().itemsets()


def test_labels_and_names_stay_text_and_never_travel(bench):
    labels = [
        "a,b",
        'say "x"',
        "{c}",
        "back\\slash",
        "two\nlines",
        "\\.",
        "-1",
        "NULL",
        "é😀",
        "%s'; --",
        "x" * 9000,
    ]
    name = "it's %(name)s <b> [red]"
    bench.submit(name, [labels] * 2, min_count=2, target="closed")
    host = bench.host(trusted=True)
    (task,) = host.fetch()
    assert b"slash" not in task.data + task.workunit.encode()
    host.hand_in(task)
    bench.settle()
    ((items, count),) = bench.job(name).itemsets(contains=labels)
    assert (sorted(items), count) == (sorted(labels), 2)
    assert bench.sql("SELECT * FROM apriori.itemsets") == [(name, list(items), len(labels), 2, 1.0, False, 0)]


def test_queries_filter_rank_and_stream(bench, monkeypatch):
    monkeypatch.setattr(copying, "BATCH_BYTES", 500)
    bench.submit(baskets=[*BASKETS, ["rare"]])
    bench.work_off()
    expected = mined_locally(**EXPECTED)
    with ah.connect(bench.project.database_url) as by_url, ah.connect(bench.project.folder) as by_folder:
        job = by_url.job("job")
        assert sorted(found for batch in job.batches() for found in batch) == expected
        with_both = [found for found in expected if {"i1", "i2"} <= set(found[0])]
        assert sorted(job.itemsets(contains=["i1", "i2"])) == with_both
        top = by_folder.job("job").itemsets(contains="i1", limit=5).to_pandas()
        assert (
            top["count"].tolist() == sorted((n for items, n in expected if "i1" in items), reverse=True)[:5]
        )
        assert len(job.itemsets(contains=["rare"])) == 0
        for typo in ("i99", "i1\0"):
            with pytest.raises(InputError, match="no item"):
                job.itemsets(contains=[typo])


def test_an_analyst_needs_only_the_views(bench):
    bench.submit()
    bench.work_off()
    grants = (
        "GRANT USAGE ON SCHEMA apriori TO analyst; GRANT SELECT ON ALL TABLES IN SCHEMA apriori TO analyst"
    )
    found = bench.sql(
        f"CREATE ROLE analyst; {grants}; SET LOCAL ROLE analyst; SELECT items, count FROM apriori.itemsets"
    )
    assert sorted((tuple(items), count) for items, count in found) == mined_locally(**EXPECTED)


def test_nothing_of_an_unfinished_job_can_be_read(bench):
    bench.submit(workunits=4)
    host = bench.host(trusted=True)
    for task in host.fetch()[1:]:
        host.hand_in(task)
    bench.settle()
    status = bench.status()
    assert (status.state, status.workunits_open) == ("running", 1) and 0 < status.fraction_done < 1
    assert bench.sql("SELECT * FROM apriori.itemsets") == bench.sql("SELECT * FROM apriori.counts") == []
    assert bench.sql("SELECT state, itemsets FROM apriori.jobs") == [("running", None)]
    with pytest.raises(AprioriError, match="not complete"):
        bench.job()


def test_status_says_what_a_job_waits_for(bench):
    bench.submit()
    assert "a host to ask for work" in bench.status().remark
    first, second = bench.host(), bench.host()
    first.hand_in(first.fetch()[0], b"nonsense")
    bench.settle()
    assert "an invalid result" in bench.status().remark
    bench.work_off(first)
    assert "another volunteer" in bench.status().remark
    second.fetch()
    assert "tasks out on hosts (1" in bench.status().remark


def test_a_task_past_its_deadline_is_sent_again_and_a_late_result_counts(bench):
    bench.submit()
    late, silent, prompt = bench.host(), bench.host(), bench.host()
    (task,) = late.fetch()
    assert silent.fetch() and not prompt.fetch()
    bench.sql("UPDATE tasks SET deadline = now()")
    bench.work_off(prompt)
    late.hand_in(task)
    bench.work_off(prompt)
    assert_right(bench)


def test_an_idle_host_gets_what_others_are_late_with_long_before_the_deadline(bench):
    bench.submit()
    silent, slow, idle, other = (bench.host() for _ in range(4))
    assert silent.fetch() and slow.fetch() and not idle.fetch()
    bench.sql(f"UPDATE tasks SET late_at = now() WHERE host_id = {silent.id}")
    bench.settle()
    assert not idle.fetch(wanted=0, cpu_req_secs=1000)
    assert idle.do_work() and not other.fetch()
    bench.sql("UPDATE tasks SET late_at = now()")
    bench.work_off(other)
    assert_right(bench)


def test_a_new_job_need_not_wait_for_an_old_one(bench):
    bench.submit("old", made_baskets(items=24), workunits=80)
    bench.submit("new", made_baskets(seed=2, items=24), workunits=80)
    host = bench.host()
    assert len({host.fetch(wanted=1)[0].workunit.assignment for _ in range(24)}) == 2


def test_a_lost_reply_and_a_report_without_a_file_are_made_good(bench):
    bench.submit()
    host = bench.host(trusted=True)
    host.contact(wanted=1)
    host.contact()
    bench.settle()
    host.report(host.fetch()[0])
    bench.work_off(host)
    assert_right(bench)


def test_a_worker_keeps_its_task_only_while_it_stays_in_touch(bench):
    bench.submit()
    worker, other = bench.host(trusted=True), bench.host(trusted=True)
    assert worker.fetch(platform=WORKER_PLATFORM)
    bench.sql("UPDATE tasks SET deadline = now()")
    worker.contact(platform=WORKER_PLATFORM)
    bench.settle()
    assert not other.fetch()
    bench.sql("UPDATE tasks SET deadline = now()")
    bench.work_off(other)
    assert_right(bench)


def test_a_trusted_host_finishes_what_volunteers_sit_on(bench):
    bench.submit()
    assert bench.host().fetch() and bench.host().fetch()
    bench.work_off()
    assert_right(bench)


def test_a_result_is_merged_exactly_once(bench, monkeypatch, results_as_files):
    bench.submit(workunits=2)
    host = bench.host(trusted=True)
    first, *others = host.fetch()
    host.hand_in(first)
    host.report(first)
    bench.validate()
    append = merging.partitions.append
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(merging.partitions, "append", lambda *arguments: append(*arguments) or 1 / 0)
        bench.merge()
    assert bench.merge()
    bench.sql("UPDATE offers SET closed = false")
    assert bench.merge()
    for task in others:
        host.hand_in(task)
    bench.settle()
    assert_right(bench)


def test_a_validated_file_that_vanishes_is_mined_again(bench, results_as_files):
    bench.submit()
    host = bench.host(trusted=True)
    host.do_work()
    bench.validate()
    next(bench.project.uploads.iterdir()).unlink()
    bench.work_off(host)
    assert_right(bench)


def test_workunits_are_made_lazily_and_remainders_come_back(bench, monkeypatch, results_as_files):
    monkeypatch.setattr(generating, "BATCH_WORKUNITS", 2)
    monkeypatch.setattr(generating, "ENOUGH_OPEN_WORKUNITS", 3)
    monkeypatch.setattr(submitting, "OUTPUT_BUDGET_BYTES", 2000)
    bench.submit()
    bench.settle()
    assert bench.status().workunits_open == 4
    host = bench.host(trusted=True)
    for task in host.fetch():
        smaller = replace(task.workunit.assignment, budget_bytes=200)
        host.hand_in(
            task, replace(task, workunit=replace(task.workunit, assignment=smaller)).result().encode()
        )
    bench.work_off(host)
    assert_right(bench)
    assert bench.sql("SELECT bool_or(mined_until < stop) FROM workunits") == [(True,)]
    assert not list(bench.project.uploads.iterdir())


def test_a_workunit_that_is_too_much_is_split(bench):
    bench.submit()
    host = bench.host(trusted=True)
    host.report(host.fetch()[0], Exit.TIME_LIMIT.value)
    bench.settle()
    assert bench.status().workunits_open > 1
    bench.work_off(host)
    assert_right(bench)


@pytest.mark.parametrize(("exit_status", "why"), [(1, "exit status 1: boom"), (198, "cannot be split")])
def test_repeated_failures_stop_the_job_and_say_why(bench, exit_status, why):
    bench.submit(baskets=[["a"]], min_count=1)
    host = bench.host(trusted=True)
    while tasks := host.fetch():
        for task in tasks:
            host.report(task, exit_status, "boom")
        bench.settle()
    assert bench.status().state == "failed" and why in bench.status().remark
    with pytest.raises(AprioriError, match=why):
        bench.job()


@pytest.mark.parametrize(
    "damage", ["DELETE FROM workunits WHERE start = '{}'", "DELETE FROM itemsets_1 WHERE count = 6"]
)
def test_a_job_with_a_hole_never_completes(bench, damage):
    bench.submit(workunits=3)
    bench.host(trusted=True).do_work()
    while bench.validate() | bench.merge():
        pass
    bench.sql(damage)
    bench.settle()
    assert bench.status().state == "failed" and bench.sql("SELECT * FROM apriori.itemsets") == []


def test_cancel_discards_late_results_and_delete_frees_name_and_space(bench):
    bench.submit(workunits=2)
    host = bench.host(trusted=True)
    task = host.fetch()[0]
    bench.cancel()
    host.hand_in(task)
    bench.settle()
    assert bench.status().state == "cancelled" and not bench.host().fetch()
    with pytest.raises(InputError, match="already ended"):
        bench.cancel()
    delete_job(bench.database, bench.grid, "job")
    bench.submit()
    bench.work_off()
    assert_right(bench)
    job = bench.job()
    delete_job(bench.database, bench.grid, "job")
    with pytest.raises(AprioriError, match="deleted"):
        job.itemsets()
    assert (
        bench.sql("SELECT FROM pg_tables WHERE tablename ~ 'itemsets_'")
        == bench.sql("SELECT FROM items")
        == []
    )
    assert {path.name.partition("_")[0] for path in bench.project.downloads.iterdir()} == {"apriori"}


def test_a_refused_job_leaves_nothing(bench):
    bench.submit()
    before = sorted(bench.project.downloads.iterdir())
    with pytest.raises(InputError, match="already is a job"):
        bench.submit(baskets=made_baskets(seed=2))
    with pytest.raises(TooLargeError, match="--target closed"):
        bench.submit("huge", [range(60)] * 2, min_count=2)
    assert bench.sql("SELECT name FROM jobs") == [("job",)]
    assert sorted(bench.project.downloads.iterdir()) == before


def test_a_list_that_the_databases_disk_has_no_room_for_is_refused(bench, monkeypatch):
    ((folder,),) = bench.sql("SHOW data_directory")
    free = {folder: 1000}
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free[str(path)]))
    with pytest.raises(TooLargeError, match="free for the database"):
        bench.submit()
    bench.submit("counted", listing=False)
    free[folder] = 10**9
    bench.submit()
    bench.work_off()
    free[folder] = 1000
    with pytest.raises(TooLargeError, match="for the database"):
        bench.job().save_rules(min_confidence=0.1)
