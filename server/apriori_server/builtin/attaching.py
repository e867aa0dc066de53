"""The addresses that a BOINC client calls before it is attached, but for the site's front page."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from sqlalchemy import Connection
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from apriori_home.grid.protocol import element
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server import accounts
from apriori_server.builtin.replies import PROJECT_NAME, xml_response
from apriori_server.settings import Settings
from apriori_server.throttle import Throttle, TooManyAttemptsError

sql = Queries("apriori_server.builtin")

FindKey = Callable[[Connection, str, str], str | None]
Turn = Callable[[Request, str, Callable[[], str | None]], Awaitable[str | None]]

_PASSWORD_HASH = re.compile(r"[0-9a-f]{32}")
_RETRY, _BAD_EMAIL, _BAD_PASSWORD, _EXISTS, _SIGN_UP_CLOSED = -199, -205, -206, -207, -208


class Attaching:
    def __init__(self, database: Database, settings: Settings, throttle: Throttle) -> None:
        self._database = database
        self._settings = settings
        self._throttle = throttle
        self.routes = [
            Route("/get_project_config.php", self.project_config),
            Route("/create_account.php", self.create_account),
            Route("/lookup_account.php", self.lookup_account),
        ]

    def project_config(self, request: Request) -> Response:
        with self._database.transaction() as connection:
            platforms = sql.published_platforms(connection).scalars().all()
        return xml_response(
            element(
                "project_config",
                element("platforms", *(element("platform", platform_name=name) for name in platforms)),
                name=PROJECT_NAME,
                master_url=self._settings.url(request),
                web_rpc_url_base=self._settings.url(request),
                min_passwd_length=accounts.MIN_PASSWORD_LENGTH,
                account_creation_disabled=not self._settings.open_sign_up,
            )
        )

    async def create_account(self, request: Request) -> Response:
        if not self._settings.open_sign_up:
            return _error(_SIGN_UP_CLOSED, "Sign-up is closed: ask the project's operator for an invitation.")
        taken = _error(_EXISTS, "This address has an account.")
        sign_up = partial(accounts.sign_up, display_name=request.query_params.get("user_name", "").strip())
        return await self._account_key(request, self._throttle.sign_up, sign_up, taken)

    async def lookup_account(self, request: Request) -> Response:
        wrong = _error(_BAD_PASSWORD, "Wrong address or password.")
        return await self._account_key(request, self._throttle.log_in, accounts.log_in, wrong)

    async def _account_key(self, request: Request, turn: Turn, find: FindKey, refusal: Response) -> Response:
        email = request.query_params.get("email_addr", "").strip().lower()
        password_hash = request.query_params.get("passwd_hash", "")
        if not accounts.is_email(email):
            return _error(_BAD_EMAIL, "This is not an e-mail address.")
        if not _PASSWORD_HASH.fullmatch(password_hash):
            return _error(_BAD_PASSWORD, "The password's hash is garbled.")
        try:
            key = await turn(request, email, partial(self._find, find, email, password_hash))
        except TooManyAttemptsError as error:
            return _error(_RETRY, str(error))
        return xml_response(element("account_out", authenticator=key)) if key else refusal

    def _find(self, find: FindKey, email: str, password_hash: str) -> str | None:
        with self._database.transaction() as connection:
            return find(connection, email, password_hash)


def _error(code: int, message: str) -> Response:
    return xml_response(element("error", error_num=code, error_msg=message))
