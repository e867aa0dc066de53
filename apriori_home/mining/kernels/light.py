"""A child of at most 64 baskets, from the masks of just its own rows: one vector counts 512 items."""

from apriori_home.mining.kernels.layout import ALL, Node, Workspace
from apriori_home.mining.kernels.nodes import lanes_before
from apriori_home.mining.kernels.sums import node_from_sums
from apriori_home.native.language import inlined, kernel, lowest_bit, popcount
from apriori_home.native.shuffles import pack, transpose_lanes
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, Vector, lane_numbers, lanes_set, load, ones_below, splat, store

ITEMS_AT_ONCE = 64 * LANES
# A queue holds words, and this much further on the place of each one's lowest bit.
QUEUE = ITEMS_AT_ONCE + LANES


@inlined
def _queue_words(queue: Int64s, length: int, words: Vector, first_place: int) -> int:
    """Queues the words that are not zero. Returns the new length."""
    filled = lanes_set(words)
    pack(queue + length, words, filled)
    pack(queue + (QUEUE + length), splat(first_place) + (lane_numbers() << splat(6)), filled)
    return length + popcount(filled)


@inlined
def _set_bits(queue: Int64s, length: int, places: Int64s) -> int:
    """A word gives up one bit and queues again, so that only the very end is mispredicted."""
    head = 0
    while head < length:
        word, first_place = queue[head], queue[QUEUE + head]
        places[head] = first_place + lowest_bit(word)
        word &= word - 1
        queue[length], queue[QUEUE + length] = word, first_place
        head, length = head + 1, length + (word != 0)
    return length


@inlined
def _add_bit(plane: Vector, carry: Vector) -> tuple[Vector, Vector]:
    return plane ^ carry, plane & carry


@inlined
def _frequent_bits(masks: Int64s, baskets: Int64s, n_baskets: int, min_count: int, few: bool) -> Vector:
    """Each item has a binary counter, a bit in each plane. It starts so that it overflows at `min_count`."""
    start, frequent = (4 if few else 64) - min_count, splat(0)
    a, b, c = splat(-(start & 1)), splat(-(start >> 1 & 1)), splat(-(start >> 2 & 1))
    d, e, f = splat(-(start >> 3 & 1)), splat(-(start >> 4 & 1)), splat(-(start >> 5 & 1))
    for basket in range(n_baskets):
        a, carry = _add_bit(a, load(masks + baskets[basket]))
        b, carry = _add_bit(b, carry)
        if not few:
            c, carry = _add_bit(c, carry)
            d, carry = _add_bit(d, carry)
            e, carry = _add_bit(e, carry)
            f, carry = _add_bit(f, carry)
        frequent = frequent | carry
    return frequent


@inlined
def _bits_below(end: int) -> Vector:
    """Of ITEMS_AT_ONCE bits."""
    return ones_below(splat(end) - (lane_numbers() << splat(6)))


@inlined
def _write_tidsets(
    masks: Int64s,
    baskets: Int64s,
    n_baskets: int,
    items: Int64s,
    n_items: int,
    tidsets: Int64s,
    by_word: Int64s,
) -> None:
    """Eight baskets at a time lie side by side, so that one test finds an item in all of them."""
    first = 0
    while first < n_baskets:
        transpose_lanes(by_word, masks, baskets + first)
        lanes, earlier = lanes_before(n_baskets - first), -(first > 0)
        for index in range(n_items):
            item = items[index]
            holding = lanes_set(load(by_word + (item >> 3 & 56)) & splat(1 << (item & 63))) & lanes
            tidsets[index] = tidsets[index] & earlier | holding << first
        first += LANES


@inlined
def _find_baskets(parent: Node, branch: int, support: int, queue: Int64s, baskets: Int64s) -> int:
    """Where each basket's mask begins. Returns how many there are: rows without a pair may be gone."""
    bitmap, length, word = parent.matrix + parent.columns[branch], 0, 0
    while word < parent.width:
        length = _queue_words(queue, length, load(bitmap + word), 64 * word)
        word += LANES
    n_baskets = n_rows = _set_bits(queue, length, baskets)
    words, shifts = (parent.n_items + 63) >> 6, parent.shifts
    for row in range(n_rows):
        place = baskets[row]
        baskets[row] = place * words
        if n_rows < support:
            for _ in range((1 << shifts[place >> 6]) - 1):
                baskets[n_baskets] = place * words
                n_baskets += 1
    store(baskets + n_baskets, splat(0))
    return n_baskets


@kernel
def descend_light(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    queue, baskets, n_items = space.noted, space.noted + 2 * QUEUE, parent.n_items
    n_baskets, n_frequent = _find_baskets(parent, branch, child.support, queue, baskets), 0
    space.work += parent.width // 2 + 5 * n_baskets
    excluded_below = 0 if space.target == ALL else branch
    first = 0 if excluded_below else (branch + 1) & -ITEMS_AT_ONCE
    while first < n_items:
        masks, items = parent.row_masks + (first >> 6), space.frequent + n_frequent
        if space.min_count <= 4:
            frequent = _frequent_bits(masks, baskets, n_baskets, space.min_count, True)
        else:
            frequent = _frequent_bits(masks, baskets, n_baskets, space.min_count, False)
        allowed = _bits_below(n_items - first) ^ _bits_below(branch + 1 - first)
        frequent = frequent & (allowed | _bits_below(excluded_below - first))
        n_found = _set_bits(queue, _queue_words(queue, 0, frequent, first), items)
        if n_found:
            _write_tidsets(masks, baskets, n_baskets, items, n_found, space.frequent_sums + n_frequent, queue)
        n_frequent += n_found
        first += ITEMS_AT_ONCE
        space.work += 200 + n_baskets * (3 + n_found // 4)
    return node_from_sums(space, child, parent.keys, excluded_below, branch + 1, n_frequent)
