"""How near `plan` comes."""

import time

import apriori_home as ah
from apriori_home.mining.planning import estimate_size
from apriori_home.mining.question import Question
from apriori_home.mining.tree import SearchTree
from benchmarks.report import print_table
from benchmarks.suite import suite_cases


def plans(options):
    factors = [_factors(case) for case in suite_cases("usual") + suite_cases("heavy")]
    names = ["Itemsets", "Itemsets, by 50 ms of probes alone", "Counting time"]
    columns = list(zip(*factors, strict=True))
    rows = [
        [name, f"{sum(factor <= 3 for factor in column)} of {len(column)}", f"{max(column):.1f}x"]
        for name, column in zip(names, columns, strict=False)
    ]
    print_table("plan on the whole suite", ["Estimate", "Within 3x", "Worst"], rows)
    print(f"\nThe slowest plan took {max(columns[-1]):.1f} s")


def _factors(case):
    baskets, question = ah.read(case.file), {"min_count": case.min_count, "target": case.target}
    start = time.process_time()
    planned = ah.plan(baskets, **question).asked
    middle = time.process_time()
    sets = ah.count(baskets, threads=1, **question).total
    seconds = time.process_time() - middle
    probed = estimate_size(SearchTree(baskets.rows, Question.of(**question).resolve(baskets)), 0.05)
    ratios = [planned.itemsets / sets, probed.itemsets / sets, planned.counting_seconds / seconds]
    return [*(max(ratio, 1 / ratio) for ratio in ratios), middle - start]
