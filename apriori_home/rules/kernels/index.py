"""Finding an itemset's number by its key."""

from apriori_home.native.language import inlined, int32s_at, int64s_at, kernel, prefetch
from apriori_home.native.structs import Int32s, Int64s
from apriori_home.rules.kernels.layout import NONE_IDLE, SOME_IDLE, UNKNOWN, UNTRIED, Index

LOW_HALF = 2**32 - 1
LOOK_AHEAD = 8


@inlined
def key_of(index: Index, items: Int32s, length: int) -> tuple[int, int]:
    key, tag = 0, 0
    for position in range(length):
        key ^= index.item_keys[2 * items[position]]
        tag ^= index.item_keys[2 * items[position] + 1]
    return key, tag


@inlined
def expect(index: Index, tag: int) -> None:
    prefetch(int32s_at(index.slots + 16 * ((tag >> 32) & index.mask)))


@inlined
def _slot_of(index: Index, key: int, tag: int) -> int:
    """The key's slot, or the empty one where it would go."""
    slots, slot = int64s_at(index.slots), (tag >> 32) & index.mask
    while slots[2 * slot + 1] and (slots[2 * slot] != key or ((slots[2 * slot + 1] >> 32) ^ tag) & LOW_HALF):
        slot = (slot + 1) & index.mask
    return slot


@inlined
def find(index: Index, key: int, tag: int) -> int:
    """The set's number, or -1."""
    return (int64s_at(index.slots)[2 * _slot_of(index, key, tag) + 1] & LOW_HALF) - 1


@inlined
def enter(index: Index, key: int, tag: int, number: int) -> None:
    slot = int64s_at(index.slots + 16 * _slot_of(index, key, tag))
    slot[0], slot[1] = key, tag << 32 | (number + 1)


@inlined
def _key_of_set(index: Index, number: int) -> tuple[int, int]:
    start = index.offsets[number]
    return key_of(index, index.items + start, index.offsets[number + 1] - start)


@kernel
def _seek_idle_item(index: Index, number: int) -> bool:
    start, end = index.offsets[number], index.offsets[number + 1]
    if end - start < 2 or index.counts[number] == UNKNOWN:
        return False
    key, tag = _key_of_set(index, number)
    for position in range(start, end):
        keys = index.item_keys + 2 * index.items[position]
        smaller = find(index, key ^ keys[0], tag ^ keys[1])
        if smaller >= 0 and index.counts[smaller] == index.counts[number]:
            return True
    return False


@inlined
def has_idle_item(index: Index, number: int) -> bool:
    """Whether the set is known to have the same count without some item, and is thus no generator.

    As a left side, such a set gives only redundant rules, and so do its supersets.
    """
    if number < 0:
        return False
    if index.idleness[number] == UNTRIED:
        index.idleness[number] = SOME_IDLE if _seek_idle_item(index, number) else NONE_IDLE
    return index.idleness[number] == SOME_IDLE


@kernel
def fill_index(index: Index) -> int:
    for number in range(index.n_sets):
        expect(index, _key_of_set(index, min(number + LOOK_AHEAD, index.n_sets - 1))[1])
        key, tag = _key_of_set(index, number)
        enter(index, key, tag, number)
    return 0


@kernel
def copy_sets(offsets: Int64s, items: Int32s, chosen: Int32s, n_chosen: int, target: Int32s) -> int:
    """Puts the items of the chosen sets end to end."""
    size = 0
    for index in range(n_chosen):
        for position in range(offsets[chosen[index]], offsets[chosen[index] + 1]):
            target[size] = items[position]
            size += 1
    return size
