"""A data set in memory."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from apriori_home.data.layout import Layout
from apriori_home.mining.rows import Rows


@dataclass(frozen=True, eq=False)
class Transactions:
    """Baskets of text items. Item id i has `labels[i]`; ids follow the order in which labels are shown."""

    rows: Rows
    labels: pa.StringArray
    layout: Layout = Layout.BASKETS

    def __len__(self) -> int:
        return self.rows.n_baskets

    def describe(self) -> str:
        """One line from which a person can tell whether the data was understood."""
        occurrences = np.bincount(self.rows.items, minlength=self.rows.n_items)
        commonest = [
            repr(self.labels[int(item)].as_py()) for item in np.argsort(-occurrences, kind="stable")[:3]
        ]
        return f"Read {len(self):,} baskets of {self.rows.n_items:,} items ({self.layout}); commonest: {', '.join(commonest)}"
