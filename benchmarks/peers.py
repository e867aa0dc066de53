"""The other miners. Each is timed in CPU seconds on one thread, less what it takes to load the data."""

import math
from collections import Counter
from importlib.util import find_spec

from benchmarks.measuring import Timing, best_of, in_fresh_process, peak_bytes, run_command

PYFIM = ("eclat", "fpgrowth")
PYFIM_TARGETS = {"all": "s", "closed": "c", "maximal": "m"}
LCM_TARGETS = {"all": "F", "closed": "C", "maximal": "M"}


def installed(module):
    return find_spec(module) is not None


def read_lists(file):
    with file.open() as lines:
        return [list(map(int, line.split())) for line in lines]


def count_with_peers(case, lcm=None, patience=math.inf):
    """{peer: Timing} for those that finished. Each is stopped once it is behind; pyfim only behind pyfim."""
    timings = {}
    for peer in case.peers:
        rivals = [timing.seconds for name, timing in timings.items() if peer == "lcm" or name != "lcm"]
        limit = min(rivals, default=patience)
        if peer == "lcm":
            timing = lcm and _lcm(lcm, case, limit)
        else:
            timing = installed("fim") and in_fresh_process(pyfim, peer, case, case.file, "#", limit)
        if timing:
            timings[peer] = timing
    return timings


def pyfim(algorithm, case, file, report, limit):
    import fim

    imports, baskets, mine = peak_bytes(), read_lists(file), getattr(fim, algorithm)

    def load():
        return best_of(lambda: mine(baskets, supp=-len(baskets) - 1, report="#"))[0]

    loading = load()
    options = {"target": PYFIM_TARGETS[case.target], "supp": -case.min_count, "zmin": 1, "report": report}
    seconds, found = best_of(lambda: mine(baskets, **options), limit + loading)
    peak = peak_bytes() - imports
    # A slow moment while loading would otherwise be taken off the search, and could leave nothing.
    loading = min(loading, load())
    sets = int(sum(found.values())) if report == "#" and found else len(found)
    return Timing(max(seconds - loading, 1e-4), sets + _omitted_by_pyfim(baskets, case), peak)


def _omitted_by_pyfim(baskets, case):
    """It leaves out the one set made of the items that are in every basket."""
    return int(case.target != "maximal" and bool(set(baskets[0]).intersection(*baskets)))


def _lcm(program, case, limit):
    # At the commonest item's count LCM still loads the file, and has next to nothing to search.
    with case.file.open() as lines:
        highest = max(Counter(item for line in lines for item in line.split()).values())
    loading = min(run_command([program, "F_", case.file, highest]).cpu_seconds for _ in range(2))
    finished = run_command(
        [program, LCM_TARGETS[case.target], case.file, case.min_count], 1.2 * (limit + loading)
    )
    if finished is None:
        return None
    total, empty_sets = map(int, finished.output.split()[:2])
    return Timing(max(finished.cpu_seconds - loading, 1e-4), total - empty_sets)


def one_hot_miner(library, algorithm, case, file, limit):
    """rusket or mlxtend, on a table of the frequent items that is built before the clock starts."""
    import importlib

    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_matrix

    baskets = read_lists(file)
    items = np.concatenate(baskets)
    table = csr_matrix((np.ones(len(items), bool), items, np.cumsum([0, *map(len, baskets)])))
    table = table[:, np.flatnonzero(np.bincount(items) >= case.min_count)]
    data = table if library == "rusket" else pd.DataFrame(table.toarray())
    mine = getattr(importlib.import_module(library), algorithm)
    share = (case.min_count - 0.5) / len(baskets)
    run = (lambda: mine(data, min_support=share).mine()) if library == "rusket" else lambda: mine(data, share)
    seconds, found = best_of(run, limit)
    return Timing(seconds, len(found))
