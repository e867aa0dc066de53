"""Which of a job's itemsets or rules are wanted, checked and put in the terms of the SQL functions."""

from collections.abc import Collection, Iterable
from typing import Any, TypedDict, Unpack

from apriori_home.arguments import Labels
from apriori_home.rules.options import Measure
from apriori_home.store.results.reading import as_labels, as_size, storable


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


def itemset_parameters(
    contains: Labels | None = (),
    limit: int | None = None,
    usual_order: str | None = None,
    **selection: Unpack[Selection],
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


def rule_parameters(contains: Labels | None, selection: RuleSelection) -> dict[str, Any]:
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
