"""Lines of text become rows of cells, or chosen columns."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import Int32Array
from apriori_home.data.assembly import Cells
from apriori_home.data.bridge import cut_texts, to_arrow, to_integers, to_mask, to_texts
from apriori_home.data.splitting import RegularCells, plain_rows
from apriori_home.data.streams import NEWLINE, Block
from apriori_home.errors import InputError

# As a separator it stands for any run of white space, and quotes mean nothing.
SPACE = " "
_QUOTE = ord('"')
_MOST_BLOCKS_JOINED = 128


def basket_rows(blocks: Iterator[Block], separator: str) -> Iterator[Cells]:
    """The filled cells of each row that has any."""
    for block in blocks:
        if block.text.isascii() and (separator == SPACE or _QUOTE not in block.text):
            yield plain_rows(block.text, separator)
            continue
        lengths, cells = _split(block, blocks, separator)
        filled = to_integers(pc.binary_length(cells)) > 0
        if not filled.all():
            lengths = np.add.reduceat(filled, np.cumsum(lengths) - lengths, dtype=np.int32)
            cells = cells.filter(to_arrow(filled))
        yield Cells(lengths[lengths > 0], cells)


def table_columns(
    blocks: Iterator[Block], separator: str, width: int, wanted: Sequence[int]
) -> Iterator[list[pa.StringArray]]:
    """The wanted columns of a table, a few blocks at a time."""
    # Each column of each block has its price, so wide tables need larger blocks.
    blocks = _at_row_ends(_joined(blocks, min(len(wanted), _MOST_BLOCKS_JOINED)))
    for block in blocks:
        shape = block, separator, width, wanted
        if (columns := _columns_of_digits(*shape) or _regular_columns(*shape)) is None:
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
        if _QUOTE in block.text and np.count_nonzero(is_quote := block.bytes_array == _QUOTE) % 2:
            line_ends = np.flatnonzero(block.bytes_array == NEWLINE)
            row_ends = np.flatnonzero(np.searchsorted(np.flatnonzero(is_quote), line_ends) % 2 == 0)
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


def _regular_columns(
    block: Block, separator: str, width: int, wanted: Sequence[int]
) -> list[pa.StringArray] | None:
    if separator == SPACE:
        return None
    cells = RegularCells(block.text, separator)
    rows = cells.rows_of_width(width)
    return None if rows is None else [cells.texts(rows + np.int32(column)) for column in wanted]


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
    if separator == SPACE:
        lines = cut_texts(block.text, np.flatnonzero(block.bytes_array == NEWLINE) + 1)
        rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
        return to_integers(rows.value_lengths()), rows.flatten()
    if (found := RegularCells(block.text, separator)).are_regular:
        lengths, cells = found.lengths, found.texts(np.arange(found.lengths.sum(), dtype=np.int32))
    else:
        lengths, cells = Cells.of(_quoted_rows(block, later, separator))
    return lengths, pc.utf8_trim_whitespace(cells)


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
