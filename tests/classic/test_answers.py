"""The classic miners against brute force, worked examples and known answers."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apriori_home.data.reading import read
from apriori_home.mining.classic import TARGETS, mine_classic
from apriori_home.mining.classic.driver import run_miner
from apriori_home.mining.classic.vertical import Member, difference, join
from apriori_home.mining.search import Search
from brute_force import brute_force
from made_data import rows_of
from shared_data import golden_rows, golden_summary, shared_file

ROOM = 1 << 30
N_ITEMS = 8
ACDTW = ["ACTW", "CDW", "ACTW", "ACDW", "ACDTW", "CDT"]

every_algorithm = pytest.mark.parametrize("algorithm", TARGETS)
items = st.integers(0, N_ITEMS - 1)
sparse_baskets = st.lists(items, unique=True)
dense_baskets = st.sets(items, max_size=2).map(lambda absent: sorted(set(range(N_ITEMS)) - absent))
weighted_baskets = st.lists(st.tuples(sparse_baskets | dense_baskets, st.integers(1, 3)), max_size=14)


def check_against_brute_force(algorithm, weighted, search):
    rows = rows_of([basket for basket, _ in weighted], [weight for _, weight in weighted], N_ITEMS)
    repeated = [basket for basket, weight in weighted for _ in range(weight)]
    expected = brute_force(repeated, **asdict(search))
    assert sorted(mine_classic(algorithm, rows, search, ROOM)) == sorted(expected.items())


def labelled(algorithm, data, min_count, **limits):
    labels = data.labels.to_pylist()
    found = mine_classic(algorithm, data.rows, Search(min_count, TARGETS[algorithm], **limits), ROOM)
    return [([labels[item] for item in itemset], count) for itemset, count in found]


@every_algorithm
@settings(max_examples=200)
@given(weighted=weighted_baskets, min_count=st.integers(1, 8))
def test_agrees_with_brute_force(algorithm, weighted, min_count):
    search = Search(min_count, TARGETS[algorithm])
    check_against_brute_force(algorithm, weighted, search)


@every_algorithm
@given(
    weighted=weighted_baskets,
    min_length=st.integers(1, 3),
    max_length=st.none() | st.integers(1, 10),
    required=st.lists(items, max_size=2).map(tuple),
    excluded=st.lists(items, max_size=2).map(tuple),
)
def test_filters_only_select(algorithm, weighted, min_length, max_length, required, excluded):
    search = Search(2, TARGETS[algorithm], min_length, max_length, required, excluded)
    check_against_brute_force(algorithm, weighted, search)


@every_algorithm
def test_worked_example(algorithm):
    by_count = {6: "C", 5: "W CW", 4: "A D T AC AW CD CT ACW", 3: "AT DW TW ACT ATW CDW CTW ACTW"}
    if algorithm == "charm":
        by_count = {6: "C", 5: "CW", 4: "CD CT ACW", 3: "CDW ACTW"}
    expected = [
        (list(itemset), count) for count, itemsets in by_count.items() for itemset in itemsets.split()
    ]
    assert sorted(labelled(algorithm, read(map(list, ACDTW)), 3)) == sorted(expected)


def test_diffsets_of_the_worked_example_in_alphabetical_order():
    diffsets = {}
    weights, all_tids = np.ones(7, np.int32), np.arange(1, 7, dtype=np.int32)

    def descend(prefix, members):
        for index, x in enumerate(members):
            diffsets[prefix + chr(x.item)] = "".join(map(str, x.tids))
            children = [join(x, y, True, weights) for y in members[index + 1 :]]
            descend(prefix + chr(x.item), [child for child in children if child.support >= 3])

    tidsets = {item: np.array([t for t in all_tids if item in ACDTW[t - 1]]) for item in "ACDTW"}
    descend("", [Member(ord(i), len(t), int(t.sum()), difference(all_tids, t)) for i, t in tidsets.items()])

    assert len(diffsets) == 19
    assert " ".join(f"{itemset}:{tids}" for itemset, tids in sorted(diffsets.items()) if tids) == (
        "A:26 ACT:4 AT:4 CD:13 CDW:6 CT:24 CTW:6 CW:6 D:13 DW:6 T:24 TW:6 W:6"
    )


@pytest.mark.parametrize(("algorithm", "entries"), [("eclat", 72), ("declat", 10)])
def test_entries_stored_for_the_worked_example_in_order_of_support(algorithm, entries):
    assert run_miner(algorithm, read(map(list, ACDTW)).rows, Search(3), ROOM).tids_stored == entries


def test_declat_keeps_tidsets_where_diffsets_would_be_larger():
    rows = read([item] for item in range(20)).rows
    assert run_miner("declat", rows, Search(1), ROOM).tids_stored == 20


SMALL_ANSWERS = [("chess", 2557), ("mushroom", 2438), ("retail", 441), ("BMS-WebView-1", 60)]


@pytest.mark.parametrize(
    ("algorithm", "name", "min_count"),
    [(algorithm, *case) for algorithm in TARGETS for case in SMALL_ANSWERS]
    + [("declat", "mushroom", 813), ("charm", "chess", 1598)],
)
def test_known_answers(algorithm, name, min_count):
    found = labelled(algorithm, read(shared_file(f"data/{name}.dat.xz")), min_count)
    assert golden_summary(found) == golden_rows()[name, min_count, TARGETS[algorithm]]


@every_algorithm
def test_two_long_baskets_are_no_trouble_when_closed_or_capped(algorithm):
    data = read(shared_file("cases/two-long-baskets.txt"))
    if algorithm == "charm":
        assert sorted((len(itemset), count) for itemset, count in labelled(algorithm, data, 2)) == [
            (1, 3),
            (40, 2),
        ]
    else:
        assert len(labelled(algorithm, data, 2, max_length=2)) == 820
