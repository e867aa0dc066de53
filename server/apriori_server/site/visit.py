"""One request for a page, and the ways to answer it."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from sqlalchemy import Row
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from apriori_home.store.postgres.queries import Queries, Rows
from apriori_server.accounts import new_key
from apriori_server.site import security, sessions
from apriori_server.site.context import Site
from apriori_server.site.paging import Page, fetch_page
from apriori_server.site.rendering import templates
from apriori_server.site.sessions import Visitor, may_see_results

sql = Queries("apriori_server.site", "visit.sql")

_PAGE_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class LogInFirstError(Exception):
    """The visitor is sent to log in, and then back."""


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.database = self.site.database
        self.query = request.query_params
        self.path: str = request.scope["path"].lstrip("/")
        self.form: dict[str, str] = {}
        self.visitor = Visitor()
        # Browsers share cookies among a host's ports, where other projects may be.
        self._cookie = f"apriori_{self.site.project.id}"
        self.token = request.cookies.get(self._cookie) or None

    @property
    def url(self) -> str:
        """The project's."""
        return self.site.settings.url(self.request)

    @property
    def page_number(self) -> int:
        if not _PAGE_NUMBER.fullmatch(number := self.query.get("page", "1")):
            raise HTTPException(400, "A page's number must be 1 or more.")
        return int(number)

    def link(self, path: str = "", /, **query: object) -> str:
        """To a path such as `jobs/3`. A parameter that is None is left out, and a list is repeated."""
        given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        return self.site.settings.root + quote(path.lstrip("/")) + (f"?{given}" if given else "")

    def here(self, **changes: object) -> str:
        """This page, with some parameters changed."""
        return self.link(self.path, **{name: self.query.getlist(name) for name in self.query} | changes)

    def job(self) -> Row[Any]:
        """The one in the path. Whether a private job exists is private too."""
        with self.database.transaction() as connection:
            job = sql.job(connection, job_id=self.request.path_params["job_id"]).one_or_none()
        if job is not None and may_see_results(self.visitor, job):
            return job
        if self.visitor.role is None:
            raise LogInFirstError
        raise HTTPException(404, "There is no such job, or it is private.")

    def page_of(self, statement: Callable[..., Rows], **parameters: object) -> Page[Row[Any]]:
        """The page that was asked for, of a statement that takes `limit` and `offset`."""
        with self.database.transaction() as connection:
            return fetch_page(
                self.page_number,
                lambda limit, offset: statement(connection, limit=limit, offset=offset, **parameters).all(),
            )

    def render(self, template: str, status: int = 200, /, **context: object) -> Response:
        text = templates.get_template(template).render(visit=self, visitor=self.visitor, **context)
        return HTMLResponse(text, status)

    def redirect(self, path: str = "", /, **query: object) -> Response:
        return RedirectResponse(self.link(path, **query), 303)

    def form_token(self) -> str:
        """Only a page with a form gives a stranger a cookie."""
        self.token = self.token or new_key()
        return security.form_token(self.token)

    def identify(self) -> None:
        if self.token:
            with self.database.transaction() as connection:
                self.visitor = sessions.find_visitor(connection, self.token)

    def with_cookie(self, response: Response) -> Response:
        if self.token != self.request.cookies.get(self._cookie):
            response.set_cookie(
                self._cookie,
                self.token or "",
                max_age=int(sessions.LIFETIME.total_seconds()) if self.token else 0,
                path=self.site.settings.root,
                secure=self.url.startswith("https:"),
                httponly=True,
                samesite="lax",
            )
        return response
