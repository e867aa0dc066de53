"""Memory for the search: a stack, so that leaving a node frees all it took."""

from apriori_home.mining.kernels.layout import CANCELLED, Arena, Workspace
from apriori_home.native.language import call_back, inlined, int32s_at, int64s_at, kernel
from apriori_home.native.structs import Int32s, Int64s

ALIGNMENT = 64
# Covers the alignment and padding of the dozen arrays that may be taken on one reservation.
SLACK = 4096


@kernel
def _enter_next_block(space: Workspace, arena: Arena, size: int) -> bool:
    following = int64s_at(arena.limit)
    if following[1] - following[0] < size and call_back(arena.add_block, size) == 0:
        space.status = CANCELLED
        return False
    arena.top = following[0]
    arena.limit = following[1]
    return True


@inlined
def reserve(space: Workspace, arena: Arena, words: int) -> bool:
    """Makes sure that this many 64-bit words can be taken. False stops the search."""
    size = 8 * words + SLACK
    return arena.top + size <= arena.limit or _enter_next_block(space, arena, size)


@inlined
def take(arena: Arena, size: int) -> int:
    """Leaves a vector's worth of padding after the array."""
    address = arena.top
    arena.top = address + ((size + 2 * ALIGNMENT - 1) & -ALIGNMENT)
    return address


@inlined
def take_int64s(arena: Arena, length: int) -> Int64s:
    return int64s_at(take(arena, 8 * length))


@inlined
def take_int32s(arena: Arena, length: int) -> Int32s:
    return int32s_at(take(arena, 4 * length))


@inlined
def take_zeros(arena: Arena, length: int) -> Int64s:
    words = take_int64s(arena, length)
    for index in range(length):
        words[index] = 0
    return words


@inlined
def mark(arena: Arena) -> tuple[int, int]:
    return arena.top, arena.limit


@inlined
def release(arena: Arena, marked: tuple[int, int]) -> None:
    arena.top, arena.limit = marked
