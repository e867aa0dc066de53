"""Occurrence delivery, for many items that are rarely together: a child reads only its own rows."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int32s, take_int64s
from apriori_home.mining.kernels.giants import MOST_GIANTS, add_giants, giants_to_skip
from apriori_home.mining.kernels.layout import (
    ALL,
    BATCH,
    ITEM_MASK,
    PADDING,
    READ_AHEAD,
    WORD_BASKETS,
    Node,
    Table,
    Workspace,
)
from apriori_home.mining.kernels.sums import CELL_WORK, frequent_among, frequent_in_range, summand
from apriori_home.mining.kernels.table_to_lists import local_table
from apriori_home.mining.kernels.tables import node_from_table
from apriori_home.native.language import inlined, kernel, lowest_bit, popcount, prefetch
from apriori_home.native.narrow import NARROW_LANES, copy_narrow
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import LANES, splat, store

VISIT_WORK = 15


@inlined
def _add_up(sums: Int64s, items: Int32s, summands: Int64s, n_cells: int) -> None:
    for cell in range(n_cells):
        sums[items[cell]] += summands[cell]


@inlined
def _gather(
    space: Workspace, parent: Node, occurrences: Int32s, table: Table, summands: Int64s, in_words: bool
) -> int:
    """Rows are copied side by side with vectors, and summed in a flat loop that has nothing to mispredict."""
    stored, items, offsets, weights = parent.rows, table.items, table.offsets, table.weights
    n_cells, n_summed, baskets = 0, 0, 0
    offsets[0] = 0
    for row in range(table.n_rows):
        # Past the last row come those of the next branch.
        source, ahead, whole = stored + occurrences[row], stored + occurrences[row + READ_AHEAD], 0
        prefetch(ahead)
        prefetch(ahead + NARROW_LANES)
        ended = copy_narrow(items + n_cells, source)
        while not ended:
            whole += NARROW_LANES
            prefetch(ahead + (whole + NARROW_LANES))
            ended = copy_narrow(items + (n_cells + whole), source + whole)
        length = whole + lowest_bit(ended)
        weight = weights[row] = -source[length]
        value, target = splat(summand(weight, baskets, in_words)), summands + (n_cells - n_summed)
        while True:
            store(target + whole, value)
            store(target + (whole + LANES), value)
            if not whole:
                break
            whole -= NARROW_LANES
        baskets += weight
        n_cells = offsets[row + 1] = n_cells + length
        if n_cells - n_summed >= BATCH:
            _add_up(space.sums, items + n_summed, summands, n_cells - n_summed)
            n_summed = n_cells
    _add_up(space.sums, items + n_summed, summands, n_cells - n_summed)
    return n_cells


@kernel
def descend_lists(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    start, end = parent.columns[branch] & ITEM_MASK, parent.columns[branch] >> 32
    marked, in_words = mark(space.scratch), child.support <= WORD_BASKETS
    most_rows = end - start + MOST_GIANTS
    most_cells = min(parent.n_cells, (end - start) * parent.n_items)
    skipped, end = giants_to_skip(space, parent, branch, start, end)
    if not reserve(space, space.scratch, most_cells // 2 + 2 * most_rows + BATCH + parent.n_items + PADDING):
        return False
    table, summands = local_table(), take_int64s(space.scratch, BATCH + parent.n_items + PADDING)
    table.n_rows, table.offsets = end - start, take_int64s(space.scratch, most_rows + 1)
    table.weights = take_int32s(space.scratch, most_rows)
    items = table.items = take_int32s(space.scratch, most_cells)
    if in_words:
        n_cells = _gather(space, parent, parent.occurrences + start, table, summands, True)
    else:
        n_cells = _gather(space, parent, parent.occurrences + start, table, summands, False)
    space.work += VISIT_WORK * table.n_rows + CELL_WORK * n_cells

    first, least = branch + 1 if space.target == ALL else 0, space.min_count - popcount(skipped)
    if 2 * n_cells < parent.n_items - first:
        n_frequent = frequent_among(space, items, n_cells, least, in_words)
    else:
        n_frequent = frequent_in_range(space, first, parent.n_items, least, in_words)
    if skipped:
        n_frequent = add_giants(space, parent, skipped, table, n_frequent, in_words)
    table.ids, table.allowed_from = parent.keys, branch + 1
    table.excluded_below = 0 if space.target == ALL else branch
    alive = node_from_table(space, child, table, n_frequent)
    release(space.scratch, marked)
    return alive
