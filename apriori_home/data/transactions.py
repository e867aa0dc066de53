"""A data set in memory."""

from dataclasses import dataclass

import pyarrow as pa

from apriori_home.mining.rows import Rows


@dataclass(frozen=True, eq=False)
class Transactions:
    """Baskets of text items. Item id i has `labels[i]`; ids follow the order in which labels are shown."""

    rows: Rows
    labels: pa.StringArray

    def __len__(self) -> int:
        return self.rows.n_baskets
