"""A table's rows become masks, with a bit per item, and then a node's bitmaps.

A loop over one row would end in a mispredicted branch. So one loop takes the exclusive or of the bits of many
rows, and a row's mask is what changed between its start and its end.
"""

from apriori_home.mining.kernels.arena import reserve, take_int64s
from apriori_home.mining.kernels.layout import BATCH, Masks, Node, Table, Workspace
from apriori_home.mining.kernels.masks import bitmaps_from_masks, local_masks, merge_rows
from apriori_home.native.language import inlined, kernel
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, lane_numbers, load, single_bits, splat, store


@inlined
def _write_short_masks(space: Workspace, table: Table, bits: Int64s) -> None:
    """Here an item's sum must be its bit."""
    items, offsets, places, noted = table.items, table.offsets, space.sums, space.noted
    n_rows, row, before, reached = table.n_rows, 0, 0, 0
    for start in range(0, offsets[n_rows] + 1, BATCH):
        batch, length = items + start, min(BATCH, offsets[n_rows] - start)
        noted[0] = reached
        for cell in range(length):
            noted[cell + 1] = reached = reached ^ places[batch[cell]]
        while row < n_rows and offsets[row + 1] <= start + length:
            after = noted[offsets[row + 1] - start]
            bits[row], row, before = after ^ before, row + 1, after


@inlined
def _write_masks(space: Workspace, table: Table, masks: Masks, first_word: int) -> None:
    """One vector of each mask. Where masks are shorter, it spills into the next, which is written later."""
    items, offsets, places, noted = table.items, table.offsets, space.sums, space.noted
    n_rows, words, bits = table.n_rows, masks.words, masks.bits + first_word
    lowest = splat(64 * first_word + 1) + (lane_numbers() << splat(6))
    row, before, reached = 0, splat(0), splat(0)
    for start in range(0, offsets[n_rows] + 1, BATCH // LANES):
        batch, length = items + start, min(BATCH // LANES, offsets[n_rows] - start)
        store(noted, reached)
        for cell in range(length):
            reached = reached ^ single_bits(splat(places[batch[cell]]) - lowest)
            store(noted + LANES * (cell + 1), reached)
        while row < n_rows and offsets[row + 1] <= start + length:
            after = load(noted + LANES * (offsets[row + 1] - start))
            store(bits + row * words, after ^ before)
            row, before = row + 1, after


@inlined
def _worth_merging(node: Node, n_rows: int, n_cells: int) -> bool:
    """A few rows that hold a few of many items are seldom equal."""
    sparse = 8 * n_cells < n_rows * node.n_items
    return n_rows >= 4096 or node.n_items <= 64 or node.n_items - node.n_excluded <= 32 or not sparse


@kernel
def store_bitmaps(space: Workspace, node: Node, table: Table, n_cells: int) -> bool:
    n_rows, words = table.n_rows, (node.n_items + 63) >> 6
    if not reserve(space, space.scratch, n_rows * (words + 1)):
        return False
    masks = local_masks()
    masks.n_rows, masks.words = n_rows, words
    masks.bits, masks.weights = take_int64s(space.scratch, n_rows * words), take_int64s(space.scratch, n_rows)
    for row in range(n_rows):
        masks.weights[row] = table.weights[row]
    if words == 1:
        for position in range(node.n_items):
            space.sums[space.frequent[position]] = 1 << position
        _write_short_masks(space, table, masks.bits)
    else:
        for word in range(0, words, LANES):
            _write_masks(space, table, masks, max(min(word, words - LANES), 0))
    space.work += (table.offsets[n_rows] + 4 * n_rows) * ((words + LANES - 1) // LANES)
    if _worth_merging(node, n_rows, n_cells) and not merge_rows(space, node, masks):
        return False
    return bitmaps_from_masks(space, node, masks)
