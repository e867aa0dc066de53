"""Takes result files. A file gets its task's name only when it is whole, and never changes afterwards."""

import fcntl
import hashlib
import logging
import os
import re
from collections.abc import AsyncIterator
from io import BufferedRandom
from pathlib import Path
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from apriori_home.atomic import sync_folder
from apriori_home.grid.framing import MalformedError, require
from apriori_home.grid.protocol import element
from apriori_home.grid.result import max_result_bytes
from apriori_home.grid.workunit import Workunit
from apriori_home.store.postgres.database import Database, DatabaseUnavailableError
from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import hash_key
from apriori_server.builtin.batching import Batcher
from apriori_server.builtin.contact import SAFE_NAME

logger = logging.getLogger(__name__)
sql = Queries("apriori_server.builtin", "transfers.sql")

# Up to this size a result is kept in its task's row, which spares two waits for the disk.
SMALL_BYTES = 8192
_NO_SUCH_TASK = "no task has this name and key"
_PARTIAL = ".part"
_MAX_HEADER_BYTES = 4096
_DATA_MARK = b"<data>\n"
_DONE, _RETRY, _GIVE_UP = 0, 1, -1


class _RetryError(Exception):
    pass


class _SmallResult(NamedTuple):
    name: str
    key: str
    content: bytes


class Uploads:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self._keep_small: Batcher[_SmallResult, None] = Batcher(self._keep_in_rows)

    async def receive(self, body: AsyncIterator[bytes]) -> bytes:
        """The body is not XML: some tags, then `<data>` and raw bytes to the end."""
        try:
            return await self._receive(body)
        except MalformedError as error:
            return _reply(_GIVE_UP, message=f"Upload refused: {error}.")
        except (_RetryError, BlockingIOError, DatabaseUnavailableError):
            pass
        except OSError as error:
            message = "Cannot store a result in %s (%s); hosts will try again."
            logger.error(message, self._folder, error.strerror, extra={"event": "upload_not_stored"})
        return _reply(_RETRY, message="The upload was not stored; it will be tried again.")

    async def _receive(self, body: AsyncIterator[bytes]) -> bytes:
        header, data = await _read_header(body)
        if data is None:
            return _reply(_DONE, file_size=_received_bytes(self._folder / _field(header, "get_file_size")))
        name, key = _field(header, "name"), _field(header, "xml_signature")
        size, offset, md5 = _size(header, "nbytes"), _size(header, "offset"), _field(header, "md5_cksum")
        chunks = _exactly(size - offset, data, body)
        if size <= SMALL_BYTES and not offset:
            content = b"".join([chunk async for chunk in chunks])
            if hashlib.md5(content).hexdigest() != md5:
                raise _RetryError
            await self._keep_small(_SmallResult(name, key, content))
            return _reply(_DONE)
        limit = await run_in_threadpool(_size_limit, self._database, name, key)
        if limit is not None and not (self._folder / name).exists():
            require(offset <= size <= limit, "the file is larger than its task allows")
            await _store(self._folder / name, offset, md5, chunks)
        return _reply(_DONE)

    def _keep_in_rows(self, results: list[_SmallResult]) -> list[Exception | None]:
        uploads = {result.name: [hash_key(result.key).hex(), result.content.hex()] for result in results}
        if len(uploads) < len(results):
            # One must not pass under the other's key.
            return [error for result in results for error in self._keep_in_rows([result])]
        with self._database.quick_transaction() as connection:
            kept = sql.keep_small_results(connection, names=list(uploads), uploads=uploads)
            holders = set(kept.scalars())
        return [None if result.name in holders else MalformedError(_NO_SUCH_TASK) for result in results]


def _reply(status: int, **fields: object) -> bytes:
    return element("data_server_reply", status=status, **fields)


async def _read_header(body: AsyncIterator[bytes]) -> tuple[str, bytes | None]:
    start = b""
    async for chunk in body:
        start += chunk
        if (end := start.find(_DATA_MARK, 0, _MAX_HEADER_BYTES)) >= 0:
            return start[:end].decode("latin-1"), start[end + len(_DATA_MARK) :]
        require(len(start) <= _MAX_HEADER_BYTES, "its header is too long")
    return start.decode("latin-1"), None


def _field(header: str, tag: str) -> str:
    """Every field that we read looks like a file name, which keeps paths inside the folder."""
    text = header.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
    require(SAFE_NAME.fullmatch(text), f"its {tag} is missing or garbled")
    return text


def _size(header: str, tag: str) -> int:
    text = _field(header, tag)
    require(re.fullmatch(r"[0-9]{1,18}(\.0*)?", text), f"its {tag} is not a size")
    return int(text.partition(".")[0])


def _received_bytes(path: Path) -> int:
    """BOINC sends no key with this question; the task's name, which cannot be guessed, stands in."""
    try:
        size = Path(f"{path}{_PARTIAL}").stat().st_size
    except OSError:
        return 0
    # Told that all is here, the client would send nothing, and the file would never be checked.
    return max(0, size - 1)


def _size_limit(database: Database, name: str, key: str) -> int | None:
    """None if the result is no longer needed."""
    with database.quick_transaction() as connection:
        task = sql.task_for_upload(connection, name=name, key_hash=hash_key(key)).one_or_none()
    if task is None:
        raise MalformedError(_NO_SUCH_TASK)
    return max_result_bytes(Workunit.decode(bytes(task.file)).assignment) if task.needed else None


async def _exactly(size: int, first: bytes, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    chunk: bytes | None = first
    while chunk is not None:
        size -= len(chunk)
        require(size >= 0, "the file is longer than announced")
        yield chunk
        chunk = await anext(body, None)
    if size:
        raise _RetryError


async def _store(path: Path, offset: int, md5: str, chunks: AsyncIterator[bytes]) -> None:
    with Path(f"{path}{_PARTIAL}").open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A second upload may have finished meanwhile, and this may be the very file that it renamed.
        if path.exists():
            return
        if offset > file.seek(0, os.SEEK_END):
            raise _RetryError
        file.truncate(offset)
        async for chunk in chunks:
            file.write(chunk)
        await run_in_threadpool(_seal, file, md5, path)


def _seal(file: BufferedRandom, md5: str, path: Path) -> None:
    file.seek(0)
    if hashlib.file_digest(file, "md5").hexdigest() != md5:
        file.truncate(0)
        raise _RetryError
    os.fsync(file.fileno())
    Path(file.name).replace(path)
    sync_folder(path.parent)
