"""Compiling with numba: cached safely, and announced."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES).hexdigest()[:12]


def compiled(function: Function) -> Function:
    # Numba names its cache after the function, and misses changes in the other files that it calls into.
    function.__qualname__ += f"_{_FINGERPRINT}"
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def prepare(function: Any, arguments: tuple[object, ...], name: str) -> None:
    """Load the code for this call from the cache, or else say so and compile it."""
    with event.install_listener("numba:compile", _Announcer(name)):
        function.compile(tuple(map(numba.typeof, arguments)))


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        self._name = name
        self._announced = False

    def on_start(self, _: object) -> None:
        if not self._announced:
            logging.getLogger("apriori_home").info("Compiling %s, once (several seconds).", self._name)
        self._announced = True

    def on_end(self, _: object) -> None:
        """Numba requires this method; there is nothing more to say."""
