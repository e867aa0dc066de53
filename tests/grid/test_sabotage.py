"""Well-formed mischief and unlucky timing: none may spoil a job, or hold it up for ever."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import apriori_home as ah
from apriori_assimilator import merging
from apriori_client import app
from apriori_client.worker import Worker
from apriori_home.errors import TooLargeError
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import Exit
from apriori_home.grid.result import Leaf, Result
from apriori_home.mining.classes import WHOLE_SEARCH, ClassRange
from apriori_home.mining.kernels.layout import MAX_DEPTH
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search
from apriori_home.mining.splitter import DEEPEST_CUT
from apriori_home.store.jobs.lifecycle import queue_range
from apriori_server.accounts import restore_account
from apriori_server.builtin import contact
from apriori_validator import convicting, recounting
from apriori_validator.checking import check_result
from apriori_workgen import generating
from grid import lies
from grid.support import BASKETS, made_baskets, made_workunit, result_of
from grid.test_trust import FULL, assert_right, caught, lie_together


def cut_at(workunit, stop, mined=True):
    first, rest = ClassRange(workunit.classes.start, stop), ClassRange(stop, workunit.classes.stop)
    return Result(workunit, (Leaf(first, {}),), (rest,)) if mined else Result(workunit, (), (first, rest))


def test_a_job_that_is_locked_for_a_moment_misses_no_audit(bench, monkeypatch):
    bench.submit(order=FULL)
    lie_together([bench.host("one"), bench.host("two")], lies.omitted_set)
    bench.validate()
    hold = merging.hold_running_jobs

    def while_locked(*arguments):
        with bench.database.transaction() as other:
            other.exec_driver_sql("SELECT FROM jobs FOR UPDATE")
            return hold(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(merging, "hold_running_jobs", while_locked)
        bench.merge()
    bench.work_off()
    assert_right(bench)
    assert caught(bench) == {"one", "two"}


def test_colluders_cannot_hand_a_workunit_back_for_ever(bench):
    bench.submit(baskets=[["a", "b"]], min_count=1, min_length=3)
    shirkers = [bench.host(), bench.host()]
    for _ in range(20):
        lie_together(shirkers, lambda result: cut_at(result.workunit, (*result.workunit.classes.start, 0)))
        bench.settle()
    bench.audit()
    bench.settle()
    assert bench.status().state == "complete" and not caught(bench)


def test_a_large_range_that_was_often_handed_back_still_goes_to_volunteers(bench):
    bench.submit(workunits=8)
    bench.sql("DELETE FROM workunits")
    with bench.database.transaction() as connection:
        queue_range(connection, 1, WHOLE_SEARCH, 1, setbacks=99)
    bench.settle()
    assert len(bench.host().fetch()) >= 4


def test_colluders_cannot_multiply_workunits_without_end(bench, monkeypatch):
    monkeypatch.setattr(generating, "MOST_SETBACKS", 3)
    bench.submit()
    shirkers = [bench.host(), bench.host()]

    def halved(result):
        start, stop = result.workunit.classes
        middle = ((start or (1000,))[0] + stop[0]) // 2
        return cut_at(result.workunit, (middle,), mined=False)

    for _ in range(4):
        lie_together(shirkers, halved)
        bench.settle()
    assert not shirkers[0].fetch()
    bench.work_off()
    assert_right(bench)


@pytest.mark.parametrize("honest", [True, False])
def test_a_result_in_crumbs_costs_few_audits_and_is_still_all_audited(bench, honest):
    def crumbs(result):
        tree = app.load_tree(result.workunit.assignment, data.read_bytes())
        bounds = [(), *((position,) for position in range(200)), result.workunit.classes.stop]
        parts = [ClassRange(*ends) for ends in pairwise(bounds)]
        leaves = [Leaf(part, tree.count(part)) for part in parts]
        leaves[100] = leaves[100] if honest else Leaf(parts[100], {1: 1})
        return replace(result, mined=tuple(leaves))

    bench.submit(listing=False, order=FULL)
    (data,) = bench.project.downloads.glob("data_*")
    lie_together([bench.host(), bench.host()], crumbs)
    bench.work_off()
    assert bench.sql("SELECT count(*) < 20 FROM audits") == [(True,)]
    assert bench.job().counts() == ah.count(BASKETS, min_count=6) and bool(caught(bench)) != honest


def test_volunteers_cannot_drop_a_workunit_for_ever(bench):
    bench.submit()
    dropper = bench.host()
    for _ in range(20):
        for task in dropper.fetch():
            dropper.report(task, Exit.ABORTED_BY_VOLUNTEER.value)
        bench.settle()
    bench.work_off(dropper)
    assert_right(bench)


def test_a_result_may_not_cut_deeper_than_the_engine_can_follow():
    workunit, _ = made_workunit(min_count=6)
    check_result(cut_at(workunit, (0,) * (DEEPEST_CUT + 2)).encode(), workunit)
    with pytest.raises(MalformedError, match="too deep"):
        check_result(cut_at(workunit, (0,) * (MAX_DEPTH + 1)).encode(), workunit)


def test_a_job_that_cannot_be_cut_fails_and_lets_the_others_go_on(bench, monkeypatch):
    def too_deep(*_, **__):
        raise TooLargeError("the search goes too deep")

    bench.submit()
    bench.sql("INSERT INTO queued_ranges (job_id, start, stop, seconds) VALUES (1, '{}', '{1}', 1)")
    monkeypatch.setattr(generating, "split", too_deep)
    bench.settle()
    assert bench.status().state == "failed" and "too deep" in bench.status().remark


def test_a_job_whose_data_is_damaged_fails_and_says_so(bench):
    bench.submit()
    (data,) = bench.project.downloads.glob("data_*")
    data.write_bytes(data.read_bytes()[:-1])
    worker = Worker(str(bench.http.base_url), bench.host(trusted=True).key, threads=1)
    worker.run(stay=False, on_contact=bench.settle)
    assert bench.status().state == "failed" and "SHA-256" in bench.status().remark


def test_an_account_restored_in_mid_conviction_stays_shut_out(bench, monkeypatch):
    bench.submit()
    liar, transaction = bench.host("liar"), bench.database.transaction
    lie_together([liar], lies.wrong_counts)
    bench.validate()

    def after_restoring():
        with transaction() as connection:
            restore_account(connection, "liar")
        return transaction()

    with monkeypatch.context() as patch:
        patch.setattr(bench.database, "transaction", after_restoring)
        convicting.carry_out_convictions(bench.database)
    assert "shut out" in liar.contact().findtext("message", "")


def test_a_folder_among_the_uploads_does_not_stop_the_cleaner(bench):
    (bench.project.uploads / "lost+found").mkdir()
    (bench.project.uploads / "stale").touch()
    bench.settle()
    assert [path.name for path in bench.project.uploads.iterdir()] == ["lost+found"]


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
@pytest.mark.parametrize(
    "asked", [{"max_length": 2}, {"min_length": 3}, {"require": "i1"}, {"exclude": "i2"}, {"top_k": 5}]
)
def test_no_question_makes_an_honest_result_look_false(target, asked):
    workunit, data = made_workunit(made_baskets(2, 20, 8, 0.7), min_count=5, target=target, **asked)
    job, result = workunit.assignment, check_result(result_of(workunit, data).encode(), workunit)
    plain = recounting._Baskets(job.rows_from(data))
    for items, counts in (block for leaf in result.mined for block in leaf.blocks):
        for itemset, count in zip(items.tolist(), counts.tolist(), strict=True):
            assert plain.fault(itemset, count, job.search) is None


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_recounting_an_endless_itemset_takes_little_memory():
    n = 20_000
    plain = recounting._Baskets(Rows(np.arange(n + 1), np.arange(n, dtype=np.int32), np.ones(n, np.int32), n))
    items = list(range(n))
    assert peak_bytes(lambda: plain.fault(items, 1, Search(1))) < 1 << 20
    assert plain.fault(items, 1, Search(1))


def test_a_namespace_does_not_multiply_a_request():
    tags = "".join(f"<t{number}/>" for number in range(500))
    body = f"<scheduler_request><a xmlns='{'u' * 100_000}'>{tags}</a></scheduler_request>".encode()
    assert peak_bytes(lambda: contact.parse_contact(body)) < 20 * len(body)


def test_one_stderr_is_read_once_however_many_reports_point_to_it():
    first = "<result><name>a</name><stderr_out>boom</stderr_out></result>"
    more = "<result><name>b</name><stderr_out >0</stderr_out ></result>"
    reports = contact.parse_contact(f"<scheduler_request>{first}{more}</scheduler_request>".encode()).reports
    assert ["boom" in report.reason for report in reports] == [True, False]
