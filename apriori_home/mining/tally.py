"""From the kernels' tally of families to exact numbers of itemsets."""

import numpy as np

from apriori_home.arrays import Int64Array
from apriori_home.mining.search import Search, Target


def sets_by_length(tally: Int64Array, search: Search) -> dict[int, int]:
    """`tally[f, p]` families have f fixed and p perfect items. Python's integers keep huge sums exact."""
    longest = min(search.max_length or sum(tally.shape), sum(tally.shape))
    if search.target is Target.ALL:
        # A family is the polynomial x^f (1 + x)^p, and the sum of (1 + x)^p over a run of p telescopes to two
        # terms over x. One long basket makes a run of thousands, so only the steps of the tally are expanded.
        steps = -np.diff(tally, prepend=0, append=0)
        sets = np.zeros(sum(steps.shape), object)
        for n_perfect in np.flatnonzero(steps.any(axis=0)).tolist():
            subsets = np.array(_binomials(n_perfect, longest + 1)[1:], object)
            for n_fixed in np.flatnonzero(steps[:, n_perfect]).tolist():
                sets[n_fixed : n_fixed + len(subsets)] += int(steps[n_fixed, n_perfect]) * subsets
    else:
        sets = tally[0]
    wanted = enumerate(sets[search.min_length : longest + 1].tolist(), search.min_length)
    return {length: number for length, number in wanted if number}


def _binomials(n: int, most: int) -> list[int]:
    row = [1]
    for k in range(min(n, most)):
        row.append(row[-1] * (n - k) // (k + 1))
    return row
