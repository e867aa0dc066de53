"""Itemsets as lines of text. Each label and count is spelled once, and a kernel joins them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import ByteArray, Int32Array, Int64Array
from apriori_home.data.bridge import text_buffers, to_arrow, to_integers, to_mask, to_texts
from apriori_home.errors import InputError
from apriori_home.mining.found import Found
from apriori_home.mining.kernels.layout import PADDING, Texts
from apriori_home.native.loader import kernels
from apriori_home.patterns.formats import Format
from apriori_home.patterns.notebook import shown_label

_MOST_BUFFERED = 1 << 26
# The lines of so many items usually stay in the cache.
_ITEMS_AT_A_TIME = 1 << 16
_WORD, _WORDS = r"^\w[\w./:=-]*$", r"^\w[\w./:= -]*$"


@dataclass(frozen=True)
class Style:
    """`label` returns None for what the format cannot hold. The templates take a count and a support.

    Labels that match `plain` are those that `label` would only put between two of `quote`.
    """

    header: str
    beginning: str
    label: Callable[[str], str | None]
    separator: str
    ending: str
    quote: str = ""
    plain: str = _WORDS


def _quoted(label: str) -> str:
    # Some readers also end a line at these.
    return re.sub(
        "[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(label, ensure_ascii=False)
    )


def _in_cell(label: str) -> str:
    # A spreadsheet that cuts at semicolons would start a new cell, and maybe a formula, after one.
    return _quoted(label).replace('"', '""').replace(";", "\\u003b")


def _as_word(label: str) -> str | None:
    is_formula = label.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-][0-9.]+", label)
    return label if label.split() == [label] and not is_formula else None


STYLES = {
    Format.TABLE: Style(
        f"{'count':>11}  {'support':>8}  items\n", "{0:>11,}  {1:>8.3%}  ", shown_label, ", ", "\n"
    ),
    Format.JSONL: Style("", '{{"items": [', _quoted, ", ", '], "count": {0}, "support": {1}}}\n', '"'),
    # A JSON array in the cell holds any label, and a spreadsheet never takes it for a formula.
    Format.CSV: Style("items,count,support\n", '"[', _in_cell, ", ", ']",{0},{1}\n', '""'),
    Format.FIMI: Style("", "", _as_word, " ", " ({0})\n", plain=_WORD),
}


class Spellings:
    """Texts for the kernel, by number."""

    def __init__(self, texts: Sequence[str] = ()) -> None:
        self.all = to_texts([])
        self.add(to_texts(texts))

    def __len__(self) -> int:
        return len(self.all)

    def add(self, texts: pa.StringArray) -> None:
        self.all = pa.concat_arrays([self.all, texts])
        offsets, utf8 = text_buffers(self.all)
        self.longest = int(np.diff(offsets).max(initial=0))
        self.texts = Texts(offsets=offsets, data=np.frombuffer(b"".join([utf8, bytes(PADDING)]), np.uint8))


class SpelledLabels(Spellings):
    """Each ends in the separator."""

    def __init__(self, style: Style, labels: pa.StringArray) -> None:
        super().__init__()
        is_odd = pc.invert(pc.match_substring_regex(labels, style.plain))
        odd = list(map(style.label, labels.filter(is_odd).to_pylist()))
        opening, closing = to_texts([style.quote, style.quote + style.separator])
        # The last argument is the joint, so each label comes between the two.
        plain = pc.binary_join_element_wise(opening, closing, labels)
        self.add(
            pc.replace_with_mask(plain, is_odd, to_texts([(text or "") + style.separator for text in odd]))
        )
        self.labels = labels
        self.unwritable = np.flatnonzero(to_mask(is_odd))[[text is None for text in odd]].tolist()

    def require_writable(self, items: Int32Array) -> None:
        if self.unwritable and len(bad := items[np.isin(items, self.unwritable)]):
            label = self.labels[int(bad[0])].as_py()
            fault = "starts like a formula" if label.split() == [label] else "holds a space"
            raise InputError(f"the item {label!r} {fault}, so FIMI cannot take it; use --format csv or jsonl")


class LineBuffer:
    """Has room for the worst case, in which all lines are as long as can be. Unused pages cost nothing."""

    def __init__(self) -> None:
        self.text = np.empty(0, np.uint8)

    def make_room(self, n_lines: int, longest: int) -> int:
        """Returns for how many of these lines: at least one."""
        n_lines = max(1, min(n_lines, _MOST_BUFFERED // longest))
        if n_lines * longest > len(self.text):
            self.text = np.empty(n_lines * longest, np.uint8)
        return n_lines


class LineWriter:
    def __init__(self, style: Style, labels: pa.StringArray, n_baskets: int) -> None:
        self._style, self.labels, self._n_baskets = style, labels, n_baskets
        self._items, self._beginnings, self._endings = SpelledLabels(style, labels), Spellings(), Spellings()
        # By count: the number of its beginning and ending, plus one.
        self._frames = np.zeros(n_baskets + 1, np.int32)
        self._buffer = LineBuffer()

    def lines(self, found: Found) -> Iterator[ByteArray]:
        """Each block is overwritten by the next."""
        self._items.require_writable(found.items)
        frames = self._frames_of(found.counts)
        longest = int(found.lengths.max(initial=0)) * self._items.longest
        longest += self._beginnings.longest + self._endings.longest + PADDING
        step = self._buffer.make_room(len(found) // (1 + len(found.items) // _ITEMS_AT_A_TIME), longest)
        texts = self._items.texts, len(self._style.separator), self._beginnings.texts, self._endings.texts
        for start in range(0, len(found), step):
            n_sets = min(step, len(found) - start)
            size = kernels().write_lines(
                found.offsets[start:], found.items, n_sets, *texts, frames[start:], self._buffer.text
            )
            yield self._buffer.text[:size]

    def _frames_of(self, counts: Int64Array) -> Int32Array:
        frames = self._frames[counts]
        if not frames.all():
            new = to_integers(to_arrow(counts[frames == 0]).unique())
            self._frames[new] = np.arange(len(new)) + len(self._endings) + 1
            for spellings, template in (
                (self._beginnings, self._style.beginning),
                (self._endings, self._style.ending),
            ):
                spellings.add(to_texts([template.format(n, n / self._n_baskets) for n in new.tolist()]))
            frames = self._frames[counts]
        return frames - np.int32(1)
