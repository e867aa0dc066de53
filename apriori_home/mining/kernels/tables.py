"""From plain rows to a node: sum each item's weight, keep the frequent ones, and choose a form."""

from apriori_home.mining.kernels.arena import reserve, take_int32s, take_int64s, take_zeros
from apriori_home.mining.kernels.layout import ALL, ITEM_MASK, LISTS, WORDS, Node, Table, Workspace
from apriori_home.mining.kernels.masks import bitmaps_from_masks, local_masks
from apriori_home.mining.kernels.nodes import finish_child, take_item_arrays
from apriori_home.mining.kernels.sorting import sort_into
from apriori_home.native.language import inlined, kernel, local, lowest_bit, popcount, shifted_down
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.native.vectors import LANES, lanes_below, load, popcounts, splat, store

CELL_WORK = 2
STORED_ROW_WORK = 30
# Rows of so few items merge into few.
ALWAYS_BITMAPS = 24

local_table = local(Table)


@inlined
def summand(weight: int, baskets_before: int, in_words: bool) -> int:
    """What a row adds to the sums of its items.

    For at most 64 baskets these are the row's own bits, so that the sums are tidsets. Otherwise a sum is
    rows << 32 | support.
    """
    return shifted_down(-1, 64 - weight) << baskets_before if in_words else 1 << 32 | weight


@inlined
def _support(summed: int, in_words: bool) -> int:
    return popcount(summed) if in_words else summed & ITEM_MASK


@inlined
def frequent_in_range(space: Workspace, first: int, end: int, in_words: bool) -> int:
    """Moves the frequent items' sums to `space.frequent_sums`, and zeroes the rest. Returns how many."""
    sums, items, kept, too_few = space.sums, space.frequent, space.frequent_sums, splat(space.min_count - 1)
    n_frequent = 0
    for start in range(first, end, 64):
        frequent = 0
        for lane in range(0, 64, LANES):
            summed = load(sums + (start + lane))
            frequent |= (
                lanes_below(too_few, popcounts(summed) if in_words else summed & splat(ITEM_MASK)) << lane
            )
        while frequent:
            item = start + lowest_bit(frequent)
            frequent &= frequent - 1
            items[n_frequent], kept[n_frequent] = item, sums[item]
            n_frequent += 1
        for lane in range(0, 64, LANES):
            store(sums + (start + lane), splat(0))
    space.work += (end - first) // 4
    return n_frequent


@inlined
def frequent_among(space: Workspace, candidates: Int32s, n_candidates: int, in_words: bool) -> int:
    """As `frequent_in_range`, for a few items of many. An item may be named more than once."""
    sums, items, kept, min_count = space.sums, space.frequent, space.frequent_sums, space.min_count
    n_frequent = 0
    for index in range(n_candidates):
        item = candidates[index]
        summed = sums[item]
        sums[item] = 0
        items[n_frequent], kept[n_frequent] = item, summed
        n_frequent += _support(summed, in_words) >= min_count
    space.work += CELL_WORK * n_candidates
    return n_frequent


@inlined
def _kept_positions(places: Int64s, table: Table, row: int, positions: Int64s) -> int:
    """Writes where the row's frequent items stand in the node, and returns how many they are."""
    items, length = table.items, 0
    for cell in range(table.offsets[row], table.offsets[row + 1]):
        place = places[items[cell]]
        positions[length] = place - 1
        length += place != 0
    return length


@kernel
def _store_lists(space: Workspace, node: Node, table: Table, n_cells: int) -> bool:
    """A branch needs what follows its item in a sorted row, or else, to test closure, the whole row."""
    n_items, columns, places = node.n_items, node.columns, space.sums
    if not (
        reserve(space, space.tables, n_cells + table.n_rows // 2)
        and reserve(space, space.scratch, 2 * n_items)
    ):
        return False
    occurrences, rows = take_int32s(space.tables, n_cells), take_int32s(space.tables, n_cells + table.n_rows)
    loose, positions = take_int64s(space.scratch, n_items + 1), take_int64s(space.scratch, n_items)
    start = 0
    for position in range(n_items):
        n_rows = columns[position] >> 32
        columns[position] = start << 32 | start
        start += n_rows
    filled = 0
    for row in range(table.n_rows):
        length = _kept_positions(places, table, row, loose)
        if length < 2:
            continue
        if space.target == ALL:
            sort_into(loose, loose, length, positions, positions)
            rows[filled + length - 1] = positions[length - 1]
            for index in range(length - 1):
                position = rows[filled + index] = positions[index]
                occurrences[columns[position] >> 32] = filled + index + 1
                columns[position] += 1 << 32
        else:
            for index in range(length):
                position = rows[filled + index] = loose[index]
                occurrences[columns[position] >> 32] = filled
                columns[position] += 1 << 32
        rows[filled + length] = -table.weights[row]
        filled += length + 1
    node.form, node.rows, node.occurrences, node.n_cells = LISTS, rows, occurrences, n_cells
    space.work += 3 * CELL_WORK * n_cells + STORED_ROW_WORK * table.n_rows
    return True


@kernel
def _store_bitmaps(space: Workspace, node: Node, table: Table) -> bool:
    n_rows, words = table.n_rows, (node.n_items + 63) >> 6
    if not reserve(space, space.scratch, n_rows * (words + 1) + node.n_items):
        return False
    masks = local_masks()
    masks.n_rows, masks.words, masks.weights = n_rows, words, take_int64s(space.scratch, n_rows)
    bits = masks.bits = take_zeros(space.scratch, n_rows * words)
    positions, places, items = take_int64s(space.scratch, node.n_items + 1), space.sums, table.items
    if words == 1:
        for position in range(node.n_items):
            places[space.frequent[position]] = 1 << position
    for row in range(n_rows):
        masks.weights[row] = table.weights[row]
        if words == 1:
            mask = 0
            for cell in range(table.offsets[row], table.offsets[row + 1]):
                mask |= places[items[cell]]
            bits[row] = mask
        else:
            for index in range(_kept_positions(places, table, row, positions)):
                bits[row * words + (positions[index] >> 6)] |= 1 << (positions[index] & 63)
    space.work += STORED_ROW_WORK * n_rows
    return bitmaps_from_masks(space, node, masks)


@kernel
def _store_rows(space: Workspace, node: Node, table: Table) -> bool:
    """Takes the form that counts all pairs sooner. Columns come in as rows << 32 | item of the table."""
    n_items, n_cells = node.n_items, 0
    for position in range(n_items):
        source = space.frequent[position] = node.columns[position] & ITEM_MASK
        space.sums[source] = position + 1
        n_cells += node.columns[position] >> 32
    space.work += CELL_WORK * table.offsets[table.n_rows]
    by_lists = 3 * n_cells * (n_cells / table.n_rows + 2)
    by_bitmaps = float(n_items) * n_items * (table.n_rows / 512 + 4)
    if by_bitmaps < by_lists or n_items <= ALWAYS_BITMAPS:
        stored = _store_bitmaps(space, node, table)
    else:
        stored = _store_lists(space, node, table, n_cells)
    for position in range(n_items):
        space.sums[space.frequent[position]] = 0
    return stored


@kernel
def node_from_table(space: Workspace, node: Node, table: Table, n_frequent: int) -> bool:
    """Completes a node whose prefix and support are set, and whose frequent items the workspace lists."""
    if not take_item_arrays(space, node, n_frequent, 0):
        return False
    full, in_words, perfect, ids = node.support, node.support <= 64, space.perfect, table.ids
    keys, columns, loose_keys, loose_columns = node.keys, node.columns, space.loose_keys, space.loose_columns
    sources, sums, excluded_below, allowed_from = (
        space.frequent,
        space.frequent_sums,
        table.excluded_below,
        table.allowed_from,
    )
    n_excluded, n_allowed, n_perfect, covered = 0, 0, node.n_perfect, False
    space.work += 10 * n_frequent
    for index in range(n_frequent):
        source, summed = sources[index], sums[index]
        support, item = _support(summed, in_words), ids[source] & ITEM_MASK
        column = summed if in_words else summed & ~ITEM_MASK | source
        loose_keys[n_allowed], loose_columns[n_allowed] = support << 32 | item, column
        n_allowed += (source >= allowed_from) & (support != full)
        perfect[n_perfect] = item
        n_perfect += (source >= allowed_from) & (support == full)
        keys[n_excluded], columns[n_excluded] = support << 32, column
        n_excluded += source < excluded_below
        covered |= (source < excluded_below) & (support == full)
    if covered:
        return False
    finish_child(space, node, n_excluded, n_allowed, n_perfect)
    node.form = WORDS if in_words else LISTS
    rows_needless = n_allowed == 0 or node.n_fixed + (space.target == ALL) >= space.max_length
    return in_words or rows_needless or space.glancing != 0 or _store_rows(space, node, table)


@kernel
def build_root(space: Workspace, root: Node, table: Table, n_items: int) -> int:
    sums, items, in_words, baskets = space.sums, table.items, root.support <= 64, 0
    for row in range(table.n_rows):
        value = summand(table.weights[row], baskets, in_words)
        baskets += table.weights[row]
        for cell in range(table.offsets[row], table.offsets[row + 1]):
            sums[items[cell]] += value
    return node_from_table(space, root, table, frequent_in_range(space, 0, n_items, in_words))
