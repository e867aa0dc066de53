"""The records that the rule kernels work on."""

from apriori_home.native.structs import Bytes, Int32s, Int64s, Struct

PACKAGE = "apriori_home.rules.kernels"

# Where an item stands, or may stand. CHOSEN marks, for a moment, a subset that is to be counted.
LEFT, RIGHT, CHOSEN = 1, 2, 4
UNKNOWN = -1
# The test for redundancy has a bit of a word for each item, and remembers the counts of so many subsets.
LONGEST_TESTED = 62
MEMOS = 1 << 16
UNTRIED, NONE_IDLE, SOME_IDLE = range(3)


class Index(Struct):
    """Itemsets as in `Found`, and a hash table that gives a set's number.

    Each item has two random words, and a set's key is their XOR, so moving an item between two sets costs
    two operations. 96 bits of the key are compared, and the others choose the slot.
    """

    offsets: Int64s
    items: Int32s
    counts: Int64s
    n_sets: int
    room_for_sets: int
    room_for_items: int
    item_keys: Int64s
    slots: int  # the address of pairs of words: the first of the key, then its second << 32 | number + 1
    mask: int
    idleness: Bytes  # for each set, what `has_idle_item` found


class Walk(Struct):
    """A walk through the ways of splitting sets into two sides. It can pause anywhere."""

    sets: Int32s
    most_left: Int64s  # for each of `sets`, the highest count of a left side that is confident enough
    lacking: Bytes  # for each of `sets`, whether a count was unknown
    n_sets: int
    allowed: Bytes  # for each item: LEFT, RIGHT, both or neither
    min_left: int
    max_left: int
    min_right: int
    max_right: int
    drop_redundant: int

    # The set at hand, and the split at hand. Keys come in pairs of words.
    current: int
    entered: int
    items: Int32s
    length: int
    count: int
    key: int
    tag: int
    right_key: int
    right_tag: int
    right_bits: int
    memos: Int64s  # pairs of words: a subset, then `current` << 32 | its count + 1
    n_right: int
    fewest_right: int
    most_right: int
    places: Bytes  # by position in the set
    movable: Int64s  # the positions whose items may stand on either side
    n_movable: int
    moved: Int64s  # ascending indices into `movable`
    n_moved: int

    # Output, by set number. `n_confident` also counts the redundant rules that were looked at.
    wholes: Int32s
    lefts: Int32s
    rights: Int32s
    n_rules: int
    n_confident: int
    steps: int


class Block(Struct):
    """Some rows as a bitmap of `width` words for each item that has a column."""

    offsets: Int64s
    items: Int32s
    column_of: Int32s
    matrix: Int64s
    width: int
    # For each length of prefix: the words of its tidset that are not zero, their positions and their number.
    words: Int64s
    positions: Int32s
    n_words: Int64s


class Columns(Struct):
    """Numbers as text. Column c starts at `cursors[c]`, and each cell ends in a comma."""

    n_columns: int
    cursors: Int64s
    cells: Bytes
