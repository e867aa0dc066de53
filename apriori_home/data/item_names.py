"""Items that are told apart by a code, and shown by a name from another column."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.data.bridge import to_texts
from apriori_home.data.codes import Coded
from apriori_home.data.labels import as_labels, tidy
from apriori_home.errors import InputError

_JOINT = "\0"


def joined(codes: pa.StringArray, names: pa.StringArray) -> pa.StringArray:
    """One text for both, so that a name costs no memory in each row."""
    return pc.binary_join_element_wise(codes, names, to_texts([_JOINT])[0])


def named(items: Coded, dropped: Sequence[str]) -> tuple[Coded, set[str]]:
    """Labels for `joined` texts, blank for dropped items; and those of `dropped` that were found."""
    halves = pc.split_pattern(items.texts, _JOINT, max_splits=1).flatten()
    texts = tidy(halves).to_pylist()
    codes = texts[::2]
    names = _commonest_names(codes, texts[1::2], items.occurrences().tolist())
    if any(codes) and not names:
        raise InputError("The name column is blank in every row. Name another --name-column.")
    labels = _distinct_labels(codes, names)

    unwanted = dict(zip(as_labels(dropped).to_pylist(), dropped, strict=True))
    found: set[str] = set()
    for code, label in labels.items():
        if unwanted and (hits := unwanted.keys() & {code, label, names.get(code, code)}):
            found.update(unwanted[hit] for hit in hits)
            labels[code] = ""
    return Coded(items.codes, to_texts([labels[code] for code in codes])), found


def _commonest_names(codes: Sequence[str], names: Sequence[str], rows: Sequence[int]) -> dict[str, str]:
    votes: dict[tuple[str, str], int] = {}
    leaders: dict[str, str] = {}
    for code, name, count in zip(codes, names, rows, strict=True):
        if code and name:
            votes[code, name] = total = votes.get((code, name), 0) + count
            leader = leaders.setdefault(code, name)
            # Ties go by the text, so that the order of rows decides nothing.
            if leader != name and (-total, name) < (-votes[code, leader], leader):
                leaders[code] = name
    return leaders


def _distinct_labels(codes: Sequence[str], names: dict[str, str]) -> dict[str, str]:
    """A name that several codes share is followed by the code."""
    labels = {code: names.get(code, code) for code in codes}
    while True:
        uses = Counter(labels.values())
        if not (clashing := [code for code in names if uses[labels[code]] > 1]):
            return labels
        for code in clashing:
            labels[code] += f" [{code}]"
