"""When two texts are the same label, the order in which labels are shown, and finding a typed one."""

import difflib
import logging
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.data.bridge import text_buffers, to_arrow, to_floats, to_integers, to_mask, to_texts
from apriori_home.errors import InputError

# How R, databases and spreadsheets export a missing value.
MISSING = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N", "NaN", "nan", "None", "<NA>", "-", "?"]
_MOST_COMPARED = 20_000
_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,37})$"


def tidy(texts: pa.StringArray) -> pa.StringArray:
    """Remove the differences that nobody can see: outer spaces, no-break spaces and split accents."""
    if not to_mask(pc.string_is_ascii(texts)).all():
        # A byte-order mark turns up in the middle of files that were joined end to end.
        plain = (text.replace("\u00a0", " ").removeprefix("\ufeff") for text in texts.to_pylist())
        texts = to_texts([unicodedata.normalize("NFC", text) for text in plain])
    return pc.utf8_trim_whitespace(texts)


def display_order(labels: pa.StringArray) -> NDArray[np.integer[Any]]:
    """Indices that sort labels by value if all are plain integers, else by code point."""
    # numpy sorts by a rough number first, since Arrow is several times faster on what is nearly in order.
    if not to_mask(pc.match_substring_regex(labels, _PLAIN_INTEGER)).all():
        rough = np.argsort(_first_differing_bytes(labels))
    else:
        labels = labels.cast(pa.decimal128(38, 0))
        rough = np.argsort(to_floats(labels))
    return rough[to_integers(pc.sort_indices(labels.take(to_arrow(rough))))]


def _first_differing_bytes(labels: pa.StringArray) -> NDArray[np.uint64]:
    """For each label, the eight bytes after the start that all share, as a number."""
    least, greatest = (end.as_buffer().to_pybytes() for end in pc.min_max(labels).values())
    shared = next((place for place, byte in enumerate(least) if byte != greatest[place]), len(least))
    offsets, utf8 = text_buffers(labels)
    padded = b"".join([utf8, bytes(8)])
    words: NDArray[np.uint64] = np.ndarray((len(padded) - 7,), ">u8", padded, strides=(1,))[
        offsets[:-1] + shared
    ]
    spare_bits = 8 * np.maximum(8 + shared - np.diff(offsets), 0).astype(np.uint64)
    words >>= spare_bits
    words <<= spare_bits
    return words


def as_labels(typed: Sequence[str]) -> pa.StringArray:
    """A command line may hold bytes that are no text. They are spelled out, and so match nothing."""
    return tidy(to_texts([label.encode(errors="backslashreplace").decode() for label in typed]))


def look_up(typed: Sequence[str], labels: pa.StringArray) -> list[int | None]:
    """The place of each among the labels, or None."""
    if not typed:
        return []
    return list(pc.index_in(as_labels(typed), value_set=labels).to_pylist())


def ids_of(typed: Sequence[str], labels: pa.StringArray, holder: str) -> list[int]:
    """As `look_up`, but a label that is missing is an error, which says that no `holder` has it."""
    ids = look_up(typed, labels)
    if None not in ids:
        return [item for item in ids if item is not None]
    label, known = typed[ids.index(None)], {text.casefold(): text for text in labels.to_pylist()}
    candidates = [label.casefold()] if label.casefold() in known else list(known)[:_MOST_COMPARED]
    similar = difflib.get_close_matches(label.casefold(), candidates, n=1)
    remedy = f"did you mean {known[similar[0]]!r}?" if similar else "check its spelling."
    raise InputError(f"no {holder} holds the item {label!r}; {remedy}{hint_about_codes([label])}")


def hint_about_codes(unknown: Sequence[str]) -> str:
    """Labels do not show whether they have replaced codes, so whatever could be a code gets the hint."""
    could_be_code = any(map(str.isdigit, "".join(unknown)))
    return " After --name-column, items go by name, not by code." if could_be_code else ""


def absent(typed: Sequence[str], labels: pa.StringArray) -> list[str]:
    return [label for label, item in zip(typed, look_up(typed, labels), strict=True) if item is None]


def warn_of_idle_drops(unmet: Sequence[str]) -> None:
    for label in unmet:
        logging.getLogger("apriori_home").warning(
            "No basket holds %r, so --drop-item has nothing to drop there.", label
        )
