"""What the address asks for. A page and its download read it alike."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from starlette.exceptions import HTTPException

from apriori_home.patterns.tabular import Tabular
from apriori_home.store.results.selections import RuleSelection, Selection
from apriori_server.site.analysis.desk import Desk
from apriori_server.site.analysis.limits import DEEPEST_ROW
from apriori_server.site.paging import PAGE_SIZE, Page, fetch_page

ITEMSET_ORDERS = {"count": "Commonest", "longest": "Longest", "shortest": "Shortest"}
# Those that have an index.
RULE_ORDERS = {"lift": "Lift", "confidence": "Confidence", "support": "Support"}
BASKET_ORDERS = {"confidence": "Likeliest", "lift": "Most distinctive"}
SIDES = {"either": "Either side", "if": "If", "then": "Then"}


def lengths_asked(desk: Desk) -> Selection:
    typed = desk.visit.query.get("min_length", "").strip() or "1"
    if not re.fullmatch(r"[0-9]{1,9}", typed):
        raise HTTPException(400, "The least length must be a whole number.")
    return {"min_length": int(typed)}


def rules_asked(desk: Desk) -> tuple[list[str], RuleSelection]:
    """The items that may be on either side, and the rest."""
    items, side = desk.choice.items, desk.option("side", SIDES)
    return items if side == "either" else [], {
        "antecedent_has": items if side == "if" else None,
        "consequent_has": items if side == "then" else None,
        "sort_by": desk.option("sort", RULE_ORDERS),
    }


def page_asked(desk: Desk, fetch: Callable[[int, int], Tabular]) -> Page[dict[str, Any]]:
    """`fetch` takes a limit and an offset. The database reads all rows above a page, so pages end."""
    if desk.visit.page_number * PAGE_SIZE > DEEPEST_ROW:
        raise HTTPException(400, f"Pages end at row {DEEPEST_ROW:,}. Narrow the search, or download it.")

    def rows(limit: int, offset: int) -> Sequence[dict[str, Any]]:
        return [] if desk.choice.unknown else list(fetch(limit, offset).to_arrow().to_pylist())

    return fetch_page(desk.visit.page_number, rows)
