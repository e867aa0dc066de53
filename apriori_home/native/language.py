"""The subset of numba that kernels are written in: integers, floats, pointers and structs.

Nothing here allocates, counts references or raises, so the machine code stands without numba's runtime.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
)

from apriori_home.native.structs import Bytes, Floats, Int32s, Int64s, Pointer, Struct

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=Struct)

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
# Multiplying by this spreads a word's bits, for hashes.
GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64
OPTIONS = {"_nrt": False, "error_model": "numpy"}


class Address(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(target.__name__)

    @property
    def element(self) -> Any:
        return getattr(types, self.target.element)


@register_model(Address)
class _AddressModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Address) -> None:
        super().__init__(manager, kind, BYTE.as_pointer())


NUMBA_TYPES: dict[Any, Any] = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.none,
}


def numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([numba_type(part) for part in get_args(annotation)])
    return NUMBA_TYPES.get(annotation) or Address(annotation)


def signature_of(function: Callable[..., Any]) -> Any:
    hints = get_type_hints(function)
    return numba_type(hints.pop("return"))(*map(numba_type, hints.values()))


def _compiled(function: Function, **options: bool) -> Function:
    jit = numba.njit(
        signature_of(function), no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS, **options
    )
    return cast(Function, jit(function))


def kernel(function: Function) -> Function:
    """Compiles a function for exactly the types it is annotated with."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that constant arguments specialise it."""
    return _compiled(function, forceinline=True)


def instruction(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Gives a declaration its body: `emit(builder, *values)` returns the LLVM value of the result."""

    def define(declaration: Function) -> Function:
        signature = signature_of(declaration)

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            result = emit(builder, *values)
            return context.get_dummy_value() if signature.return_type == types.none else result

        typers: list[Callable[..., Any]] = [
            lambda context: (signature, generate),
            lambda context, a: (signature, generate),
            lambda context, a, b: (signature, generate),
            lambda context, a, b, c: (signature, generate),
        ]
        return cast(Function, intrinsic(typers[len(signature.args)]))

    return define


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _element_at(context: Any, builder: Any, element: Any, address: Any, index: Any) -> Any:
    typed = builder.bitcast(address, context.get_data_type(element).as_pointer())
    return builder.gep(typed, [index], inbounds=True)


def _widened(element: Any) -> Any:
    return element if element == types.float64 else types.int64


@intrinsic
def _read(_: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = builder.load(_element_at(context, builder, pointer.element, *values))
        return context.cast(builder, value, pointer.element, signature.return_type)

    return _widened(pointer.element)(pointer, types.int64), generate


@intrinsic
def _write(_: Any, pointer: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        narrow = context.cast(builder, values[2], signature.args[2], pointer.element)
        builder.store(narrow, _element_at(context, builder, pointer.element, *values[:2]))

    return types.none(pointer, types.int64, _widened(pointer.element)), generate


@intrinsic
def _advance(_: Any, pointer: Any, elements: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(_element_at(context, builder, pointer.element, *values), BYTE.as_pointer())

    return pointer(pointer, types.int64), generate


def _is_pointer(kind: Any) -> bool:
    return isinstance(kind, Address) and issubclass(kind.target, Pointer)


_INLINE = {"jit_options": {**OPTIONS, "forceinline": True}, "strict": False}
overload(operator.getitem, **_INLINE)(lambda p, i: (lambda p, i: _read(p, i)) if _is_pointer(p) else None)
overload(operator.add, **_INLINE)(lambda p, i: (lambda p, i: _advance(p, i)) if _is_pointer(p) else None)
overload(operator.setitem, **_INLINE)(
    lambda p, i, value: (lambda p, i, value: _write(p, i, value)) if _is_pointer(p) else None
)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Address

    def generic_resolve(self, struct: Address, name: str) -> Any:
        return numba_type(struct.target.fields[name])


def _field_at(context: Any, builder: Any, struct: Address, address: Any, name: str) -> Any:
    fields = struct.target.fields
    return _element_at(context, builder, numba_type(fields[name]), address, INT64(list(fields).index(name)))


@lower_getattr_generic(Address)
def _get_field(context: Any, builder: Any, struct: Address, address: Any, name: str) -> Any:
    return builder.load(_field_at(context, builder, struct, address, name))


@lower_setattr_generic(Address)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, values[1], given, numba_type(struct.target.fields[name]))
    builder.store(value, _field_at(context, builder, struct, values[0], name))


def local(struct: type[Record]) -> Callable[[], Record]:
    """A function that puts an uninitialised struct on its caller's stack."""

    def emit(builder: Any) -> Any:
        space = cgutils.alloca_once(builder, INT64, size=len(struct.fields))
        return builder.bitcast(space, BYTE.as_pointer())

    def declaration() -> Any: ...

    declaration.__annotations__["return"] = struct
    return instruction(emit)(declaration)


def _to_pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, BYTE.as_pointer())


@instruction(_to_pointer)
def int64s_at(address: int) -> Int64s: ...


@instruction(_to_pointer)
def int32s_at(address: int) -> Int32s: ...


@instruction(_to_pointer)
def floats_at(address: int) -> Floats: ...


@instruction(lambda builder, word: builder.ctpop(word))
def popcount(word: int) -> int: ...


@instruction(lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
def lowest_bit(word: int) -> int:
    """The position of the lowest set bit, or 64."""


@instruction(lambda builder, word, places: builder.lshr(word, places))
def shifted_down(word: int, places: int) -> int:
    """A right shift that brings in zeros."""


@instruction(lambda builder, value: call_llvm(builder, "llvm.sqrt.f64", value.type, value))
def square_root(value: float) -> float: ...


@instruction(lambda builder, a, b: builder.mul(a, b))
def wrapping_product(a: int, b: int) -> int:
    """The product modulo 2^64. Numba's `*` lets LLVM assume that nothing overflows."""


@instruction(
    lambda builder, address: call_llvm(
        builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(INT32, (0, 3, 1))
    )
)
def prefetch(address: Int32s) -> None: ...


@instruction(
    lambda builder, function, value: builder.call(
        builder.inttoptr(function, ir.FunctionType(INT64, [INT64]).as_pointer()), [value]
    )
)
def call_back(function: int, value: int) -> int:
    """Calls the address of a `loader.Callback`."""


def _copy_16(builder: Any, target: Any, source: Any) -> None:
    block = ir.VectorType(BYTE, 16).as_pointer()
    builder.store(
        builder.load(builder.bitcast(source, block), align=1), builder.bitcast(target, block), align=1
    )


@instruction(_copy_16)
def copy_16_bytes(target: Bytes, source: Bytes) -> None: ...


@inlined
def copy_text(target: Bytes, source: Bytes, length: int) -> None:
    """May overwrite 16 more bytes."""
    copy_16_bytes(target, source)
    done = 16
    while done < length:
        copy_16_bytes(target + done, source + done)
        done += 16
