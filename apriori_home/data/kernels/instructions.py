"""Looking at several bytes of text at once."""

from typing import Any

from llvmlite import ir

from apriori_home.native.language import BYTE, INT32, INT64, call_llvm, instruction
from apriori_home.native.structs import Bytes, Int64s

CHUNK = 64
_CHUNK = ir.VectorType(BYTE, CHUNK)


def _load(builder: Any, address: Any, kind: Any = INT64) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def _compare(builder: Any, operator: str, address: Any, byte: Any) -> Any:
    first = builder.insert_element(_CHUNK(ir.Undefined), builder.trunc(byte, BYTE), INT32(0))
    repeated = builder.shuffle_vector(first, first, ir.VectorType(INT32, CHUNK)(None))
    return builder.bitcast(builder.icmp_unsigned(operator, _load(builder, address, _CHUNK), repeated), INT64)


@instruction(_load)
def word_at(address: Bytes) -> int:
    """Eight bytes, of which the first is the lowest."""


@instruction(lambda builder, address, byte: _compare(builder, "==", address, byte))
def bytes_equal(address: Bytes, byte: int) -> int:
    """A bit for each of CHUNK bytes."""


@instruction(lambda builder, address, byte: _compare(builder, "<", address, byte))
def bytes_below(address: Bytes, byte: int) -> int:
    """A bit for each of CHUNK bytes."""


@instruction(
    lambda builder, address: call_llvm(
        builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(INT32, (0, 3, 1))
    )
)
def prefetch_words(address: Int64s) -> None: ...
