"""From the kernels' tally of families to exact numbers of itemsets."""

import numpy as np

from apriori_home.arrays import Int64Array
from apriori_home.mining.search import Search, Target


def sets_by_length(tally: Int64Array, search: Search) -> dict[int, int]:
    """`tally[f, p]` families have f fixed and p perfect items. Python's integers keep huge sums exact."""
    longest = min(search.max_length or sum(tally.shape), sum(tally.shape))
    if search.target is Target.ALL:
        sets = np.zeros(sum(tally.shape), object)
        for n_perfect in np.flatnonzero(tally.any(axis=0)).tolist():
            subsets = np.array(_binomials(n_perfect, longest), object)
            for n_fixed in np.flatnonzero(tally[:, n_perfect]).tolist():
                families = int(tally[n_fixed, n_perfect])
                sets[n_fixed : n_fixed + len(subsets)] += families * subsets
    else:
        sets = tally[0]
    wanted = enumerate(sets[search.min_length : longest + 1].tolist(), search.min_length)
    return {length: number for length, number in wanted if number}


def _binomials(n: int, most: int) -> list[int]:
    row = [1]
    for k in range(min(n, most)):
        row.append(row[-1] * (n - k) // (k + 1))
    return row
