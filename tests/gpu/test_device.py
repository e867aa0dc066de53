"""Opening a device, and `--device`."""

import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from click.testing import CliRunner

import apriori_home as ah
from apriori_cli.menu import menu
from apriori_home.errors import AprioriError, InputError
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.gpu.checking import require_right_answers
from apriori_home.mining.gpu.device import DeviceUnusable
from apriori_home.mining.gpu.engine import GpuTree
from apriori_home.mining.gpu.opening import open_card, open_device
from apriori_home.mining.gpu.source import Kernel
from apriori_home.mining.search import Search, Target
from apriori_home.mining.threads import Team, interruptibly
from apriori_home.mining.tree import SearchTree
from gpu.cards import Watched, device_on
from gpu.fake_cupy import Machine
from made_data import random_baskets, rows_of

CARD_MODULE = "apriori_home.mining.gpu.card"
BASKETS = random_baskets(5, 300, 25, 10, 0.6)


def small_tree():
    return SearchTree(rows_of(BASKETS), Search(15, Target.CLOSED))


@pytest.fixture
def unloaded(monkeypatch):
    """The module that imports CuPy loads anew, and is forgotten afterwards."""
    monkeypatch.setitem(sys.modules, CARD_MODULE, None)
    del sys.modules[CARD_MODULE]


@pytest.fixture
def machine(unloaded, monkeypatch):
    machine = Machine()
    for name, module in machine.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    return machine


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"driver": 0}, "no NVIDIA driver was found"),
        ({"driver": 11080}, "supports CUDA 11.8; update it to one for 12.0 or later"),
        ({"n_cards": 0}, "the NVIDIA driver finds no card"),
        ({"n_cards": 1}, "there is no GPU 1; the NVIDIA driver finds 1"),
        ({"capability": (5, 2)}, r"GPU 1 \(Test Card\) has compute capability 5.2; 6.0 or more is needed"),
        ({"archs": ()}, "NVRTC, the CUDA compiler, was not found"),
        ({"free_bytes": 10**8}, "has 100 MB of memory free and needs 270 MB"),
        ({"largest_block": 0}, "has no memory free"),
        ({"failure": 46}, r"GPU 1 \(Test Card\) failed: cudaError46"),
    ],
)
def test_what_is_missing_is_named_in_one_line(machine, facts, message):
    vars(machine).update(facts)
    with pytest.raises(DeviceUnusable, match=message) as raised:
        open_device(1)
    assert "\n" not in str(raised.value)


def test_without_cupy_the_extra_is_named(unloaded, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(DeviceUnusable, match=r"CuPy is not installed; pip install 'apriori-at-home\[cuda\]'"):
        ah.count(BASKETS, min_count=15, device="cuda")


@pytest.mark.parametrize(("capability", "arch"), [((8, 6), "sm_86"), ((13, 0), "compute_90")])
def test_a_card_newer_than_the_compiler_gets_ptx(machine, capability, arch):
    machine.capability = capability
    open_card(0)
    assert f"--gpu-architecture={arch}" in machine.options


def test_only_the_given_card_is_touched_from_any_thread(machine):
    tree = small_tree()
    on_gpu = GpuTree(tree, open_device(1, memory_limit=10**6))
    assert interruptibly(lambda: on_gpu.count(WHOLE_SEARCH)) == tree.count(WHOLE_SEARCH)
    assert machine.used == {1}
    machine.failure = 700
    with pytest.raises(DeviceUnusable, match="failed: cudaError700"):
        on_gpu.count(WHOLE_SEARCH)


def test_the_pool_keeps_to_the_limit_shrinks_if_it_must_and_is_given_back():
    card = Watched(refuse_above=300_000)
    device = device_on(card, 200_000)
    assert list(card.held.values()) == [200_000]
    device = device_on(card, 1_000_000)
    assert list(card.held.values()) == [250_000] == [4 * device.n_words]
    del device
    assert not card.held


def test_the_check_on_opening_reaches_every_kernel_and_keeps_no_memory():
    card = Watched()
    require_right_answers(card)
    assert set(+card.launches) == set(Kernel)
    assert not card.held


@pytest.mark.parametrize(("seconds", "change"), [(1e-9, -1), (1e9, 1)])
def test_budgets_follow_the_clock(seconds, change):
    card, budgets = Watched(), []
    device = device_on(card, first_budget=640 // min(card.multiprocessors, 10))
    device.tuning, launch = replace(device.tuning, launch_seconds=seconds), card.launch

    def noting(kernel, blocks, plan):
        budgets.extend([plan.budget] * (kernel is Kernel.EXPAND_LIGHT))
        launch(kernel, blocks, plan)

    card.launch = noting
    assert GpuTree(small_tree(), device).count(WHOLE_SEARCH) == small_tree().count(WHOLE_SEARCH)
    assert change * budgets[-1] > change * budgets[0]
    assert min(budgets) >= budgets[0] // 64


def test_a_cancelled_search_launches_nothing_more_and_frees_the_device():
    card = Watched()
    on_gpu, launch = GpuTree(small_tree(), device_on(card, first_budget=1)), card.launch
    miner = on_gpu.miner()

    def cancelling(kernel, blocks, plan):
        launch(kernel, blocks, plan)
        if card.launches[Kernel.EXPAND_LIGHT] == 2:
            miner.cancel()

    card.launch = cancelling
    with pytest.raises(AprioriError, match="stopped"):
        on_gpu.mine(miner, WHOLE_SEARCH)
    assert card.launches[Kernel.EXPAND_LIGHT] == 2
    assert on_gpu.count(WHOLE_SEARCH) == small_tree().count(WHOLE_SEARCH)


def test_a_listing_streams_and_ends_when_its_reader_leaves():
    tree, before = SearchTree(rows_of(random_baskets(1, 200, 60, 200, 0.0)), Search(2)), threading.enumerate()
    batches = Team(GpuTree(tree, device_on(Watched(), 1 << 20)), threads=1).batches(1 << 14)
    assert all(len(next(batches)[1]) for _ in range(5))
    (worker,) = set(threading.enumerate()) - set(before)
    batches.close()
    worker.join(60)
    assert not worker.is_alive()


def test_progress_rises_to_the_whole(monkeypatch):
    monkeypatch.setattr("apriori_home.mining.gpu.engine.PROGRESS_SECONDS", 1e-5)
    tree, shares = small_tree(), []
    assert GpuTree(tree, device_on(Watched()), shares.append).count(WHOLE_SEARCH) == tree.count(WHOLE_SEARCH)
    assert len(shares) > 2
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_only_cuda_mines_on_the_card(machine):
    question = {"min_count": 15, "target": "maximal", "exclude": [3]}
    expected = dict(ah.mine(BASKETS, device="auto", **question))
    assert ah.count(BASKETS, device="cpu", **question).total == len(expected)
    assert not machine.used
    assert dict(ah.mine(BASKETS, device="cuda", **question)) == expected
    assert machine.n_launches


def test_the_command_line_takes_device(machine, tmp_path):
    (file := tmp_path / "baskets.txt").write_text("a b c\na b\nb c\na c d\n")
    command = ["mine", str(file), "--min-count", "2", "--count", "--format", "jsonl", "--device", "cuda"]
    assert json.loads(CliRunner().invoke(menu, command).stdout) == {
        "itemsets": 6,
        "by_length": {"1": 3, "2": 3},
    }
    assert machine.n_launches


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "tpu"}, "choose one of auto, cpu, cuda"),
        ({"device": "cuda", "algorithm": "eclat"}, "only on the CPU"),
    ],
)
def test_bad_devices_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        ah.count(BASKETS, min_count=15, **options)


def test_the_engine_imports_nothing_heavy():
    code = "import sys, apriori_home.mining.gpu.engine; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "apriori_home" in loaded
    assert not {"cupy", "numba", "pyarrow"} & set(loaded)
