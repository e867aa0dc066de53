"""Which character separates the cells of a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from apriori_home.data.delimited import SPACE
from apriori_home.errors import InputError

_CANDIDATES = ",;\t|"
_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_LINES_JUDGED = 200
_QUOTED_CELL = re.compile(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"')
_NUMBERS = re.compile(r"[\d\s]*")


def find_separator(text: str, suffix: str) -> str:
    """Judge by the start of a file, and refuse when two readings are plausible."""
    expected = _BY_SUFFIX.get(suffix, SPACE)
    if expected == SPACE and not any(mark in text for mark in _CANDIDATES + '"'):
        return SPACE
    lines = (line.strip() for line in _QUOTED_CELL.sub("_", text).split("\n"))
    telling = list(islice(filter(re.compile(f"[ {_CANDIDATES}]").search, lines), _LINES_JUDGED))
    holding = Counter(mark for line in telling for mark in _CANDIDATES if mark in line)
    if not holding:
        return _without_candidates(text, telling, expected)

    (best, best_lines), *rivals = holding.most_common()
    if best == "\t" and any(SPACE in line for line in telling) and all(map(_NUMBERS.fullmatch, telling)):
        if suffix == ".dat":
            return SPACE
        if any(re.search(r"\d +\d", line) for line in telling):
            raise _unclear(best, SPACE)
    if expected == SPACE and 2 * best_lines < len(telling):
        raise _unclear(best, SPACE)
    for rival, rival_lines in rivals:
        if 2 * rival_lines > best_lines and not (best_lines > rival_lines and _makes_table(best, telling)):
            if expected == "\t" and expected in (best, rival):
                return expected
            raise _unclear(best, rival)
    return best


def _without_candidates(text: str, spaced_lines: Sequence[str], expected: str) -> str:
    if expected == SPACE:
        if any(SPACE in cell for cell in _QUOTED_CELL.findall(text)):
            raise InputError(
                "Some quoted text holds spaces, but quotes do not join words into one item here. "
                "Separate the items with commas, or give --separator space to split at every space."
            )
        return SPACE
    # Either one item a row, some with names of several words, or a FIMI file under the wrong name.
    if 2 * len(spaced_lines) > min(_LINES_JUDGED, text.count("\n")):
        raise _unclear(expected, SPACE)
    return expected


def _makes_table(separator: str, lines: Sequence[str]) -> bool:
    """Whether nearly all lines have the same number of cells."""
    ((_, alike),) = Counter(line.count(separator) for line in lines).most_common(1)
    return alike >= 0.9 * len(lines)


def _unclear(one: str, other: str) -> InputError:
    one, other = ({SPACE: "space", "\t": "tab"}.get(mark, repr(mark)) for mark in (one, other))
    return InputError(
        f"It is unclear what separates the items. Give --separator {one} or --separator {other}."
    )
