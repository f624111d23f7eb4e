"""Numba's types for spans and structs, and the code for indexing them."""

import functools
import operator
from collections.abc import Callable
from typing import Any, get_args

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global, signature
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from wordgrain.jit.memory import Object, element_type
from wordgrain.jit.target import CHECKS_BOUNDS

WORD = ir.IntType(64)
_OPEN_END = 2**63 - 1  # Numba's end of a slice such as `span[3:]`


class SpanType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.item = types.int64 if isinstance(dtype, types.Integer) else dtype
        super().__init__(f"Span[{dtype}]")


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields
        super().__init__(name)


def numba_type(annotation: Any) -> Any:
    """The type that a kernel gives to a parameter, result or field with this annotation."""
    if (dtype := element_type(annotation)) is not None:
        return SpanType(from_dtype(dtype))
    if getattr(annotation, "__origin__", None) is tuple:
        return types.BaseTuple.from_types([numba_type(member) for member in get_args(annotation)])
    scalars = {int: types.int64, Object: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}
    return scalars.get(annotation) or _struct_type(annotation)


@functools.cache
def _struct_type(struct: Any) -> StructType:
    fields = {name: (slot, numba_type(annotation)) for name, (slot, annotation) in struct.layout.items()}
    return StructType(f"{struct.__module__}.{struct.__name__}", fields)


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
    if CHECKS_BOUNDS:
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
    stop = builder.select(builder.icmp_signed("==", bounds.stop, WORD(_OPEN_END)), size, bounds.stop)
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
