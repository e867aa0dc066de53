"""The records and constants that the host and the CUDA kernels share. The kernels get them from here.

Device memory is one pool of 32-bit words. An address is an index into it, and 0 means none.
"""

import ctypes
from typing import Annotated, Any, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from apriori_home.mining.kernels.layout import MAX_DEPTH

Words = NDArray[np.uint32]
U32 = Annotated[int, "u32", ctypes.c_uint32]
U64 = Annotated[int, "u64", ctypes.c_uint64]

ALL, CLOSED, MAXIMAL = range(3)
BLOCK_THREADS = 256
# On each multiprocessor. That leaves a thread 80 registers, about what the kernels need.
RESIDENT_BLOCKS = 3
# Bitmaps are read a quad at a time, and all that lies in the pool starts on one.
QUAD_WORDS = 4
ITEM_WORDS = 3
TASK_WORDS = 2
OUTPUT_WORDS = 2
TALLY_CELLS = 2048
# One thread expands a node of at most this size.
LIGHT_ITEMS = 64
LIGHT_QUADS = 16
# A claim is records << CLAIM_SHIFT | words, so that one atomic addition takes both.
CLAIM_SHIFT = 40
NEVER = 2**64 - 1


class Record(ctypes.Structure):
    """A C struct. `with_members` gives it one member per annotation."""

    def words(self) -> Words:
        """The record's own memory, not a copy."""
        return np.frombuffer(memoryview(self), np.uint32)


Kind = TypeVar("Kind", bound=Record)


def _members(record: type[Record]) -> list[tuple[Any, ...]]:
    hints = get_type_hints(record, include_extras=True)
    return [(name, *hint.__metadata__) for name, hint in hints.items()]


def with_members(record: type[Kind]) -> type[Kind]:
    record._fields_ = [(name, on_host) for name, _, on_host in _members(record)]
    return record


@with_members
class Node(Record):
    """A prefix class. Its items and positions are those of the CPU engine's node at the same path."""

    parent: U32
    position: U32
    support: U32
    n_fixed: U32
    n_perfect: U32
    # When listing: the fixed items, then the perfect ones, each ascending. Closed and maximal merge the two.
    prefix: U32
    items: U32  # (support, id, column) each: the excluded, then the allowed in the order of their branches
    n_excluded: U32
    n_items: U32
    first: U32  # the items from `first` up to `end` are to be branched on
    end: U32
    n_free: U32  # and so many perfect items, when listing all sets

    quads: U32  # the width of its bitmaps; a column is the address of one
    tids: U32  # the rows that hold the prefix
    weights: U32  # per word of a bitmap: the baskets that each of its rows stands for
    matrix_items: U32  # how many items told rows apart when they were last merged
    rows: U32  # in place of bitmaps, rows as lists; a column then points to the bounds of its occurrences

    n_rows: U32
    room: U32  # set aside for shorter bitmaps
    room_quads: U32
    pairs: U32  # set aside for the support of each branch with each item
    slices: U32  # how many blocks share the width when they count those


@with_members
class Counters(Record):
    """What a launch tells the host. They lie at the start of the pool."""

    cursor: U64
    spent: U64
    finished: U64
    unfinished: U64  # the first task that was taken and then left
    scratch: U64
    too_deep: U64
    # Claims only grow, so all before the first refused one were granted.
    output_claimed: U64
    output_refused: U64
    nodes_claimed: U64
    nodes_refused: U64

    n_tasks: U64
    n_chores: U64
    n_tiles: U64
    light_queued: U64
    heavy_queued: U64
    tiles_queued: U64


@with_members
class Plan(Record):
    """The one argument of every kernel."""

    pool: U64
    budget: U64  # the work after which a launch starts no more tasks
    longest_task: U64

    target: U32
    listing: U32
    min_count: U32
    min_length: U32
    max_length: U32

    light_items: U32
    light_quads: U32
    wide_branches: U32
    wide_quads: U32
    slice_quads: U32
    shrink_percent: U32

    queue: U32
    first: U32
    end: U32

    nodes: U32  # where new nodes go
    node_words: U32
    most_extra: U32  # the most words that one node may set aside
    fresh: U32  # the addresses of the new nodes
    chores: U32  # a task for each of them that has set something aside
    most_nodes: U32
    scratch: U32
    scratch_words: U32
    most_list_items: U32
    n_tasks: U32
    tiles: U32

    # A window on the CPU's tally, with 64 bits a cell.
    tally: U32
    tally_width: U32
    least_fixed: U32
    least_perfect: U32
    outputs: U32
    most_outputs: U32
    listed_items: U32
    most_listed_items: U32


def whole_quads(words: int) -> int:
    return -(-words // QUAD_WORDS) * QUAD_WORDS


def granted(claimed: int, refused: int) -> tuple[int, int]:
    """Records and words."""
    return divmod(min(claimed, refused), 1 << CLAIM_SHIFT)


def _declaration(record: type[Record]) -> str:
    members = "".join(f"    {in_cuda} {name};\n" for name, in_cuda, _ in _members(record))
    same_size = f'static_assert(sizeof({record.__name__}) == {ctypes.sizeof(record)}, "");'
    return f"struct {record.__name__} {{\n{members}}};\n{same_size}\n"


def declarations() -> str:
    constants = {
        "ALL": ALL,
        "CLOSED": CLOSED,
        "MAXIMAL": MAXIMAL,
        "BLOCK_THREADS": BLOCK_THREADS,
        "RESIDENT_BLOCKS": RESIDENT_BLOCKS,
        "QUAD_WORDS": QUAD_WORDS,
        "ITEM_WORDS": ITEM_WORDS,
        "TASK_WORDS": TASK_WORDS,
        "OUTPUT_WORDS": OUTPUT_WORDS,
        "TALLY_CELLS": TALLY_CELLS,
        "LIGHT_ITEMS": LIGHT_ITEMS,
        "LIGHT_QUADS": LIGHT_QUADS,
        "CLAIM_SHIFT": CLAIM_SHIFT,
        "MAX_DEPTH": MAX_DEPTH,
    }
    return "".join(
        [
            "typedef unsigned int u32;\ntypedef unsigned long long u64;\n",
            *(f"constexpr u32 {name} = {value};\n" for name, value in constants.items()),
            *map(_declaration, (Node, Counters, Plan)),
        ]
    )
