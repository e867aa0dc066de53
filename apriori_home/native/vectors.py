"""512-bit vectors for kernels. LLVM lowers them to whatever the processor has: AVX-512, AVX2, SSE or NEON."""

import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from apriori_home.native.language import INT32, INT64, NUMBA_TYPES, call_llvm, instruction
from apriori_home.native.structs import Int64s

LANES = 8
WIDE = ir.VectorType(INT64, LANES)


class Vector:
    """Eight 64-bit lanes. Operators work lane by lane, and `>>` brings in zeros."""

    if TYPE_CHECKING:

        def __and__(self, other: "Vector") -> "Vector": ...

        __or__ = __xor__ = __add__ = __sub__ = __lshift__ = __rshift__ = __and__


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, WIDE)


_VECTOR = NUMBA_TYPES[Vector] = _VectorType("Vector")


def _define_operator(operation: Any, name: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(operation, _VECTOR, _VECTOR)(lambda _, builder, __, values: getattr(builder, name)(*values))


for _operation, _name in [
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.xor, "xor"),
    (operator.add, "add"),
    (operator.sub, "sub"),
    (operator.lshift, "shl"),
    (operator.rshift, "lshr"),
]:
    _define_operator(_operation, _name)


def emit_load(builder: Any, address: Any, kind: Any = WIDE) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=4)


@instruction(emit_load)
def load(address: Int64s) -> Vector: ...


def emit_store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)


@instruction(emit_store)
def store(address: Int64s, vector: Vector) -> None: ...


def emit_splat(builder: Any, value: Any, kind: Any = WIDE) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, kind.count)(None))


@instruction(emit_splat)
def splat(value: int) -> Vector: ...


@instruction(lambda builder: WIDE(list(range(LANES))))
def lane_numbers() -> Vector: ...


@instruction(lambda builder, vector: call_llvm(builder, "llvm.ctpop.v8i64", WIDE, vector))
def popcounts(vector: Vector) -> Vector: ...


@instruction(lambda builder, vector: call_llvm(builder, "llvm.vector.reduce.add.v8i64", INT64, vector))
def total(vector: Vector) -> int: ...


def _any_bit(builder: Any, vector: Any) -> Any:
    combined = call_llvm(builder, "llvm.vector.reduce.or.v8i64", INT64, vector)
    return builder.icmp_unsigned("!=", combined, INT64(0))


@instruction(_any_bit)
def any_bit(vector: Vector) -> bool: ...


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), INT64)


def emit_lanes_below(builder: Any, a: Any, b: Any) -> Any:
    return _as_bits(builder, builder.icmp_signed("<", a, b))


@instruction(emit_lanes_below)
def lanes_below(a: Vector, b: Vector) -> int:
    """A bit for each lane in which a < b."""


@instruction(lambda builder, vector: _as_bits(builder, builder.icmp_signed("!=", vector, WIDE(None))))
def lanes_set(vector: Vector) -> int:
    """A bit for each lane that is not zero."""


@instruction(lambda builder, a, b: builder.sext(builder.icmp_signed("<", a, b), WIDE))
def ones_where_below(a: Vector, b: Vector) -> Vector: ...


def _single_bits(builder: Any, places: Any) -> Any:
    inside = builder.icmp_unsigned("<", places, WIDE([64] * LANES))
    return builder.select(inside, builder.shl(WIDE([1] * LANES), places), WIDE(None))


@instruction(_single_bits)
def single_bits(places: Vector) -> Vector:
    """In each lane the bit at this place, or none if it lies outside the lane."""


def _ones_below(builder: Any, ends: Any) -> Any:
    places = call_llvm(builder, "llvm.smax.v8i64", WIDE, ends, WIDE(None))
    ones = WIDE([-1] * LANES)
    some = builder.xor(builder.shl(ones, places), ones)
    return builder.select(builder.icmp_signed("<", places, WIDE([64] * LANES)), some, ones)


@instruction(_ones_below)
def ones_below(ends: Vector) -> Vector:
    """In each lane, the bits below this place, which may lie outside the lane."""
