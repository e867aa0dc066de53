"""Makes routes of pages: each says who may have it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path

from anyio import to_thread
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from apriori_home.errors import AprioriError, InputError
from apriori_home.store.postgres.database import DatabaseUnavailableError
from apriori_server.roles import Role
from apriori_server.site.security import read_form, secured
from apriori_server.site.visit import LogInFirstError, Visit
from apriori_server.throttle import TooManyAttemptsError

logger = logging.getLogger(__name__)

Handler = Callable[[Visit], Response | Awaitable[Response]]

ANYONE = None
_FORM_SECONDS = 60
_MOST_PARAMETERS = 100


class SiteRoute(Route):
    def __init__(self, path: str, handler: Handler, needs: Role | None, method: str) -> None:
        super().__init__(path, self._respond, methods=[method])
        self.needs = needs
        self.is_action = method == "POST"
        self._handler = handler

    async def _respond(self, request: Request) -> Response:
        visit = Visit(request)
        try:
            response = await self._answer(visit)
        except ClientDisconnect:
            raise
        except LogInFirstError:
            wanted = visit.here().removeprefix(visit.link())
            response = visit.redirect("login", next=None if self.is_action else wanted)
        except Exception as error:
            status, message = _explain(error)
            title = HTTPStatus(status).phrase.capitalize()
            response = visit.render("error.html", status, status=status, title=title, message=message)
        return secured(visit.with_cookie(response))

    async def _answer(self, visit: Visit) -> Response:
        if len(visit.query.multi_items()) > _MOST_PARAMETERS:
            raise HTTPException(400, f"An address may have {_MOST_PARAMETERS} parameters.")
        if visit.token:
            await run_in_threadpool(visit.identify)
        visitor, site = visit.visitor, visit.site
        if self.needs and visitor.role is None:
            raise LogInFirstError
        if self.needs and not visitor.has(self.needs):
            raise HTTPException(403, f"This is for the project's {self.needs}s.")
        if self.is_action:
            visit.form = await asyncio.wait_for(read_form(visit.request, visit.token), _FORM_SECONDS)
        texts = [visit.path, *(value for _, value in visit.query.multi_items()), *visit.form.values()]
        if any("\0" in text for text in texts):
            raise HTTPException(400, "Text cannot hold a NUL character.")
        threads = site.staff_threads if visitor.is_staff else site.public_threads
        response = await to_thread.run_sync(self._handler, visit, limiter=threads)
        return response if isinstance(response, Response) else await response


def page(path: str, handler: Handler, needs: Role | None) -> SiteRoute:
    return SiteRoute(path, handler, needs, "GET")


def action(path: str, handler: Handler, needs: Role | None) -> SiteRoute:
    """Its form comes from `ui.form`, and is in `visit.form`."""
    return SiteRoute(path, handler, needs, "POST")


def static_files(path: str, folder: Path) -> Mount:
    return Mount(path, GZipMiddleware(_StaticFiles(directory=folder), compresslevel=4))


class _StaticFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=600"
        return secured(response)


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case TooManyAttemptsError():
            return 429, str(error)
        case TimeoutError():
            return 408, "The form took too long to arrive."
        case DatabaseUnavailableError():
            return 503, "The project's database is not available. Try again in a moment."
        case AprioriError():
            return 400 if isinstance(error, InputError) else 409, str(error)
    logger.error("A page has failed.", exc_info=error, extra={"event": "page_failed"})
    return 500, "Something went wrong here. The server's log says what."
