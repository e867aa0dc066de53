"""The rows below a header, without those that are no data: blanks, a ruler, more headers, and a footer."""

import logging
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.data.bridge import text_buffers, to_mask, to_texts
from apriori_home.data.delimited import table_columns
from apriori_home.data.labels import tidy
from apriori_home.data.streams import Block
from apriori_home.data.tables import Piece, Table, rows_of, without_blank_rows
from apriori_home.wording import counted, shown

log = logging.getLogger("apriori_home")

_RULER = rb"(?=.*(?:---|===))[-=+:| %s]*\n"
_ROW_COUNT = re.compile(rb"\(\d+ rows?( affected)?\)\n")
_MOST_NOTES = 5
_TOTAL = rb'^[ "%s]*((?:grand )?totals?|sum):?(?=[ "]*%s)'


def text_table(blocks: Iterator[Block], separator: str, header: Sequence[str]) -> Table:
    def pieces(wanted: Sequence[int]) -> Iterator[Piece]:
        n_headers = 0
        body = _without_frame(blocks, separator.encode()) if len(header) > 1 else blocks
        for columns in table_columns(body, separator, len(header), wanted):
            is_header = _repeats_header(columns, [header[column] for column in wanted])
            n_headers += int(is_header.sum())
            yield rows_of(columns, ~is_header)
        if n_headers:
            log.warning("Left out %s with the header again.", counted(n_headers, "row"))

    return without_blank_rows(Table(header, pieces))


def _repeats_header(columns: Piece, names: Sequence[str]) -> NDArray[np.bool_]:
    # Names such as 0, 1, 2 or a, b, c may well be values too.
    is_header = np.full(len(columns[0]), any(len(name) > 1 and not name.isdigit() for name in names))
    for cells, name in zip(columns, names, strict=True):
        if not is_header.any() or name.encode() not in bytes(text_buffers(cells)[1]):
            return np.zeros_like(is_header)
        is_header &= to_mask(pc.ends_with(pc.utf8_rtrim_whitespace(cells), name))
        if is_header.any():
            is_header &= to_mask(pc.is_in(tidy(cells), value_set=tidy(to_texts([name]))))
    return is_header


def _without_frame(blocks: Iterator[Block], mark: bytes) -> Iterator[Block]:
    last = next(blocks)
    if re.match(_RULER % re.escape(mark), last.text):
        last = last.without_lines(1)
    for block in blocks:
        yield last
        last = block
    yield _without_totals(_without_notes(last, mark), mark)


def _without_notes(last: Block, mark: bytes) -> Block:
    """A database's count of rows, or a few lone cells of words below the only gap."""
    text, separator = last.text.rstrip(b" \n" + mark) + b"\n", re.escape(mark)
    lone_cell = rb'(?=.*?[A-Za-z] )(?:[^"\n%s]++|"[^"\n]++")[ %s]*+\n' % (separator, separator)
    gap = re.search(rb"\n(?:[ %s]*+\n)++" % separator, text)
    if gap and re.fullmatch(rb"(?:%s){1,%d}" % (lone_cell, _MOST_NOTES), text[gap.end() :]):
        start = gap.end()
    elif not _ROW_COUNT.fullmatch(text, start := text.rfind(b"\n", 0, -1) + 1):
        return last
    log.warning("Left out the note below the table, %s.", shown(text[start:].decode().strip()))
    return last._replace(text=text[:start])


def _without_totals(last: Block, mark: bytes) -> Block:
    """A last row of numbers that alone starts with the word Total."""
    start = last.text.rstrip(b" \n" + mark).rfind(b"\n") + 1
    above, line = last.text[:start], last.text[start:]
    total = re.compile(_TOTAL % (re.escape(mark), re.escape(mark)), re.IGNORECASE | re.MULTILINE)
    word = total.match(line)
    only_numbers = word and re.fullmatch(rb'[-\d\s.,"%s]*' % re.escape(mark), line[word.end() :])
    if only_numbers and re.search(rb"\d", line) and line.count(b'"') % 2 == 0 and not total.search(above):
        log.warning("Left out the last row, %s, which holds totals.", shown(line.decode().strip()))
        return last._replace(text=above)
    return last
