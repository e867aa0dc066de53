"""Lines of ASCII without quotes become rows of cells."""

from apriori_home.data.kernels.instructions import CHUNK, bytes_below, bytes_equal
from apriori_home.native.language import copy_text, inlined, kernel, lowest_bit
from apriori_home.native.structs import Bytes, Int32s

NEWLINE, SPACE = ord("\n"), ord(" ")
# A bit for each byte that Python and Arrow take for white space.
WHITE = sum(1 << byte for byte in range(SPACE + 1) if chr(byte).isspace())


@inlined
def _is_white(byte: int) -> bool:
    return byte <= SPACE and (WHITE >> byte) & 1 == 1


@kernel
def split_lines(text: Bytes, size: int, separator: int, lengths: Int32s, ends: Int32s, cells: Bytes) -> int:
    """Writes the filled cells without their outer spaces, and how many each row has. Returns the rows.

    Rows without any are left out. SPACE as the separator stands for all white space. Zeros follow the text.
    """
    n_rows = n_cells = row_start = filled = start = 0
    for chunk in range(0, size, CHUNK):
        marks = bytes_below(text + chunk, SPACE) | bytes_equal(text + chunk, separator)
        while marks:
            end = chunk + lowest_bit(marks)
            marks &= marks - 1
            byte = text[end]
            if separator == SPACE:
                if not _is_white(byte):
                    continue
                first, last = start, end
            else:
                if (byte != separator) & (byte != NEWLINE):
                    continue
                first, last = start, end
                while first < last and _is_white(text[first]):
                    first += 1
                while first < last and _is_white(text[last - 1]):
                    last -= 1
            start = end + 1
            # No branch asks whether a cell or a row has ended: what is written too early is overwritten.
            copy_text(cells + filled, text + first, last - first)
            filled += last - first
            ends[n_cells] = filled
            n_cells += last > first
            lengths[n_rows] = n_cells - row_start
            row_ends = (byte == NEWLINE) & (n_cells > row_start)
            n_rows += row_ends
            row_start = n_cells if row_ends else row_start
    return n_rows
