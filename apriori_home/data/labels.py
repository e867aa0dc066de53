"""When two texts are the same label, and the order in which labels are shown."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import Int32Array
from apriori_home.data.bridge import to_integers, to_mask, to_texts

_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,37})$"


def tidy(texts: pa.StringArray) -> pa.StringArray:
    """Remove the differences that nobody can see: outer spaces, no-break spaces and split accents."""
    if not to_mask(pc.string_is_ascii(texts)).all():
        # A byte-order mark turns up in the middle of files that were joined end to end.
        plain = (text.replace("\u00a0", " ").removeprefix("\ufeff") for text in texts.to_pylist())
        texts = to_texts([unicodedata.normalize("NFC", text) for text in plain])
    return pc.utf8_trim_whitespace(texts)


def display_order(labels: pa.StringArray) -> Int32Array:
    """Indices that sort labels by value if all are plain integers, else by code point."""
    numeric = to_mask(pc.match_substring_regex(labels, _PLAIN_INTEGER)).all()
    return to_integers(pc.sort_indices(labels.cast(pa.decimal128(38, 0)) if numeric else labels))
