"""The pages of itemsets, rules and baskets. matplotlib is loaded with the first plot, not with the server."""

from starlette.responses import JSONResponse, Response

from apriori_home.errors import AprioriError
from apriori_home.patterns.itemsets import Itemsets
from apriori_home.plots import wording
from apriori_home.rules.options import Measure, RuleOptions, RulesAsked
from apriori_home.rules.rules import Rules
from apriori_home.store.results.job import Saving
from apriori_server.site.analysis import searches
from apriori_server.site.analysis.desk import Desk
from apriori_server.site.analysis.limits import DEEPEST_ROW
from apriori_server.site.analysis.making import MOST_RULES
from apriori_server.site.rendering import templates

_MOST_SUGGESTED = 20

templates.filters |= {
    function.__name__: function for function in (wording.measured, wording.options_in_words, wording.visible)
}
templates.globals |= {"searches": searches, "DEEPEST_ROW": DEEPEST_ROW, "MOST_RULES": MOST_RULES}


def itemsets(desk: Desk) -> Response:
    from apriori_home.plots.lengths import plot_lengths

    job = desk.job
    counts = job.counts()
    plot = desk.cached(lambda: plot_lengths(counts.by_length, estimated=job.estimated).svg(), "lengths")
    if not (job.listing and counts.total):
        return desk.render("counts.html", counts=counts, plot=plot)
    selection = searches.lengths_asked(desk)
    selection["sort_by"] = desk.option("sort", searches.ITEMSET_ORDERS)

    def fetch(limit: int, offset: int) -> Itemsets:
        selection["offset"] = offset
        return job.itemsets(desk.choice.items, limit, **selection)

    return desk.render("itemsets.html", page=searches.page_asked(desk, fetch), plot=plot)


def rules(desk: Desk, refusal: str = "") -> Response:
    # Asked first: rules that are saved in between must not look as if none had come.
    is_making = desk.maker.busy_with == desk.row.id and desk.visit.visitor.is_staff
    saving, status = _saving(desk), 400 if refusal else 200
    failure = desk.maker.failures.get(desk.row.id, "") if desk.visit.visitor.is_staff else ""
    context = {"saving": saving, "is_making": is_making, "refusal": refusal or failure}
    if is_making or not (saving and saving.rules):
        return desk.render("no_rules.html", status, **context)
    contains, selection = searches.rules_asked(desk)
    fetched: list[Rules] = []

    def fetch(limit: int, offset: int) -> Rules:
        selection["limit"], selection["offset"] = limit, offset
        fetched.append(desk.job.saved_rules(contains, **selection))
        return fetched[0]

    page, plots = searches.page_asked(desk, fetch), []
    if page.rows and page.number == 1:
        plots = [
            desk.cached(lambda: _graph(desk, fetched[0]), "graph", saving.saved_at, contains, selection),
            desk.cached(lambda: _scatter(desk, saving), "scatter", saving.saved_at),
        ]
    return desk.render("rules.html", status, page=page, plots=plots, **context)


def make_rules(desk: Desk) -> Response:
    form = desk.visit.form
    asked: RulesAsked = {
        "min_confidence": form.get("min_confidence", "").strip() or None,
        "min_lift": form.get("min_lift", "").strip() or None,
        "min_support": form.get("min_support", "").strip() or None,
        "max_consequent_length": 1 if "one_item" in form else None,
        "drop_redundant": "drop_redundant" in form,
        "limit": MOST_RULES,
    }
    try:
        RuleOptions.of(**asked)
        if _can_have_rules(desk):
            desk.maker.start(desk.visit.database, desk.job, asked)
    except AprioriError as error:
        return rules(desk, str(error).replace("--min-", "the least "))
    return desk.visit.redirect(desk.visit.path)


def basket(desk: Desk) -> Response:
    saving, sort_by, rows = _saving(desk), desk.option("sort", searches.BASKET_ORDERS), []
    if not (saving and saving.rules):
        return desk.render("no_basket.html", saving=saving)
    if desk.choice.items:
        suggested = desk.job.saved_rules(basket=desk.choice.items, sort_by=sort_by, limit=_MOST_SUGGESTED)
        rows = suggested.to_arrow().to_pylist()
    return desk.render("basket.html", rows=rows, most=_MOST_SUGGESTED, saving=saving)


def labels(desk: Desk) -> Response:
    """For the list under a search box."""
    return JSONResponse(desk.catalogue.similar(desk.visit.query.get("text", "")))


def _can_have_rules(desk: Desk) -> bool:
    return desk.job.listing and not desk.job.estimated


def _saving(desk: Desk) -> Saving | None:
    return desk.job.saving() if _can_have_rules(desk) else None


def _graph(desk: Desk, ranked: Rules) -> str:
    from apriori_home.plots.graph import fitting, plot_graph

    sort, side = desk.option("sort", searches.RULE_ORDERS), desk.option("side", searches.SIDES)
    return plot_graph(
        fitting(ranked),
        Measure(sort),
        desk.choice.items,
        among={"if": " on the left", "then": " on the right"}.get(side, "") if desk.choice.items else "",
        link=lambda label: desk.link("rules", item=label, sort=sort) + "#graph",
    ).svg()


def _scatter(desk: Desk, saving: Saving) -> str:
    from apriori_home.plots.scatter import MOST_POINTS, plot_scatter

    return plot_scatter(desk.job.sampled_rules(MOST_POINTS), saving.rules).svg()
