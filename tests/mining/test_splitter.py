import hashlib
import os
import subprocess
import sys
from itertools import islice

import pytest

from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.search import Search, Target
from apriori_home.mining.splitter import estimate, split
from apriori_home.mining.tree import SearchTree
from apriori_home.native.levels import best_level
from made_data import random_baskets, rows_of


@pytest.fixture(scope="module")
def dense():
    return rows_of(random_baskets(5, 4000, 50, 40, 0.6))


def digest_of_cuts():
    cuts = []
    for shape, min_count in [((4000, 50, 40, 0.6), 400), ((20_000, 900, 10, 0.9), 4)]:
        rows = rows_of(random_baskets(5, *shape))
        for target in Target:
            pieces = split(SearchTree(rows, Search(min_count, target)), WHOLE_SEARCH, 0.0002, listing=True)
            cuts.append([(piece.classes, piece.seconds.hex()) for piece in pieces])
    assert all(len(pieces) > 10 for pieces in cuts)
    return hashlib.sha256(repr(cuts).encode()).hexdigest()[:16]


def test_the_cuts_are_pinned():
    """Code that cuts differently is another app: its results do not validate against this one's."""
    assert digest_of_cuts() == "46644c5fa1a98d47"


@pytest.mark.parametrize("processor", ["generic", "x86-64-v3"])
def test_processors_with_fewer_instructions_cut_alike(tmp_path, processor):
    if processor != "generic" and "AVX2" not in best_level().needs:
        pytest.skip("this processor cannot run that code")
    environment = {**os.environ, "APRIORI_CPU": processor, "APRIORI_CACHE": str(tmp_path)}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    script = f"import runpy; print(runpy.run_path({__file__!r})['digest_of_cuts']())"
    child = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert child.stdout.strip() == digest_of_cuts()
    assert child.stderr.count("Compiling for this processor") == 1


@pytest.mark.parametrize("target", Target)
def test_estimates_are_near_the_truth_and_pieces_near_their_size(dense, target):
    tree = SearchTree(dense, Search(300, target))
    miner = tree.miner()
    tree.mine(miner, WHOLE_SEARCH)
    guess = estimate(tree, WHOLE_SEARCH, listing=False, effort=0.02)
    assert guess.itemsets == pytest.approx(sum(miner.by_length().values()), rel=0.4)
    assert guess.seconds == pytest.approx(miner.seconds, rel=0.4)

    pieces = list(split(tree, WHOLE_SEARCH, miner.seconds / 40, listing=False))
    assert 25 <= len(pieces) <= 60
    assert sum(piece.share for piece in pieces) == pytest.approx(1, abs=0.05)
    for piece in pieces:
        alone = tree.miner()
        tree.mine(alone, piece.classes)
        assert alone.seconds < 5 * miner.seconds / 40


def test_a_trillion_sets_with_one_tidset_are_cut_lazily_by_size():
    tree = SearchTree(rows_of([range(40)] * 2), Search(2))
    for piece in islice(split(tree, WHOLE_SEARCH, 3600, listing=True, max_bytes=1e6), 20):
        assert 0 < tree.collect(piece.classes, 1.3e6).nbytes == piece.bytes
