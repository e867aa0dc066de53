"""A snapshot's itemsets, which say in every form that they are estimates."""

from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pyarrow as pa

from apriori_home.arrays import FloatArray
from apriori_home.data.bridge import to_arrow
from apriori_home.errors import InputError
from apriori_home.mining.found import Found
from apriori_home.mining.search import Search, Target
from apriori_home.patterns.formats import Format
from apriori_home.patterns.itemsets import Itemsets
from apriori_home.patterns.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from apriori_home.plots.figure import Plot


class EstimatedItemsets(Itemsets):
    """Counts are rounded, and supports are not. A true count may be up to `error` baskets lower."""

    def __init__(
        self, found: Found, labels: pa.StringArray, n_baskets: int, supports: FloatArray, errors: FloatArray
    ) -> None:
        # As with maximal sets, whatever looks for rules must turn to the data, and is refused there.
        super().__init__(found, labels, n_baskets, data=_refuse_rules, search=Search(1, Target.MAXIMAL))
        self._estimates = {"support": supports, "estimated": np.ones(len(found), np.bool_), "error": errors}

    def __repr__(self) -> str:
        return f"<{len(self):,} estimated itemsets from {self.n_baskets:,} baskets>"

    def plot(self) -> "Plot":
        from apriori_home.plots.lengths import plot_lengths

        return plot_lengths(self.counts().by_length, estimated=True)

    def to_arrow(self) -> pa.Table:
        table = super().to_arrow().drop_columns("support")
        for name, values in self._estimates.items():
            table = table.append_column(name, to_arrow(values))
        return table

    def to_pandas(self) -> "pd.DataFrame":
        return super().to_pandas().assign(**self._estimates)

    def _write(self, path: Path, format: Format | None) -> None:
        Table(self.to_arrow()).write(path, format)

    def _repr_html_(self) -> str:
        return Table(self.to_arrow())._repr_html_()


def _refuse_rules() -> NoReturn:
    raise InputError("these are estimates, and rules need exact counts; submit the data as a job")
