"""What the classic miners refuse, and how they stop."""

import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from apriori_home.data.reading import read
from apriori_home.errors import InputError, TooLargeError
from apriori_home.mining.classic import TARGETS, driver, mine_classic
from apriori_home.mining.search import Search, Target

ROOM = 1 << 30


def random_rows(n_rows, n_items, density):
    return read(np.random.default_rng(0).random((n_rows, n_items)) < density).rows


@pytest.fixture
def runs(monkeypatch):
    """The runs that miners are started on."""
    started, start = [], driver._run_interruptibly

    def note_and_start(miner, run, settings):
        started.append(run)
        start(miner, run, settings)

    monkeypatch.setattr(driver, "_run_interruptibly", note_and_start)
    return started


@pytest.mark.parametrize(
    ("algorithm", "target", "remedy"),
    [
        ("eclat", Target.CLOSED, "--algorithm auto or charm"),
        ("charm", Target.ALL, "--algorithm auto or apriori or eclat or declat"),
        ("declat", Target.MAXIMAL, "--algorithm auto"),
        ("fpgrowth", Target.ALL, "Choose from auto, apriori"),
    ],
)
def test_other_pairings_name_what_to_use(algorithm, target, remedy):
    with pytest.raises(InputError, match=remedy):
        mine_classic(algorithm, read([["a"]]).rows, Search(1, target), ROOM)


@pytest.mark.parametrize("algorithm", ["apriori", "eclat", "declat"])
def test_a_long_frequent_itemset_is_refused_before_the_search(algorithm, runs):
    with pytest.raises(TooLargeError, match="limit of 64 MB"):
        mine_classic(algorithm, read([range(40), range(40), [0]]).rows, Search(2), 64 << 20)
    assert runs == []


@pytest.mark.parametrize("algorithm", TARGETS)
def test_an_answer_that_outgrows_the_limit_is_refused(algorithm, runs):
    with pytest.raises(TooLargeError, match="Raise the threshold"):
        mine_classic(algorithm, random_rows(300, 60, 0.4), Search(5, TARGETS[algorithm]), 1 << 20)
    assert len(runs) == 1


def test_working_memory_counts_towards_the_limit():
    rows = random_rows(100_000, 6, 0.95)
    assert len(mine_classic("declat", rows, Search(1), 1 << 20)) == 63
    with pytest.raises(TooLargeError):
        mine_classic("eclat", rows, Search(1), 1 << 20)


@pytest.mark.parametrize("algorithm", TARGETS)
def test_ctrl_c_ends_a_search_far_from_its_end(algorithm, runs):
    def interrupt_once_mining():
        while not runs or not runs[0].meter["tape_used"]:
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt_once_mining, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mine_classic(algorithm, random_rows(20_000, 100, 0.5), Search(100, TARGETS[algorithm]), ROOM)
    (run,) = runs
    assert run.meter["tape_used"] < len(run.tape) / 2
    assert run.meter["peak_bytes"] < run.max_bytes_held / 2


def test_a_second_process_imports_numba_late_and_compiles_nothing():
    mine_classic("eclat", read([["a"]]).rows, Search(1), ROOM)
    program = """
import logging, sys
from apriori_home.data.reading import read
from apriori_home.mining.classic import mine_classic
from apriori_home.mining.search import Search
logging.basicConfig(level=logging.INFO)
print("numba" in sys.modules, len(mine_classic("eclat", read([["a", "b"]]).rows, Search(1), 1 << 20)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False 3\n", "")
