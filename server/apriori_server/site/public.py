"""The front page, the leaderboard and the server's status. Anyone may ask, so all are cached."""

import json
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from apriori_home.grid.protocol import APP_NAME, SCHEDULER_PATH, element
from apriori_home.store.postgres.database import DatabaseUnavailableError
from apriori_home.store.postgres.queries import Queries
from apriori_server.builtin.replies import xml_response
from apriori_server.site.paging import fetch_page
from apriori_server.site.routing import ANYONE, page
from apriori_server.site.visit import Visit

sql = Queries("apriori_server.site", "public.sql")

LEADERS = 1000
_GIGAFLOPS_PER_DAILY_CREDIT = 1 / 200  # BOINC's definition of credit


def front(visit: Visit) -> Response:
    """It is also BOINC's master page, which must name the scheduler even while the database is down."""
    figures = None
    with suppress(DatabaseUnavailableError):
        figures = _census(visit)
    return visit.render("front.html", scheduler=visit.url + SCHEDULER_PATH, census=figures)


def leaderboard(visit: Visit) -> Response:
    require_volunteers(visit)
    by_recent = "recent" in visit.query
    leaders = visit.site.cached_rows(sql.volunteers, by_recent=by_recent, limit=LEADERS)
    found = fetch_page(visit.page_number, lambda limit, offset: leaders[offset : offset + limit])
    return visit.render("leaderboard.html", leaders=found, by_recent=by_recent)


def server_status(visit: Visit) -> Response:
    monitor, cache = visit.site.monitor, visit.site.cache
    faults = cache.get("faults", lambda: json.loads(bytes(monitor.health(visit.request).body))["faults"])
    figures, census = cache.get("figures", monitor.figures), _census(visit)
    if visit.query.get("xml", "0") != "0":
        return xml_response(_status_xml(visit, faults, figures, census))
    return visit.render("status.html", faults=faults, figures=figures, census=census)


def require_volunteers(visit: Visit) -> None:
    if not visit.site.has_volunteers:
        raise HTTPException(404, f"This project's volunteers are at {visit.site.stock_url}")


def _census(visit: Visit) -> dict[str, Any]:
    return visit.site.cached_rows(sql.census)[0]._asdict()


def _status_xml(visit: Visit, faults: list[str], figures: dict[str, float], census: dict[str, Any]) -> bytes:
    """As the stock server writes it."""
    status = "not running" if faults else "running"
    daemon = element("daemon", host=visit.request.url.hostname, command="apriori-home serve", status=status)
    unsent, out = int(figures["workunits_unsent"]), int(figures["tasks_out"])
    states = element(
        "database_file_states",
        element("tasks_by_app", element("app", id=1, name=APP_NAME, unsent=unsent, in_progress=out)),
        results_ready_to_send=unsent,
        results_in_progress=out,
        workunits_waiting_for_validation=int(figures["tasks_to_validate"]),
        workunits_waiting_for_assimilation=int(figures["workunits_to_merge"]),
        **{name: count for name, count in census.items() if "_with_" in name or "_registered_" in name},
        current_floating_point_speed=f"{census['daily_credit'] * _GIGAFLOPS_PER_DAILY_CREDIT:f}",
    )
    return element("server_status", element("daemon_status", daemon), states)


ROUTES = [
    page("/", front, ANYONE),
    page("/leaderboard", leaderboard, ANYONE),
    page("/server_status.php", server_status, ANYONE),
]
