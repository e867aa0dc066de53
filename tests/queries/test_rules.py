import html
import json
import re
from contextlib import closing

import psycopg2
import pytest

import apriori_home as ah
from apriori_home.errors import AprioriError, InputError
from apriori_home.rules.options import Measure
from apriori_home.store.jobs.lifecycle import delete_job, find_job
from apriori_home.store.jobs.revoking import reopen_job
from grid.support import made_baskets

# The bag in every basket and the twin of i1 give undefined and infinite measures.
BASKETS = [[*basket, "bag", *["twin"] * ("i1" in basket)] for basket in made_baskets(4, 80, 6)] + [
    ["bag", "odd"]
]


def local_rules(**options):
    return ah.mine(BASKETS, min_count=8).rules(**options)


def rows_of(rules):
    return rules.to_arrow().to_pylist()


def sql_rows(bench, statement):
    with bench.database.transaction() as connection:
        rows = [row._asdict() for row in connection.exec_driver_sql(statement)]
    return [{name: value for name, value in row.items() if name != "job"} for row in rows]


def assert_close(rows, expected):
    """Equal, but for the last bits of what passes through exp."""
    assert len(rows) == len(expected) > 0
    for row, other in zip(rows, expected, strict=True):
        assert row == other | {
            name: pytest.approx(other[name], rel=1e-12) for name in ("p_value", "raw_p_value")
        }


def test_rules_of_any_result_are_those_of_the_file(mined):
    baskets = [*BASKETS, ["rare"], []]  # the stored rows lack these two
    questions = [{}, {"target": "closed"}, {"target": "maximal"}, {"target": "maximal", "top_k": 3}]
    for number, asked in enumerate(
        [*questions, {"min_length": 3, "require": "i2", "exclude": "i0"}, {"top_k": 30}]
    ):
        job = mined(str(number), baskets, min_count=8, **asked)
        expected = rows_of(ah.mine(baskets, min_count=8, **asked).rules(min_confidence=0.6, sort_by="lift"))
        assert_close(rows_of(job.rules(min_confidence=0.6, sort_by="lift")), expected)
        assert_close(rows_of(job.itemsets().rules(min_confidence=0.6, sort_by="lift")), expected)
        for fewer in [
            {"min_count": 14, "drop_redundant": True},
            {"min_support": 0.12, "max_length": 3},
            {"max_antecedent_length": 2, "max_consequent_length": 1},
        ]:
            expected = rows_of(ah.mine(baskets, min_count=8, **asked).rules(**fewer, sort_by="lift"))
            assert rows_of(job.rules(**fewer, sort_by="lift")) == expected


def test_rules_of_a_selection_are_recounted(mined):
    job = mined("job", BASKETS, min_count=8)
    rules = job.itemsets(contains="i2", limit=9).rules(sort_by="lift")
    everything = rows_of(local_rules())
    assert len(rules) > 9 and all(row in everything for row in rows_of(rules))


def test_sql_measures_and_ranks_as_python_does(bench, mined):
    job, expected = mined("job", BASKETS, min_count=8), local_rules(min_confidence=0.5)
    assert job.save_rules(min_confidence=0.5) == len(expected)
    assert {None, float("inf")} <= set(expected.to_arrow()["conviction"].to_pylist())
    for measure in Measure:
        ranked = rows_of(expected.ranked(measure))
        assert_close(
            sql_rows(bench, f"SELECT * FROM apriori.search_rules('job', sort_by => '{measure}')"), ranked
        )
        assert_close(rows_of(job.saved_rules(sort_by=measure, limit=20, offset=5)), ranked[5:25])
    in_order = "ORDER BY antecedent, consequent"
    assert sql_rows(bench, f"SELECT * FROM apriori.rules {in_order}") == sql_rows(
        bench, f"SELECT * FROM apriori.search_rules('job') {in_order}"
    )


def test_saved_rules_are_searched_by_item(bench, mined, command):
    job, expected = mined("job", BASKETS, min_count=8), local_rules(min_confidence=0.5, sort_by="lift")
    command("save-rules", "job", "--min-confidence", "50%")
    assert list(job.saved_rules(["i1", "i2"])) == [
        r for r in expected if {"i1", "i2"} <= {*r.antecedent, *r.consequent}
    ]
    one_way = [rule for rule in expected if "i1" in rule.antecedent and "twin" in rule.consequent]
    assert list(job.saved_rules(antecedent_has="i1", consequent_has="twin")) == one_way != []
    assert len(job.saved_rules("odd")) == 0
    with_twin = [rule for rule in expected if "twin" in rule.antecedent + rule.consequent]
    for offset in (3, len(with_twin) - 2):
        assert list(job.saved_rules("twin", limit=5, offset=offset)) == with_twin[offset:][:5]
    advice = expected.recommend(["i1", "i3", "odd"])
    assert list(job.recommend(["i1", "i3", "odd", "new"])) == list(advice)
    assert_close(sql_rows(bench, "SELECT * FROM apriori.recommend('job', '{i1,i3,odd}')"), rows_of(advice))
    for options, rules in [(["--rules"], expected), (["--recommend", "i1", "--recommend", "i3"], advice)]:
        lines = command("query", "job", *options, "--format", "jsonl").stdout.splitlines()
        assert [tuple(json.loads(line)["antecedent"]) for line in lines] == [
            rule.antecedent for rule in rules
        ]
    assert "No rule knows of 'I3'." in command("query", "job", "--recommend", "I3").stderr


def test_saving_replaces_all_or_nothing(bench, mined, monkeypatch):
    job = mined("job", BASKETS, min_count=8)
    assert job.saving() is None
    with pytest.raises(InputError, match="save-rules job"):
        job.saved_rules()
    with closing(psycopg2.connect(bench.project.database_url)) as plain:
        plain.cursor().execute("SELECT * FROM apriori.rules WHERE job = 'job'")
        assert "save-rules job" in plain.notices[0]
    before = job.save_rules(min_confidence=0.5)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("apriori_home.store.results.saving_rules._append", lambda *_: 1 / 0)
        job.save_rules(min_confidence=0.9)
    with job._reader.transaction() as (earlier_reader, _):
        assert job.save_rules(min_confidence="90%", limit=7) == 7
        assert (
            earlier_reader.exec_driver_sql("SELECT count(*) FROM apriori.search_rules('job')").scalar()
            == before
        )
    assert job.saving()[:2] == (7, {"min_confidence": "90%", "limit": 7}) and len(job.saved_rules()) == 7
    assert job.save_rules(min_lift=1000) == len(job.saved_rules()) == 0
    delete_job(bench.database, bench.grid, "job")
    assert (
        bench.sql("SELECT FROM pg_tables WHERE tablename ~ '^rules_'")
        == bench.sql("SELECT FROM data_parts")
        == []
    )


@pytest.mark.parametrize("is_complete_again", [False, True])
def test_rules_of_itemsets_that_were_withdrawn_meanwhile_are_not_saved(
    bench, mined, monkeypatch, is_complete_again
):
    job = mined()
    find = job.rule_finder

    def find_then_reopen(options):
        finder = find(options)
        with bench.database.transaction() as connection:
            reopen_job(connection, find_job(connection, "job"))
        if is_complete_again:
            bench.settle()
        return finder

    with monkeypatch.context() as patch, pytest.raises(AprioriError, match="changed while it was read"):
        patch.setattr(job, "rule_finder", find_then_reopen)
        job.save_rules(min_confidence=0.5)
    bench.settle()
    assert job.saving() is None and job.save_rules(min_confidence=0.5) > 0


def test_slips_are_named_and_cost_no_saved_rule(mined, caplog):
    job = mined()
    saved = job.save_rules(min_confidence=0.6)
    with pytest.raises(InputError, match="give --recommend to `query`"):
        job.save_rules(recommend="i99")
    with pytest.raises(InputError, match="did you mean 'i1'"):
        job.saved_rules(contains="I1")
    assert len(job.recommend(["i1", "i99"])) == len(job.recommend(["i1"])) and "'i99'" in caplog.text
    assert job.saving().rules == saved > 0


def test_a_job_without_its_data_says_so(bench, mined, monkeypatch):
    monkeypatch.setattr("apriori_home.store.jobs.data_files.PART_BYTES", 50)
    whole, maximal = (
        mined("all", BASKETS, min_count=8),
        mined("maximal", BASKETS, min_count=8, target="maximal"),
    )
    assert len(maximal.rules()) == len(local_rules())
    bench.sql("DELETE FROM data_parts")
    assert len(whole.rules()) == len(local_rules())
    with pytest.raises(InputError, match="before jobs kept their data"):
        maximal.rules()


def test_query_writes_reports(mined, command, tmp_path):
    job, report = mined(), tmp_path / "report.html"
    n_rules = job.save_rules(min_confidence=0.5)
    for options, noun, total in [
        (["--count"], "Itemsets", job.counts().total),
        (["--rules", "--sort-by", "confidence"], "Rules", n_rules),
        (["--contains", "i1"], "Itemsets", len(job.itemsets(contains="i1"))),
    ]:
        command("query", "job", *options, "-o", report)
        text = html.unescape(re.sub(r"(<[^>]*>|\s)+", " ", report.read_text()))
        assert f" {noun} {total:,} " in text
    assert "; --contains 'i1'" in text
    assert "a report shows" in command.error("query", "job", "--count-of", "i1", "-o", report)
