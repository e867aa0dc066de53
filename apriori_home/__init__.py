"""Frequent itemset mining. Names load on first use, so that a volunteer's app imports only what it needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from apriori_home.api import count as count
    from apriori_home.api import mine as mine
    from apriori_home.api import plan as plan
    from apriori_home.data.reading import read as read
    from apriori_home.data.transactions import Transactions as Transactions
    from apriori_home.errors import AprioriError as AprioriError
    from apriori_home.errors import InputError as InputError
    from apriori_home.errors import TooLargeError as TooLargeError
    from apriori_home.patterns.counts import Counts as Counts
    from apriori_home.patterns.itemsets import Itemsets as Itemsets
    from apriori_home.rules.rules import Rules as Rules
    from apriori_home.store.results.api import connect as connect
    from apriori_home.stream.api import Stream as Stream

_HOMES = {
    "AprioriError": "errors",
    "Counts": "patterns.counts",
    "InputError": "errors",
    "Itemsets": "patterns.itemsets",
    "Rules": "rules.rules",
    "Stream": "stream.api",
    "TooLargeError": "errors",
    "Transactions": "data.transactions",
    "connect": "store.results.api",
    "count": "api",
    "mine": "api",
    "plan": "api",
    "read": "data.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
