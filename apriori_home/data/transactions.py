"""A data set in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from apriori_home.data.codes import coded
from apriori_home.data.labels import ids_of
from apriori_home.data.layout import Layout
from apriori_home.mining.reduction import item_counts
from apriori_home.mining.rows import Rows
from apriori_home.wording import counted, listed

_LAYOUT_IN_WORDS = {
    Layout.BASKETS: "one basket a row",
    Layout.PAIRS: "basket-item pairs",
    Layout.ONEHOT: "one-hot table",
    Layout.TABLE: "table of categories",
}
_LABELS_SHOWN = 3


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Baskets of text items. Item id i has `labels[i]`; ids follow the order in which labels are shown."""

    rows: Rows
    labels: pa.StringArray
    layout: Layout = Layout.BASKETS

    def __len__(self) -> int:
        return self.rows.n_baskets

    def __repr__(self) -> str:
        return f"<Transactions: {self._size()}>"

    def item_ids(self, typed: Sequence[str]) -> tuple[int, ...]:
        """In ascending order. A label that no basket holds is an error."""
        return tuple(sorted(set(ids_of(typed, self.labels, "basket"))))

    def describe(self) -> str:
        """One line from which a person can tell whether the data was understood."""
        weighted = "" if len(self) == len(self.rows) else f", weighted from {len(self.rows):,}"
        line = f"Read {self._size()} ({_LAYOUT_IN_WORDS[self.layout]}{weighted})"
        if empty := int(self.rows.weights[self.rows.offsets[1:] == self.rows.offsets[:-1]].sum()):
            line += f", {empty:,} of them empty"
        if commonest := [self.labels[item].as_py() for item in self._commonest_items()]:
            line += f"; commonest: {listed(commonest)}"
        lowered = pc.utf8_lower(self.labels)
        if not lowered.equals(self.labels) and (lookalikes := len(lowered) - len(coded(lowered).texts)):
            line += f"; {counted(lookalikes, 'label')} kept apart from another only by letter case"
        return line

    def _size(self) -> str:
        return f"{counted(len(self), 'basket')} over {counted(self.rows.n_items, 'item')}"

    def _commonest_items(self) -> list[int]:
        counts, commonest = item_counts(self.rows), []
        for _ in range(min(_LABELS_SHOWN, len(counts))):
            commonest.append(item := int(counts.argmax()))
            counts[item] = -1
        return commonest
