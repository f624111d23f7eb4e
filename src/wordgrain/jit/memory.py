"""How kernels see memory: spans over NumPy arrays, and structs that bundle them.

A span is a pointer and a length. Unlike Numba's own arrays it has no reference count and no negative
indexes, and every integer read from it is an int64, so arithmetic never drifts into floats. A struct
crosses into a kernel as one pointer however many arrays it holds, which keeps a call under a microsecond.
"""

import operator
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias, get_args, get_type_hints

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global, signature
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.numpy_support import from_dtype
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
I8: TypeAlias = NDArray[np.int8]
U16: TypeAlias = NDArray[np.uint16]
U32: TypeAlias = NDArray[np.uint32]
I32: TypeAlias = NDArray[np.int32]
I64: TypeAlias = NDArray[np.int64]
F32: TypeAlias = NDArray[np.float32]
F64: TypeAlias = NDArray[np.float64]

WORD = ir.IntType(64)
_HUGE_PAGE = 1 << 21


def aligned_zeros(count: int, dtype: type[np.generic]) -> NDArray[Any]:
    """Zeros for a table that is read at random: on a cache line's boundary or, if many, on huge pages."""
    size = count * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE // 8 else 64
    # NumPy asks for huge pages from twice their size on, and only whole ones are given.
    block = np.zeros(size + 2 * alignment, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + size].view(dtype)


class SpanType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.item = types.int64 if isinstance(dtype, types.Integer) else dtype
        super().__init__(f"Span[{dtype}]")


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields
        super().__init__(name)


def element_type(annotation: Any) -> np.dtype[Any] | None:
    """The dtype of an annotation such as `U32`, or None if it is not an array's."""
    if getattr(annotation, "__origin__", None) in (np.ndarray, NDArray):
        element = get_args(annotation)[-1]
        return np.dtype((get_args(element) or (element,))[0])
    return None


def numba_type(annotation: Any) -> Any:
    """The type that a kernel gives to a parameter, result or field with this annotation."""
    if (dtype := element_type(annotation)) is not None:
        return SpanType(from_dtype(dtype))
    if getattr(annotation, "__origin__", None) is tuple:
        return types.BaseTuple.from_types([numba_type(member) for member in get_args(annotation)])
    scalars = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}
    return scalars.get(annotation) or annotation.numba_type


def check_array(array: Any, dtype: np.dtype[Any]) -> None:
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous {dtype} array here, not {array.dtype}")


class Struct:
    """Annotated fields that Python and kernels share: numbers, arrays and other structs.

    Kernels may assign to the numbers. Fields that are not given are zero or empty.
    """

    numba_type: ClassVar[StructType]
    _size: ClassVar[int]

    def __init_subclass__(cls) -> None:
        fields, slot = {}, 0
        for name, annotation in get_type_hints(cls).items():
            if name not in Struct.__annotations__:
                fields[name] = slot, numba_type(annotation)
                setattr(cls, name, _field(name, slot, annotation))
                slot += 1 if element_type(annotation) is None else 2
        cls.numba_type = StructType(f"{cls.__module__}.{cls.__name__}", fields)
        cls._size = slot

    def __init__(self, **fields: Any) -> None:
        slots = aligned_zeros(self._size + 8, np.int64)  # The slack keeps two threads off one cache line.
        self.address = slots.ctypes.data
        self._ints: Any = slots.data
        self._floats: Any = slots.view(np.float64).data
        self._kept: dict[str, Any] = {}
        self.update(**fields)

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            getattr(type(self), name).fset(self, value)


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


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.dtype)), ("size", types.int64)])


@register_model(StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, WORD.as_pointer())


def make_span(context: Any, builder: Any, span: SpanType, address: Any, size: Any) -> Any:
    """Emit a span of `size` elements at `address`, which is a pointer or an integer."""
    cast = builder.inttoptr if address.type == WORD else builder.bitcast
    data = cast(address, context.get_data_type(span.dtype).as_pointer())
    return cgutils.make_anonymous_struct(builder, [data, size], context.get_value_type(span))


def element_pointer(context: Any, builder: Any, span: Any, index: Any, count: Any = 1) -> Any:
    """Emit the address of `count` elements from `index`, checked under NUMBA_BOUNDSCHECK=1."""
    if config.BOUNDSCHECK:
        size = builder.extract_value(span, 1)
        count = WORD(count) if isinstance(count, int) else count
        outside = builder.or_(
            builder.icmp_unsigned(">", index, size),
            builder.icmp_unsigned(">", count, builder.sub(size, index)),
        )
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, ("a kernel went out of bounds",))
    return builder.gep(builder.extract_value(span, 0), [index], inbounds=True)


def _typed(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Register a rule that gives the signature of `function` when its first argument is a span."""

    def register(rule: Callable[..., Any]) -> None:
        @infer_global(function)
        class Template(AbstractTemplate):
            def generic(self, args: Any, _: Any) -> Any:
                return rule(*args) if isinstance(args[0], SpanType) else None

    return register


@_typed(len)
def _type_len(span: SpanType) -> Any:
    return signature(types.int64, span)


@_typed(operator.getitem)
def _type_getitem(span: SpanType, index: Any) -> Any:
    if isinstance(index, types.SliceType):
        return signature(span, span, types.slice2_type)
    return signature(span.item, span, types.int64) if isinstance(index, types.Integer) else None


@_typed(operator.setitem)
def _type_setitem(span: SpanType, index: Any, _: Any) -> Any:
    return signature(types.none, span, types.int64, span.item) if isinstance(index, types.Integer) else None


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _getitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    value = builder.load(element_pointer(context, builder, *args))
    return context.cast(builder, value, sig.args[0].dtype, sig.return_type)


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _slice(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    bounds = context.make_helper(builder, sig.args[1], args[1])
    size = builder.extract_value(args[0], 1)
    stop = builder.select(builder.icmp_signed("==", bounds.stop, WORD(2**63 - 1)), size, bounds.stop)
    count = builder.sub(stop, bounds.start)
    data = element_pointer(context, builder, args[0], bounds.start, count)
    return make_span(context, builder, sig.return_type, data, count)


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Number)
def _setitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], sig.args[2], sig.args[0].dtype)
    builder.store(value, element_pointer(context, builder, args[0], args[1]))
    return context.get_dummy_value()


@infer_getattr
class _StructFields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: StructType, slots: Any, name: str) -> Any:
    slot, kind = struct.fields[name]
    word = builder.load(builder.gep(slots, [WORD(slot)]))
    if isinstance(kind, SpanType):
        return make_span(context, builder, kind, word, builder.load(builder.gep(slots, [WORD(slot + 1)])))
    if isinstance(kind, StructType):
        return builder.inttoptr(word, WORD.as_pointer())
    if kind == types.float64:
        return builder.bitcast(word, ir.DoubleType())
    return context.cast(builder, word, types.int64, kind)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    slot, kind = sig.args[0].fields[name]
    value = context.cast(builder, args[1], sig.args[1], kind if kind == types.float64 else types.int64)
    builder.store(builder.bitcast(value, WORD), builder.gep(args[0], [WORD(slot)]))


@unbox(SpanType)
def _unbox_span(span: SpanType, array: Any, unboxer: Any) -> Any:
    builder, api = unboxer.builder, unboxer.pyapi
    buffer = api.alloca_buffer()
    failed = cgutils.is_not_null(builder, api.get_buffer(array, buffer))
    # Py_buffer starts with the data's address, its owner and its size in bytes.
    words = builder.bitcast(buffer, WORD.as_pointer())
    size = builder.udiv(builder.load(builder.gep(words, [WORD(2)])), WORD(span.dtype.bitwidth // 8))
    value = make_span(unboxer.context, builder, span, builder.load(words), size)
    return NativeValue(value, is_error=failed, cleanup=lambda: api.release_buffer(buffer))


@unbox(StructType)
def _unbox_struct(struct: StructType, address: Any, unboxer: Any) -> Any:
    return NativeValue(unboxer.builder.inttoptr(unboxer.pyapi.long_as_longlong(address), WORD.as_pointer()))
