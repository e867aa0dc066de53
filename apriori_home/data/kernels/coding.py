"""Numbering texts through a hash table."""

from apriori_home.data.kernels.instructions import prefetch_words, word_at
from apriori_home.data.kernels.layout import BATCH, TextTable
from apriori_home.native.language import (
    GOLDEN_RATIO,
    copy_text,
    inlined,
    kernel,
    lowest_bit,
    shifted_down,
    wrapping_product,
)
from apriori_home.native.structs import Bytes, Int32s, Int64s

SIGN = -(2**63)
LOW_HALF = 2**32 - 1


@inlined
def _mixed(word: int) -> int:
    product = wrapping_product(word, GOLDEN_RATIO)
    return product ^ shifted_down(product, 32)


@inlined
def _key(text: Bytes, length: int) -> int:
    """Up to seven bytes are their own key. That of more is a hash, and negative. Both hold the length."""
    if length < 8:
        return (word_at(text) & ((1 << 8 * length) - 1)) | (length + 1) << 56
    hashed = _mixed(word_at(text + (length - 8)))
    for start in range(0, length - 8, 8):
        hashed = _mixed(hashed ^ word_at(text + start))
    return SIGN | hashed << 32 | length


@inlined
def _home(key: int, n_slots: int) -> int:
    return shifted_down(wrapping_product(_mixed(key), GOLDEN_RATIO), 64 - lowest_bit(n_slots))


@inlined
def _are_same(one: Bytes, other: Bytes, length: int) -> bool:
    """Of at least eight bytes."""
    difference = word_at(one + (length - 8)) ^ word_at(other + (length - 8))
    for start in range(0, length - 8, 8):
        difference |= word_at(one + start) ^ word_at(other + start)
    return difference == 0


@kernel
def encode_texts(
    known: TextTable, offsets: Int32s, text: Bytes, n_texts: int, keys: Int64s, codes: Int32s
) -> int:
    """Writes the number of each text, until a new one finds no room. Returns how many were done."""
    slots, n_slots = known.slots, known.n_slots
    for batch in range(0, n_texts, BATCH):
        stop = min(batch + BATCH, n_texts)
        # A batch's slots are all called for before the first is needed, as a large table is not in the cache.
        for index in range(batch, stop):
            key = _key(text + offsets[index], offsets[index + 1] - offsets[index])
            keys[index - batch] = key
            codes[index] = _home(key, n_slots)
            prefetch_words(slots + 2 * codes[index])
        for index in range(batch, stop):
            key, slot = keys[index - batch], codes[index]
            source, length = text + offsets[index], offsets[index + 1] - offsets[index]
            while slots[2 * slot] != key or (
                key < 0 and not _are_same(source, known.text + (slots[2 * slot + 1] >> 32), length)
            ):
                if slots[2 * slot] == 0:
                    start = known.offsets[known.n_texts]
                    if known.n_texts == known.most_texts or start + length > known.text_room:
                        return index
                    copy_text(known.text + start, source, length)
                    slots[2 * slot], slots[2 * slot + 1] = key, start << 32 | known.n_texts
                    known.n_texts += 1
                    known.offsets[known.n_texts] = start + length
                    break
                slot = (slot + 1) & (n_slots - 1)
            codes[index] = slots[2 * slot + 1] & LOW_HALF
    return n_texts


@kernel
def move_slots(old: Int64s, n_old: int, slots: Int64s, n_slots: int) -> int:
    """Into a larger, empty table."""
    for index in range(n_old):
        key = old[2 * index]
        if key != 0:
            slot = _home(key, n_slots)
            while slots[2 * slot] != 0:
                slot = (slot + 1) & (n_slots - 1)
            slots[2 * slot], slots[2 * slot + 1] = key, old[2 * index + 1]
    return 0
