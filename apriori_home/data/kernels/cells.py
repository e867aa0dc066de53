"""CSV whose quotes are regular: they only open and close whole cells, or are doubled inside them."""

from apriori_home.data.kernels.instructions import CHUNK, bytes_equal
from apriori_home.data.kernels.splitting import NEWLINE
from apriori_home.native.language import copy_text, kernel, lowest_bit
from apriori_home.native.structs import Bytes, Int32s

QUOTE = ord('"')


@kernel
def find_cells(text: Bytes, size: int, separator: int, starts: Int32s, firsts: Int32s) -> int:
    """Writes where each cell starts, and each row's first cell. Returns the rows, or -1 for other quotes.

    Both lists get one more entry, as if another row followed.
    """
    n_rows = n_cells = starts[0] = firsts[0] = 0
    is_quoted = False
    for chunk in range(0, size, CHUNK):
        marks = bytes_equal(text + chunk, NEWLINE) | bytes_equal(text + chunk, separator)
        marks |= bytes_equal(text + chunk, QUOTE)
        while marks:
            place = chunk + lowest_bit(marks)
            marks &= marks - 1
            if text[place] == QUOTE:
                outside = text[place + 1] if is_quoted else text[place - 1] if place > 0 else NEWLINE
                if (outside != separator) & (outside != NEWLINE) & (outside != QUOTE):
                    return -1
                is_quoted = not is_quoted
            elif not is_quoted and place < size:
                n_cells += 1
                starts[n_cells] = place + 1
                firsts[n_rows + 1] = n_cells
                n_rows += text[place] == NEWLINE
    return -1 if is_quoted else n_rows


@kernel
def copy_cells(text: Bytes, starts: Int32s, chosen: Int32s, n_chosen: int, ends: Int32s, cells: Bytes) -> int:
    """Puts the chosen cells end to end, without their outer quotes. Returns the bytes."""
    filled = 0
    for index in range(n_chosen):
        start, end = starts[chosen[index]], starts[chosen[index] + 1] - 1
        is_quoted = int(text[start] == QUOTE)
        length = end - start - 2 * is_quoted
        copy_text(cells + filled, text + (start + is_quoted), length)
        filled += length
        ends[index] = filled
    return filled
