import math
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apriori_home.errors import TooLargeError
from apriori_home.mining.classes import PAST_LAST, WHOLE_SEARCH, ClassRange
from apriori_home.mining.kernels.layout import BITMAPS, LISTS, WORDS
from apriori_home.mining.planning import measure
from apriori_home.mining.reduction import item_counts, reduce_rows
from apriori_home.mining.search import Search, Target
from apriori_home.mining.splitter import bisect, split
from apriori_home.mining.threads import Team
from apriori_home.mining.tree import SearchTree
from brute_force import brute_force, tidset_eclat
from made_data import random_baskets, rows_of

N_ITEMS = 10
item_ids = st.integers(0, N_ITEMS - 1)
paths = st.lists(st.integers(0, 5), min_size=1, max_size=4).map(tuple)


@st.composite
def small_problems(draw):
    """Weights above 64 take the search through bitmaps, and the rest through single words."""
    baskets = draw(st.lists(st.sets(item_ids).map(list), max_size=25))
    heaviest = draw(st.sampled_from([1, 5, 300]))
    weights = [draw(st.integers(1, heaviest)) for _ in baskets]
    min_length = draw(st.sampled_from([1, 1, 2, 4]))
    chosen = draw(st.lists(item_ids, max_size=4, unique=True))
    n_required = draw(st.integers(0, min(len(chosen), 2)))
    search = Search(
        min_count=draw(st.integers(1, max(sum(weights) // 3, 1))),
        target=draw(st.sampled_from(Target)),
        min_length=min_length,
        max_length=draw(st.none() | st.integers(min_length, 6)),
        required=tuple(chosen[:n_required]),
        excluded=tuple(chosen[n_required:]),
    )
    repeated = [basket for basket, weight in zip(baskets, weights, strict=True) for _ in range(weight)]
    return SearchTree(rows_of(baskets, weights, N_ITEMS), search), brute_force(repeated, **vars(search))


def ranges_between(cuts):
    return [ClassRange(*bounds) for bounds in pairwise([(), *sorted(set(cuts)), (PAST_LAST,)])]


def assert_ranges_hold(tree, ranges, expected):
    assert WHOLE_SEARCH.is_tiled_by(ranges)
    listed = []
    for classes in ranges:
        found = tree.collect(classes, math.inf)
        assert tree.count(classes) == found.by_length()
        listed += found
    assert sorted(listed) == sorted(expected.items())


@settings(max_examples=600)
@given(small_problems(), st.lists(paths, max_size=6))
def test_any_cuts_give_the_brute_force_answer(problem, cuts):
    assert_ranges_hold(problem[0], ranges_between(cuts), problem[1])


@settings(max_examples=150)
@given(small_problems(), st.sampled_from([1e-8, 3e-7]), st.booleans())
def test_the_splitters_cuts_give_the_brute_force_answer(problem, seconds, listing):
    tree, expected = problem
    pieces = list(split(tree, WHOLE_SEARCH, seconds, listing=listing))
    assert_ranges_hold(tree, [piece.classes for piece in pieces], expected)


@settings(max_examples=60)
@given(small_problems())
def test_bisecting_ends_at_single_itemsets(problem):
    tree, expected = problem

    def leaves(classes):
        if sum(tree.count(classes).values()) < 2:
            return [classes]
        parts = bisect(tree, classes)
        assert len(parts) > 1
        return [leaf for part in parts for leaf in leaves(part)]

    assert_ranges_hold(tree, leaves(WHOLE_SEARCH), expected)


# Between them: occurrence lists within lists, rows of several words, long bitmaps and merging anew.
SHAPES = {
    "sparse": ({"n_baskets": 4000, "n_items": 1500, "length": 5, "skew": 1.0}, 3),
    "long rows": ({"n_baskets": 500, "n_items": 1500, "length": 25, "skew": 0.3}, 4),
    "wide": ({"n_baskets": 6000, "n_items": 150, "length": 30, "skew": 0.5}, 330),
    "dense": ({"n_baskets": 8000, "n_items": 30, "length": 30, "skew": 0.6}, 2000),
    "light branches": ({"n_baskets": 600, "n_items": 1300, "length": 50, "skew": 0.1}, 7),
    "few rows": ({"n_baskets": 50, "n_items": 500, "length": 60, "skew": 0.0}, 4),
}


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("shape", SHAPES)
def test_larger_data_in_every_form(shape, target):
    arguments, min_count = SHAPES[shape]
    baskets = random_baskets(seed=7, **arguments)
    expected = tidset_eclat(baskets, min_count, target)
    assert len(expected) > 400
    rows = rows_of(baskets)
    cuts = np.random.default_rng(1).integers(0, [25, 10, 5], (12, 3)).tolist()
    cuts = [tuple(cut[: 1 + index % 3]) for index, cut in enumerate(cuts)]
    assert_ranges_hold(SearchTree(rows, Search(min_count, target)), ranges_between(cuts), expected)

    required, *excluded = np.argsort(-item_counts(rows), kind="stable")[:3].tolist()
    narrowed = Search(min_count, target, 2, 3, (required,), tuple(excluded))
    selected = {
        items: count
        for items, count in expected.items()
        if required in items and not set(excluded) & set(items) and 2 <= len(items) <= 3
    }
    merged = reduce_rows(rows, np.arange(rows.n_items, dtype=np.int32))
    assert_ranges_hold(SearchTree(merged, narrowed), ranges_between(cuts), selected)


def test_the_shapes_reach_each_form_below_each_other():
    reached = set()
    for (arguments, min_count), target in product(SHAPES.values(), Target):
        tree = SearchTree(rows_of(random_baskets(seed=7, **arguments)), Search(min_count, target))
        miner = tree.miner()
        children = filter(None, (miner.child(tree.root, branch) for branch in range(tree.root.n_branches)))
        reached |= {(tree.root.node.form, child.node.form) for child in children if child.n_branches}
    assert reached >= {(LISTS, LISTS), (LISTS, BITMAPS), (LISTS, WORDS), (BITMAPS, BITMAPS), (BITMAPS, WORDS)}


def uneven_problem(seed):
    """Short weighted rows, and among them a few very long ones that overlap."""
    random = np.random.default_rng(seed)
    n_items, n_long = random.choice([150, 600, 3000]), random.choice([1, 3, 70])
    baskets = random_baskets(seed, random.choice([100, 700, 2500]), n_items, random.integers(3, 9), 0.7)
    weights = random.choice([1, 1, 1, 2, 5, 70], len(baskets)).tolist() if seed % 2 else [1] * len(baskets)
    baskets += [random.permutation(n_items)[: random.integers(120, 150)].tolist() for _ in range(n_long)]
    weights += random.choice([1, 1, 1, 1, 2], n_long).tolist()
    return baskets, weights


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("seed", range(8))
def test_uneven_data_at_the_lowest_threshold_that_is_quick(seed, target):
    baskets, weights = uneven_problem(seed)
    rows, min_count = rows_of(baskets, weights), 2
    while (size := measure(SearchTree(rows, Search(min_count)), 0.01)).itemsets > 6000 or not size.exact:
        min_count += 1 + min_count // 4
    repeated = [basket for basket, weight in zip(baskets, weights, strict=True) for _ in range(weight)]
    tree = SearchTree(rows, Search(min_count, target))
    assert_ranges_hold(tree, ranges_between([(9, 1), (60,)]), tidset_eclat(repeated, min_count, target))


def test_a_very_long_row_is_not_read_for_each_of_its_items():
    short = random_baskets(1, 5000, 8000, 8, 0.3)
    miners = []
    for baskets in short, [*short, range(8000)]:
        tree = SearchTree(rows_of(baskets), Search(3, Target.CLOSED))
        miners.append(tree.miner())
        tree.mine(miners[-1], WHOLE_SEARCH)
    assert miners[1].work < 3 * miners[0].work


@pytest.mark.parametrize("target", Target)
def test_threads_find_what_one_thread_finds(target):
    tree = SearchTree(rows_of(random_baskets(3, 20_000, 300, 12, 0.8)), Search(12, target))
    alone = tree.collect(WHOLE_SEARCH, math.inf)
    batches = sorted(Team(tree, 5).batches(1 << 14), key=lambda batch: batch[0])
    assert [itemset for _, found in batches for itemset in found] == list(alone)
    assert Team(tree, 3).count() == alone.by_length()
    shares = []
    assert Team(tree, 3, shares.append).count() == alone.by_length()
    assert shares == sorted(shares)


@settings(max_examples=300)
@given(small_problems(), st.booleans(), st.randoms(use_true_random=False))
def test_branches_given_away_are_mined_exactly_once(problem, listing, random):
    tree, expected = problem
    miner, waiting, listed = tree.miner(), [WHOLE_SEARCH], []
    output = miner.list_to(listed.extend, 1 << 14) if listing else None

    def share(miner):
        if random.random() < 0.3 and (classes := miner.give_away()):
            waiting.append(classes)
        miner.set_alarm(0, share)

    miner.set_alarm(0, share)
    while waiting:
        tree.mine(miner, waiting.pop())
    if listing:
        output.flush()
        assert sorted(listed) == sorted(expected.items())
    else:
        assert miner.by_length() == Counter(map(len, expected))


def test_counts_are_exact_beyond_64_bits():
    tree = SearchTree(rows_of([range(200), range(150, 300), range(150, 200)]), Search(1))
    expected = {k: math.comb(200, k) + math.comb(150, k) - math.comb(50, k) for k in range(1, 201)}
    assert tree.count(WHOLE_SEARCH) == expected
    assert Team(tree, 2).count() == expected


def test_weights_up_to_the_limit_are_exact():
    tree = SearchTree(rows_of([[0, 1], [0, 2], [1, 2]], [2**30 - 1, 2**29, 2**29 - 9]), Search(2**29))
    counts = {(0,): 3 * 2**29 - 1, (1,): 3 * 2**29 - 10, (2,): 2**30 - 9, (0, 1): 2**30 - 1, (0, 2): 2**29}
    assert dict(tree.collect(WHOLE_SEARCH, math.inf)) == counts


def test_one_basket_of_50_000_items():
    rows = rows_of([range(50_000), [7]])
    closed = SearchTree(rows, Search(1, Target.CLOSED)).collect(WHOLE_SEARCH, math.inf)
    assert dict(closed) == {(7,): 2, tuple(range(50_000)): 1}
    assert Team(SearchTree(rows, Search(1, max_length=3)), 2).count() == {
        length: math.comb(50_000, length) for length in (1, 2, 3)
    }


def test_all_subsets_of_a_long_basket_are_counted():
    by_length = SearchTree(rows_of([range(10_000), [7, 8]]), Search(1)).count(WHOLE_SEARCH)
    assert (sum(by_length.values()), by_length[5000]) == (2**10_000 - 1, math.comb(10_000, 5000))


def test_the_output_limit_is_exact():
    tree = SearchTree(rows_of([range(14)]), Search(1))
    size = tree.collect(WHOLE_SEARCH, math.inf).nbytes
    assert len(tree.collect(WHOLE_SEARCH, size)) == 2**14 - 1
    with pytest.raises(TooLargeError):
        tree.collect(WHOLE_SEARCH, size - 1)


def test_a_search_too_deep_is_refused():
    rows = rows_of([np.delete(np.arange(1100), missing) for missing in range(1100)])
    with pytest.raises(TooLargeError, match="1024 items deep"):
        SearchTree(rows, Search(1, Target.CLOSED)).count(WHOLE_SEARCH)


@given(st.lists(st.sets(item_ids).map(list)), st.permutations([-1, -1, -1, *range(N_ITEMS - 3)]))
def test_reduced_rows_are_the_renamed_baskets_merged(baskets, new_ids):
    rows = reduce_rows(rows_of(baskets, n_items=N_ITEMS), np.array(new_ids, np.int32))
    expected = Counter(tuple(sorted(new_ids[i] for i in basket if new_ids[i] >= 0)) for basket in baskets)
    del expected[()]
    contents = [tuple(rows.items[start:stop].tolist()) for start, stop in pairwise(rows.offsets)]
    assert sorted(zip(contents, rows.weights.tolist(), strict=True)) == sorted(expected.items())


@pytest.mark.parametrize("n_required", [0, 14, 15, 16, 30, 31, 32, 47, 95, 96, 450])
@pytest.mark.parametrize("target", Target)
def test_long_itemsets_are_listed_in_order(target, n_required):
    """Listing works on whole vectors, and sorts in several ways as sets grow."""
    ids = np.random.default_rng(n_required).permutation(500).tolist()
    always, tails = ids[:n_required], random_baskets(3, 12, 8, 8, 0.0)
    tails = [[ids[n_required + item] for item in tail] for tail in tails] + [[]]
    tree = SearchTree(
        rows_of([always + tail for tail in tails], n_items=500), Search(2, target, required=tuple(always))
    )
    expected = {tuple(sorted([*always, *items])): n for items, n in brute_force(tails, 2, target).items()}
    if always and target != "maximal":
        expected[tuple(sorted(always))] = len(tails)
    assert_ranges_hold(tree, ranges_between([(1, 1), (3,)]), expected)
