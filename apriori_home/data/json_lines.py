"""JSON Lines: one array of items on each line."""

import json
from collections.abc import Iterable, Iterator

from apriori_home.data.assembly import Cells
from apriori_home.data.streams import Block
from apriori_home.data.wording import shown
from apriori_home.errors import InputError

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def json_rows(blocks: Iterable[Block]) -> Iterator[Cells]:
    for block in blocks:
        lines = enumerate(map(str.strip, block.lines()), block.first_line)
        yield Cells.of([_basket(line, number) for number, line in lines if line])


def _basket(line: str, number: int) -> list[str]:
    try:
        values, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        values, end = None, 0
    if end == len(line) and isinstance(values, list):
        items = [value for value in values if isinstance(value, str)]
        if len(items) == len(values) or len(items) + values.count(None) == len(values):
            return items
    raise InputError(
        f"Line {number} is not a JSON array of strings and numbers: {shown(line)}. "
        'Write one basket a line, like ["tea", "milk"], or give --separator if this is not JSON Lines.'
    )
