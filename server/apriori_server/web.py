"""The project's addresses, as the BOINC client expects them."""

import asyncio
import html
import logging
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from sqlalchemy import Connection
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from apriori_home.errors import InputError
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import DOWNLOAD_PATH, SCHEDULER_PATH, UPLOAD_PATH, element, to_xml
from apriori_home.project import Project
from apriori_home.store.database import Database, DatabaseUnavailableError
from apriori_home.store.queries import Queries
from apriori_server import accounts, replies, scheduler, signing
from apriori_server.contact import MAX_REQUEST_BYTES, SAFE_NAME, parse_contact
from apriori_server.replies import PROJECT_NAME, Site
from apriori_server.uploads import receive_upload

logger = logging.getLogger(__name__)
sql = Queries("apriori_server")

_SILENCE_SECONDS = 60
_REFUSED_RETRY_SECONDS = 3600
_PUBLIC_URL = re.compile(r"https?://[A-Za-z0-9.:\[\]_~/-]{1,180}")
_PASSWORD_HASH = re.compile(r"[0-9a-f]{32}")
_BAD_EMAIL, _BAD_PASSWORD, _EXISTS, _SIGN_UP_CLOSED = -205, -206, -207, -208
# The client reads this page in pieces of 255 bytes and misses a tag that lies across two.
_MASTER_PAGE = """<!doctype html>
<!--
<scheduler>{url}{scheduler}</scheduler>
-->
<html lang="en"><meta charset="utf-8"><title>{name}</title>
<h1>{name}</h1>
<p>This BOINC project finds frequent itemsets. To help, add <code>{url}</code> as a project in BOINC.</p>
</html>
"""


@dataclass(frozen=True)
class Settings:
    public_url: str | None = None  # by default, the address at which each request arrived
    open_sign_up: bool = False
    poll_seconds: float = 30

    def __post_init__(self) -> None:
        if self.public_url is not None and not _PUBLIC_URL.fullmatch(self.public_url):
            raise InputError(
                f"{self.public_url!r} cannot be a project's URL; write https://HOST/ or https://HOST/PATH/"
            )


def build_site(
    project: Project, database: Database, settings: Settings, on_report: Callable[[], None]
) -> Starlette:
    pages = _Pages(project, database, settings, on_report)
    return Starlette(
        routes=[
            Route("/", pages.master_page),
            Route("/get_project_config.php", pages.project_config),
            Route("/create_account.php", pages.create_account),
            Route("/lookup_account.php", pages.lookup_account),
            Route(f"/{SCHEDULER_PATH}", pages.scheduler, methods=["POST"]),
            Route(f"/{DOWNLOAD_PATH}/{{name}}", pages.download),
            Route(f"/{UPLOAD_PATH}", pages.upload, methods=["POST"]),
        ],
        exception_handlers={DatabaseUnavailableError: _unavailable, ClientDisconnect: _cut_off},
    )


class _Pages:
    def __init__(
        self, project: Project, database: Database, settings: Settings, on_report: Callable[[], None]
    ) -> None:
        self._project = project
        self._database = database
        self._settings = settings
        self._on_report = on_report
        self._public_key = signing.public_key(project.keys)
        # Hashing a password is slow on purpose; one at a time, it cannot crowd out the scheduler.
        self._password_turn = asyncio.Lock()

    async def master_page(self, request: Request) -> Response:
        url = html.escape(self._url(request))
        return HTMLResponse(_MASTER_PAGE.format(url=url, scheduler=SCHEDULER_PATH, name=PROJECT_NAME))

    def project_config(self, request: Request) -> Response:
        with self._database.transaction() as connection:
            platforms = sql.published_platforms(connection).scalars().all()
        return _xml(
            element(
                "project_config",
                element("platforms", *(element("platform", platform_name=name) for name in platforms)),
                name=PROJECT_NAME,
                master_url=self._url(request),
                web_rpc_url_base=self._url(request),
                min_passwd_length=8,
                account_creation_disabled=not self._settings.open_sign_up,
            )
        )

    async def create_account(self, request: Request) -> Response:
        if not self._settings.open_sign_up:
            return _account_error(_SIGN_UP_CLOSED, "Sign-up is closed: ask the project's operator for a key.")
        return await self._account_key(request, accounts.sign_up, _EXISTS, "This address has an account.")

    async def lookup_account(self, request: Request) -> Response:
        return await self._account_key(request, accounts.log_in, _BAD_PASSWORD, "Wrong address or password.")

    async def scheduler(self, request: Request) -> Response:
        body = bytearray()
        async for chunk in _chunks(request):
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"A request may have {MAX_REQUEST_BYTES} bytes.")
        site = Site(self._url(request), self._public_key, self._settings.poll_seconds)
        return await run_in_threadpool(self._schedule, site, bytes(body))

    def download(self, request: Request) -> Response:
        """BOINC sends no key here. Names cannot be guessed, and only the holder of a task is told them."""
        name = request.path_params["name"]
        if not SAFE_NAME.fullmatch(name):
            raise HTTPException(404)
        if (path := self._project.downloads / name).is_file():
            return FileResponse(path, media_type="application/octet-stream")
        with self._database.transaction() as connection:
            file = sql.workunit_file(connection, name=name).scalar()
        if file is None:
            raise HTTPException(404)
        return Response(bytes(file), media_type="application/octet-stream")

    async def upload(self, request: Request) -> Response:
        return _xml(await receive_upload(self._database, self._project.uploads, _chunks(request)))

    def _schedule(self, site: Site, body: bytes) -> Response:
        try:
            contact = parse_contact(body)
            with self._database.transaction() as connection:
                answer = scheduler.answer(connection, contact)
        except MalformedError as error:
            raise HTTPException(400, f"The request was refused: {error}.") from None
        except scheduler.RefusedError as error:
            return _xml(replies.refusal(str(error), _REFUSED_RETRY_SECONDS))
        if answer.new_host_id:
            logger.info("Host %d of %s has attached.", answer.new_host_id, answer.account_name)
        if contact.reports:
            self._on_report()
        return _xml(replies.reply(site, contact, answer))

    async def _account_key(
        self,
        request: Request,
        find_key: Callable[[Connection, str, str], str | None],
        code: int,
        message: str,
    ) -> Response:
        email = request.query_params.get("email_addr", "").strip().lower()
        password_hash = request.query_params.get("passwd_hash", "")
        if "@" not in email or not accounts.is_valid_name(email):
            return _account_error(_BAD_EMAIL, "This is not an e-mail address.")
        if not _PASSWORD_HASH.fullmatch(password_hash):
            return _account_error(_BAD_PASSWORD, "The password's hash is garbled.")

        def find() -> str | None:
            with self._database.transaction() as connection:
                return find_key(connection, email, password_hash)

        async with self._password_turn:
            key = await run_in_threadpool(find)
        return _xml(element("account_out", authenticator=key)) if key else _account_error(code, message)

    def _url(self, request: Request) -> str:
        return (self._settings.public_url or str(request.base_url)).rstrip("/") + "/"


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), _SILENCE_SECONDS):
            yield chunk
    except TimeoutError:
        raise ClientDisconnect from None


def _xml(root: Element) -> Response:
    return Response(to_xml(root), media_type="text/xml")


def _account_error(code: int, message: str) -> Response:
    return _xml(element("error", error_num=code, error_msg=message))


def _unavailable(_request: Request, _error: Exception) -> Response:
    return PlainTextResponse("The project's database is not available.", 503)


def _cut_off(_request: Request, _error: Exception) -> Response:
    return Response(status_code=408)
