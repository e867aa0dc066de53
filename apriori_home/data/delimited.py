"""Lines of text become rows of cells, or chosen columns."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from apriori_home.arrays import Int32Array
from apriori_home.data.assembly import Cells
from apriori_home.data.bridge import cut_texts, to_arrow, to_integers, to_mask, to_texts
from apriori_home.data.kernels.layout import PACKAGE, SPARE
from apriori_home.data.streams import NEWLINE, Block
from apriori_home.errors import InputError
from apriori_home.native.loader import kernels

# As a separator it stands for any run of white space, and quotes mean nothing.
SPACE = " "
_QUOTE = ord('"')
_MOST_BLOCKS_JOINED = 128


def basket_rows(blocks: Iterator[Block], separator: str) -> Iterator[Cells]:
    """The filled cells of each row that has any."""
    for block in blocks:
        if block.text.isascii() and (separator == SPACE or _QUOTE not in block.text):
            yield _plain_rows(block.text, separator)
            continue
        lengths, cells = _split(block, blocks, separator)
        filled = to_integers(pc.binary_length(cells)) > 0
        if not filled.all():
            lengths = np.add.reduceat(filled, np.cumsum(lengths) - lengths, dtype=np.int32)
            cells = cells.filter(to_arrow(filled))
        yield Cells(lengths[lengths > 0], cells)


def _plain_rows(text: bytes, separator: str) -> Cells:
    """The fast way through most files: ASCII without quotes."""
    padded = np.frombuffer(text + bytes(SPARE), np.uint8)
    lengths, offsets = np.empty((2, len(text) // 2 + 2), np.int32)
    offsets[0], cells = 0, np.empty_like(padded)
    n_rows = kernels(PACKAGE).split_lines(padded, len(text), ord(separator), lengths, offsets[1:], cells)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(cells)]
    return Cells(lengths[:n_rows].copy(), pa.Array.from_buffers(pa.string(), lengths[:n_rows].sum(), buffers))


def table_columns(
    blocks: Iterator[Block], separator: str, width: int, wanted: Sequence[int]
) -> Iterator[list[pa.StringArray]]:
    """The wanted columns of a table, a few blocks at a time."""
    # Each column of each block has its price, so wide tables need larger blocks.
    blocks = _at_row_ends(_joined(blocks, min(len(wanted), _MOST_BLOCKS_JOINED)))
    for block in blocks:
        shape = block, separator, width, wanted
        if (columns := _columns_of_digits(*shape) or _columns_by_arrow(*shape)) is None:
            cells = _rectangle(block, blocks, separator, width)
            columns = [cells.take(to_arrow(np.arange(column, len(cells), width))) for column in wanted]
        yield columns


def _joined(blocks: Iterator[Block], count: int) -> Iterator[Block]:
    while some := list(islice(blocks, count)):
        yield Block(b"".join(block.text for block in some), some[0].first_line)


def _at_row_ends(blocks: Iterator[Block]) -> Iterator[Block]:
    """A row that a block leaves open, inside quotes, moves on to the next block."""
    open_row = None
    for block in blocks:
        if open_row:
            block, open_row = Block(open_row.text + block.text, open_row.first_line), None
        if _QUOTE in block.text and len(quotes := np.flatnonzero(block.bytes_array == _QUOTE)) % 2:
            line_ends = np.flatnonzero(block.bytes_array == NEWLINE)
            row_ends = np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)
            if len(row_ends):
                cut = line_ends[row_ends[-1]] + 1
                open_row = Block(block.text[cut:], block.first_line + int(row_ends[-1]) + 1)
                block = block._replace(text=block.text[:cut])
        yield block
    if open_row:
        yield open_row


def _columns_of_digits(
    block: Block, separator: str, width: int, wanted: Sequence[int]
) -> list[pa.StringArray] | None:
    """Where each cell is one digit, as in most one-hot tables, the text is a matrix as it stands."""
    row = np.frombuffer((f"0{separator}" * (width - 1) + "0\n").encode(), "<u2")
    if len(block.text) % row.nbytes or block.text.find(b"\n") != row.nbytes - 1:
        return None
    cells = np.frombuffer(block.text, "<u2").reshape(-1, width)
    if (cells - row).max() > 9:
        return None
    ends = np.arange(1, len(cells) + 1)
    return [cut_texts(column.tobytes(), ends) for column in cells.astype(np.uint8).T[list(wanted)]]


def _columns_by_arrow(
    block: Block, separator: str, width: int, wanted: Sequence[int]
) -> list[pa.StringArray] | None:
    """Arrow's reader is the fastest, but takes only rows of one length and is blind to stray quotes."""
    if separator == SPACE or not _quotes_are_regular(block, separator):
        return None
    names = [str(column) for column in range(width)]
    types = {names[column]: pa.string() for column in wanted}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block.text) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return [pa.concat_arrays(table[names[column]].chunks) for column in wanted]


def _quotes_are_regular(block: Block, separator: str) -> bool:
    """Whether quotes only open and close whole cells, or are doubled inside them."""
    if _QUOTE not in block.text:
        return True
    text = block.bytes_array
    quotes = np.flatnonzero(text == _QUOTE)
    # Before the first byte comes index -1, the block's last line feed.
    outside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
    at_edge = (outside == ord(separator)) | (outside == NEWLINE) | (outside == _QUOTE)
    return len(quotes) % 2 == 0 and bool(at_edge.all())


def _rectangle(block: Block, later: Iterator[Block], separator: str, width: int) -> pa.StringArray:
    lengths, cells = _split(block, later, separator)
    starts = np.cumsum(lengths) - lengths
    filled = to_mask(pc.binary_length(cells))
    columns = np.arange(1, len(cells) + 1) - np.repeat(starts, lengths)
    reach = np.maximum.reduceat(columns * filled, starts) if len(starts) else starts
    if (reach > width).any():
        row = int(np.argmax(reach > width))
        quoted_breaks = to_integers(pc.count_substring(cells[: starts[row]], "\n")).sum()
        raise InputError(
            f"Line {block.first_line + row + quoted_breaks} has {reach[row]} cells, but the table has "
            f"{width} columns. Put quotes around any cell that holds {separator!r}."
        )
    starts, lengths = starts[reach > 0, np.newaxis], lengths[reach > 0, np.newaxis]
    positions = np.where(np.arange(width) < lengths, starts + np.arange(width), len(cells))
    return pa.concat_arrays([cells, to_texts([""])]).take(to_arrow(positions.ravel()))


def _split(block: Block, later: Iterator[Block], separator: str) -> tuple[Int32Array, pa.StringArray]:
    """The number of cells in each row, at least one, and the cells without their outer spaces."""
    if separator != SPACE and _QUOTE in block.text:
        lengths, cells = Cells.of(_quoted_rows(block, later, separator))
        return lengths, pc.utf8_trim_whitespace(cells)
    text = block.bytes_array
    if separator == SPACE:
        lines = cut_texts(block.text, np.flatnonzero(text == NEWLINE) + 1)
        rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
        return to_integers(rows.value_lengths()), rows.flatten()
    lines = block.text.replace(separator.encode(), b"\n")
    ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == NEWLINE)
    lengths = np.diff(np.flatnonzero(text[ends] == NEWLINE), prepend=-1).astype(np.int32)
    return lengths, pc.utf8_trim_whitespace(cut_texts(lines, ends + 1))


def _quoted_rows(block: Block, later: Iterator[Block], separator: str) -> list[list[str]]:
    """The rows of a block, and of as many later ones as a quoted line break reaches into."""
    spaces_after_quote = re.compile(rb'(?<!")" +(?=[\n%s])' % re.escape(separator.encode()))
    waiting: deque[str] = deque()

    def load(block: Block) -> None:
        waiting.extend(block._replace(text=spaces_after_quote.sub(b'"', block.text)).lines())

    def lines() -> Iterator[str]:
        while True:
            while waiting:
                yield waiting.popleft() + "\n"
            if (following := next(later, None)) is None:
                return
            load(following)

    load(block)
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    while waiting:
        line = block.first_line + reader.line_num
        try:
            rows.append(next(reader) or [""])
        except csv.Error as error:
            raise InputError(
                f"A quote on line {line} does not close at the end of its cell. "
                'Remove it, or put the whole cell in quotes and write each inner quote as "".'
            ) from error
    return rows
