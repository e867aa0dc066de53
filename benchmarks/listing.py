"""Listing into memory, and from file to file."""

import sys
from pathlib import Path

from benchmarks.counting import ours
from benchmarks.measuring import in_fresh_process, run_command
from benchmarks.peers import LCM_TARGETS, PYFIM, PYFIM_TARGETS, installed, one_hot_miner, pyfim
from benchmarks.report import megabytes, print_table, require_agreement
from benchmarks.suite import DATA, Case, scratch_folder

COMMAND = Path(sys.executable).with_name("apriori-home")
PATIENCE = 10.0

IN_MEMORY = [
    Case("chess", 1598, "all"),
    Case("mushroom", 407, "all"),
    Case("retail", 4, "all"),
    Case("T10I4D100K", 4, "all"),
    Case("online_retail", 50, "all"),
    Case("connect", 20_000, "closed"),
    Case("chess", 800, "maximal"),
]
TO_FILE = [
    Case("chess", 800, "all"),
    Case("T10I4D100K", 2, "all"),
    Case("T40I10D100K", 500, "all"),
    Case("chess", 1000, "closed"),
    Case("census", 60_000, "closed"),
    Case("retail", 3, "closed"),
    Case("connect", 6800, "maximal"),
    Case("online_retail", 50, "maximal"),
]
# pyfim has no writer of its own.
PYFIM_TO_FILE = """
import fim, sys
_, algorithm, source, target, count, output = sys.argv
found = getattr(fim, algorithm)([line.split() for line in open(source)], target, -int(count), 1, report="a")
open(output, "w").writelines(f"{' '.join(items)} ({count})\\n" for items, count in found)
"""


def memory(options):
    header = ["Case", "Itemsets", "Ours, s", "pyfim", "rusket", "mlxtend"]
    print_table(
        "Listing into memory: the peers' times as multiples of ours", header, map(_in_memory, IN_MEMORY)
    )


def _in_memory(case):
    mine = in_fresh_process(ours, case, case.file, True)

    def best(module, runs):
        if not runs or not installed(module):
            return ""
        limit = PATIENCE
        for run in runs:
            if timing := in_fresh_process(*run, limit):
                require_agreement(case, {"ours": mine.sets, module: timing.sets})
                limit = min(limit, timing.seconds)
        return f"{'over ' if limit == PATIENCE else ''}{limit / mine.seconds:.0f}x"

    rusket = {"all": ["Eclat", "FPGrowth"], "closed": ["LCM"], "maximal": []}[case.target]
    mlxtend = {"all": ["fpgrowth"], "closed": [], "maximal": ["fpmax"]}[case.target]
    return [
        case,
        f"{mine.sets:,}",
        f"{mine.seconds:.3f}",
        best("fim", [(pyfim, name, case, case.file, "a") for name in PYFIM]),
        best("rusket", [(one_hot_miner, "rusket", name, case, case.file) for name in rusket]),
        best(
            "mlxtend",
            [(one_hot_miner, "mlxtend.frequent_patterns", name, case, case.file) for name in mlxtend],
        ),
    ]


def files(options):
    header = ["Case", "Output MB", "Ours, s", "Our peak MB", "Best peer, s", "Ratio"]
    print_table(
        "File to file: whole processes on one core", header, (_to_file(c, options.lcm) for c in TO_FILE)
    )
    groceries = [COMMAND, "mine", DATA / "groceries.csv.xz", "--min-support", "1%"]
    print(f"\ngroceries.csv at 1%: {min(run_command(groceries).wall_seconds for _ in range(5)):.2f} s")


def _to_file(case, lcm):
    output = Path(scratch_folder().name, "out.fimi")

    def written(command, limit):
        finished, size, sets = run_command(command, limit), 0, 0
        if finished:
            # LCM writes the empty set too.
            counted = run_command(["grep", "--count", "^[0-9]", output])
            size, sets = output.stat().st_size, int(counted.output)
        output.unlink(missing_ok=True)
        return finished, size, sets

    question = ["--min-count", case.min_count, "--target", case.target]
    runs = [
        written([COMMAND, "mine", case.file, *question, "--threads", 1, "-o", output], 600) for _ in range(2)
    ]
    mine, size, sets = min(runs)
    commands = (
        {"lcm": [lcm, LCM_TARGETS[case.target] + "f_", case.file, case.min_count, output]} if lcm else {}
    )
    # Python's tuples take some 200 bytes a set.
    for name in PYFIM if installed("fim") and sets < 30_000_000 else ():
        arguments = [name, case.file, PYFIM_TARGETS[case.target], case.min_count, output]
        commands[name] = [sys.executable, "-c", PYFIM_TO_FILE, *arguments]
    times = {}
    for name, command in commands.items():
        for _ in range(2):
            finished, _, theirs = written(command, min(times.values(), default=600))
            if not finished:
                break
            require_agreement(case, {"ours": sets, name: theirs})
            times[name] = finished.wall_seconds
    cells = [case, megabytes(size), f"{mine.wall_seconds:.2f}", megabytes(mine.peak_bytes)]
    best = min(times, key=times.get, default=None)
    return [
        *cells,
        *([f"{times[best]:.2f} {best}", f"{times[best] / mine.wall_seconds:.1f}x"] if best else ["", ""]),
    ]
