"""The one-hot layout: a column for each item, and in each cell whether the row's basket holds it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.data.assembly import Cells, RawBaskets, collect
from apriori_home.data.bridge import to_arrow, to_integers, to_texts
from apriori_home.data.layout import Layout
from apriori_home.data.wording import shown
from apriori_home.errors import InputError

FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", ""], False),
}


def read_onehot(pieces: Iterable[pa.StringArray], names: Sequence[str], dropped: Sequence[str]) -> RawBaskets:
    """Each piece is some rows laid end to end, with a cell for every name."""
    labels = to_texts(names)
    # Dropped columns and a nameless index are removed with the labels later, so they may hold anything.
    unchecked = np.array([not name or name in dropped for name in names])

    def rows() -> Iterator[Cells]:
        for cells in pieces:
            present = _presence(cells, names, unchecked)
            columns = np.flatnonzero(present) % len(names)
            yield Cells(present.sum(axis=1, dtype=np.int32), labels.take(to_arrow(columns)))

    return collect(rows(), Layout.ONEHOT)


def not_a_flag(value: str, column: str) -> InputError:
    return InputError(
        f"Column {shown(column)} holds {shown(value)}, but a one-hot table holds only 1 and 0, or true and "
        f"false. If the column is no item, give --drop-item {shown(column)}."
    )


def _presence(cells: pa.StringArray, names: Sequence[str], unchecked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    spellings = pc.index_in(pc.ascii_lower(cells), value_set=to_texts(list(FLAGS)))
    known = to_integers(spellings.is_valid()).reshape(-1, len(names)) != 0
    if len(strange := np.flatnonzero(~(known | unchecked))):
        raise not_a_flag(cells[int(strange[0])].as_py(), names[strange[0] % len(names)])
    meanings = np.array(list(FLAGS.values()))
    present: NDArray[np.bool_] = ~known
    present[known] = meanings[to_integers(spellings.drop_null())]
    return present
