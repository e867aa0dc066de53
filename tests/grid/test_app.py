"""The mining app: budgets, what it hands back, and resuming."""

from collections import Counter
from dataclasses import replace

import pytest

from apriori_client import app
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.splitter import Piece
from apriori_validator.checking import check_result
from grid.support import made_baskets, made_workunit, result_of

DENSE = made_baskets(baskets=40, items=16, density=0.7)


def mined_to_the_end(workunit, data):
    """Every result, when each range that is handed back becomes a workunit."""
    waiting, results = [workunit.classes], []
    while waiting:
        part = replace(workunit, classes=waiting.pop())
        results.append(result_of(part, data))
        check_result(results[-1].encode(), part)
        waiting += results[-1].returned
    return results


def sets_by_length(results):
    return sum((Counter(leaf.by_length) for result in results for leaf in result.mined), Counter())


def whole_count(workunit, data):
    return app.load_tree(workunit.assignment, data).count(WHOLE_SEARCH)


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_it_stays_within_its_output_budget_and_loses_nothing(target):
    workunit, data = made_workunit(DENSE, min_count=4, target=target, budget_bytes=8000)
    results = mined_to_the_end(workunit, data)
    assert len(results) > 1
    assert all(sum(leaf.budget_bytes for leaf in result.mined) <= 8000 for result in results)
    assert sets_by_length(results) == whole_count(workunit, data)


def test_a_class_that_overflows_against_its_estimate_comes_back_split(monkeypatch):
    monkeypatch.setattr(app, "split", lambda tree, classes, *_, **__: [Piece(classes, 0, 0, 0)])
    workunit, data = made_workunit(DENSE, min_count=4, budget_bytes=20_000)
    results = mined_to_the_end(workunit, data)
    assert not results[0].mined and len(results[0].returned) > 1
    assert sets_by_length(results) == whole_count(workunit, data)


def test_it_stops_at_its_cost_budget(monkeypatch):
    monkeypatch.setattr(app, "_SHORTEST_LEAF_SECONDS", 1e-5)
    workunit, data = made_workunit(DENSE, min_count=4, target="closed", listing=False, budget_seconds=5e-5)
    results = mined_to_the_end(workunit, data)
    assert results[0].mined and results[0].returned
    assert sets_by_length(results) == whole_count(workunit, data)


def test_resuming_gives_the_same_file_and_mines_only_the_rest(monkeypatch):
    workunit, data = made_workunit(DENSE, min_count=4, budget_bytes=200_000)
    steps = list(app.mine(app.load_tree(workunit.assignment, data), workunit))
    assert [step.fraction_done for step in steps] == sorted(step.fraction_done for step in steps)
    checkpoint, mine_leaf, asked = steps[0].result, app._mine_leaf, []
    monkeypatch.setattr(
        app, "_mine_leaf", lambda *arguments: asked.append(arguments[2]) or mine_leaf(*arguments)
    )
    assert result_of(workunit, data, checkpoint.mined).encode() == steps[-1].result.encode()
    assert asked[0].start == checkpoint.mined_until
