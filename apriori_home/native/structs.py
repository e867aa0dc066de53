"""Records and pointers that Python and the kernels see alike."""

import ctypes
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, get_type_hints

import numpy as np

Element = TypeVar("Element")


class Pointer(Generic[Element]):
    """In a kernel, an unchecked address that is indexed and advanced by elements, as in C."""

    element: ClassVar[str]

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Element: ...
        def __setitem__(self, index: int, value: Element) -> None: ...
        def __add__(self, elements: int) -> Self: ...


class Bytes(Pointer[int]):
    element = "uint8"


class Int32s(Pointer[int]):
    element = "int32"


class Int64s(Pointer[int]):
    element = "int64"


class Floats(Pointer[float]):
    element = "float64"


class Struct:
    """A record with one 8-byte field per annotation: an int, a float, or the address of anything else."""

    fields: ClassVar[dict[str, type]]
    _layout: ClassVar[type[ctypes.Structure]]
    _record: ctypes.Structure
    _targets: dict[str, Any]

    def __init_subclass__(cls) -> None:
        cls.fields = {name: kind for name, kind in get_type_hints(cls).items() if name in cls.__annotations__}
        layout = [(n, ctypes.c_double if kind is float else ctypes.c_int64) for n, kind in cls.fields.items()]
        cls._layout = type(cls.__name__, (ctypes.Structure,), {"_fields_": layout})

    def __init__(self, **values: Any) -> None:
        self.__dict__.update(_record=self._layout(), _targets={})
        self.update(**values)

    def update(self, **values: Any) -> None:
        """Sets fields. An array or a Struct is stored as its address, and kept alive."""
        self._targets.update(values)
        for name, value in values.items():
            setattr(self._record, name, value if self.fields[name] is float else as_word(value))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            return getattr(self._record, name)

        def __setattr__(self, name: str, value: Any) -> None:
            self.update(**{name: value})


def as_word(value: Any) -> int:
    """What a kernel receives for this value."""
    if isinstance(value, Struct):
        return ctypes.addressof(value._record)
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("kernels take contiguous arrays only")
        return int(value.ctypes.data)
    return int(value)
