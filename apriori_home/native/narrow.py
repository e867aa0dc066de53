"""Sixteen 32-bit values at a time: rows and itemsets."""

from typing import Any

from llvmlite import ir

from apriori_home.native.language import INT32, INT64, call_llvm, instruction
from apriori_home.native.structs import Int32s
from apriori_home.native.vectors import emit_lanes_below, emit_load, emit_splat, emit_store

NARROW_LANES = 16
_NARROW = ir.VectorType(INT32, NARROW_LANES)


def _splat_narrow(builder: Any, value: Any) -> Any:
    return emit_splat(builder, builder.trunc(value, INT32), _NARROW)


@instruction(lambda builder, target, value: emit_store(builder, target, _splat_narrow(builder, value)))
def fill_narrow(target: Int32s, value: int) -> None:
    """Writes the value NARROW_LANES times."""


def _copy_narrow(builder: Any, target: Any, source: Any) -> Any:
    values = emit_load(builder, source, _NARROW)
    emit_store(builder, target, values)
    return emit_lanes_below(builder, values, _NARROW(None))


@instruction(_copy_narrow)
def copy_narrow(target: Int32s, source: Int32s) -> int:
    """Copies NARROW_LANES values, and returns a bit for each that is negative."""


def _insert_narrow(builder: Any, target: Any, source: Any, value: Any) -> None:
    # Shuffling beats loading from one place earlier, which would wait for the store before it to finish.
    values = emit_load(builder, source, _NARROW)
    before = emit_splat(builder, emit_load(builder, builder.gep(source, [INT64(-4)]), INT32), _NARROW)
    moved = builder.shuffle_vector(values, before, _NARROW([NARROW_LANES, *range(NARROW_LANES - 1)]))
    lower = call_llvm(builder, "llvm.smin.v16i32", _NARROW, values, _splat_narrow(builder, value))
    emit_store(builder, target, call_llvm(builder, "llvm.smax.v16i32", _NARROW, moved, lower))


@instruction(_insert_narrow)
def insert_narrow(target: Int32s, source: Int32s, value: int) -> None:
    """Inserts into NARROW_LANES sorted values: each becomes max(the one before it, min(itself, value))."""


def _sort_narrow(builder: Any, target: Any, source: Any, length: Any) -> None:
    """Batcher's bitonic network."""
    lanes = range(NARROW_LANES)
    wanted = builder.icmp_signed("<", _NARROW(list(lanes)), _splat_narrow(builder, length))
    values = builder.select(wanted, emit_load(builder, source, _NARROW), _NARROW([2**31 - 1] * NARROW_LANES))
    for flipped in 1, 3, 1, 7, 2, 1, 15, 4, 2, 1:
        others = builder.shuffle_vector(values, values, _NARROW([lane ^ flipped for lane in lanes]))
        low, high = (
            call_llvm(builder, f"llvm.{pick}.v16i32", _NARROW, values, others) for pick in ("smin", "smax")
        )
        sides = [lane + NARROW_LANES * (lane ^ flipped < lane) for lane in lanes]
        values = builder.shuffle_vector(low, high, _NARROW(sides))
    emit_store(builder, target, values)


@instruction(_sort_narrow)
def sort_narrow(target: Int32s, source: Int32s, length: int) -> None:
    """Sorts up to NARROW_LANES values, and writes as many."""
