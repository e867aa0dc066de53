"""The frame of every file that travels: a magic line, a JSON header, then raw arrays.

The files come from strangers, so everything read through here is checked, and nothing is allocated
that is larger than the file.
"""

import json
import math
import struct
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from apriori_home.errors import AprioriError
from apriori_home.mining.classes import PAST_LAST, Path
from apriori_home.mining.kernels.layout import MAX_DEPTH

MAX_HEADER_BYTES = 4 << 20
_LENGTH = struct.Struct(">I")

T = TypeVar("T")
Numbers = NDArray[np.unsignedinteger[Any]]


class MalformedError(AprioriError):
    """The message names the fault and never quotes the file."""


def pack(magic: bytes, header: dict[str, Any], arrays: Iterable[Numbers] = ()) -> bytes:
    text = json.dumps(header, separators=(",", ":")).encode()
    return b"".join([magic, _LENGTH.pack(len(text)), text, *(array.tobytes() for array in arrays)])


def narrowest(largest: int) -> np.dtype[Any]:
    """Big-endian, so that rows of numbers sort as their bytes do."""
    return np.min_scalar_type(max(largest, 0)).newbyteorder(">")


class Unpacker:
    def __init__(self, magic: bytes, content: bytes) -> None:
        require(content.startswith(magic), f"it does not begin with {magic.decode().strip()!r}")
        self._rest = memoryview(content)[len(magic) :]
        (length,) = _LENGTH.unpack(self._take(_LENGTH.size))
        require(length <= MAX_HEADER_BYTES, "its header is too long")
        try:
            self.header: dict[str, Any] = typed(json.loads(str(self._take(length), "ascii")), dict)
        except (ValueError, RecursionError):
            raise MalformedError("its header is not JSON") from None

    def array(self, largest: int, *shape: int) -> Numbers:
        dtype = narrowest(largest)
        array = np.frombuffer(self._take(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        require(array.size == 0 or int(array.max()) <= largest, "a number in it is out of range")
        return array

    def finish(self) -> None:
        require(not self._rest, "it has bytes past its end")

    def _take(self, size: int) -> memoryview:
        require(size <= len(self._rest), "it is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken


def require(condition: object, fault: str) -> None:
    if not condition:
        raise MalformedError(fault)


def typed(value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise MalformedError(f"a field of its header is not of type {kind.__name__}")
    return value


def integer(value: object, lowest: int = 0, highest: int = 2**63 - 1) -> int:
    number = typed(value, int)
    require(lowest <= number <= highest, "a number in its header is out of range")
    return number


def integers(value: object, highest: int) -> tuple[int, ...]:
    return tuple(integer(number, 0, highest) for number in typed(value, list))


def path(value: object) -> Path:
    require(len(typed(value, list)) <= MAX_DEPTH + 1, "a class in it lies too deep")
    return integers(value, PAST_LAST)
