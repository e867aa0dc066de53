"""What cutting a long job into workunits costs."""

import sys
import time
from collections import Counter
from pathlib import Path

import apriori_home as ah
from apriori_home.grid.dataset import encode_rows
from apriori_home.grid.result import Result
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.question import Question
from apriori_home.mining.splitter import estimate, split
from apriori_home.mining.tree import SearchTree
from apriori_workgen.generating import probing_effort
from apriori_workgen.scrambling import scramble
from apriori_workgen.submitting import OUTPUT_BUDGET_BYTES, describe_data
from benchmarks.measuring import run_command
from benchmarks.report import print_table, require_agreement
from benchmarks.suite import Case, scratch_folder

LONG_JOB = Case("census", 140, "closed")
WORKUNITS = 100
APP = """
import sys
from pathlib import Path
from apriori_client.app import load_tree, mine
from apriori_home.grid.workunit import Workunit
data, task, result = map(Path, sys.argv[1:])
workunit = Workunit.decode(task.read_bytes())
*_, last = mine(load_tree(workunit.assignment, data.read_bytes()), workunit)
result.write_bytes(last.result.encode())
"""


def workunits(options):
    header = ["Case", "Itemsets", "Uncut, s", "Workunits", "Longest, s", "Cutting, s", "Mining, s", "Ratio"]
    print_table("One replica of each workunit, in a process of its own: CPU time", header, [_row(LONG_JOB)])


def _row(case):
    baskets, question = ah.read(case.file), {"min_count": case.min_count, "target": case.target}
    start = time.process_time()
    uncut = ah.count(baskets, threads=1, **question).total
    uncut_seconds = time.process_time() - start

    scrambled = scramble(baskets.rows, Question.of(**question).resolve(baskets))
    content, tree = encode_rows(scrambled.rows), SearchTree(scrambled.rows, scrambled.search)
    seconds = estimate(tree, WHOLE_SEARCH, listing=False, effort=0.5).seconds / WORKUNITS
    data_file = describe_data(content, scrambled.rows)
    assignment = Assignment(data_file, scrambled.search, False, 3 * seconds, OUTPUT_BUDGET_BYTES)
    data, task, result = (Path(scratch_folder().name, name) for name in ("data", "workunit", "result"))
    data.write_bytes(content)
    queued, sets, times, cutting = [WHOLE_SEARCH], Counter(), [], time.process_time() - start - uncut_seconds
    while queued:
        start = time.process_time()
        pieces = list(split(tree, queued.pop(), seconds, listing=False, effort=probing_effort(seconds)))
        cutting += time.process_time() - start
        for piece in pieces:
            workunit = Workunit("benchmark", assignment, piece.classes)
            task.write_bytes(workunit.encode())
            times.append(run_command([sys.executable, "-c", APP, data, task, result]).cpu_seconds)
            answer = Result.decode(result.read_bytes(), workunit)
            queued += answer.returned
            for leaf in answer.mined:
                sets.update(leaf.by_length)
    require_agreement(case, {"uncut": uncut, "cut": sets.total()})
    cells = [f"{uncut_seconds:.0f}", len(times), f"{max(times):.1f}", f"{cutting:.1f}", f"{sum(times):.0f}"]
    return [case, f"{uncut:,}", *cells, f"{(cutting + sum(times)) / uncut_seconds:.2f}x"]
