"""More threads, and more rows."""

import json
import multiprocessing
import time

from benchmarks.listing import COMMAND
from benchmarks.measuring import run_command
from benchmarks.report import megabytes, print_table, require_agreement
from benchmarks.suite import TARGETS, Case, data_file

THREAD_CASES = [
    Case("chess", 100, "all"),
    Case("T40I10D100K", 100, "all"),
    Case("chess", 480, "closed"),
    Case("census", 15_000, "closed"),
    Case("connect", 2400, "maximal"),
    Case("T40I10D100K", 250, "maximal"),
]
ROUNDS = 7


def threads(options):
    header = ["Case", "One thread, s", "Two threads gain", "Two processes gain", "Share"]
    print_table("Two threads against one: elapsed time", header, map(_threads, THREAD_CASES))


def _threads(case):
    rounds = [[_elapsed(case, *way) for way in [(1, 1), (1, 2), (2, 1)]] for _ in range(ROUNDS)]
    one, two_threads, two_processes = (min(times) for times in zip(*rounds, strict=True))
    by_threads, by_processes = one / two_threads, 2 * one / two_processes
    return [
        case,
        f"{one:.2f}",
        f"{by_threads:.2f}x",
        f"{by_processes:.2f}x",
        f"{by_threads / by_processes:.0%}",
    ]


def _elapsed(case, n_processes, n_threads):
    context = multiprocessing.get_context("spawn")
    together, results = context.Barrier(n_processes), context.SimpleQueue()
    arguments = (case, case.file, n_threads, together, results)
    children = [context.Process(target=_count, args=arguments) for _ in range(n_processes)]
    for child in children:
        child.start()
    for child in children:
        child.join()
        if child.exitcode:
            raise RuntimeError(f"counting {case} failed")
    return sum(results.get() for _ in children) / n_processes


def _count(case, file, n_threads, together, results):
    import apriori_home as ah

    baskets = ah.read(file)
    ah.count([["warm"]], min_count=1)
    together.wait(60)
    start = time.perf_counter()
    counts = ah.count(baskets, min_count=case.min_count, target=case.target, threads=n_threads)
    results.put(time.perf_counter() - start)
    require_agreement(case, {"ours": counts.total, "suite": case.sets or counts.total})


def rows(options):
    header = ["Baskets", "File MB", "Itemsets", *(f"{target}: s, peak MB" for target in TARGETS)]
    print_table(
        "Ten times the rows: mine --count at 0.02%, whole process", header, map(_rows, (10**5, 10**6, 10**7))
    )


def _rows(n_baskets):
    file = data_file(f"{n_baskets:,} baskets")
    command = [
        COMMAND,
        "mine",
        file,
        "--min-support",
        "0.02%",
        "--count",
        "--format",
        "jsonl",
        "--threads",
        1,
    ]
    runs = [min(run_command([*command, "--target", target]) for _ in range(2)) for target in TARGETS]
    figures = [f"{run.cpu_seconds:.2f}, {megabytes(run.peak_bytes)}" for run in runs]
    return [
        f"{n_baskets:,}",
        megabytes(file.stat().st_size),
        f"{json.loads(runs[0].output)['itemsets']:,}",
        *figures,
    ]
