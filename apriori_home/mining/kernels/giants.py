"""The longest rows of a node of lists, which every one of their items would otherwise have to read.

Fewer rows than the minimum count make no item frequent by themselves. So a branch may leave that many giants
unread, and look up in them only what its other rows hold.
"""

from apriori_home.mining.kernels.layout import Node, Table, Workspace
from apriori_home.mining.kernels.sums import summand, support_of
from apriori_home.native.language import inlined, kernel, lowest_bit, popcount

MOST_GIANTS = 64
SHORTEST_GIANT = 128


@inlined
def giants_to_skip(space: Workspace, parent: Node, branch: int, start: int, end: int) -> tuple[int, int]:
    """A bit for each giant to skip, and the end of the branch's occurrences without them."""
    skipped = parent.in_giants[branch] if parent.n_giants else 0
    while popcount(skipped) >= space.min_count:
        skipped &= skipped - 1
    if skipped:
        while end > start and parent.occurrences[end - 1] >= parent.giant_starts[lowest_bit(skipped)]:
            end -= 1
    return skipped, end


@kernel
def add_giants(
    space: Workspace, parent: Node, skipped: int, table: Table, n_candidates: int, in_words: bool
) -> int:
    """Keeps the candidates that the giants make frequent, and gives the table the giants with only those."""
    items, sums, in_giants, n_frequent = space.frequent, space.frequent_sums, parent.in_giants, 0
    for index in range(n_candidates):
        item, summed = items[n_frequent], sums[n_frequent] = items[index], sums[index]
        n_frequent += support_of(summed, in_words) + popcount(in_giants[item] & skipped) >= space.min_count
    space.work += 2 * (n_candidates + n_frequent * popcount(skipped))
    cells, n_cells = table.items, table.offsets[table.n_rows]
    while skipped and n_frequent:
        # The other rows took their bits from the bottom of the word.
        giant, value = lowest_bit(skipped), summand(1, 64 - popcount(skipped), in_words)
        for index in range(n_frequent):
            holds = in_giants[items[index]] >> giant & 1
            cells[n_cells] = items[index]
            sums[index] += value & -holds
            n_cells += holds
        table.weights[table.n_rows], table.offsets[table.n_rows + 1] = 1, n_cells
        table.n_rows += 1
        skipped &= skipped - 1
    return n_frequent
