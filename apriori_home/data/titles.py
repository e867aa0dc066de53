"""A title above baskets that have no header. It looks like a basket, but for never coming back."""

import re

import numpy as np

from apriori_home.data.assembly import RawBaskets
from apriori_home.data.sample import ENOUGH_ROWS, Sample
from apriori_home.errors import InputError
from apriori_home.wording import shown

_TITLE_WORD = re.compile(
    r"(\b|_)(sales|baskets|transactions|orders|purchases|receipts|groceries|items|products|data(set)?|export|"
    r"report|title|sheet ?\d|table ?\d)(\b|_)|:$",
    re.IGNORECASE,
)
# A first basket of items that occur nowhere else is doubted if no more than this share are like it.
_RARE = 0.01
_MANY_BASKETS = 30


def refuse_title(sample: Sample, raw: RawBaskets, spaced: bool) -> None:
    if (
        sample.body
        and sample.first_is_unique
        and (_is_set_off(sample, spaced) or _is_alien(sample, raw, spaced))
    ):
        raise InputError(
            f"The first row, {shown(' '.join(sample.first).strip())}, looks like a title. "
            "Remove it, or give --layout baskets if it is a basket."
        )


def _is_set_off(sample: Sample, spaced: bool) -> bool:
    """Words above numbers, or the only row with a blank line below."""
    words_over_numbers = (
        len(sample.body) >= ENOUGH_ROWS
        and not all(any(map(str.isdigit, cell)) for cell in sample.first)
        and all(map(str.isdigit, sample.body_counts))
    )
    title, below, last = sample.rows[0], sample.rows[1], sample.rows[-1]
    only_gap_is_below = (
        below.lines_through > title.lines_through + 1
        and last.lines_through - below.lines_through == len(sample.body) - 1
    )
    lone_cell = len(sample.first) == 1 and not spaced
    return words_over_numbers or (only_gap_is_below and (lone_cell or len(sample.body) >= ENOUGH_ROWS))


def _is_alien(sample: Sample, raw: RawBaskets, spaced: bool) -> bool:
    """Whether no word of the first row is anywhere else in the file, and there is some other sign."""
    title = " ".join(sample.first).strip()
    if (not spaced and sum(map(bool, sample.first)) > 1) or not any(map(str.isalpha, title)):
        return False
    is_common = raw.items.occurrences() > 1
    if is_common[raw.items.codes[: raw.offsets[1]]].any():
        return False
    others = "".join(sample.body_counts)
    if _TITLE_WORD.search(title) or others.isdigit():
        return True
    if others.islower() and not title.islower() and len(sample.body) >= ENOUGH_ROWS:
        return True
    has_common_item = np.logical_or.reduceat(is_common[raw.items.codes], raw.offsets[:-1])[1:]
    return len(has_common_item) >= _MANY_BASKETS and bool(has_common_item.mean() >= 1 - _RARE)
