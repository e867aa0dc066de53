"""512-bit vectors for kernels. LLVM lowers them to whatever the processor has: AVX-512, AVX2, SSE or NEON."""

import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from apriori_home.native.language import INT32, INT64, NUMBA_TYPES, call_llvm, instruction
from apriori_home.native.structs import Int32s, Int64s

LANES = 8
NARROW_LANES = 16
_WIDE = ir.VectorType(INT64, LANES)
_NARROW = ir.VectorType(INT32, NARROW_LANES)


class Vector:
    """Eight 64-bit lanes. Operators work lane by lane, and `>>` brings in zeros."""

    if TYPE_CHECKING:

        def __and__(self, other: "Vector") -> "Vector": ...

        __or__ = __xor__ = __add__ = __lshift__ = __rshift__ = __and__


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, _WIDE)


_VECTOR = NUMBA_TYPES[Vector] = _VectorType("Vector")


def _define_operator(operation: Any, name: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(operation, _VECTOR, _VECTOR)(lambda _, builder, __, values: getattr(builder, name)(*values))


for _operation, _name in [
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.xor, "xor"),
    (operator.add, "add"),
    (operator.lshift, "shl"),
    (operator.rshift, "lshr"),
]:
    _define_operator(_operation, _name)


def _load(builder: Any, address: Any, kind: Any = _WIDE) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=4)


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)


def _splat(builder: Any, value: Any, kind: Any = _WIDE) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, kind.count)(None))


def _splat_narrow(builder: Any, value: Any) -> Any:
    return _splat(builder, builder.trunc(value, INT32), _NARROW)


def _insert_narrow(builder: Any, target: Any, source: Any, value: Any) -> None:
    # Shuffling beats loading from one place earlier, which would wait for the store before it to finish.
    values = _load(builder, source, _NARROW)
    before = _splat(builder, _load(builder, builder.gep(source, [INT64(-4)]), INT32), _NARROW)
    moved = builder.shuffle_vector(values, before, _NARROW([NARROW_LANES, *range(NARROW_LANES - 1)]))
    lower = call_llvm(builder, "llvm.smin.v16i32", _NARROW, values, _splat_narrow(builder, value))
    _store(builder, target, call_llvm(builder, "llvm.smax.v16i32", _NARROW, moved, lower))


def _lanes_below(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.icmp_signed("<", a, b), ir.IntType(a.type.count)), INT64)


def _any_bit(builder: Any, vector: Any) -> Any:
    combined = call_llvm(builder, "llvm.vector.reduce.or.v8i64", INT64, vector)
    return builder.icmp_unsigned("!=", combined, INT64(0))


def _copy_narrow(builder: Any, target: Any, source: Any) -> Any:
    values = _load(builder, source, _NARROW)
    _store(builder, target, values)
    return _lanes_below(builder, values, _NARROW(None))


@instruction(_load)
def load(address: Int64s) -> Vector: ...


@instruction(_store)
def store(address: Int64s, vector: Vector) -> None: ...


@instruction(_splat)
def splat(value: int) -> Vector: ...


@instruction(lambda builder, vector: call_llvm(builder, "llvm.ctpop.v8i64", _WIDE, vector))
def popcounts(vector: Vector) -> Vector: ...


@instruction(lambda builder, vector: call_llvm(builder, "llvm.vector.reduce.add.v8i64", INT64, vector))
def total(vector: Vector) -> int: ...


@instruction(_lanes_below)
def lanes_below(a: Vector, b: Vector) -> int:
    """A bit for each lane in which a < b."""


@instruction(_copy_narrow)
def copy_narrow(target: Int32s, source: Int32s) -> int:
    """Copies NARROW_LANES values, and returns a bit for each that is negative."""


@instruction(_any_bit)
def any_bit(vector: Vector) -> bool: ...


@instruction(lambda builder, target, value: _store(builder, target, _splat_narrow(builder, value)))
def fill_narrow(target: Int32s, value: int) -> None:
    """Writes the value NARROW_LANES times."""


@instruction(_insert_narrow)
def insert_narrow(target: Int32s, source: Int32s, value: int) -> None:
    """Inserts into NARROW_LANES sorted values: each becomes max(the one before it, min(itself, value))."""
