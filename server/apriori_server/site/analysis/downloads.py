"""A search's whole answer as a file, sent while it is written."""

import io
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from typing import Any, BinaryIO, TypeVar, cast

import anyio
import pyarrow as pa
from anyio import from_thread, to_thread
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from apriori_home.patterns.export import spelled_counts, stream_itemsets
from apriori_home.patterns.formats import Format
from apriori_home.patterns.table import Table
from apriori_home.rules.export import stream_rules
from apriori_home.wording import listed
from apriori_server.site.analysis import searches
from apriori_server.site.analysis.desk import Desk
from apriori_server.site.analysis.limits import Budget

logger = logging.getLogger(__name__)

T = TypeVar("T")

_MEDIA_TYPES = {
    Format.CSV: "text/csv; charset=utf-8",
    Format.JSONL: "application/jsonl",
    Format.PARQUET: "application/vnd.apache.parquet",
}
# A reader who takes longer over one piece loses the download, and frees its place.
_PIECE_BYTES, _PIECE_SECONDS = 1 << 20, 60


def counts(desk: Desk) -> Response:
    format = _format(desk)
    text = spelled_counts(desk.job.counts(), format)
    return Response(text, headers=_headers(desk, "counts", format))


def itemsets(desk: Desk) -> Response:
    batches = desk.job.batches(_items(desk), **searches.lengths_asked(desk))
    if not desk.job.estimated:
        return Download(desk, "itemsets", batches, stream_itemsets)

    def write_estimates(parts: Iterator[Any], file: BinaryIO, format: Format) -> None:
        Table(pa.concat_tables(part.to_arrow() for part in parts)).stream(file, format)

    return Download(desk, "itemsets", batches, write_estimates)


def rules(desk: Desk) -> Response:
    _items(desk)
    contains, selection = searches.rules_asked(desk)
    return Download(desk, "rules", desk.job.rule_batches(contains, **selection), stream_rules)


class Download(Response):
    """It goes in chunks. After a failure the last chunk never comes, which clients notice."""

    def __init__(
        self,
        desk: Desk,
        noun: str,
        batches: Iterator[T],
        write: Callable[[Iterator[T], BinaryIO, Format], object],
    ) -> None:
        self._format, self._write = _format(desk), write
        self._database = desk.database
        self._budget: Budget = desk.audience.downloads.budget
        self.status_code = 200
        self.init_headers(_headers(desk, noun, self._format))
        with ExitStack() as held:
            held.enter_context(desk.audience.downloading())
            held.enter_context(closing(cast(Any, batches)))
            # This starts the query, while its failure can still be an error page.
            self._batches: Iterator[Any] = chain([next(batches)], batches)
            self._held = held.pop_all()
        self._paid_seconds = self._database.seconds_used

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        outlet = _Outlet(send)

        async def notice_departure() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            outlet.is_cut = True

        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(notice_departure)
                if scope["method"] != "HEAD":
                    await to_thread.run_sync(self._pour, outlet)
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await to_thread.run_sync(self._close)
        if not outlet.is_cut:
            await send({"type": "http.response.body", "more_body": False})

    def _pour(self, outlet: "_Outlet") -> None:
        def watched() -> Iterator[Any]:
            try:
                yield from self._batches
            except Exception:
                logger.exception("A download has failed.", extra={"event": "download_failed"})
                outlet.is_cut = True  # or Parquet's writer would round off the file with its footer
                raise ConnectionAbortedError from None

        start = time.thread_time()
        try:
            with suppress(ConnectionError), io.BufferedWriter(outlet, _PIECE_BYTES) as file:
                self._write(watched(), cast(BinaryIO, file), self._format)
        finally:
            self._budget.charge(time.thread_time() - start)

    def _close(self) -> None:
        """It waits for the piece that the database is writing, and so must not run in the event loop."""
        self._held.close()
        self._budget.charge(self._database.seconds_used - self._paid_seconds)


class _Outlet(io.RawIOBase):
    """A file, for a worker thread, whose bytes go to the browser."""

    def __init__(self, send: Send) -> None:
        self._send, self.is_cut = send, False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        piece = bytes(memoryview(data)[:_PIECE_BYTES])
        if not self.is_cut:
            from_thread.run(self._pass_on, {"type": "http.response.body", "body": piece, "more_body": True})
        if self.is_cut:
            raise ConnectionAbortedError
        return len(piece)

    async def _pass_on(self, message: Message) -> None:
        with anyio.move_on_after(_PIECE_SECONDS) as waiting:
            await self._send(message)
        self.is_cut |= waiting.cancelled_caught


def _items(desk: Desk) -> list[str]:
    if desk.choice.unknown:
        raise HTTPException(400, f"No itemset holds {listed(list(desk.choice.unknown))}. Check the spelling.")
    return desk.choice.items


def _format(desk: Desk) -> Format:
    if (extension := desk.visit.request.path_params["format"]) not in _MEDIA_TYPES:
        raise HTTPException(404, f"The formats are {', '.join(_MEDIA_TYPES)}.")
    return Format(extension)


def _headers(desk: Desk, noun: str, format: Format) -> dict[str, str]:
    """The name says when a file is not all of a result, or not exact."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", desk.job.name).strip("-") or f"job-{desk.job.id}"
    is_search = desk.choice.items or (searches.lengths_asked(desk)["min_length"] or 0) > 1
    words = [name, desk.job.estimated and "estimated", noun, is_search and "search"]
    file = f"{'-'.join(word for word in words if isinstance(word, str))}.{format}"
    return {"Content-Type": _MEDIA_TYPES[format], "Content-Disposition": f'attachment; filename="{file}"'}
