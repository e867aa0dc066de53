"""Reads finished jobs. `query` and `ah.connect` both come through here to the SQL functions."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

import numpy as np
import pyarrow as pa
from sqlalchemy import Row

from apriori_home.arguments import Labels
from apriori_home.data.bridge import to_integers, to_texts
from apriori_home.errors import AprioriError, InputError
from apriori_home.mining.search import Search, Target
from apriori_home.patterns.counts import Counts
from apriori_home.patterns.itemsets import Itemsets
from apriori_home.patterns.table import Table
from apriori_home.rules.options import Measure, RuleOptions, RulesAsked
from apriori_home.store.jobs.lifecycle import JobState, no_result
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.schema import check_schema
from apriori_home.store.results.estimates import EstimatedItemsets
from apriori_home.store.results.reading import (
    Answer,
    Batch,
    Reader,
    as_labels,
    as_size,
    plain_errors,
    sql,
    storable,
)
from apriori_home.store.results.scanning import plan_scan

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


class Selection(TypedDict, total=False):
    within: Labels | None  # only sets made of these items
    minus: str | None  # only sets that this other job does not list
    min_length: int | None
    max_length: int | None
    sort_by: str | None  # count, shortest or longest
    offset: int | None


class RuleSelection(TypedDict, total=False):
    antecedent_has: Labels | None
    consequent_has: Labels | None
    basket: Labels | None  # as for `Job.recommend`
    sort_by: str | None  # a measure
    limit: int | None
    offset: int | None


class Saving(NamedTuple):
    rules: int
    options: dict[str, Any]
    saved_at: datetime


def connect(project_or_url: str | os.PathLike[str]) -> "Results":
    """Takes a project's folder or its database's URL. A private database runs until this is closed."""
    if isinstance(project_or_url, str) and "://" in project_or_url:
        database = Database(project_or_url, "analyst")
        with plain_errors():
            check_schema(database)
        return Results(database)
    # Only here, since a project's folder needs Unix and a URL does not.
    from apriori_home.project import Project

    return Results(Project.open(Path(project_or_url)).database("analyst"))


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def jobs(self) -> list[dict[str, Any]]:
        """The rows of `apriori.jobs`, oldest first."""
        with plain_errors(), self._database.transaction() as connection:
            return [job._asdict() for job in sql.jobs(connection)]

    def job(self, name: str) -> "Job":
        """Refuses a job that is not complete: part of an answer would pass for all of it."""
        with plain_errors(), self._database.transaction() as connection:
            job = sql.job(connection, name=storable(name)).one_or_none()
        if job is None:
            raise InputError(f"there is no job named {name!r}; `apriori-home status` lists them")
        if job.state == JobState.RUNNING:
            raise AprioriError(
                f"the job {name!r} is not complete yet; `apriori-home status --wait` waits for it"
            )
        if job.state != JobState.COMPLETE:
            raise no_result(name, job.failure)
        return Job(self._database, job)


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
        return self._itemsets(_parameters(contains, limit, "count", selection))

    def batches(
        self, contains: Labels | None = (), limit: int | None = None, **selection: Unpack[Selection]
    ) -> Iterator[Itemsets]:
        """The same itemsets in bounded memory. Unless sorted or paged they come in any order."""
        is_paged = limit is not None or selection.get("offset")
        parameters = _parameters(contains, limit, "count" if is_paged else None, selection)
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
            parameters = _parameters((), None, None, {"max_length": needed.max_length})
        else:
            # The rules of closed and maximal sets come from the data, unless only the top sets were kept.
            parameters = _parameters((), 0 if job.keep_top is None else None, None, {})
            needed = Search(1)
        with self._answer(parameters, all_items=True, min_count=needed.min_count) as answer:
            return RuleFinder(self._labelled(answer, answer.batches, is_whole=True), options)

    def save_rules(self, **asked: Unpack[RulesAsked]) -> int:
        """Finds rules and stores them in place of any earlier ones. Returns their number."""
        from apriori_home.store.results.saving_rules import require_right_to_save, save_rules

        if asked.get("recommend") or asked.get("measure"):
            raise InputError(
                "saved rules serve every basket and measure; give --recommend to `query` instead"
            )
        options = RuleOptions.of(**asked)
        require_right_to_save(self._reader.database)
        return save_rules(self._reader.database, self._reader.id, self.rule_finder(options), asked)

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
        return self._rule_batches("copy_rules", _rule_parameters(contains, selection))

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
        return self._itemsets(_parameters((), None, None, {}))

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


def _parameters(
    contains: Labels | None, limit: int | None, usual_order: str | None, selection: Selection
) -> dict[str, Any]:
    _check_options(selection, Selection.__annotations__)
    minus, sort_by = selection.get("minus"), selection.get("sort_by") or usual_order
    sizes = {name: as_size(selection.get(name), name) for name in ("min_length", "max_length", "offset")}
    return sizes | {
        "contains": as_labels(contains) or None,
        "within": as_labels(selection.get("within")),
        "minus": minus and storable(minus),
        "sort_by": sort_by and storable(sort_by).lower(),
        "limit": as_size(limit, "limit"),
    }


def _rule_parameters(contains: Labels | None, selection: RuleSelection) -> dict[str, Any]:
    _check_options(selection, RuleSelection.__annotations__)
    return {
        "contains": as_labels(contains),
        "sort_by": Measure.named(selection.get("sort_by") or "lift", "--sort-by").value,
        **{name: as_labels(selection.get(name)) for name in ("antecedent_has", "consequent_has", "basket")},
        **{name: as_size(selection.get(name), name) for name in ("limit", "offset")},
    }


def _check_options(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := set(given) - set(known):
        raise TypeError(f"there is no option {min(unknown)!r}; choose from {', '.join(known)}")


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
