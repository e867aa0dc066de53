"""The published claims about diffsets and CHARM, measured again."""

import time
from collections.abc import Iterator
from math import ceil
from pathlib import Path

import numpy as np

from apriori_home.data.reading import read
from apriori_home.mining.classic import TARGETS
from apriori_home.mining.classic.driver import Outcome, run_miner
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search
from benchmarks.report import print_table
from benchmarks.suite import DATA

MAX_BYTES = 4 << 30
REPEATS = 3
ENOUGH_SECONDS = 3.0

# Per cent support, and the ratio of mean tidset to mean diffset that Zaki and Gouda report there.
DIFFSET_CASES = [("chess", 50, 70), ("connect", 90, 435), ("mushroom", 5, 10)]
GROWTH_CASES = [("T10I4D100K", 100), ("mushroom", 406), ("chess", 1918)]
COPIES = (1, 2, 4, 8, 16)


def classic(options) -> None:
    for algorithm in ("eclat", "charm"):
        timed(algorithm, read([["compiled", "before", "timing"]]).rows, 1)
    print_table(
        "Tidsets (Eclat) against diffsets (dEclat)",
        ["Data", "Itemsets", "Mean length", "Ratio", "Published ratio", "Peak kB", "CPU seconds", "Speed-up"],
        diffset_rows(DATA),
    )
    print_table(
        "CHARM on copies of the rows at the same relative support: CPU seconds",
        ["Data", "Closed sets", *(f"{copies}x" for copies in COPIES)],
        growth_rows(DATA),
    )


def diffset_rows(data: Path) -> Iterator[list[str]]:
    for name, per_cent, published_ratio in DIFFSET_CASES:
        rows = read(data / f"{name}.dat.xz").rows
        min_count = ceil(per_cent * rows.n_baskets / 100)
        tidsets, slow = timed("eclat", rows, min_count)
        diffsets, fast = timed("declat", rows, min_count)
        require_same_sizes(tidsets, diffsets, copies=1)
        sets = len(tidsets.found)
        yield [
            f"{name} {per_cent}%",
            f"{sets:,}",
            f"{tidsets.tids_stored / sets:,.0f} / {diffsets.tids_stored / sets:.1f}",
            f"{tidsets.tids_stored / diffsets.tids_stored:,.0f}",
            str(published_ratio),
            f"{tidsets.peak_bytes / 1000:,.0f} / {diffsets.peak_bytes / 1000:,.0f}",
            f"{slow:.2f} / {fast:.2f}",
            f"{slow / fast:.1f}x",
        ]


def growth_rows(data: Path) -> Iterator[list[str]]:
    for name, min_count in GROWTH_CASES:
        rows = read(data / f"{name}.dat.xz").rows
        runs = [timed("charm", replicated(rows, copies), copies * min_count) for copies in COPIES]
        original = runs[0][0]
        for copies, (outcome, _) in zip(COPIES, runs, strict=True):
            require_same_sizes(original, outcome, copies)
        yield [f"{name} {min_count}", f"{len(original.found):,}", *(f"{seconds:.2f}" for _, seconds in runs)]


def replicated(rows: Rows, copies: int) -> Rows:
    """Real copies, since weights would cost nothing."""
    offsets = np.concatenate([rows.offsets[:1], np.cumsum(np.tile(np.diff(rows.offsets), copies))])
    return Rows(offsets, np.tile(rows.items, copies), np.tile(rows.weights, copies), rows.n_items)


def timed(algorithm: str, rows: Rows, min_count: int) -> tuple[Outcome, float]:
    """The least CPU time of a few runs; slow cases get fewer."""
    seconds: list[float] = []
    while len(seconds) < REPEATS and sum(seconds) < ENOUGH_SECONDS:
        start = time.process_time()
        outcome = run_miner(algorithm, rows, Search(min_count, TARGETS[algorithm]), MAX_BYTES)
        seconds.append(time.process_time() - start)
    return outcome, min(seconds)


def require_same_sizes(one: Outcome, other: Outcome, copies: int) -> None:
    same_counts = np.array_equal(copies * np.sort(one.found.counts), np.sort(other.found.counts))
    if not same_counts or one.found.by_length() != other.found.by_length():
        raise SystemExit("Two runs that should agree found different itemsets.")
