"""Liars, alone and together: recounts, audits, convictions, credit and the manifest."""

import hashlib
import json
import math
import random
from dataclasses import replace

import pytest

import apriori_home as ah
from apriori_client import app
from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import Exit
from apriori_home.grid.result import Leaf, Result
from apriori_home.mining.classes import ClassRange
from apriori_home.mining.splitter import bisect
from apriori_home.store.manifest import manifest, result_digest
from apriori_server.accounts import restore_account
from apriori_server.builtin import scheduler
from apriori_validator import auditing, recounting
from apriori_validator.examining import CREDIT_PER_SECOND
from apriori_validator.tallying import tally
from grid import lies
from grid.support import BASKETS, made_baskets, made_workunit, mined_locally, result_of

FULL, NEVER = {"audit_rate": 1}, 0.0


@pytest.fixture
def no_audits(monkeypatch):
    monkeypatch.setattr(auditing, "audit_rate", lambda *_: NEVER)


def assert_right(bench, name="job", **asked):
    assert sorted(bench.job(name).itemsets()) == mined_locally(**(asked or {"min_count": 6}))


def caught(bench):
    return {name for (name,) in bench.sql("SELECT name FROM accounts JOIN convictions ON account_id = id")}


def lie_together(hosts, lie):
    for host, tasks in [(host, host.fetch()) for host in hosts]:
        for task in tasks:
            host.hand_in(task, lie(task.result()).encode())


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
@pytest.mark.parametrize("seed", range(4))
def test_the_recount_passes_exactly_the_true_itemsets(target, seed):
    baskets = made_baskets(seed, baskets=25, items=7, density=0.6) * (1 + seed % 2)
    workunit, data = made_workunit(baskets, min_count=4, target=target)
    job = workunit.assignment
    tree, plain = app.load_tree(job, data), recounting._Baskets(job.rows_from(data))
    true = dict(tree.collect(workunit.classes, math.inf))
    frequent = app.load_tree(
        replace(job, search=replace(job.search, target=type(job.search.target).ALL)), data
    )
    for items, count in frequent.collect(workunit.classes, math.inf):
        assert (plain.fault(list(items), count, job.search) is None) == (items in true)
        assert plain.fault(list(items), count + 1, job.search)


@pytest.mark.parametrize("listing", [True, False])
def test_a_tally_depends_on_the_content_and_not_on_the_cuts(listing):
    workunit, data = made_workunit(listing=listing, min_count=6)
    whole, parts = (
        result_of(workunit, data),
        bisect(app.load_tree(workunit.assignment, data), workunit.classes),
    )
    leaves = [leaf for part in parts for leaf in result_of(replace(workunit, classes=part), data).mined]
    assert len(leaves) > 2 and tally(leaves, 5) == tally(whole.mined, 5) != tally(whole.mined, 6)
    for lie in [lies.one_wrong_count, lies.omitted_set, lies.invented_set] if listing else [lies.wrong_total]:
        assert tally(lie(whole).mined, 5) != tally(whole.mined, 5)


def test_a_false_count_shuts_its_account_out_at_once(bench):
    bench.submit(workunits=3)
    liar = bench.host("liar")
    task, held, *_ = liar.fetch()
    liar.hand_in(task, lies.wrong_counts(task.result()).encode())
    bench.settle()
    assert "shut out, since host 1 sent an itemset with a false count" in liar.contact().findtext("message")
    assert liar.upload(held, held.result().encode()) == -1
    bench.work_off(bench.host(), bench.host())
    assert_right(bench)
    assert caught(bench) == {"liar"}
    with bench.database.transaction() as connection:
        restore_account(connection, "liar")
    assert liar.contact().find("message") is None


def test_two_liars_cannot_outvote_or_frame_an_honest_host(bench, no_audits):
    bench.submit()
    honest, *liars = (bench.host(name) for name in ("honest", "one", "two"))
    honest.do_work()
    (first,) = liars[0].fetch()
    bench.sql("UPDATE tasks SET late_at = now()")
    bench.settle()
    (second,) = liars[1].fetch()
    for liar, task in zip(liars, (first, second), strict=True):
        liar.hand_in(task, lies.omitted_set(task.result()).encode())
    bench.settle()
    assert "volunteers disagree" in bench.status().remark and not bench.host().fetch()
    bench.work_off(honest)
    assert_right(bench)
    assert caught(bench) == {"one", "two"}


def test_a_true_result_that_is_cut_otherwise_convicts_nobody(bench):
    bench.submit()
    other_release = bench.host()
    (task,) = other_release.fetch()
    parts = bisect(app.load_tree(task.workunit.assignment, task.data), task.workunit.classes)
    leaves = (
        leaf for part in parts for leaf in result_of(replace(task.workunit, classes=part), task.data).mined
    )
    other_release.hand_in(task, Result(task.workunit, tuple(leaves), ()).encode())
    bench.work_off(bench.host())
    assert_right(bench)
    assert not caught(bench)


@pytest.mark.parametrize(
    "lie", [lies.one_wrong_count, lies.omitted_set, lies.invented_set, lies.nothing_found, lies.wrong_total]
)
def test_colluders_never_get_past_full_verification(bench, lie):
    bench.submit(listing=lie is not lies.wrong_total, workunits=3, order=FULL)
    lie_together([bench.host("one"), bench.host("two")], lie)
    bench.settle()
    assert bench.status().state == "running"
    bench.work_off(bench.host(), bench.host())
    assert bench.job().counts() == ah.count(BASKETS, min_count=6)
    if bench.job().listing:
        assert_right(bench)
    assert caught(bench) == {"one", "two"}
    assert "verification full" in str(bench.status().verification)
    assert bench.sql(
        "SELECT sum(credit) FROM standings WHERE account_id IN (SELECT account_id FROM convictions)"
    ) in ([(0,)], [(None,)])


def test_a_trusted_client_gets_enough_short_audits_to_fill_its_time(bench):
    bench.submit(workunits=8, order=FULL)
    bench.sql("UPDATE jobs SET workunit_seconds = 600")
    bench.host().do_work(), bench.host().do_work()
    bench.settle()
    assert len(bench.host(trusted=True).fetch(wanted=1, cpu_req_secs=20)) == bench.status().workunits_done > 4


def test_an_audit_that_is_handed_back_in_part_is_carried_on(bench):
    bench.submit(order=FULL)
    bench.host().do_work(), bench.host().do_work()
    bench.settle()
    assert "a trusted host to audit" in bench.status().remark and not bench.host().fetch()
    (task,) = bench.auditor.fetch()
    first, *_ = bisect(app.load_tree(task.workunit.assignment, task.data), task.workunit.classes)
    mined = result_of(replace(task.workunit, classes=first), task.data).mined
    rest = ClassRange(first.stop, task.workunit.classes.stop)
    bench.auditor.hand_in(task, Result(task.workunit, mined, (rest,)).encode())
    bench.work_off()
    assert_right(bench)
    assert bench.sql("SELECT passed FROM audits ORDER BY workunit_id") == [(None,), (True,)]


@pytest.mark.parametrize(
    "asked", [{"min_count": 6, "target": "closed"}, {"min_count": 5, "top_k": 9, "target": "maximal"}]
)
def test_a_complete_job_that_rests_on_a_liar_is_done_again(bench, no_audits, asked):
    bench.submit("old", workunits=4, **asked)
    bench.submit("untouched", made_baskets(seed=3))
    trusted = bench.host(trusted=True)
    tasks = trusted.fetch()
    by_size = sorted(
        tasks, key=lambda task: [other.workunit.assignment for other in tasks].count(task.workunit.assignment)
    )
    for task in by_size[:2]:
        trusted.hand_in(task)
    trusted.held.clear()
    trusted.contact()
    bench.settle()
    liars = [bench.host("one"), bench.host("two")]
    lie_together(liars, lies.nothing_found)
    bench.settle()
    assert sorted(bench.job("old").itemsets()) != mined_locally(**asked)
    opened_before = bench.job("old")
    opened_before.save_rules(min_confidence=0.5)

    bench.submit("new")
    lie_together(liars[:1], lies.wrong_counts)
    bench.settle()
    for read in (lambda: bench.job("old"), opened_before.counts, opened_before.itemsets):
        with pytest.raises(AprioriError, match="not complete"):
            read()
    assert bench.sql("SELECT DISTINCT job FROM apriori.itemsets") == [("untouched",)]
    assert bench.sql("SELECT FROM apriori.rules") == []
    assert "withdrawn, since a volunteer was caught" in str(bench.status("old").verification)
    bench.work_off()
    assert_right(bench, "old", **asked)
    assert bench.job("old").saving() is None


def test_a_result_that_was_validated_before_the_conviction_is_not_stored_after_it(bench, no_audits):
    bench.submit(workunits=2)
    one, two = bench.host("one"), bench.host("two")
    (first, last, *_), (same, *_) = one.fetch(), two.fetch()
    one.hand_in(first, lies.omitted_set(first.result()).encode())
    two.hand_in(same, lies.omitted_set(same.result()).encode())
    one.hand_in(last, lies.wrong_counts(last.result()).encode())
    bench.work_off()
    assert_right(bench)


@pytest.mark.parametrize(("experience", "rate"), [(0, 0.4), (1, 0.2), (3, 0.1), (9, 0.04), (1000, 0.04)])
@pytest.mark.parametrize("n_leaves", [1, 3, 200])
def test_each_leaf_is_audited_at_the_documented_rate(monkeypatch, experience, rate, n_leaves):
    monkeypatch.setattr(auditing, "_chance", random.Random(experience))
    result = Result(None, tuple(Leaf(number, {}) for number in range(n_leaves)), ())
    draws = 4000
    chosen = [auditing._chosen_leaves(result, 1, auditing.audit_rate(0.04, experience)) for _ in range(draws)]
    hits = sum(result.mined[-1] in list(leaves) for leaves in chosen)
    assert abs(hits / draws - rate) < 4 * math.sqrt(rate * (1 - rate) / draws)


def test_a_long_workunit_sent_as_one_leaf_is_always_audited():
    result = Result(None, (Leaf(0, {}),), ())
    assert all(list(auditing._chosen_leaves(result, 25, 0.04)) for _ in range(100))


def test_new_hosts_are_audited_most(bench, monkeypatch):
    seen = []
    monkeypatch.setattr(auditing, "audit_rate", lambda _, experience: seen.append(experience) or NEVER)
    bench.submit(workunits=5)
    old, other = bench.host(), bench.host()
    for partner in (other, other, other, bench.host()):
        for host in (old, partner):
            host.hand_in(*host.fetch(wanted=1))
    bench.settle()
    assert sorted(seen) == [0, 0, 1, 2]


def test_by_default_colluders_are_audited_at_the_documented_rate_and_lose_all(bench, monkeypatch):
    monkeypatch.setattr(auditing, "_chance", random.Random(1))
    baskets, liars = made_baskets(items=30), [bench.host("one"), bench.host("two")]
    bench.submit(baskets=baskets, listing=False, workunits=150, min_count=4)
    while bench.status().workunits_open:
        lie_together(liars, lies.wrong_total)
        bench.settle()
    rates = [max(0.04, 0.4 / (1 + earlier)) for earlier in range(bench.status().workunits_done)]
    ((audits,),) = bench.sql("SELECT count(*) FROM audits")
    assert len(rates) > 100 and abs(audits - sum(rates)) < 2 * math.sqrt(sum(rates))
    bench.work_off()
    assert caught(bench) == {"one", "two"} and bench.job().counts() == ah.count(baskets, min_count=4)


@pytest.mark.parametrize("exit_status", [Exit.FAILURE, Exit.MEMORY_LIMIT])
def test_volunteers_cannot_fail_a_job(bench, exit_status):
    bench.submit(baskets=[["a", "b"]], min_count=1)
    vandals = [bench.host() for _ in range(6)]
    while failed := [(host, task) for host in vandals for task in host.fetch()]:
        for host, task in failed:
            host.report(task, exit_status.value)
        bench.settle()
    bench.work_off()
    assert len(bench.job().itemsets()) == 3


def test_an_account_that_only_fails_rests(bench):
    bench.submit(baskets=made_baskets(items=24), workunits=3 * scheduler.STRIKES)
    broken = bench.host()
    for task in broken.fetch(wanted=scheduler.STRIKES):
        broken.hand_in(task, b"garbage")
    bench.settle()
    assert bench.sql("SELECT DISTINCT failed_in_a_row FROM standings") == [(scheduler.STRIKES,)]
    reply = broken.contact(wanted=1)
    assert reply.find("result") is None and "for an hour" in reply.findtext("message") and not caught(bench)
    bench.sql("UPDATE standings SET changed_at = now() - interval '61 minutes'")
    assert broken.fetch(wanted=1)


def test_credit_is_the_servers_estimate_of_what_was_validated(bench, no_audits):
    bench.submit()
    bench.sql("UPDATE workunits SET seconds = 1000")

    def credit(host):
        reply = host.contact()
        assert reply.findtext("host_total_credit") == reply.findtext("user_total_credit")
        return float(reply.findtext("user_total_credit"))

    one, two = bench.host(), bench.host()
    one.do_work()
    bench.settle()
    assert credit(one) == 0
    two.do_work()
    bench.settle()
    assert credit(one) == credit(two) == pytest.approx(1000 * CREDIT_PER_SECOND)

    bench.submit("shirked")
    bench.sql("UPDATE workunits SET seconds = 1000")
    lie_together(
        [one, two],
        lambda result: Result(
            result.workunit,
            (Leaf(ClassRange((), (0,)), {}),),
            (ClassRange((0,), result.workunit.classes.stop),),
        ),
    )
    bench.settle()
    assert credit(one) == pytest.approx(1000 * CREDIT_PER_SECOND, rel=1e-3)
    assert bench.sql("SELECT DISTINCT valid FROM standings") == [(2,)]


def plain_digest(itemsets):
    """As the docs define it."""
    lines = (f"{count:x} {json.dumps(sorted(items))}" for items, count in itemsets)
    return f"{sum(int.from_bytes(hashlib.sha256(line.encode()).digest()) for line in lines) % 2**256:064x}"


@pytest.mark.parametrize("labels", [[9, 10, 100, -1, 2], ["é", "z", "\U0001f600", "\uffee", 'a"\n{0}', "Z"]])
@pytest.mark.parametrize("min_count", [1, 99])
def test_the_digest_is_the_documented_one(labels, min_count):
    found = ah.mine([labels[:length] for length in range(7)] * 5, min_count=min_count)
    assert result_digest(found) == plain_digest(found)


def test_the_manifest_is_the_same_for_the_same_data_and_answer(bench):
    for name, workunits in [("one", 1), ("two", 5)]:
        bench.submit(name, workunits=workunits, order=FULL, min_count=6, require="i1")
    bench.submit("other", [*BASKETS[1:], ["i1"]], listing=False)
    with pytest.raises(AprioriError, match="not complete"):
        manifest(bench.database, "one")
    bench.work_off(bench.host(), bench.host())
    one, two, other = (
        json.loads(json.dumps(manifest(bench.database, name))) for name in ("one", "two", "other")
    )
    assert (one["data"], one["result"], one["question"]) == (two["data"], two["result"], two["question"])
    assert one["data"]["sha256"] != other["data"]["sha256"] and one["question"]["required"] == ["i1"]
    assert one["result"]["digest"] == result_digest(ah.mine(BASKETS, min_count=6, require="i1"))
    by_length = other["result"]["by_length"].items()
    assert other["result"]["digest"] == plain_digest(([length], int(sets)) for length, sets in by_length)
    assert (one["verification"]["mode"], one["verification"]["audits_passed"]) == ("full", 1)
    assert other["result"]["itemsets"] == str(ah.count([*BASKETS[1:], ["i1"]], min_count=6).total)
