"""The GPU engine, held to the CPU engine."""

import math
import random
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import apriori_home as ah
from apriori_home.errors import TooLargeError
from apriori_home.mining.classes import PAST_LAST, WHOLE_SEARCH, ClassRange
from apriori_home.mining.gpu import descent
from apriori_home.mining.gpu.engine import GpuTree
from apriori_home.mining.gpu.source import Kernel
from apriori_home.mining.kernels.layout import BITMAPS, LISTS, WORDS
from apriori_home.mining.search import Search, Target
from apriori_home.mining.tree import SearchTree
from gpu.cards import Watched, device_on, real_card
from made_data import random_baskets, rows_of
from shared_data import golden_rows, golden_summary, shared_file

# Baskets, items, length and skew; then the least support, as a share.
SHAPES = [
    ((25, 10, 6, 0.3), 0.08),
    ((40, 90, 14, 0.2), 0.06),
    ((120, 14, 14, 0.5), 0.15),
    ((900, 13, 16, 0.4), 0.25),
    ((500, 70, 12, 0.8), 0.04),
    ((300, 250, 5, 0.9), 0.008),
    ((100, 400, 12, 0.3), 0.02),
]


def random_tree(chance):
    shape, share = chance.choice(SHAPES)
    baskets, n_items = random_baskets(chance.random(), *shape), shape[1]
    # Items that follow from others make perfect extensions, and closures that belong to other branches.
    for _ in range(chance.choice([0, 2, 4])):
        causes = set(chance.sample(range(min(n_items, 12)), chance.choice([1, 2, 6])))
        baskets = [[*basket, n_items] if causes & set(basket) else basket for basket in baskets]
        n_items += 1
    heaviest = chance.choice([1, 1, 3, 100_000])
    weights = [chance.randint(1, heaviest) for _ in baskets]
    min_length, chosen = chance.choice([1, 1, 1, 3, 4]), chance.sample(range(8), chance.choice([0, 0, 1, 3]))
    search = Search(
        min_count=math.ceil(share * sum(weights) * chance.uniform(1, 1.5)),
        target=chance.choice(list(Target)),
        min_length=min_length,
        max_length=chance.choice([None, None, None, min_length, min_length + 2]),
        required=tuple(chosen[1:2]),
        excluded=tuple(chosen[::2]),
    )
    return SearchTree(rows_of(baskets, weights, n_items), search)


def random_ranges(chance):
    cuts = {
        tuple(chance.randrange(bound) for bound in (12, 5, 3)[: chance.randint(1, 3)])
        for _ in range(chance.choice([0, 1, 3]))
    }
    return [ClassRange(*bounds) for bounds in pairwise([(), *sorted(cuts), (PAST_LAST,)])]


def random_tuning(chance):
    return {
        "light_items": chance.choice([0, 6, 64, 64]),
        "light_quads": chance.choice([1, 16]),
        "wide_branches": chance.choice([1, 4, 32]),
        "wide_quads": chance.choice([1, 8]),
        "slice_quads": chance.choice([1, 3, 256]),
        "shrink_percent": chance.choice([0, 0, 100]),
    }


def assert_same(tree, device, ranges=(WHOLE_SEARCH,)):
    on_gpu = GpuTree(tree, device)
    for classes in ranges:
        assert on_gpu.count(classes) == tree.count(classes)
        assert sorted(on_gpu.collect(classes, math.inf)) == sorted(tree.collect(classes, math.inf))


@pytest.mark.parametrize("seed", range(120))
def test_any_range_gives_the_sets_of_the_cpu(seed):
    chance = random.Random(seed)
    assert_same(random_tree(chance), device_on(Watched(seed), **random_tuning(chance)), random_ranges(chance))


@pytest.mark.parametrize("seed", range(1000, 1050))
def test_little_memory_and_short_launches_change_nothing(seed):
    chance = random.Random(seed)
    limits = {
        "first_budget": chance.choice([300, 5000, 10**6]),
        "longest_task": chance.choice([600, 10**4, 10**7]),
    }
    card = Watched(seed, refuse_above=chance.choice([33_000, 33_000, 100_000]))
    assert_same(
        random_tree(chance), device_on(card, **random_tuning(chance), **limits), random_ranges(chance)
    )


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_branches_that_do_not_fit_go_back_to_the_cpu(depth, target, monkeypatch):
    depths, expand = set(), descent.Descent._expand

    def with_no_room_at_that_depth(self, levels):
        monkeypatch.setattr(descent, "MOST_LEVEL_WORDS", 0 if len(levels) == depth else 1 << 20)
        for event in expand(self, levels):
            if isinstance(event, descent.Unfit):
                depths.add(len(event.path))
            yield event

    monkeypatch.setattr(descent.Descent, "_expand", with_no_room_at_that_depth)
    baskets = [[*basket, 20] if 0 in basket else basket for basket in random_baskets(3, 80, 10, 10, 0.2)]
    assert_same(SearchTree(rows_of(baskets), Search(7, target)), device_on(Watched()))
    assert depths == {depth}


def test_sparse_rows_without_a_frequent_pair():
    tree = SearchTree(rows_of([[item] for item in range(300)] * 2), Search(2, Target.MAXIMAL))
    assert tree.root.node.form == LISTS
    assert_same(tree, device_on(Watched()))


# Baskets, the minimum count, the root's form, and kernels that must work.
USUAL = {
    "sparse": ((4000, 1500, 5, 1.0), 4, LISTS, {Kernel.EXPAND_LISTS, Kernel.EXPAND_LIGHT}),
    "wide": ((5000, 100, 22, 0.5), 330, BITMAPS, {Kernel.COUNT_PAIRS, Kernel.EXPAND_HEAVY}),
    "dense": ((9000, 18, 36, 0.3), 3600, BITMAPS, {Kernel.PREPARE, Kernel.EXPAND_HEAVY, Kernel.EXPAND_LIGHT}),
    "few rows": ((50, 300, 40, 0.0), 4, WORDS, {Kernel.EXPAND_HEAVY, Kernel.EXPAND_LIGHT}),
}


@cache
def usual_rows(shape):
    return rows_of(random_baskets(7, *USUAL[shape][0]))


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("shape", USUAL)
def test_each_form_of_data_stays_on_the_device(shape, target, monkeypatch):
    _, min_count, form, kernels = USUAL[shape]
    tree, card = SearchTree(usual_rows(shape), Search(min_count, target)), Watched(1)
    assert tree.root.node.form == form
    monkeypatch.setattr("apriori_home.mining.miner.Miner.child", lambda *_: pytest.fail("the CPU descended"))
    assert_same(tree, device_on(card, 1 << 25, shrink_percent=100))
    assert kernels <= set(+card.finished)


def test_a_small_budget_makes_more_launches_of_the_same_tasks():
    tree, cards = SearchTree(usual_rows("few rows"), Search(4)), [Watched(), Watched()]
    for card, budget in zip(cards, [10**9, 1], strict=True):
        assert_same(tree, device_on(card, first_budget=budget))
    roomy, tight = (card.launches[Kernel.EXPAND_HEAVY] for card in cards)
    assert tight > 2 * roomy
    assert cards[0].finished[Kernel.EXPAND_HEAVY] == cards[1].finished[Kernel.EXPAND_HEAVY]


def test_counts_are_exact_beyond_64_bits():
    tree = SearchTree(rows_of([range(200), range(150, 300), range(100, 170), [0, 299]]), Search(1))
    counts = GpuTree(tree, device_on(Watched())).count(WHOLE_SEARCH)
    assert counts == tree.count(WHOLE_SEARCH)
    assert counts[100] > 2**190


@pytest.mark.parametrize("target", Target)
def test_weights_up_to_the_limit_are_exact(target):
    baskets = [[item for item in range(8) if item != missing] for missing in range(8)]
    weights = [2**30 + 5, *[2**27 - 1 - missing for missing in range(7)]]
    tree = SearchTree(rows_of(baskets, weights), Search(2**28, target))
    assert_same(tree, device_on(Watched(), shrink_percent=0))


@pytest.mark.parametrize("target", [Target.CLOSED, Target.MAXIMAL])
def test_sets_of_thousands_of_items(target):
    baskets = [range(3000), range(1000, 4000), range(2000, 5000), [0, 2500, 4999]]
    tree = SearchTree(rows_of(baskets), Search(1, target))
    assert_same(tree, device_on(Watched(), 1 << 24), [ClassRange((), (3,)), ClassRange((995,), (1003,))])


def test_the_output_limit_is_that_of_the_cpu():
    tree = SearchTree(usual_rows("sparse"), Search(8))
    on_gpu, expected = GpuTree(tree, device_on(Watched())), tree.collect(WHOLE_SEARCH, math.inf)
    with pytest.raises(TooLargeError):
        on_gpu.collect(WHOLE_SEARCH, expected.nbytes - 1)
    assert len(on_gpu.collect(WHOLE_SEARCH, expected.nbytes)) == len(expected)


def test_a_search_too_deep_is_refused_as_on_the_cpu():
    required = tuple(range(10, 1030))
    rows = rows_of([[*np.delete(np.arange(8), missing), *required] for missing in range(8)])
    device = device_on(Watched())
    assert_same(SearchTree(rows, Search(4, Target.CLOSED, required=required)), device)
    too_deep = SearchTree(rows, Search(3, Target.CLOSED, required=required))
    for tree in (too_deep, GpuTree(too_deep, device)):
        with pytest.raises(TooLargeError, match="1024 items deep"):
            tree.count(WHOLE_SEARCH)


def test_a_family_too_large_to_list_is_refused_as_on_the_cpu():
    tree = SearchTree(rows_of([range(1100), [2000]]), Search(1))
    for either in (tree, GpuTree(tree, device_on(Watched()))):
        with pytest.raises(TooLargeError, match="1024 items deep"):
            either.collect(ClassRange((0,), (1,)), math.inf)


GOLDEN = golden_rows()
QUICK_ON_THE_SHIM = {
    ("chess", 2557),
    ("mushroom", 2438),
    ("connect", 60802),
    ("retail", 441),
    ("BMS-WebView-1", 60),
}


@cache
def data_set(name):
    return ah.read(shared_file(f"data/{name}.dat.xz"))


@pytest.mark.parametrize(
    ("name", "min_count", "target"), [row for row in GOLDEN if real_card() or row[:2] in QUICK_ON_THE_SHIM]
)
def test_golden_row(name, min_count, target):
    tree = SearchTree(data_set(name).rows, Search(min_count, Target(target)))
    on_gpu, labels = GpuTree(tree, device_on(Watched(1), 1 << 30)), data_set(name).labels.to_pylist()
    found = [
        ([labels[item] for item in items], count) for items, count in on_gpu.collect(WHOLE_SEARCH, math.inf)
    ]
    assert golden_summary(found) == GOLDEN[name, min_count, target]
    assert on_gpu.count(WHOLE_SEARCH) == Counter(len(items) for items, _ in found)
