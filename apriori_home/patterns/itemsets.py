"""Itemsets with their labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pyarrow as pa

from apriori_home.arrays import Int64Array
from apriori_home.data.bridge import to_arrow
from apriori_home.mining.found import Found
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search
from apriori_home.patterns.counts import Counts
from apriori_home.patterns.formats import Format, format_for
from apriori_home.patterns.tabular import ITEMS_TYPE, Tabular, label_lists, label_tuples
from apriori_home.rules.options import RuleOptions, RulesAsked

if TYPE_CHECKING:
    import pandas as pd

    from apriori_home.plots.figure import Plot
    from apriori_home.rules.rules import Rules

SCHEMA = pa.schema([("items", ITEMS_TYPE), ("count", pa.int64()), ("support", pa.float64())])


class Itemsets(Tabular):
    """Iterating yields (items, count). Support is the count over `n_baskets`.

    The keywords serve `rules`, and speak in the item ids of `labels`:
    - `data` fetches the rows, when a count is lacking. They may leave out infrequent items and empty rows.
    - `search` found these sets. Without it, they are taken to stand only for themselves.
    - `complete` says that they are its whole answer, not just the commonest part.
    - `n_items` is the number of items in the data, if `labels` has only some.
    """

    def __init__(
        self,
        found: Found | Sequence[Found],
        labels: pa.StringArray,
        n_baskets: int,
        *,
        data: Callable[[], Rows] | None = None,
        search: Search | None = None,
        complete: bool = True,
        n_items: int | None = None,
    ) -> None:
        self.parts = [found] if isinstance(found, Found) else list(found)
        self.labels, self.n_baskets, self.n_items = labels, n_baskets, n_items or len(labels)
        self.data, self.search, self.complete = data, search, complete

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], int]]:
        return zip(
            self._tuples(), chain.from_iterable(part.counts.tolist() for part in self.parts), strict=True
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} itemsets from {self.n_baskets:,} baskets>"

    def rules(self, **asked: Unpack[RulesAsked]) -> "Rules":
        """The association rules of these itemsets. Options are named as on the command line.

        Raises TooLargeError, early, if they would not fit in memory.
        """
        from apriori_home.rules.finding import RuleFinder

        return RuleFinder(self, RuleOptions.of(**asked)).collect()

    def counts(self) -> Counts:
        """How many there are of each length."""
        by_length: Counter[int] = Counter()
        for part in self.parts:
            by_length.update(part.by_length())
        return Counts(dict(sorted(by_length.items())))

    def plot(self) -> "Plot":
        """A matplotlib figure of the itemsets by length."""
        return self.counts().plot()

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
        return chain.from_iterable(label_tuples(part, labels) for part in self.parts)

    def _record_batch(self, part: Found) -> pa.RecordBatch:
        numbers = to_arrow(part.counts), to_arrow(part.counts / self.n_baskets)
        return pa.record_batch([label_lists(part, self.labels), *numbers], schema=SCHEMA)

    def _write(self, path: Path, format: Format | None) -> None:
        if format_for(path, format, or_report=True) is Format.HTML:
            from apriori_home.plots.report import About, report_itemsets

            batches = (Itemsets(part, self.labels, self.n_baskets) for part in self.parts)
            report_itemsets(batches, path, About(n_baskets=self.n_baskets, n_items=self.n_items))
        else:
            from apriori_home.patterns.export import write_itemsets

            write_itemsets([self], path, format)

    def _preview(self, n_rows: int) -> tuple[str, "Itemsets"]:
        best = Found.joined([in_rank_order(part, n_rows) for part in self.parts])
        return "commonest", Itemsets(in_rank_order(best, n_rows), self.labels, self.n_baskets)


def in_rank_order(found: Found, most: int) -> Found:
    if len(found) > most:
        found = found.take(np.flatnonzero(found.counts >= np.partition(found.counts, -most)[-most]))
    return found.take(ranking(found)[:most])


def ranking(found: Found) -> Int64Array:
    """Indices that put the commonest first, and then the shortest."""
    first, last = found.items[found.offsets[:-1]], found.items[found.offsets[1:] - 1]
    keys = last, first, found.lengths, found.counts.max(initial=0) - found.counts
    # Keys of one or two bytes get a radix sort.
    return np.lexsort([key.astype(np.min_scalar_type(key.max(initial=0))) for key in keys])
