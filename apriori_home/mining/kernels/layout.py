"""The records that the kernels work on."""

from apriori_home.native.structs import Bytes, Floats, Int32s, Int64s, Struct

ALL, CLOSED, MAXIMAL = range(3)

# How a node holds its rows.
LISTS = 0  # rows of items, and for each item the rows that hold it: many items, few of them in a row
BITMAPS = 1  # a bitmap per item, over merged rows
WORDS = 2  # one 64-bit word per item: at most WORD_BASKETS
WORD_BASKETS = 64

RUNNING, CANCELLED, TOO_DEEP = range(3)
MAX_DEPTH = 1024

# Of the reference core, a 2024 server processor. Fixed, so that estimates do not depend on the host.
WORK_PER_SECOND = 3e9

# A key is support << 32 | item id, so that sorting keys gives the order of the branches.
ITEM_MASK = 2**32 - 1
# Vector loads and stores may run this many elements past the end of an array.
PADDING = 16
# Rows are fetched this many occurrences before they are read, also past the last.
READ_AHEAD = 48
# So many cells, and a word for each, stay in the first-level cache.
BATCH = 1024
NOTED_WORDS = 2 * BATCH
NO_ITEM = 2**31 - 1
SORTED_DEPTHS = 31
SORTED_STRIDE = 64


class Arena(Struct):
    """A stack of memory in a chain of blocks. At `limit` stand the top and the limit of the next block."""

    top: int
    limit: int
    add_block: int  # a callback that chains a block of the given size; 0 means that it failed


class Node(Struct):
    """A prefix class with the rows that hold its prefix.

    The prefix lies on the workspace's stacks: `n_fixed` items that were branched on, and `n_perfect` that
    occur in every row. Of its `n_items` other items, the first `n_excluded` are excluded; the rest are
    allowed, and frequent. A maximal search leaves a node without items only if its prefix is maximal.
    """

    form: int
    support: int
    n_fixed: int
    n_perfect: int
    n_excluded: int
    n_items: int
    keys: Int64s
    columns: Int64s  # per item: its word, its offset in `matrix`, or end << 32 | start in `occurrences`

    rows: Int32s  # LISTS: each row's item positions, and then minus its weight
    occurrences: Int32s  # LISTS: where in `rows` the part that an item's branch needs begins
    n_cells: int  # LISTS: at least the items in all rows
    n_giants: int  # LISTS: at most so many of the last rows are giants: very long, and of weight 1
    giant_starts: Int64s  # LISTS: where each of them begins
    in_giants: Int64s  # LISTS: for each item, a bit for each of them that holds it

    width: int  # BITMAPS: words in a bitmap
    matrix: Int64s  # BITMAPS: shared with the descendants, until one of them merges its rows again
    tids: Int64s  # BITMAPS: the rows of the matrix that hold the prefix
    shifts: Int64s  # BITMAPS: each row in word w stands for 2 ** shifts[w] baskets
    matrix_items: int  # BITMAPS: how many items told rows apart when they were merged
    row_masks: Int64s  # BITMAPS: the matrix by rows, with a bit per item
    first_heavy: int  # BITMAPS: branches before this fit a word, and are built from `row_masks`


class Table(Struct):
    """Rows on their way into a node. Item i has the id, or the key, `ids[i]`."""

    n_rows: int
    offsets: Int64s
    items: Int32s
    weights: Int32s
    ids: Int64s
    excluded_below: int
    allowed_from: int


class Masks(Struct):
    """Rows in passing, as `words` 64-bit words each, with a bit per item."""

    n_rows: int
    words: int
    bits: Int64s
    weights: Int64s


class Workspace(Struct):
    """One thread's question, memory and output."""

    target: int
    min_count: int
    min_length: int
    max_length: int
    listing: int
    status: int
    work: int  # roughly processor cycles, but counted the same on every machine
    alarm: int  # once `work` is past this, the search calls `pause` with its depth
    pause: int
    # By depth: the position of the branch being searched, and where to stop, which `pause` may lower.
    positions: Int64s
    ends: Int64s
    random: int
    glancing: int  # children get their items, but no rows to search further

    tables: Arena
    scratch: Arena
    fixed: Int64s
    perfect: Int64s
    # One slot per item. `sums` has 64 more, and is zero between uses.
    sums: Int64s
    frequent: Int64s
    frequent_sums: Int64s
    loose_keys: Int64s
    loose_columns: Int64s
    noted: Int64s  # NOTED_WORDS, for whatever a kernel jots down between calls of others

    # Counting: tally[f * tally_width + p] families of sets with f fixed items and any of p optional ones.
    tally: Int64s
    tally_width: int
    tally_height: int

    # Listing. The first d fixed items stand sorted at d * SORTED_STRIDE, for each d up to `n_sorted`.
    sorted_prefixes: Int32s
    n_sorted: int
    items: Int32s
    offsets: Int64s
    counts: Int64s
    n_sets: int
    room_for_items: int
    room_for_sets: int
    flush: int  # a callback that takes the sets away and makes room for one of the given length


class Estimate(Struct):
    work: float
    sets: float
    items: float


class BranchEstimates(Struct):
    """Per branch: how likely it was to be probed, and its estimates if it was (else work stays 0)."""

    importance: Floats
    work: Floats
    sets: Floats
    items: Floats


class Texts(Struct):
    """Strings side by side, with PADDING spare bytes at the end."""

    offsets: Int32s
    data: Bytes
