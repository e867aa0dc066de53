"""Itemsets with their labels."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from apriori_home.mining.found import Found

if TYPE_CHECKING:
    import pandas as pd

ITEMS_TYPE = pa.large_list(pa.dictionary(pa.int32(), pa.string()))
SCHEMA = pa.schema([("items", ITEMS_TYPE), ("count", pa.int64()), ("support", pa.float64())])


class Itemsets:
    """Iterating yields (items, count). Support is the count over `n_baskets`."""

    def __init__(self, found: Found | Sequence[Found], labels: pa.StringArray, n_baskets: int) -> None:
        self.parts = [found] if isinstance(found, Found) else list(found)
        self.labels, self.n_baskets = labels, n_baskets

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], int]]:
        return zip(
            self._tuples(), chain.from_iterable(part.counts.tolist() for part in self.parts), strict=True
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} itemsets from {self.n_baskets:,} baskets>"

    def to_arrow(self) -> pa.Table:
        """Columns items, count and support. The items are dictionary-encoded, and nothing is copied."""
        return pa.Table.from_batches(map(self._record_batch, self.parts), SCHEMA)

    def to_pandas(self) -> "pd.DataFrame":
        """Columns items (tuples of text), count and support. Needs pandas."""
        import pandas as pd

        items = np.fromiter(self._tuples(), object, len(self))
        counts = np.concatenate([np.zeros(0, np.int64), *(part.counts for part in self.parts)])
        return pd.DataFrame({"items": items, "count": counts, "support": counts / self.n_baskets})

    def _tuples(self) -> Iterator[tuple[str, ...]]:
        labels = np.array(self.labels.to_pylist(), object)
        for part in self.parts:
            items = tuple(labels[part.items].tolist())
            yield from (items[start:stop] for start, stop in pairwise(part.offsets.tolist()))

    def _record_batch(self, part: Found) -> pa.RecordBatch:
        labelled = pa.DictionaryArray.from_arrays(_shared(part.items), self.labels, safe=False)
        items = pa.LargeListArray.from_arrays(_shared(part.offsets), labelled)
        return pa.record_batch(
            [items, _shared(part.counts), _shared(part.counts / self.n_baskets)], schema=SCHEMA
        )


def _shared(values: NDArray[Any]) -> pa.Array:
    """Unlike pa.array, this does not import pandas."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
