"""Eclat on bitmaps. A node keeps one tidset; its items' bitmaps stay in a shared matrix, in the cache."""

from apriori_home.mining.kernels.arena import mark, release, reserve, take_int64s
from apriori_home.mining.kernels.layout import ALL, CLOSED, MAXIMAL, Node, Workspace
from apriori_home.mining.kernels.masks import ROW_WORK, TILE_WORK, shrink_bitmaps
from apriori_home.mining.kernels.nodes import finish_child, lanes_before, sort_out, take_item_arrays
from apriori_home.native.language import inlined, kernel, popcount
from apriori_home.native.shuffles import fold_lanes, fold_pairs, pack
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import (
    LANES,
    Vector,
    any_bit,
    lanes_below,
    load,
    popcounts,
    splat,
    store,
    total,
)

SHORT = 2 * LANES
# With fewer allowed items than these, the subtree is too small to repay the effort.
WORTH_DROPPING_EXCLUDED = 5
WORTH_SHRINKING = 5
# Items go together more often than independence predicts.
CORRELATION = 0.3


@inlined
def _shared_support(tids: Int64s, bitmap: Int64s, shifts: Int64s, width: int) -> int:
    sums = popcounts(load(tids) & load(bitmap)) << load(shifts)
    word = LANES
    while word < width:
        sums = sums + (popcounts(load(tids + word) & load(bitmap + word)) << load(shifts + word))
        word += LANES
    return total(sums)


@inlined
def _four_supports(node: Node, columns: Int64s, width: int, all_four: bool) -> Vector:
    """Of four columns, or of two: each is the sum of two lanes, which one more fold adds up."""
    tids, matrix, shifts = node.tids, node.matrix, node.shifts
    a = b = c = d = splat(0)
    word = 0
    while word < width:
        own, shift, part = load(tids + word), load(shifts + word), matrix + word
        a = a + (popcounts(own & load(part + columns[0])) << shift)
        b = b + (popcounts(own & load(part + columns[1])) << shift)
        if all_four:
            c = c + (popcounts(own & load(part + columns[2])) << shift)
            d = d + (popcounts(own & load(part + columns[3])) << shift)
        word += LANES
    return fold_pairs(fold_lanes(a, b), fold_lanes(c, d))


@inlined
def _supports(node: Node, columns: Int64s, remaining: int, width: int) -> Vector:
    """Of the next LANES columns. Adding up their lanes together is a third of the work of each alone."""
    if remaining <= 2:
        return fold_pairs(_four_supports(node, columns, width, False), splat(0))
    first, second = _four_supports(node, columns, width, True), splat(0)
    if remaining > 4:
        second = _four_supports(node, columns + 4, width, True)
    return fold_pairs(first, second)


@inlined
def _covers(bitmap: Int64s, tids: Int64s, width: int) -> bool:
    word = 0
    while word < width:
        if any_bit(load(tids + word) & (load(bitmap + word) ^ splat(-1))):
            return False
        word += LANES
    return True


@inlined
def _intersect(target: Int64s, a: Int64s, b: Int64s, width: int) -> None:
    word = 0
    while word < width:
        store(target + word, load(a + word) & load(b + word))
        word += LANES


@inlined
def _pair_work(width: int) -> int:
    return 5 + width // 6


@inlined
def _any_frequent(space: Workspace, node: Node, tids: Int64s, end: int) -> bool:
    """Whether an item before `end` is frequent in these rows. The later ones are the likelier."""
    for other in range(end - 1, -1, -1):
        space.work += _pair_work(node.width)
        if (
            _shared_support(tids, node.matrix + node.columns[other], node.shifts, node.width)
            >= space.min_count
        ):
            return True
    return False


@inlined
def _descend(space: Workspace, parent: Node, branch: int, child: Node, width: int) -> bool:
    keys, columns, n_items = parent.keys, parent.columns, parent.n_items
    if not take_item_arrays(space, child, n_items, width):
        return False
    matrix, shifts, tids = parent.matrix, parent.shifts, take_int64s(space.tables, width)
    _intersect(tids, parent.tids, matrix + columns[branch], width)
    child.width, child.matrix, child.shifts, child.tids = width, matrix, shifts, tids
    child.matrix_items, child.first_heavy = parent.matrix_items, 0

    n_excluded = 0 if space.target == ALL else branch
    excluded_columns = child.columns
    space.work += 3 * n_excluded
    for other in range(n_excluded - 1, -1, -1):
        column = excluded_columns[other] = columns[other]
        if _covers(matrix + column, tids, width):
            return False

    filed = 0, child.n_perfect
    space.work += (n_items - branch) * _pair_work(width)
    for first in range(branch + 1, n_items, LANES):
        supports = _supports(child, columns + first, n_items - first, width)
        lanes = lanes_before(n_items - first)
        filed = sort_out(space, child, keys + first, supports, load(columns + first), lanes, filed)
    n_allowed, n_perfect = filed

    if n_allowed >= WORTH_DROPPING_EXCLUDED:
        n_candidates, n_excluded = n_excluded, 0
        space.work += n_candidates * _pair_work(width)
        for first in range(0, n_candidates, LANES):
            supports = _supports(child, columns + first, n_candidates - first, width)
            lanes = lanes_below(splat(space.min_count - 1), supports) & lanes_before(n_candidates - first)
            pack(excluded_columns + n_excluded, load(columns + first), lanes)
            n_excluded += popcount(lanes)
    elif n_allowed == 0 and space.target == MAXIMAL and not _any_frequent(space, child, tids, n_excluded):
        n_excluded = 0
    finish_child(space, child, n_excluded, n_allowed, n_perfect)
    return True


@inlined
def _expected_pairs(space: Workspace, node: Node) -> float:
    """How many intersections the subtree would take if its items were independent and all like the median."""
    n_allowed = node.n_items - node.n_excluded
    keeps = (node.keys[node.n_excluded + n_allowed // 2] >> 32) / node.support
    keeps += (1 - keeps) * CORRELATION
    # Look-aheads and perfect items end real subtrees long before the model does.
    deepest = min(n_allowed, space.max_length - node.n_fixed, 4 if space.target == MAXIMAL else 7)
    support, sets, pairs = node.support * keeps, float(n_allowed), 0.0
    for length in range(1, deepest):
        pairs += sets * (node.n_excluded + (n_allowed - length) / (length + 1))
        sets *= (n_allowed - length) / (length + 1)
        support *= keeps
        if support < space.min_count:
            break
    return pairs


@kernel
def _shrink_if_it_pays(space: Workspace, node: Node) -> bool:
    vectors, words = node.width // LANES, (node.n_items + 63) >> 6
    pairs = _expected_pairs(space, node)
    if pairs < words * TILE_WORK:
        return True
    sums = splat(0)
    for word in range(0, node.width, LANES):
        sums = sums + popcounts(load(node.tids + word))
    n_rows = total(sums)
    telling = node.n_items - node.n_excluded if space.target == CLOSED else node.n_items
    merged_share = telling / node.matrix_items
    left = 1 + n_rows * merged_share * merged_share / (64 * LANES)
    cost = (vectors + left) * words * TILE_WORK + n_rows * (2 * ROW_WORK + 8 * words)
    return 1.3 * left > vectors or pairs * (vectors - left) < cost or shrink_bitmaps(space, node, n_rows)


@kernel
def _descend_long(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    if not _descend(space, parent, branch, child, parent.width):
        return False
    return (
        child.n_items - child.n_excluded < WORTH_SHRINKING
        or space.glancing != 0
        or _shrink_if_it_pays(space, child)
    )


@inlined
def descend_bitmaps(space: Workspace, parent: Node, branch: int, child: Node) -> bool:
    if parent.width == LANES:
        return _descend(space, parent, branch, child, LANES)
    if parent.width == SHORT:
        return _descend(space, parent, branch, child, SHORT)
    return _descend_long(space, parent, branch, child)


@inlined
def frequent_tail_bitmaps(space: Workspace, node: Node, judge: bool) -> tuple[int, int]:
    """See `search.frequent_tail`."""
    columns, matrix, shifts, width = node.columns, node.matrix, node.shifts, node.width
    start, min_count = node.n_items - 1, space.min_count
    support = node.keys[start] >> 32
    marked = mark(space.scratch)
    if not reserve(space, space.scratch, width):
        return start, 0
    tids = take_int64s(space.scratch, width)
    _intersect(tids, node.tids, matrix + columns[start], width)
    while start > node.n_excluded:
        bitmap = matrix + columns[start - 1]
        longer = _shared_support(tids, bitmap, shifts, width)
        if longer < min_count:
            break
        _intersect(tids, tids, bitmap, width)
        start, support = start - 1, longer
    space.work += 2 * (node.n_items - start) * _pair_work(width)
    if judge and _any_frequent(space, node, tids, max(start - 1, node.n_excluded)):
        support = 0
    release(space.scratch, marked)
    return start, support
