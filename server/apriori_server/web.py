"""All of the project's addresses."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from apriori_home.project import Project
from apriori_home.store.postgres.database import Database, DatabaseUnavailableError
from apriori_server.builtin.attaching import Attaching
from apriori_server.builtin.traffic import Traffic
from apriori_server.monitoring import Monitor
from apriori_server.settings import Settings
from apriori_server.site.context import Site
from apriori_server.site.routes import NOT_FOUND, ROUTES, wrong_method
from apriori_server.throttle import Throttle


def build_site(
    project: Project,
    database: Database,
    settings: Settings,
    on_report: Callable[[], None],
    monitor: Monitor | None = None,
) -> Starlette:
    throttle, monitor = Throttle(), monitor or Monitor(project, database, list)
    app = Starlette(
        routes=[
            *Traffic(project, database, settings, on_report).routes,
            *Attaching(database, settings, throttle).routes,
            *monitor.routes,
            *ROUTES,
        ],
        exception_handlers={
            DatabaseUnavailableError: _unavailable,
            ClientDisconnect: _cut_off,
            405: wrong_method,
        },
    )
    app.state.site = Site(project, database, settings, throttle, monitor)
    app.router.default = NOT_FOUND
    app.router.redirect_slashes = False  # it would redirect past the proxy
    return app


def _unavailable(_request: Request, _error: Exception) -> Response:
    return PlainTextResponse("The project's database is not available.", 503)


def _cut_off(_request: Request, _error: Exception) -> Response:
    return Response(status_code=408)
