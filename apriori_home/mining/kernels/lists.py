"""Occurrence delivery, for many items that are rarely together: a child reads only its own rows."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int32s, take_int64s, take_zeros
from apriori_home.mining.kernels.layout import ALL, ITEM_MASK, LISTS, WORDS, Cells, Node, Workspace
from apriori_home.mining.kernels.masks import bitmaps_from_masks, local_masks
from apriori_home.mining.kernels.nodes import finish_child, take_item_arrays
from apriori_home.native.language import inlined, kernel, local, lowest_bit, popcount, prefetch, shifted_down
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import NARROW_LANES, copy_narrow, fill_narrow

CELL_WORK = 3
VISIT_WORK = 12
# A lists column is (cells that its branch reads) << 32 | start, so that the child's size is known in advance.
local_cells = local(Cells)


@inlined
def _sum_by_item(space: Workspace, cells: Cells) -> int:
    """Adds each row's weight to its items' sums, and lists the items met. Returns how many those are."""
    sums, seen, items, rows, weights = space.sums, space.seen, cells.items, cells.rows, cells.weights
    n_seen = 0
    for cell in range(cells.n_cells):
        item = items[cell]
        before = sums[item]
        sums[item] = before + weights[rows[cell]]
        seen[n_seen] = item
        n_seen += before == 0
    return n_seen


@kernel
def _lists_from_cells(space: Workspace, node: Node, cells: Cells, most_cells: int) -> bool:
    """Deals the cells out by item and then back by row, which sorts every row without comparing."""
    n_items, n_rows = node.n_items, cells.n_rows
    if not (
        reserve(space, space.scratch, cells.n_cells // 2 + 2 * n_rows + 2 * n_items)
        and reserve(space, space.tables, most_cells + n_rows // 2)
    ):
        return False
    places, items, cell_rows = space.sums, cells.items, cells.rows
    sizes, ends = take_zeros(space.scratch, n_items + 1), take_int64s(space.scratch, n_items + 1)
    cursors, starts = take_zeros(space.scratch, n_rows), take_int64s(space.scratch, n_rows)
    for cell in range(cells.n_cells):
        place = places[items[cell]]
        sizes[place] += 1
        cursors[cell_rows[cell]] += place != 0
    n_kept = 0
    for place in range(1, n_items + 1):
        ends[place] = n_kept
        n_kept += sizes[place]
    occurrences, rows = take_int32s(space.tables, n_kept + 1), take_int32s(space.tables, n_kept + n_rows)
    ends[0] = n_kept
    for cell in range(cells.n_cells):
        place = places[items[cell]]
        occurrences[ends[place]] = cell_rows[cell]
        ends[place] += place != 0

    filled = 0
    for row in range(n_rows):
        length = cursors[row]
        cursors[row] = filled | (filled + length) << 32
        starts[row] = filled
        rows[filled + length] = -cells.weights[row]
        filled += length + (length != 0)
    whole_rows, start = space.target != ALL, 0
    for item in range(n_items):
        reads = 0
        for occurrence in range(start, ends[item + 1]):
            row = occurrences[occurrence]
            cursor = cursors[row]
            cursors[row] = cursor + 1
            rows[cursor & ITEM_MASK] = item
            needed = starts[row] if whole_rows else (cursor & ITEM_MASK) + 1
            occurrences[occurrence] = needed
            reads += (cursor >> 32) - needed
        node.columns[item] = reads << 32 | start
        start = ends[item + 1]
    node.columns[n_items] = start
    node.form, node.rows, node.occurrences = LISTS, rows, occurrences
    space.work += CELL_WORK * (2 * cells.n_cells + 2 * n_kept + n_rows)
    return True


@kernel
def _bitmaps_from_cells(space: Workspace, node: Node, cells: Cells) -> bool:
    words = (node.n_items + 63) >> 6
    if not reserve(space, space.scratch, cells.n_rows * words):
        return False
    bits = take_zeros(space.scratch, cells.n_rows * words)
    places, items, rows = space.sums, cells.items, cells.rows
    for cell in range(cells.n_cells):
        place = places[items[cell]]
        position = max(place - 1, 0)
        bits[rows[cell] * words + (position >> 6)] |= int(place != 0) << (position & 63)
    space.work += CELL_WORK * cells.n_cells
    masks = local_masks()
    masks.n_rows, masks.words, masks.bits, masks.weights = cells.n_rows, words, bits, cells.weights
    return bitmaps_from_masks(space, node, masks)


@inlined
def _store_rows(space: Workspace, node: Node, cells: Cells, sources: Int64s) -> bool:
    """Chooses the form in which counting all pairs is cheaper. `sources` are the items' ids in the cells."""
    n_items, occurrences = node.n_items, 0
    for position in range(n_items):
        space.sums[sources[position]] = position + 1
        occurrences += node.keys[position] >> 32
    row_length = occurrences / node.support
    by_lists = cells.n_rows * row_length * (row_length + 2) * space.t2 / 100
    by_bitmaps = float(n_items) * n_items * (cells.n_rows / 512 + 4)
    if by_bitmaps < by_lists or n_items <= space.t3:
        return _bitmaps_from_cells(space, node, cells)
    return _lists_from_cells(space, node, cells, min(occurrences, cells.n_cells))


@kernel
def node_from_cells(
    space: Workspace, node: Node, cells: Cells, ids: Int64s, excluded_below: int, allowed_from: int
) -> bool:
    """Completes a node whose support and prefix are set. The cells' item i has the key or id `ids[i]`."""
    full, min_count, in_words = node.support, space.min_count, node.support <= 64
    if in_words:
        # Summing each row's own bits, in place of its weight, yields the tidsets.
        used = 0
        for row in range(cells.n_rows):
            weight = cells.weights[row]
            cells.weights[row] = shifted_down(-1, 64 - weight) << used
            used += weight
    n_seen = _sum_by_item(space, cells)
    space.work += CELL_WORK * (cells.n_cells + 2 * n_seen)
    if not take_item_arrays(space, node, n_seen, 0):
        return False

    sums, seen, perfect = space.sums, space.seen, space.perfect
    keys, columns, loose_keys, loose_columns = node.keys, node.columns, space.loose_keys, space.loose_columns
    n_excluded, n_allowed, n_perfect, covered = 0, 0, node.n_perfect, False
    for index in range(n_seen):
        source = seen[index]
        summed = sums[source]
        sums[source] = 0
        support = popcount(summed) if in_words else summed
        column, item = summed if in_words else source, ids[source] & ITEM_MASK
        frequent, allowed = support >= min_count, source >= allowed_from
        loose_keys[n_allowed], loose_columns[n_allowed] = support << 32 | item, column
        n_allowed += allowed & frequent & (support != full)
        perfect[n_perfect] = item
        n_perfect += allowed & (support == full)
        if excluded_below:
            keys[n_excluded], columns[n_excluded] = support << 32, column
            n_excluded += frequent & (source < excluded_below)
            covered |= (support == full) & (source < excluded_below)
    if covered:
        return False
    finish_child(space, node, n_excluded, n_allowed, n_perfect)
    node.form = WORDS if in_words else LISTS
    if in_words or n_allowed == 0 or node.n_fixed + (space.target == ALL) >= space.max_length:
        return True
    for position in range(node.n_items):
        loose_columns[position] = columns[position]
    stored = _store_rows(space, node, cells, loose_columns)
    for position in range(node.n_items):
        sums[loose_columns[position]] = 0
    return stored


@inlined
def _take_cells(space: Workspace, cells: Cells, n_cells: int, n_rows: int) -> None:
    cells.n_cells, cells.n_rows = n_cells, n_rows
    cells.rows, cells.weights = take_int32s(space.scratch, n_cells), take_int64s(space.scratch, n_rows)


@kernel
def descend_lists(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    start, n_cells = parent.columns[branch] & ITEM_MASK, parent.columns[branch] >> 32
    n_rows = (parent.columns[branch + 1] & ITEM_MASK) - start
    marked = mark(space.scratch)
    if not reserve(space, space.scratch, n_cells + n_rows):
        return False
    cells = local_cells()
    _take_cells(space, cells, n_cells, n_rows)
    cells.items = take_int32s(space.scratch, n_cells)
    items, rows, weights = cells.items, cells.rows, cells.weights
    stored, occurrences, cell = parent.rows, parent.occurrences + start, 0
    for row in range(n_rows):
        prefetch(stored + occurrences[min(row + 8, n_rows - 1)])
        source = stored + occurrences[row]
        while True:
            ended = copy_narrow(items + cell, source)
            fill_narrow(rows + cell, row)
            if ended:
                break
            cell += NARROW_LANES
            source = source + NARROW_LANES
        cell += lowest_bit(ended)
        weights[row] = -source[lowest_bit(ended)]
    space.work += VISIT_WORK * n_rows
    alive = node_from_cells(
        space, child, cells, parent.keys, 0 if space.target == ALL else branch, branch + 1
    )
    release(space.scratch, marked)
    return alive


@kernel
def build_root(
    space: Workspace,
    root: Node,
    offsets: Int64s,
    items: Int32s,
    weights: Int32s,
    n_rows: int,
    ids: Int64s,
    excluded_below: int,
    allowed_from: int,
) -> int:
    if not reserve(space, space.scratch, offsets[n_rows] // 2 + n_rows):
        return 0
    cells = local_cells()
    _take_cells(space, cells, offsets[n_rows], n_rows)
    cells.items = items
    for row in range(n_rows):
        cells.weights[row] = weights[row]
        for cell in range(offsets[row], offsets[row + 1], NARROW_LANES):
            fill_narrow(cells.rows + cell, row)
    return node_from_cells(space, root, cells, ids, excluded_below, allowed_from)
