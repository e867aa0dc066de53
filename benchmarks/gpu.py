"""Runs the GPU tests on the card, then times it against the CPU engine and pyfim. Ends within 8 minutes."""

import argparse
import csv
import math
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import apriori_home as ah
from apriori_home.mining.gpu.device import DeviceUnusable
from apriori_home.mining.gpu.engine import GpuTree
from apriori_home.mining.gpu.opening import open_card, open_device
from apriori_home.mining.search import Search, Target
from apriori_home.mining.threads import Team, usable_cores
from apriori_home.mining.tree import BATCH_IN_MEMORY, SearchTree
from benchmarks.measuring import ENOUGH_SECONDS, REPEATS, in_fresh_process
from benchmarks.peers import PYFIM, installed, pyfim
from benchmarks.report import print_table, require_agreement
from benchmarks.suite import DATA, Case, data_file, suite_cases

TESTS = Path(__file__).resolve().parents[1] / "tests" / "gpu"
ALL_SECONDS = 450
TEST_SECONDS = 200
ENGINES = ("GPU, s", "One core, s", "All cores, s")


def main():
    argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__).parse_args()
    deadline = time.monotonic() + ALL_SECONDS
    try:
        open_card(0)
        if not tests_pass(TESTS):
            sys.exit("The GPU tests did not pass, so nothing was timed.")
        compare(open_device(), golden_cases(), suite_cases("heavy"), deadline)
    except DeviceUnusable as error:
        sys.exit(f"Error: {error}")


def tests_pass(path):
    try:
        return not subprocess.run(
            [sys.executable, "-m", "pytest", "-q", path], timeout=TEST_SECONDS
        ).returncode
    except subprocess.TimeoutExpired:
        print(f"\nThe tests were stopped after {TEST_SECONDS} s.")
        return False


def golden_cases():
    with (DATA / "golden.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [Case(row["data"], int(row["min_count"]), row["target"], int(row["sets"])) for row in rows]


def compare(device, listed, counted, deadline):
    """Nothing starts after the deadline."""
    print(f"\n{device.name} and {usable_cores()} cores. Elapsed time from loaded data, transfers included.")
    for title, cases, run in [
        ("Counting: the heavy rows", counted, _count),
        ("Listing: the golden rows", listed, _list),
    ]:
        times = {case: _time(case, device, run) for case in cases if time.monotonic() < deadline}
        rows = ([case, f"{case.sets:,}", *(f"{seconds:.4f}" for seconds in times[case])] for case in times)
        print_table(title, ["Case", "Itemsets", *ENGINES], rows)
        _print_gain("one core", [one / gpu for gpu, one, _ in times.values()], cases)
        _print_gain("all cores", [every / gpu for gpu, _, every in times.values()], cases)
        if run is _count:
            on_gpu = {case: gpu for case, (gpu, *_) in times.items()}
    if not installed("fim"):
        print("\npyfim is not installed, so it was not timed.")
        return
    # It goes last and on half the cores, because it takes minutes. Its times are CPU time.
    files = [case.file for case in on_gpu]
    with ThreadPoolExecutor(max(usable_cores() // 2, 1)) as pool:
        peers = dict(zip(on_gpu, pool.map(_time_pyfim, on_gpu, files, [deadline] * len(files)), strict=True))
    gains = {case: seconds / on_gpu[case] for case, seconds in peers.items() if seconds}
    rows = ([case, f"{peers[case]:.2f}", f"{gain:.1f}x"] for case, gain in gains.items())
    print_table("Counting: pyfim's faster miner on one core", ["Case", "pyfim, s", "The GPU's gain"], rows)
    _print_gain("pyfim", list(gains.values()), counted)


def _print_gain(rival, gains, cases):
    mean = (
        f"{geometric_mean(gains):.2f}x (geometric mean), worst {min(gains):.2f}x" if gains else "not measured"
    )
    print(f"\nAgainst {rival}: {mean}; {len(gains)} of {len(cases)} cases finished in time")


def _time(case, device, run):
    """In the order of ENGINES."""
    rows, search = _rows(case.data), Search(case.min_count, Target(case.target))
    teams = [
        lambda: Team(GpuTree(SearchTree(rows, search), device), threads=1),
        lambda: Team(SearchTree(rows, search), threads=1),
        lambda: Team(SearchTree(rows, search), threads=None),
    ]
    return [
        _least_elapsed(case, name, lambda team=team: run(team()))
        for name, team in zip(ENGINES, teams, strict=True)
    ]


def _least_elapsed(case, name, run):
    times = []
    while len(times) < REPEATS and math.fsum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        sets = run()
        times.append(time.perf_counter() - start)
        require_agreement(case, {name: sets, "known": case.sets})
    return min(times)


def _count(team):
    return sum(team.count().values())


def _list(team):
    return sum(len(found) for _, found in team.batches(BATCH_IN_MEMORY))


@cache
def _rows(name):
    return ah.read(data_file(name)).rows


def _time_pyfim(case, file, deadline):
    # Half, because the limit counts neither loading the file nor time spent waiting for a core.
    limit = (deadline - time.monotonic()) / 2
    miner = next(peer for peer in case.peers if peer in PYFIM)
    timing = in_fresh_process(pyfim, miner, case, file, "#", limit) if limit > 5 else None
    if timing:
        require_agreement(case, {miner: timing.sets, "known": case.sets})
    return timing and timing.seconds


if __name__ == "__main__":
    main()
