"""Moving values between the lanes of vectors."""

from typing import Any

from llvmlite import ir

from apriori_home.native import packing
from apriori_home.native.language import INT32, INT64, call_llvm, instruction
from apriori_home.native.structs import Int64s
from apriori_home.native.vectors import LANES, Vector, emit_load, emit_store


def _pack(builder: Any, target: Any, vector: Any, lanes: Any) -> None:
    chosen = builder.bitcast(builder.trunc(lanes, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
    call_llvm(builder, packing.INTRINSIC, ir.VoidType(), vector, target, chosen)


@instruction(_pack)
def pack(target: Int64s, vector: Vector, lanes: int) -> None:
    """Stores the lanes whose bits are set side by side. It may write a whole vector."""


def _folding(first: list[int], distance: int) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        picks = (ir.VectorType(INT32, LANES)([lane + step for lane in first]) for step in (0, distance))
        return builder.add(*(builder.shuffle_vector(a, b, pick) for pick in picks))

    return emit


@instruction(_folding([0, 8, 2, 10, 4, 12, 6, 14], 1))
def fold_lanes(a: Vector, b: Vector) -> Vector:
    """a0 + a1, b0 + b1, a2 + a3, b2 + b3, and so on."""


@instruction(_folding([0, 1, 4, 5, 8, 9, 12, 13], 2))
def fold_pairs(a: Vector, b: Vector) -> Vector:
    """a0 + a2, a1 + a3, a4 + a6, a5 + a7, and the same of b."""


def _transpose_lanes(builder: Any, target: Any, source: Any, offsets: Any) -> None:
    starts = (emit_load(builder, builder.gep(offsets, [INT64(8 * lane)]), INT64) for lane in range(LANES))
    vectors = [emit_load(builder, builder.gep(source, [builder.shl(start, INT64(3))])) for start in starts]
    for _ in range(3):
        vectors = [
            builder.shuffle_vector(a, b, ir.VectorType(INT32, LANES)(list(range(odd, 2 * LANES, 2))))
            for odd in (0, 1)
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    for lane, vector in enumerate(vectors):
        emit_store(builder, builder.gep(target, [INT64(8 * LANES * lane)]), vector)


@instruction(_transpose_lanes)
def transpose_lanes(target: Int64s, source: Int64s, offsets: Int64s) -> None:
    """Vector v of the target gets lane v of each of the vectors at `source + offsets[i]`."""
