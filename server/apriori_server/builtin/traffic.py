"""The addresses that attached hosts call: the scheduler, downloads and uploads."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import DOWNLOAD_PATH, SCHEDULER_PATH, UPLOAD_PATH
from apriori_home.project import Project
from apriori_home.store.postgres.database import Database
from apriori_server import signing
from apriori_server.builtin import downloads, replies
from apriori_server.builtin.batching import Batcher
from apriori_server.builtin.contact import MAX_REQUEST_BYTES, Contact, parse_contact
from apriori_server.builtin.replies import Origin, xml_response
from apriori_server.builtin.scheduler import Answer, RefusedError, Scheduler
from apriori_server.builtin.uploads import Uploads
from apriori_server.monitoring import SCHEDULER_SECONDS
from apriori_server.settings import Settings

logger = logging.getLogger(__name__)

# A request must be read before its key can be. Of those past the usual size, this much is held at once.
MAX_BUFFERED_BYTES = 64 << 20
_USUAL_REQUEST_BYTES = 64 << 10
_REQUEST_SECONDS = 120
_SILENCE_SECONDS = 60
_REFUSED_RETRY_SECONDS = 3600
_BYTES = "application/octet-stream"


class Traffic:
    def __init__(
        self, project: Project, database: Database, settings: Settings, on_report: Callable[[], None]
    ) -> None:
        self._project = project
        self._database = database
        self._settings = settings
        self._on_report = on_report
        self._public_key = signing.public_key(project.keys)
        self._answer: Batcher[Contact, Answer] = Batcher(Scheduler(database, settings.poll_seconds).answer)
        self._job_file = Batcher(partial(downloads.job_files, database, project.downloads))
        self._uploads = Uploads(database, project.uploads)
        self._buffered = 0
        self.routes = [
            Route(f"/{SCHEDULER_PATH}", self.scheduler, methods=["POST"]),
            Route(f"/{UPLOAD_PATH}", self.upload, methods=["POST"]),
            Route(f"/{DOWNLOAD_PATH}/{{ticket}}/{{name}}", self.job_file),
            Route(f"/{DOWNLOAD_PATH}/{{name}}", self.app_file),
        ]

    async def scheduler(self, request: Request) -> Response:
        origin = Origin(self._settings.url(request), self._public_key, self._settings.poll_seconds)
        body, counted = bytearray(), 0
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                async for chunk in _stream(request):
                    body += chunk
                    if len(body) > MAX_REQUEST_BYTES:
                        raise HTTPException(413, f"A request may have {MAX_REQUEST_BYTES} bytes.")
                    if len(body) > _USUAL_REQUEST_BYTES:
                        self._buffered, counted = self._buffered + len(body) - counted, len(body)
                        if self._buffered > MAX_BUFFERED_BYTES:
                            raise HTTPException(503, "Too many large requests are under way.")
            with SCHEDULER_SECONDS.time():
                return await self._schedule(origin, bytes(body))
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            self._buffered -= counted

    async def upload(self, request: Request) -> Response:
        chunks = _while_flowing(_stream(request))
        return xml_response(await self._uploads.receive(chunks))

    async def job_file(self, request: Request) -> Response:
        return _file(await self._job_file((request.path_params["name"], request.path_params["ticket"])))

    def app_file(self, request: Request) -> Response:
        return _file(downloads.app_file(self._database, self._project.downloads, request.path_params["name"]))

    async def _schedule(self, origin: Origin, body: bytes) -> Response:
        try:
            is_usual = len(body) <= _USUAL_REQUEST_BYTES
            contact = parse_contact(body) if is_usual else await run_in_threadpool(parse_contact, body)
            answer = await self._answer(contact)
        except MalformedError as error:
            raise HTTPException(400, f"The request was refused: {error}.") from None
        except RefusedError as error:
            return xml_response(replies.refusal(str(error), _REFUSED_RETRY_SECONDS))
        if answer.new_host_id and not contact.audits_only:
            # Not the account's name: a log outlasts its deletion.
            host, account = answer.new_host_id, answer.account.account_id
            facts = {"event": "host_attached", "host": host, "account": account}
            logger.info("Host %d of account %d has attached.", host, account, extra=facts)
        if contact.reports:
            self._on_report()
        return xml_response(replies.reply(origin, contact, answer))


def _stream(request: Request) -> AsyncIterator[bytes]:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "Nothing is ever decompressed here; send the body as it is.")
    return request.stream()


async def _while_flowing(stream: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    while True:
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                chunk = await anext(stream, b"")
        except TimeoutError:
            raise ClientDisconnect from None
        if not chunk:
            return
        yield chunk


def _file(found: Path | bytes | None) -> Response:
    if found is None:
        raise HTTPException(404)
    return (
        FileResponse(found, media_type=_BYTES)
        if isinstance(found, Path)
        else Response(found, media_type=_BYTES)
    )
