"""What all forms of node share: sorting a child's items into infrequent, perfect, excluded and allowed."""

from apriori_home.mining.kernels.arena import reserve, take_int64s
from apriori_home.mining.kernels.layout import ITEM_MASK, Node, Workspace
from apriori_home.mining.kernels.sorting import sort_loose
from apriori_home.native.language import inlined, popcount
from apriori_home.native.shuffles import pack
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, Vector, lanes_below, load, splat, store

NODE_WORK = 60


@inlined
def begin_child(space: Workspace, parent: Node, branch: int, child: Node) -> None:
    key = parent.keys[branch]
    space.fixed[parent.n_fixed] = key & ITEM_MASK
    space.n_sorted = min(space.n_sorted, parent.n_fixed)
    child.form = parent.form
    child.support = key >> 32
    child.n_fixed = parent.n_fixed + 1
    child.n_perfect = parent.n_perfect
    child.n_excluded = 0
    child.n_items = 0
    space.work += NODE_WORK


@inlined
def take_item_arrays(space: Workspace, child: Node, most: int, extra_words: int) -> bool:
    if not reserve(space, space.tables, 2 * most + extra_words):
        return False
    child.keys = take_int64s(space.tables, most + 1)
    child.columns = take_int64s(space.tables, most + 1)
    return True


@inlined
def lanes_before(remaining: int) -> int:
    return (1 << min(remaining, LANES)) - 1


@inlined
def sort_out(
    space: Workspace,
    child: Node,
    keys: Int64s,
    supports: Vector,
    columns: Vector,
    lanes: int,
    n: tuple[int, int],
) -> tuple[int, int]:
    """Files these lanes' items as allowed or perfect. `n` and the result count those two kinds."""
    items = load(keys) & splat(ITEM_MASK)
    frequent = lanes_below(splat(space.min_count - 1), supports) & lanes
    allowed = lanes_below(supports, splat(child.support)) & frequent
    pack(space.loose_keys + n[0], supports << splat(32) | items, allowed)
    pack(space.loose_columns + n[0], columns, allowed)
    pack(space.perfect + n[1], items, frequent ^ allowed)
    return n[0] + popcount(allowed), n[1] + popcount(frequent ^ allowed)


@inlined
def finish_child(space: Workspace, child: Node, n_excluded: int, n_allowed: int, n_perfect: int) -> None:
    """The excluded items are in place; the allowed ones still lie in the workspace's loose arrays."""
    child.n_perfect = n_perfect
    child.n_excluded = n_excluded
    child.n_items = n_excluded + n_allowed
    if n_allowed > 0:
        keys, columns = child.keys + n_excluded, child.columns + n_excluded
        sort_loose(space, n_allowed, keys, columns)
        space.work += 5 * n_allowed
        store(columns + n_allowed, splat(0))  # bitmaps are read by whole vectors of columns
