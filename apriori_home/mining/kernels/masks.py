"""Shrinking the data: bitmaps become rows, equal rows merge, and the rows become shorter bitmaps."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int64s, take_zeros
from apriori_home.mining.kernels.layout import BITMAPS, CLOSED, WORD_BASKETS, Masks, Node, Workspace
from apriori_home.native.language import (
    GOLDEN_RATIO,
    inlined,
    kernel,
    local,
    lowest_bit,
    shifted_down,
    wrapping_product,
)
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, load, splat, store

# A tile is 64 vectors. Each lane holds its own 64 x 64 bit matrix, so transposing needs no shuffles.
TILE = 64 * LANES
PLANES = 32
TILE_WORK = 600
ROW_WORK = 12
WORTH_ROW_MASKS = 16

local_masks = local(Masks)


@inlined
def _swap_blocks(tile: Int64s, size: int, low_bits: int) -> None:
    places, low = splat(size), splat(low_bits)
    for pair in range(32):
        upper = tile + LANES * (pair + (pair & -size))
        lower = upper + LANES * size
        a, b = load(upper), load(lower)
        difference = ((a >> places) ^ b) & low
        store(upper, a ^ (difference << places))
        store(lower, b ^ difference)


@kernel
def _transpose(tile: Int64s) -> None:
    _swap_blocks(tile, 32, 0x00000000FFFFFFFF)
    _swap_blocks(tile, 16, 0x0000FFFF0000FFFF)
    _swap_blocks(tile, 8, 0x00FF00FF00FF00FF)
    _swap_blocks(tile, 4, 0x0F0F0F0F0F0F0F0F)
    _swap_blocks(tile, 2, 0x3333333333333333)
    _swap_blocks(tile, 1, 0x5555555555555555)


@inlined
def _bits_from(first: int, word: int) -> int:
    """The bits of this word of a row whose positions are `first` or more."""
    below = max(first - 64 * word, 0)
    return -1 << below if below < 64 else 0


@inlined
def _merge_rows(masks: Masks, words: int, telling: Int64s, allowed: Int64s, table: Int64s, bits: int) -> None:
    """Merging need not be complete, so a collision just starts a new row, and the loop has no branches."""
    rows, weights = masks.bits, masks.weights
    n_kept = 0
    for index in range(masks.n_rows):
        row, weight = rows + index * words, weights[index]
        digest, useful = 0, 0
        for word in range(words):
            digest = wrapping_product(
                digest ^ shifted_down(digest, 29) ^ (row[word] & telling[word]), GOLDEN_RATIO
            )
            useful |= row[word] & allowed[word]
        slot = shifted_down(digest, 64 - bits)
        twin = table[slot]
        differs = int(twin >= n_kept)
        for word in range(words):
            differs |= (rows[twin * words + word] ^ row[word]) & telling[word]
        is_new = differs != 0
        target = n_kept if is_new else twin
        old = -1 + is_new
        for word in range(words):
            rows[target * words + word] = row[word] & (rows[target * words + word] | ~old)
        weights[target] = weight + (weights[target] & old)
        table[slot] = target
        n_kept += is_new & (useful != 0)
    masks.n_rows = n_kept


@kernel
def merge_rows(space: Workspace, node: Node, masks: Masks) -> bool:
    """Rows without an allowed item go. For closed sets, rows that differ only in excluded items merge too.

    Such rows are always kept or lost together, and a closure needs an item to be in all of them.
    """
    bits = 4
    while 1 << bits < 2 * masks.n_rows and bits < 20:
        bits += 1
    words = masks.words
    if not reserve(space, space.scratch, (1 << bits) + 2 * words):
        return False
    table = take_zeros(space.scratch, 1 << bits)
    telling, allowed = take_int64s(space.scratch, words), take_int64s(space.scratch, words)
    for word in range(words):
        allowed[word] = _bits_from(node.n_excluded, word)
        telling[word] = allowed[word] if space.target == CLOSED else -1
    space.work += masks.n_rows * (ROW_WORK + 3 * words)
    if words == 1:
        _merge_rows(masks, 1, telling, allowed, table, bits)
    else:
        _merge_rows(masks, words, telling, allowed, table, bits)
    return True


@inlined
def _plane_starts(masks: Masks, starts: Int64s) -> int:
    """Turns zeros into the first row of each plane. A plane begins on a word. Returns the words in all."""
    for row in range(masks.n_rows):
        weight = masks.weights[row]
        while weight:
            starts[lowest_bit(weight) + 1] += 1
            weight &= weight - 1
    for plane in range(PLANES):
        starts[plane + 1] = starts[plane] + ((starts[plane + 1] + 63) & -64)
    return starts[PLANES] >> 6


@kernel
def bitmaps_from_masks(space: Workspace, node: Node, masks: Masks) -> bool:
    """A row of weight w enters one plane for each set bit of w, so counts are sums of shifted popcounts."""
    if not reserve(space, space.scratch, PLANES + 1):
        return False
    cursors = take_zeros(space.scratch, PLANES + 1)
    width = max((_plane_starts(masks, cursors) + LANES - 1) & -LANES, LANES)
    n_items, words, n_tiles = node.n_items, masks.words, width // LANES * masks.words
    first_heavy = node.n_excluded
    while first_heavy < n_items and node.keys[first_heavy] >> 32 <= WORD_BASKETS:
        first_heavy += 1
    has_light = first_heavy > node.n_excluded and n_items > WORTH_ROW_MASKS
    n_masked = 64 * width * words if has_light else 0
    if not (
        reserve(space, space.tables, (n_items + 2) * width + n_masked)
        and reserve(space, space.scratch, n_tiles * TILE)
    ):
        return False
    node.first_heavy = first_heavy if has_light else 0
    row_masks = node.row_masks = take_int64s(space.tables, n_masked)
    matrix, tiles = take_int64s(space.tables, n_items * width), take_zeros(space.scratch, n_tiles * TILE)
    node.tids, node.shifts = take_int64s(space.tables, width), take_zeros(space.tables, width)
    for word in range(width):
        node.tids[word] = -1
    for plane in range(PLANES):
        for word in range(cursors[plane] >> 6, cursors[plane + 1] >> 6):
            node.shifts[word] = plane

    rows, weights = masks.bits, masks.weights
    for row in range(masks.n_rows):
        weight = weights[row]
        while weight:
            plane = lowest_bit(weight)
            weight &= weight - 1
            place = cursors[plane]
            cursors[plane] = place + 1
            cell = tiles + ((place >> 9) * words * TILE + (place & 63) * LANES + (place >> 6 & LANES - 1))
            cell[0] = rows[row * words]
            for word in range(1, words):
                cell[word * TILE] = rows[row * words + word]
            if has_light:
                for word in range(words):
                    row_masks[place * words + word] = rows[row * words + word]

    for vector in range(width // LANES):
        for word in range(words):
            tile = tiles + (vector * words + word) * TILE
            _transpose(tile)
            for item in range(64 * word, min(64 * word + 64, n_items)):
                store(matrix + (item * width + vector * LANES), load(tile + (item & 63) * LANES))
    for item in range(n_items):
        node.columns[item] = item * width
    store(node.columns + n_items, splat(0))
    node.form, node.width, node.matrix = BITMAPS, width, matrix
    node.matrix_items = n_items - node.n_excluded if space.target == CLOSED else n_items
    space.work += n_tiles * TILE_WORK + masks.n_rows * (ROW_WORK + 2 * words)
    return True


@kernel
def shrink_bitmaps(space: Workspace, node: Node, n_rows: int) -> bool:
    """Gives the node a matrix of its own, from the `n_rows` rows of the shared one that hold its prefix."""
    marked = mark(space.scratch)
    n_items, words = node.n_items, (node.n_items + 63) >> 6
    if not reserve(space, space.scratch, n_rows * (words + 1) + words * TILE):
        return False
    rows, weights = take_int64s(space.scratch, n_rows * words), take_int64s(space.scratch, n_rows)
    tiles = take_int64s(space.scratch, words * TILE)
    matrix, columns, row = node.matrix, node.columns, 0
    for start in range(0, node.width, LANES):
        for item in range(n_items):
            store(tiles + item * LANES, load(matrix + (columns[item] + start)))
        for item in range(n_items, 64 * words):
            store(tiles + item * LANES, splat(0))
        for word in range(words):
            _transpose(tiles + word * TILE)
        for lane in range(LANES):
            tids, weight = node.tids[start + lane], 1 << node.shifts[start + lane]
            while tids:
                cell = tiles + (lowest_bit(tids) * LANES + lane)
                tids &= tids - 1
                rows[row * words] = cell[0]
                for word in range(1, words):
                    rows[row * words + word] = cell[word * TILE]
                weights[row] = weight
                row += 1
    space.work += node.width // LANES * words * TILE_WORK + 3 * n_rows * words
    masks = local_masks()
    masks.n_rows, masks.words, masks.bits, masks.weights = n_rows, words, rows, weights
    built = merge_rows(space, node, masks) and bitmaps_from_masks(space, node, masks)
    release(space.scratch, marked)
    return built
