"""The SQL functions, held to plain Python on the same itemsets."""

import json
import random
from itertools import combinations

import pytest
from sqlalchemy.exc import DBAPIError

from apriori_home.errors import InputError
from apriori_home.store.results import reading
from grid.support import BASKETS, made_baskets, mined_locally

# Enough sets for several bands; the long baskets make most of their counts tie.
MANY = [*made_baskets(2, 200, 16, 0.6), *[[f"t{item}" for item in range(13)] + ["i0"]] * 7, ["rare"]]
ORDERS = {
    "count": lambda items, count: (-count, len(items), items),
    "shortest": lambda items, count: (len(items), -count, items),
    "longest": lambda items, count: (-len(items), -count, items),
}


def searched(
    sets, contains=(), within=None, min_length=0, max_length=99, sort_by="count", limit=None, offset=0
):
    fitting = [
        (items, count)
        for items, count in sets
        if min_length <= len(items) <= max_length
        and all(item in items for item in contains)
        and (within is None or all(item in within for item in items))
    ]
    return sorted(fitting, key=lambda found: ORDERS[sort_by](*found))[offset:][:limit]


def true_count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def ask(bench, statement, *parameters):
    with bench.database.transaction() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(statement, parameters)]


@pytest.mark.parametrize(
    "asked",
    [{}, {"target": "closed"}, {"min_length": 4, "require": "i0", "exclude": "i3"}],
    ids=["all", "closed", "narrowed"],
)
def test_searches_agree_with_plain_python(bench, mined, asked):
    job, sets = mined("job", MANY, min_count=5, **asked), mined_locally(MANY, min_count=5, **asked)
    assert len(bench.sql("SELECT FROM bands")) > 1
    labels, chance = sorted({item for basket in MANY for item in basket}), random.Random(7)
    for _ in range(60):
        choices = {
            "contains": chance.sample(labels, chance.choice([1, 1, 2])),
            "within": chance.sample(labels, chance.choice([0, 5, 12, 15, 25])),
            "min_length": chance.randint(0, 7),
            "max_length": chance.randint(1, 12),
            "sort_by": chance.choice(list(ORDERS)),
            "offset": chance.choice([1, 30, 2000]),
        }
        options = {name: value for name, value in choices.items() if chance.random() < 0.4}
        options["limit"] = chance.choice([0, 1, 2, 8, 50, 3000, None])
        assert list(job.itemsets(**options)) == searched(sets, **options), options


def test_functions_give_the_rows_of_the_view(bench, mined):
    mined()
    for function, operator, items in [
        ("supersets", "@>", ["i2", "i1"]),
        ("subsets", "<@", ["i1", "i5", "i7", "new"]),
    ]:
        found = ask(bench, f"SELECT * FROM apriori.{function}('job', %s)", items)
        assert len(found) > 2 and found == ask(
            bench,
            f"SELECT * FROM apriori.itemsets WHERE items {operator} %s ORDER BY count DESC, length, items",
            items,
        )
        assert ask(bench, f"SELECT * FROM apriori.{function}('job', %s, 2)", items) == found[:2]
        assert ask(bench, f"SELECT * FROM apriori.{function}('job', NULL)") == []


def test_a_search_reads_few_rows(bench, mined):
    total = mined("job", MANY, min_count=5).counts().total
    for search in (
        "supersets('job', '{t3}', 10)",
        "supersets('job', '{i0}', 10)",
        "subsets('job', '{i0,t1}')",
    ):
        read = (
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'itemsets_1'"
        )
        with bench.database.transaction() as connection:
            before = connection.exec_driver_sql(read).scalar()
            assert connection.exec_driver_sql(f"SELECT * FROM apriori.{search}").all()
            assert connection.exec_driver_sql(read).scalar() - before < total / 10


def test_sets_too_long_for_an_index_row(mined):
    items = [f"{random.Random(item).random()}" for item in range(3000)]
    job = mined("job", [items, items[:2999]], min_count=1, target="closed")
    assert [len(found) for found, _ in job.itemsets(contains=items[5])] == [2999, 3000]
    assert job.count_of(items) == 1


def test_a_count_is_right_or_null(mined):
    baskets = [[*basket, *["twin"] * ("i1" in basket)] for basket in made_baskets(3, 40, 5, 0.6)]
    labels = ["i0", "i1", "i2", "i3", "i4", "twin"]
    candidates = [items for length in range(1, 7) for items in combinations(labels, length)]
    frequent = {items for items in candidates if true_count(baskets, items) >= 4}
    limits = [{}, {"max_length": 2}, {"min_length": 3}, {"require": "i0"}, {"exclude": "twin"}, {"top_k": 5}]
    for number, limit in enumerate(limits):
        for target in ("all", "closed", "maximal"):
            job = mined(f"{target} {number}", baskets, min_count=4, target=target, **limit)
            told = {items: count for items in candidates if (count := job.count_of(items)) is not None}
            assert told == {items: true_count(baskets, items) for items in told}, job
            assert told.keys() >= {items for items, _ in job.itemsets()}
            if not limit and target != "maximal":
                assert told.keys() == frequent
    assert mined("counted", baskets, listing=False).count_of("i0") is None
    assert job.count_of([]) == 40


def test_jobs_are_compared_by_labels(bench, mined):
    later = [[*basket, "a new item"] for basket in made_baskets(5)]
    first, _ = mined("first", min_count=12), mined("second", later, min_count=15, max_length=2, exclude="i4")
    ours = dict(mined_locally(min_count=12))
    theirs = dict(mined_locally(later, min_count=15, max_length=2, exclude="i4"))

    def reason(items):
        if items in theirs:
            return None if items in ours else "unknown item" if "a new item" in items else "infrequent"
        if len(items) > 2 or "i4" in items:
            return "not asked"
        return "higher threshold" if ours[items] < 15 else "infrequent"

    compared = {
        tuple(row["items"]): (row["count"], row["other_count"], row["reason"])
        for row in first.compare("second")
    }
    assert compared == {items: (ours.get(items), theirs.get(items), reason(items)) for items in ours | theirs}
    assert len({why for *_, why in compared.values()}) == 5
    only_ours = searched(found for found in ours.items() if found[0] not in theirs)
    assert list(first.itemsets(minus="second")) == only_ours
    assert ask(bench, "SELECT items, reason FROM apriori.difference('first', 'second', 30)") == [
        (list(items), reason(items)) for items, _ in only_ours[:30]
    ]
    assert len(first.itemsets(minus="first")) == 0


def test_the_question_is_kept_in_labels(bench, mined):
    mined(min_support="10%", target="closed", max_length=4, require="i3", exclude=["i7", "i10"])
    columns = "target, min_count, min_length, max_length, required, excluded, items, estimated"
    assert bench.sql(f"SELECT {columns} FROM apriori.jobs") == [
        ("closed", 6, 1, 4, ["i3"], ["i10", "i7"], 12, False)
    ]


def test_large_answers_get_the_same_labels(mined, monkeypatch):
    job = mined("job", [*BASKETS, ["a rare item"]])
    monkeypatch.setattr(reading, "_SMALL_ANSWER_BYTES", 0)
    assert list(job.itemsets()) == searched(mined_locally(min_count=6))


def test_mistakes_are_named(bench, mined):
    job = mined()
    bench.submit("running")
    for options, message in [
        ({"sort_by": "count; DROP TABLE jobs"}, "cannot be sorted"),
        ({"offset": -1}, "out of range"),
        ({"limit": 2**63}, "out of range"),
        ({"limit": 1.5}, "out of range"),
        ({"minus": "it's %s"}, "no job named"),
        ({"minus": ""}, "no job named"),
        ({"minus": "running"}, "no result"),
        ({"contains": "I1"}, "no item"),
    ]:
        with pytest.raises(InputError, match=message):
            job.itemsets(**options)
    with pytest.raises(DBAPIError, match="out of range"):
        bench.sql("SELECT * FROM apriori.supersets('job', '{i1}', -1)")


def test_the_command_asks_the_same(mined, command):
    job, _ = mined(target="closed", min_count=6), mined("other", min_count=12)

    def query(*options):
        done = command("query", "job", *options, "--format", "jsonl")
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    found, remark = query(
        "--contains", "i1", "--minus", "other", "--sort-by", "longest", "--offset", 2, "--limit", 9
    )
    expected = job.itemsets("i1", 9, minus="other", sort_by="longest", offset=2)
    assert [(tuple(row["items"]), row["count"]) for row in found] == list(
        expected
    ) and "different questions" in remark
    count = true_count(BASKETS, ["i1", "i2"])
    assert query("--count-of", "i1", "--count-of", "i2")[0] == [
        {"items": ["i1", "i2"], "count": count, "support": count / 60}
    ]
    assert query("--compare", "other", "--limit", 5)[0] == list(job.compare("other", 5))
    assert "does not go with --limit" in command.error("query", "job", "--count", "--limit", 3)
