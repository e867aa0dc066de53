"""Occurrence delivery, for many items that are rarely together: a child reads only its own rows."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int32s, take_int64s
from apriori_home.mining.kernels.layout import ALL, ITEM_MASK, PADDING, Node, Workspace
from apriori_home.mining.kernels.tables import (
    CELL_WORK,
    frequent_among,
    frequent_in_range,
    local_table,
    node_from_table,
    summand,
)
from apriori_home.native.language import inlined, kernel, lowest_bit, prefetch
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import LANES, NARROW_LANES, copy_narrow, splat, store

VISIT_WORK = 15
# Summands are added in batches that stay in the first-level cache.
BATCH = 1024


@inlined
def _add_up(sums: Int64s, items: Int32s, summands: Int64s, n_cells: int) -> None:
    for cell in range(n_cells):
        sums[items[cell]] += summands[cell]


@kernel
def descend_lists(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    """Rows are copied side by side with vectors, and summed in a flat loop that has nothing to mispredict."""
    start, end = parent.columns[branch] & ITEM_MASK, parent.columns[branch] >> 32
    n_rows, marked = end - start, mark(space.scratch)
    most_cells = min(parent.n_cells, n_rows * parent.n_items)
    if not reserve(space, space.scratch, most_cells // 2 + 2 * n_rows + BATCH + parent.n_items + PADDING):
        return False
    summands = take_int64s(space.scratch, BATCH + parent.n_items + PADDING)
    offsets, weights = take_int64s(space.scratch, n_rows + 1), take_int32s(space.scratch, n_rows)
    items, stored = take_int32s(space.scratch, most_cells), parent.rows
    occurrences = parent.occurrences + start
    in_words, n_cells, n_summed, baskets = child.support <= 64, 0, 0, 0
    offsets[0] = 0
    for row in range(n_rows):
        ahead = stored + occurrences[min(row + 12, n_rows - 1)]
        prefetch(ahead)
        prefetch(ahead + NARROW_LANES)
        source, whole = stored + occurrences[row], 0
        ended = copy_narrow(items + n_cells, source)
        while not ended:
            whole += NARROW_LANES
            ended = copy_narrow(items + (n_cells + whole), source + whole)
        length = whole + lowest_bit(ended)
        weight = weights[row] = -source[length]
        value, target = splat(summand(weight, baskets, in_words)), summands + (n_cells - n_summed)
        for cell in range(0, whole + 1, NARROW_LANES):
            store(target + cell, value)
            store(target + (cell + LANES), value)
        baskets += weight
        n_cells += length
        offsets[row + 1] = n_cells
        if n_cells - n_summed >= BATCH:
            _add_up(space.sums, items + n_summed, summands, n_cells - n_summed)
            n_summed = n_cells
    _add_up(space.sums, items + n_summed, summands, n_cells - n_summed)
    space.work += VISIT_WORK * n_rows + CELL_WORK * n_cells

    first = branch + 1 if space.target == ALL else 0
    if 2 * n_cells < parent.n_items - first:
        n_frequent = frequent_among(space, items, n_cells, in_words)
    else:
        n_frequent = frequent_in_range(space, first, parent.n_items, in_words)
    table = local_table()
    table.n_rows, table.offsets, table.items, table.weights = n_rows, offsets, items, weights
    table.ids, table.allowed_from = parent.keys, branch + 1
    table.excluded_below = 0 if space.target == ALL else branch
    alive = node_from_table(space, child, table, n_frequent)
    release(space.scratch, marked)
    return alive
