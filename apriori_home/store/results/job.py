"""A complete job. `query`, `ah.connect` and the site all come through here to the SQL functions."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa
from sqlalchemy import Row

from apriori_home.arguments import Labels
from apriori_home.data.bridge import to_integers, to_texts
from apriori_home.errors import InputError
from apriori_home.mining.search import Search, Target
from apriori_home.patterns.counts import Counts
from apriori_home.patterns.itemsets import Itemsets
from apriori_home.patterns.table import Table
from apriori_home.rules.options import RuleOptions, RulesAsked
from apriori_home.store.postgres.database import Database
from apriori_home.store.results.estimates import EstimatedItemsets
from apriori_home.store.results.reading import Answer, Batch, Reader, as_labels, as_size, storable
from apriori_home.store.results.scanning import plan_scan
from apriori_home.store.results.selections import (
    RuleSelection,
    Selection,
    itemset_parameters,
    rule_parameters,
)

if TYPE_CHECKING:
    from apriori_home.rules.finding import RuleFinder
    from apriori_home.rules.rules import Rules

_ITEMSET_COLUMNS = {"items": pa.string(), "count": pa.float64(), "error": pa.float64()}
_RULE_COLUMNS = dict.fromkeys(["antecedent", "consequent"], pa.string()) | dict.fromkeys(
    ["count", "antecedent_count", "consequent_count"], pa.int64()
)
_COMPARISON = {
    "count": pa.int64(),
    "support": pa.float64(),
    "other_count": pa.int64(),
    "other_support": pa.float64(),
    "reason": pa.string(),
    "estimated": pa.bool_(),
}


class Saving(NamedTuple):
    rules: int
    options: dict[str, Any]
    saved_at: datetime


class Job:
    """A complete job. If it is `estimated`, it is the latest snapshot of a stream."""

    def __init__(self, database: Database, job: Row[Any]) -> None:
        self._reader = Reader(database, job.id, job.name)
        self.id: int = job.id
        self.name: str = job.name
        self.question: str = job.question
        self.n_baskets: int = job.baskets
        self.listing: bool = job.listing
        self.estimated: bool = job.estimated

    def __repr__(self) -> str:
        return f"<Job {self.name!r}: {self.question}>"

    def counts(self) -> Counts:
        return Counts({length: int(sets) for length, sets in self._reader.rows("counts")})

    def labels(self) -> pa.StringArray:
        """Of the items that can occur in its itemsets."""
        return to_texts([item.label for item in self._reader.rows("mined_items")])

    def itemsets(
        self, contains: Labels | None = (), limit: int | None = None, **selection: Unpack[Selection]
    ) -> Itemsets:
        """Those that hold every item of `contains`; by default the commonest first, and then the shortest."""
        return self._itemsets(itemset_parameters(contains, limit, "count", **selection))

    def batches(
        self, contains: Labels | None = (), limit: int | None = None, **selection: Unpack[Selection]
    ) -> Iterator[Itemsets]:
        """The same itemsets in bounded memory. Unless sorted or paged they come in any order."""
        is_paged = limit is not None or selection.get("offset")
        parameters = itemset_parameters(contains, limit, "count" if is_paged else None, **selection)
        with self._answer(parameters) as answer:
            for batch in answer.batches:
                yield self._labelled(answer, [batch], is_whole=False)

    def count_of(self, items: Labels) -> int | None:
        """How many baskets hold all these items. None where the result cannot tell."""
        count: int | None = self._reader.rows("count_of", items=as_labels(items))[0][0]
        return count

    def compare(self, other: str, limit: int | None = None) -> Table:
        """The sets of both jobs, side by side. `reason` says why one of the two does not list a set."""
        rows = self._reader.rows("compare", other=storable(other), limit=as_size(limit, "limit"))
        return Table.of([row._asdict() for row in rows], **_COMPARISON)

    def rules(self, **asked: Unpack[RulesAsked]) -> "Rules":
        """Finds the job's rules, as `Itemsets.rules` does. Counts that the result lacks are recounted."""
        return self.rule_finder(RuleOptions.of(**asked)).collect()

    def rule_finder(self, options: RuleOptions) -> "RuleFinder":
        """It is given only those of the job's sets that it will look at."""
        from apriori_home.rules.finding import RuleFinder
        from apriori_home.rules.scope import Scope

        with self._reader.transaction() as (connection, job):
            labels = self._reader.vocabulary(connection, all_items=True).labels
        needed = Scope(options, labels, job.baskets).narrowed(Search(1))
        if job.target == Target.ALL:
            parameters, min_count = itemset_parameters(max_length=needed.max_length), needed.min_count
        else:
            # The rules of closed and maximal sets come from the data, unless only the top sets were kept.
            parameters, min_count = itemset_parameters(limit=0 if job.keep_top is None else None), 0
        with self._answer(parameters, all_items=True, min_count=min_count) as answer:
            return RuleFinder(self._labelled(answer, answer.batches, is_whole=True), options)

    def save_rules(self, **asked: Unpack[RulesAsked]) -> int:
        """Finds rules and stores them in place of any earlier ones. Returns their number."""
        from apriori_home.store.results.saving_rules import save_rules

        if asked.get("recommend") or asked.get("measure"):
            raise InputError(
                "saved rules serve every basket and measure; give --recommend to `query` instead"
            )
        return save_rules(self._reader, partial(self.rule_finder, RuleOptions.of(**asked)), asked)

    def saving(self) -> Saving | None:
        """How many rules were saved, with which options, and when. None if that was never done."""
        return next((Saving(*row) for row in self._reader.rows("saved_rules")), None)

    def saved_rules(self, contains: Labels | None = (), **selection: Unpack[RuleSelection]) -> "Rules":
        """Those with every item of `contains` on either side; by default the highest lift first."""
        from apriori_home.rules.rules import Rules

        return Rules.joined(list(self.rule_batches(contains, **selection)))

    def rule_batches(
        self, contains: Labels | None = (), **selection: Unpack[RuleSelection]
    ) -> Iterator["Rules"]:
        """The same rules, in the same order, in bounded memory."""
        return self._rule_batches("copy_rules", rule_parameters(contains, selection))

    def sampled_rules(self, size: int) -> "Rules":
        """So many of the saved rules, drawn evenly and each time the same; or all, if they are fewer."""
        from apriori_home.rules.rules import Rules

        return Rules.joined(list(self._rule_batches("copy_sampled_rules", {"size": as_size(size, "size")})))

    def _rule_batches(self, statement: str, parameters: dict[str, Any]) -> Iterator["Rules"]:
        from apriori_home.rules.rules import Rules

        with self._reader.answer(statement, _RULE_COLUMNS, parameters) as answer:
            vocabulary, job = answer.vocabulary, answer.job
            for batch in answer.batches:
                left, right = (
                    vocabulary.sets(batch[s], batch[f"{s}_count"]) for s in ("antecedent", "consequent")
                )
                counts = to_integers(batch["count"]).astype(np.int64)
                yield Rules.of(left, right, counts, vocabulary.labels, job.baskets, job.items)

    def recommend(self, basket: Labels, sort_by: str = "confidence", limit: int | None = None) -> "Rules":
        """For each item that the basket lacks, the best saved rule that leads to it."""
        from apriori_home.rules.sets import warn_of_unknown

        basket = as_labels(basket) or []
        warn_of_unknown(basket, self.labels())
        return self.saved_rules(basket=basket, sort_by=sort_by, limit=limit)

    def all_itemsets(self) -> Itemsets:
        """The whole result, unsorted, which is faster."""
        return self._itemsets(itemset_parameters())

    def _itemsets(self, parameters: dict[str, Any]) -> Itemsets:
        is_whole = all(value is None for name, value in parameters.items() if name != "sort_by")
        with self._answer(parameters, all_items=is_whole) as answer:
            return self._labelled(answer, answer.batches, is_whole=is_whole)

    def _answer(
        self, parameters: dict[str, Any], *, all_items: bool = False, min_count: int = 0
    ) -> AbstractContextManager[Answer]:
        """Sets below `min_count` may be left out."""
        lengths = {name: parameters[name] for name in ("min_length", "max_length")}
        asks_more = any(value is not None for name, value in parameters.items() if name not in lengths)
        scan = None if asks_more else plan_scan(self._reader, **lengths, min_count=min_count)
        if scan is not None:
            return scan.answer(all_items=all_items)
        return self._reader.answer("copy_itemsets", _ITEMSET_COLUMNS, parameters, all_items=all_items)

    def _labelled(self, answer: Answer, batches: Iterable[Batch], *, is_whole: bool) -> Itemsets:
        job, vocabulary = answer.job, answer.vocabulary
        if job.estimated:
            columns = _joined(batches)
            counts, errors = (np.from_dlpack(columns[name]).astype(np.float64) for name in ("count", "error"))
            found = vocabulary.sets(columns["items"], columns["count"])
            return EstimatedItemsets(found, vocabulary.labels, job.baskets, counts / job.weight, errors)
        return Itemsets(
            [vocabulary.sets(batch["items"], batch["count"]) for batch in batches],
            vocabulary.labels,
            job.baskets,
            data=partial(self._reader.data, vocabulary),
            search=_search(job, vocabulary.labels) if is_whole else None,
            complete=job.keep_top is None,
            n_items=job.items,
        )


def _search(job: Row[Any], labels: pa.StringArray) -> Search:
    positions = {label: position for position, label in enumerate(labels.to_pylist())}
    required, excluded = (
        tuple(positions[label] for label in named if label in positions)
        for named in (job.required, job.excluded)
    )
    return Search(job.min_count, Target(job.target), job.min_length, job.max_length, required, excluded)


def _joined(batches: Iterable[Batch]) -> Batch:
    first, *_ = batches = list(batches)
    return {name: pa.concat_arrays([batch[name] for batch in batches]) for name in first}
