"""How kernels see memory: spans over NumPy arrays, and structs that bundle them.

A span is a pointer and a length. Unlike Numba's own arrays it has no reference count and no negative
indexes, and every integer read from it is an int64, so arithmetic never drifts into floats. A struct
crosses into a kernel as one pointer however many arrays it holds, which keeps a call under a microsecond.
"""

from typing import Any, ClassVar, TypeAliasType, get_args

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type I8 = NDArray[np.int8]
type I16 = NDArray[np.int16]
type U16 = NDArray[np.uint16]
type U32 = NDArray[np.uint32]
type I32 = NDArray[np.int32]
type I64 = NDArray[np.int64]
type F32 = NDArray[np.float32]
type F64 = NDArray[np.float64]
# A parameter that takes a span, or a tuple, of any type. Its kernel is compiled once for each.
type AnySpan = Any
# A Python object, which a locked entry sees as its `id`. One that it returns is a new reference, or zero for an error.
type Object = Any

_HUGE_PAGE, _CACHE_LINE = 1 << 21, 64


def aligned_zeros(count: int, dtype: Any) -> NDArray[Any]:
    """Zeros for a table that is read at random: on a cache line's boundary or, if many, on huge pages."""
    size = count * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE // 8 else _CACHE_LINE
    # NumPy asks for huge pages from twice their size on, and only whole ones are given.
    block = np.zeros(size + 2 * alignment, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + size].view(dtype)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(array.size, array.dtype)
    copy[:] = array.reshape(-1)
    return copy


def element_type(annotation: Any) -> np.dtype[Any] | None:
    """The dtype of an annotation such as `U32`, or None if it is not an array's."""
    annotation = annotation.__value__ if isinstance(annotation, TypeAliasType) else annotation
    if getattr(annotation, "__origin__", None) in (np.ndarray, NDArray):
        element = get_args(annotation)[-1]
        return np.dtype((get_args(element) or (element,))[0])
    return None


def check_array(array: Any, dtype: np.dtype[Any]) -> None:
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous {dtype} array here, not {array.dtype}")


class Struct:
    """Annotated fields that Python and kernels share: numbers, arrays and other structs.

    Kernels may assign to the numbers. Fields that are not given are zero or empty.
    """

    # Each field's annotation and its first slot. A slot is a word; an array takes two, for its address and its size.
    layout: ClassVar[dict[str, tuple[int, Any]]]
    _size: ClassVar[int]

    def __init_subclass__(cls) -> None:
        cls.layout, cls._size = {}, 0
        for name, annotation in cls.__annotations__.items():
            cls.layout[name] = cls._size, annotation
            setattr(cls, name, _field(name, cls._size, annotation))
            cls._size += 1 if element_type(annotation) is None else 2

    def __init__(self, **fields: Any) -> None:
        slots = aligned_zeros(self._size + _CACHE_LINE // 8, np.int64)  # The slack keeps two threads off one line.
        self.address = slots.ctypes.data
        self._ints: Any = slots.data
        self._floats: Any = slots.view(np.float64).data
        self._kept: dict[str, Any] = {}
        self.update(**fields)

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            getattr(type(self), name).fset(self, value)

    def fields(self) -> dict[str, Any]:
        """The numbers, and the arrays and structs that were given: what would make this struct again."""
        numbers = [name for name, (_, annotation) in self.layout.items() if annotation in (int, bool, float)]
        return {name: getattr(self, name) for name in numbers} | self._kept


def _field(name: str, slot: int, annotation: Any) -> property:
    if annotation is float:
        return property(lambda self: self._floats[slot], lambda self, x: self._floats.__setitem__(slot, x))
    if annotation in (int, bool):
        return property(lambda self: self._ints[slot], lambda self, x: self._ints.__setitem__(slot, int(x)))
    dtype = element_type(annotation)

    def keep(self: Struct, value: Any) -> None:
        if dtype is None:
            self._ints[slot] = value.address
        else:
            check_array(value, dtype)
            self._ints[slot], self._ints[slot + 1] = value.ctypes.data, value.size
        self._kept[name] = value

    return property(lambda self: self._kept[name], keep)
