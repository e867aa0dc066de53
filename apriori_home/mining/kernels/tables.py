"""From plain rows to a node, in the form that promises the quicker search."""

from apriori_home.mining.kernels.layout import ALL, ITEM_MASK, WORD_BASKETS, WORDS, Node, Table, Workspace
from apriori_home.mining.kernels.sums import frequent_in_range, node_from_sums, summand
from apriori_home.mining.kernels.table_to_bitmaps import store_bitmaps
from apriori_home.mining.kernels.table_to_lists import store_lists
from apriori_home.native.language import inlined, kernel

# Rows of so few items merge into few.
ALWAYS_BITMAPS = 24
# Masks of so many words take twice as long as those that lie in the cache.
CACHED_WORDS = 2**18


@inlined
def _bitmaps_pay(space: Workspace, node: Node, n_rows: int, n_cells: int) -> bool:
    """Adds up the cycles that each form takes to be built, and to give each branch its child."""
    n_items, words, later_cells = node.n_items, node.n_items >> 6, 0
    slowdown = 1 + min(n_rows * words / CACHED_WORDS, 3.0)
    by_lists, by_bitmaps = 3.0 * n_cells, n_rows * (30 + 6 * words * slowdown)
    for position in range(n_items - 1, node.n_excluded - 1, -1):
        n_holding = node.columns[position] >> 32
        cells, partners = (later_cells, n_items - 1 - position) if space.target == ALL else (n_cells, n_items)
        by_lists += n_holding * (22 + 3.3 * cells / n_rows)
        if node.keys[position] >> 32 > WORD_BASKETS:
            by_bitmaps += partners * (8 + n_rows / 256)
        else:
            by_bitmaps += n_rows / 128 + n_holding * (10 + slowdown * partners / 100)
        later_cells += n_holding
    return by_bitmaps < by_lists


@kernel
def node_from_table(space: Workspace, node: Node, table: Table, n_frequent: int) -> bool:
    """Completes a node whose prefix and support are set, and whose frequent items the workspace lists."""
    if not node_from_sums(space, node, table.ids, table.excluded_below, table.allowed_from, n_frequent):
        return False
    last_level = node.n_fixed + (space.target == ALL) >= space.max_length
    if node.form == WORDS or node.n_items == node.n_excluded or last_level or space.glancing:
        return True
    # While the rows are stored, an item's sum is its position in the node plus one.
    sources, n_cells = space.frequent, 0
    for position in range(node.n_items):
        source = sources[position] = node.columns[position] & ITEM_MASK
        space.sums[source] = position + 1
        n_cells += node.columns[position] >> 32
    if node.n_items <= ALWAYS_BITMAPS or _bitmaps_pay(space, node, table.n_rows, n_cells):
        stored = store_bitmaps(space, node, table, n_cells)
    else:
        stored = store_lists(space, node, table, n_cells)
    for position in range(node.n_items):
        space.sums[sources[position]] = 0
    return stored


@kernel
def build_root(space: Workspace, root: Node, table: Table, n_items: int) -> int:
    sums, items, in_words, baskets = space.sums, table.items, root.support <= WORD_BASKETS, 0
    if table.n_rows == root.support and not in_words:
        # All weights are 1, so no loop need stop at the end of a row.
        for cell in range(table.offsets[table.n_rows]):
            sums[items[cell]] += summand(1, 0, False)
    else:
        for row in range(table.n_rows):
            value = summand(table.weights[row], baskets, in_words)
            baskets += table.weights[row]
            for cell in range(table.offsets[row], table.offsets[row + 1]):
                sums[items[cell]] += value
    return node_from_table(
        space, root, table, frequent_in_range(space, 0, n_items, space.min_count, in_words)
    )
