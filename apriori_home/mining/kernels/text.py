"""Itemsets as lines of text."""

from apriori_home.mining.kernels.layout import Texts
from apriori_home.native.language import copy_text, inlined, kernel
from apriori_home.native.structs import Bytes, Int32s, Int64s


@inlined
def write_text(target: Bytes, texts: Texts, index: int) -> int:
    start = texts.offsets[index]
    length = texts.offsets[index + 1] - start
    copy_text(target, texts.data + start, length)
    return length


@kernel
def write_lines(
    offsets: Int64s,
    items: Int32s,
    n_sets: int,
    labels: Texts,
    separator_length: int,
    beginnings: Texts,
    endings: Texts,
    frames: Int32s,
    text: Bytes,
) -> int:
    """Set s stands between the beginning and the ending numbered `frames[s]`. Returns the bytes written.

    Each label ends in the separator, and the ending overwrites the last one.
    """
    size = 0
    for index in range(n_sets):
        size += write_text(text + size, beginnings, frames[index])
        for position in range(offsets[index], offsets[index + 1]):
            size += write_text(text + size, labels, items[position])
        size -= separator_length
        size += write_text(text + size, endings, frames[index])
    return size
