"""Cells as the readers find them become labels as `read` would make them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.arrays import Int32Array, offsets_of
from apriori_home.data.assembly import Cells
from apriori_home.data.bridge import to_arrow, to_mask
from apriori_home.data.labels import as_labels, tidy


def labelled(cells: Cells) -> tuple[Int32Array, pa.StringArray]:
    """The lengths of the baskets, and their labels laid end to end."""
    lengths, values = cells
    encoded = (
        to_arrow(values).cast(pa.string()) if isinstance(values, np.ndarray) else values
    ).dictionary_encode()
    return lengths, tidy(encoded.dictionary).take(encoded.indices)


def without(
    dropped: Sequence[str], lengths: Int32Array, labels: pa.StringArray
) -> tuple[Int32Array, pa.StringArray]:
    if not dropped:
        return lengths, labels
    kept = ~to_mask(pc.is_in(labels, value_set=as_labels(dropped)))
    return np.diff(offsets_of(kept)[offsets_of(lengths)]).astype(np.int32), labels.filter(to_arrow(kept))
