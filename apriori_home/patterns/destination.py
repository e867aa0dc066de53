"""Where results go: standard output, or a file that appears only once it is whole."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from apriori_home.errors import AprioriError, InputError


def check_writable(output: Path | None, source: str | Path | None = None) -> None:
    """For finding out before the search, not after it."""
    if output is None or _is_stream(output):
        return
    # The source may be a URL, which os.path takes more calmly than pathlib.
    if source and output.is_file() and os.path.exists(source) and output.samefile(source):  # noqa: PTH110
        raise InputError(f"{output} is the input file; write the result to another")
    folder = output.resolve().parent
    if output.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"cannot write {output}; name a file in a folder that exists and that you may write to"
        )


def free_bytes(output: Path | None) -> int:
    """A stream may end anywhere, so it is allowed what the working folder has room for."""
    return shutil.disk_usage(
        Path.cwd() if output is None or _is_stream(output) else output.resolve().parent
    ).free


@contextmanager
def opened(output: Path | None) -> Iterator[BinaryIO]:
    check_writable(output)
    with explaining_failure(output):
        if output is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif _is_stream(output):
            with output.open("wb") as stream:
                yield stream
        else:
            with _replacing(output.resolve()) as file:
                yield file


@contextmanager
def explaining_failure(output: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = output or "standard output"
        raise AprioriError(
            f"cannot write {place}: {error.strerror}; make room or choose another place"
        ) from error


def _is_stream(output: Path) -> bool:
    return output.is_fifo() or output.is_char_device()


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
