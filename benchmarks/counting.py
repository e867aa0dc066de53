"""Counting on one thread, against the fastest peer on each case."""

import tempfile
from statistics import geometric_mean

from benchmarks.measuring import Timing, best_of, in_fresh_process, peak_bytes
from benchmarks.peers import PYFIM, count_with_peers
from benchmarks.report import megabytes, print_table, require_agreement
from benchmarks.suite import TARGETS, Case, suite_cases

# None of these files was at hand when the engine's constants were chosen, though their generators were.
GENERATED_CASES = [
    ("clicks", 60),
    ("documents", 2600),
    ("uniform", 45),
    ("survey", 38_000),
    ("genes", 555),
    ("million items", 4),
    ("one long basket", 3),
]


def ours(case, file, listing=False):
    import apriori_home as ah

    with tempfile.NamedTemporaryFile("w", suffix=".dat") as tiny:
        print("1 2\n2 3", file=tiny, flush=True)
        ah.mine(tiny.name, min_count=1).to_arrow()  # finishes the imports
    imports, baskets = peak_bytes(), ah.read(file)
    question = {"min_count": case.min_count, "target": case.target, "threads": 1}
    if listing:
        seconds, table = best_of(lambda: ah.mine(baskets, **question).to_arrow())
        return Timing(seconds, table.num_rows)
    seconds, counts = best_of(lambda: ah.count(baskets, **question))
    return Timing(seconds, counts.total, peak_bytes() - imports)


def usual(options):
    ratios = _compare("Counting: the usual rows of the suite", suite_cases("usual"), options.lcm)
    if options.plot and ratios:
        from benchmarks.plot import plot_ratios

        plot_ratios(ratios, options.plot)


def heavy(options):
    _compare("Counting: the heavy rows of the suite", suite_cases("heavy"), options.lcm)


def generated(options):
    cases = [Case(data, min_count, target) for target in TARGETS for data, min_count in GENERATED_CASES]
    _compare("Counting: generated data", cases, options.lcm, patience=15)


def _compare(title, cases, lcm, patience=120):
    ratios = {}

    def row(case):
        mine, peers = in_fresh_process(ours, case, case.file), count_with_peers(case, lcm, patience)
        counts = {name: timing.sets for name, timing in {"ours": mine, **peers}.items()}
        require_agreement(case, counts | ({"suite": case.sets} if case.sets else {}))
        cells = [case, f"{mine.sets:,}", f"{mine.seconds:.3f}"]
        if not peers:
            return [*cells, f"none in {patience} s", "", megabytes(mine.peak_bytes)]
        best = min(peers, key=lambda name: peers[name].seconds)
        ratios[case] = peers[best].seconds / mine.seconds
        pyfim = (
            [megabytes(min(peers[name].peak_bytes for name in PYFIM if name in peers))]
            if set(peers) - {"lcm"}
            else []
        )
        memory = " / ".join([megabytes(mine.peak_bytes), *pyfim])
        return [*cells, f"{peers[best].seconds:.2f} {best}", f"{ratios[case]:.1f}x", memory]

    print_table(
        title,
        ["Case", "Itemsets", "Ours, s", "Best peer, s", "Ratio", "Peak MB, ours / pyfim"],
        map(row, cases),
    )
    for target in TARGETS:
        if some := [ratio for case, ratio in ratios.items() if case.target == target]:
            print(f"\n{target}: geometric mean {geometric_mean(some):.1f}x, worst {min(some):.1f}x")
    return ratios
