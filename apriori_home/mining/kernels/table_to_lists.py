"""A table's rows become a node's lists.

Rows are short and uneven, and a loop over one would end in a mispredicted branch. So each step either takes
a row as one vector, or runs over the cells of many rows.
"""

from apriori_home.mining.kernels.arena import reserve, take_int32s, take_int64s, take_zeros
from apriori_home.mining.kernels.giants import MOST_GIANTS, SHORTEST_GIANT
from apriori_home.mining.kernels.layout import ALL, BATCH, LISTS, PADDING, READ_AHEAD, Node, Table, Workspace
from apriori_home.mining.kernels.sorting import sort_loose
from apriori_home.mining.kernels.sums import CELL_WORK
from apriori_home.native.language import inlined, kernel, local
from apriori_home.native.narrow import NARROW_LANES, copy_narrow, sort_narrow
from apriori_home.native.structs import Int32s, Int64s

STORED_ROW_WORK = 15
# Long rows are written in turns: those of one whole vector, of two, of more, and giants.
GIANTS_TURN = 4

local_table = local(Table)


@kernel
def _keep(space: Workspace, table: Table, kept: Int32s, ends: Int64s) -> None:
    """Lists the positions of the frequent items. Row r has those from `ends[r]` up to `ends[r + 1]`."""
    items, offsets, places, noted = table.items, table.offsets, space.sums, space.noted
    n_rows, row, n_kept = table.n_rows, 0, 0
    for start in range(0, offsets[n_rows] + 1, BATCH):
        batch, length = items + start, min(BATCH, offsets[n_rows] - start)
        noted[0] = n_kept
        for cell in range(length):
            place = places[batch[cell]]
            kept[n_kept] = place - 1
            noted[cell + 1] = n_kept = n_kept + (place != 0)
        while row <= n_rows and offsets[row] <= start + length:
            ends[row] = noted[offsets[row] - start]
            row += 1


@kernel
def _sort_long_row(space: Workspace, target: Int32s, source: Int32s, length: int, ordered: Int64s) -> None:
    for index in range(length):
        space.loose_keys[index] = space.loose_columns[index] = source[index]
    sort_loose(space, length, ordered, ordered)
    for index in range(length):
        target[index] = ordered[index]


@inlined
def _write_short_rows(table: Table, rows: Int32s, long_rows: Int32s, sort: bool) -> tuple[int, int]:
    """Those that fit a vector, unless they hold no pair. Counts the cells written and the long rows noted."""
    kept, ends, weights, filled, n_long = table.items, table.offsets, table.weights, 0, 0
    for row in range(table.n_rows):
        source, target, length = kept + ends[row], rows + filled, ends[row + 1] - ends[row]
        if sort:
            sort_narrow(target, source, length)
        else:
            copy_narrow(target, source)
        is_long = length >= NARROW_LANES
        target[length & NARROW_LANES - 1], long_rows[n_long] = -weights[row], row
        filled, n_long = filled + (length + 1) * ((length > 1) & (not is_long)), n_long + is_long
    return filled, n_long


@inlined
def _giant_length(node: Node, table: Table, long_rows: Int32s, n_long: int) -> int:
    """A length that few enough rows reach, and at which reading them costs more than looking things up."""
    least = max(SHORTEST_GIANT, node.n_items // 32)
    while True:
        n_giants = 0
        for index in range(n_long):
            n_giants += table.offsets[long_rows[index] + 1] - table.offsets[long_rows[index]] >= least
        if n_giants <= MOST_GIANTS:
            node.n_giants = n_giants
            return least
        least += least // 4


@kernel
def _write_long_rows(
    space: Workspace, node: Node, table: Table, long_rows: Int32s, n_long: int, filled: int
) -> int:
    """By length, so that whoever reads them seldom guesses wrong how far they go."""
    giant_length = _giant_length(node, table, long_rows, n_long)
    if node.n_giants:
        node.giant_starts = take_int64s(space.tables, MOST_GIANTS)
        node.in_giants = take_zeros(space.tables, node.n_items)
    n_giants = 0
    for turn in range(1, GIANTS_TURN + (node.n_giants > 0)):
        for index in range(n_long):
            row = long_rows[index]
            source, target = table.items + table.offsets[row], node.rows + filled
            length, weight = table.offsets[row + 1] - table.offsets[row], table.weights[row]
            is_giant = length >= giant_length and weight == 1
            if turn != (GIANTS_TURN if is_giant else min(length // NARROW_LANES, GIANTS_TURN - 1)):
                continue
            if space.target == ALL:
                _sort_long_row(space, target, source, length, space.frequent_sums)
            else:
                for cell in range(0, length, NARROW_LANES):
                    copy_narrow(target + cell, source + cell)
            if is_giant:
                for cell in range(length):
                    node.in_giants[source[cell]] |= 1 << n_giants
                node.giant_starts[n_giants], n_giants = filled, n_giants + 1
            target[length] = -weight
            filled += length + 1
    return filled


@inlined
def _note_occurrences(rows: Int32s, n_cells: int, cursors: Int64s, occurrences: Int32s, tails: bool) -> None:
    """Weights, and with `tails` last items, start nothing. They go to cursor -1, which stands still."""
    row_start = 0
    for cell in range(n_cells):
        item = rows[cell]
        useless = (item | rows[cell + 1] if tails else item) >> 63
        cursor = cursors[item | useless]
        occurrences[cursor >> 32] = cell + 1 if tails else row_start
        cursors[item | useless] = cursor + (1 + useless << 32)
        row_start = cell + 1 if item < 0 else row_start


@kernel
def store_lists(space: Workspace, node: Node, table: Table, n_cells: int) -> bool:
    """A branch needs what follows its item in a sorted row, or else, to test closure, the whole row."""
    n_rows, columns, tails = table.n_rows, node.columns, space.target == ALL
    if not (
        reserve(space, space.tables, n_cells + n_rows // 2 + node.n_items)
        and reserve(space, space.scratch, 2 * n_rows)
    ):
        return False
    occurrences = node.occurrences = take_int32s(space.tables, n_cells + READ_AHEAD)
    rows = node.rows = take_int32s(space.tables, n_cells + n_rows + PADDING)
    kept, long_rows = local_table(), take_int32s(space.scratch, n_rows + 1)
    kept.n_rows, kept.weights = n_rows, table.weights
    kept.items, kept.offsets = occurrences, take_int64s(space.scratch, n_rows + 1)
    _keep(space, table, kept.items, kept.offsets)
    filled, n_long = _write_short_rows(kept, rows, long_rows, tails)
    filled = _write_long_rows(space, node, kept, long_rows, n_long, filled)
    start = 0
    for position in range(node.n_items):
        n_holding = columns[position] >> 32
        columns[position] = start << 32 | start
        start += n_holding
    columns[-1] = n_cells << 32  # in the padding of the keys
    if tails:
        _note_occurrences(rows, filled, columns, occurrences, True)
    else:
        _note_occurrences(rows, filled, columns, occurrences, False)
    node.form, node.n_cells = LISTS, n_cells
    space.work += CELL_WORK * (table.offsets[n_rows] + filled) + STORED_ROW_WORK * n_rows
    return True
