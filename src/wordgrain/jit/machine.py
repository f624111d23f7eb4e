"""Machine operations for kernels. They are portable LLVM, so each processor gets its best instructions.

`operation` gives the types that callers see, result first. The function under it emits the code.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from wordgrain.jit.memory import WORD, Bytes, SpanType, element_pointer, make_span, numba_type

BYTE, HALF = ir.IntType(8), ir.IntType(32)
ANY_SPAN = object()


class Emitter:
    """LLVM's builder, with the few compound steps that the operations share."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context = context
        self.builder = builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def pointer(self, span: Any, index: Any, kind: Any) -> Any:
        """A pointer to a `kind` that starts at element `index`."""
        element = self.context.get_abi_sizeof(span.type.elements[0].pointee)
        count = -(-self.context.get_abi_sizeof(kind) // element)
        return self.bitcast(element_pointer(self.context, self.builder, span, index, count), kind.as_pointer())

    def read(self, span: Any, index: Any, kind: Any) -> Any:
        return self.load(self.pointer(span, index, kind), align=1)

    def write(self, span: Any, index: Any, value: Any) -> None:
        self.store(value, self.pointer(span, index, value.type), align=1)

    def named(self, name: str, result: Any, *args: Any) -> Any:
        """Call an LLVM intrinsic or a C function."""
        prototype = ir.FunctionType(result, [arg.type for arg in args])
        return self.call(cgutils.get_or_insert_function(self.module, prototype, name), args)

    def splat(self, value: Any, kind: Any) -> Any:
        first = self.insert_element(kind(ir.Undefined), value, HALF(0))
        return self.shuffle_vector(first, first, ir.VectorType(HALF, kind.count)(None))


def register_function(function: Callable[..., Any], signature: Callable[[Any], Any], lower: Callable[..., Any]) -> None:
    """Teach Numba a function: its signature, given the arguments' types, and how to emit a call."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, _: Any) -> Any:
            wanted = signature(args)
            pairs = zip(args, wanted.args, strict=True)
            return wanted if all(self.context.can_convert(*pair) is not None for pair in pairs) else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(lower)


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(code, *values)` callable from kernels, with these types."""

    def signature(args: Any) -> Any:
        pairs = zip(parameters, args, strict=True)
        return numba_type(result)(*[arg if kind is ANY_SPAN else numba_type(kind) for kind, arg in pairs])

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = emit(Emitter(context, builder), *values)
            return context.get_dummy_value() if value is None else value

        register_function(emit, signature, lower)
        return emit

    return register


NOTHING = type(None)


@operation(int, int)
def trailing_zeros(code: Emitter, bits: Any) -> Any:
    """64 for zero."""
    return code.cttz(bits, cgutils.false_bit)


@operation(int, int)
def leading_zeros(code: Emitter, bits: Any) -> Any:
    return code.ctlz(bits, cgutils.false_bit)


@operation(int, int)
def count_ones(code: Emitter, bits: Any) -> Any:
    return code.ctpop(bits)


@operation(int, int, int)
def shift_right(code: Emitter, bits: Any, count: Any) -> Any:
    """Shift zeros in, where `>>` would copy the sign."""
    return code.lshr(bits, count)


@operation(int, int, int)
def fold_product(code: Emitter, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, xored: one multiplication that mixes well enough to hash."""
    wide = ir.IntType(128)
    product = code.mul(code.zext(left, wide), code.zext(right, wide))
    return code.trunc(code.xor(product, code.lshr(product, wide(64))), WORD)


@operation(int, int, int)
def times(code: Emitter, left: Any, right: Any) -> Any:
    """Multiply and wrap around. Numba's `*` lets the optimizer assume that nothing overflows."""
    return code.mul(left, right)


@operation(int, bool, int, int)
def pick(code: Emitter, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose without a branch, for conditions that cannot be predicted."""
    chosen = code.select(condition, if_true, if_false)
    chosen.set_metadata("unpredictable", code.module.add_metadata([]))
    return chosen


@operation(float, float)
def single_precision(code: Emitter, value: Any) -> Any:
    return code.fpext(code.fptrunc(value, ir.FloatType()), value.type)


@operation(int, ANY_SPAN, int)
def load_word(code: Emitter, span: Any, index: Any) -> Any:
    """Eight bytes from any position, the first of them lowest."""
    return code.read(span, index, WORD)


@operation(NOTHING, ANY_SPAN, int, int)
def store_word(code: Emitter, span: Any, index: Any, word: Any) -> None:
    code.write(span, index, word)


@operation(NOTHING, ANY_SPAN, int, ANY_SPAN, int)
def copy_16_bytes(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
    code.write(target, to, code.read(source, start, ir.VectorType(BYTE, 16)))


@operation(NOTHING, ANY_SPAN, int, ANY_SPAN, int)
def copy_64_bytes(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
    code.write(target, to, code.read(source, start, ir.VectorType(BYTE, 64)))


@operation(tuple[int, int], Bytes, int, int)
def load_first_bytes(code: Emitter, text: Any, start: Any, count: Any) -> Any:
    """Two words that hold `count` bytes, up to 16, and then zeros. All 16 must be readable."""
    lanes = ir.VectorType(BYTE, 16)
    wanted = code.icmp_signed("<", lanes(list(range(16))), code.splat(code.trunc(count, BYTE), lanes))
    words = code.bitcast(code.select(wanted, code.read(text, start, lanes), lanes(None)), ir.VectorType(WORD, 2))
    return cgutils.pack_array(code.builder, [code.extract_element(words, HALF(index)) for index in range(2)])


@operation(NOTHING, ANY_SPAN, int, ANY_SPAN, int, int)
def copy(code: Emitter, target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
    """Copy `count` elements between spans of one type, which may overlap."""
    ends = [element_pointer(code.context, code.builder, *end, count) for end in ((target, to), (source, start))]
    size = code.context.get_abi_sizeof(ends[0].type.pointee)
    cgutils.raw_memmove(code.builder, *ends, count, size)


@operation(NOTHING, ANY_SPAN, int)
def prefetch(code: Emitter, span: Any, index: Any) -> None:
    read, keep_close, data = HALF(0), HALF(3), HALF(1)
    code.named("llvm.prefetch.p0", ir.VoidType(), code.pointer(span, index, BYTE), read, keep_close, data)


@operation(int, Bytes, int, int, int, int)
def bytes_between(code: Emitter, text: Any, start: Any, low: Any, high: Any, ored: Any) -> Any:
    """Bit i says whether `low <= text[start + i] | ored <= high`, for 64 bytes."""
    lanes = ir.VectorType(BYTE, 64)
    low, width, ored = (code.splat(code.trunc(x, BYTE), lanes) for x in (low, code.sub(high, low), ored))
    shifted = code.sub(code.or_(code.read(text, start, lanes), ored), low)
    return code.bitcast(code.icmp_unsigned("<=", shifted, width), WORD)


@operation(int, ANY_SPAN, int)
def least_of_32(code: Emitter, span: Any, start: Any) -> Any:
    """The smallest of 32 unsigned 32-bit numbers."""
    lanes = code.read(span, start, ir.VectorType(HALF, 32))
    return code.zext(code.named("llvm.vector.reduce.umin.v32i32", HALF, lanes), WORD)


@operation(int, Bytes, int, ANY_SPAN, int)
def narrow_32(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Store the low bytes of 32 numbers, and count how many of them, from the first, are ASCII."""
    lanes = ir.VectorType(source.type.elements[0].pointee, 32)
    units = code.read(source, start, lanes)
    code.write(target, to, code.trunc(units, ir.VectorType(BYTE, 32)))
    wide = code.bitcast(code.icmp_unsigned(">", units, lanes([127] * 32)), HALF)
    return code.zext(code.cttz(wide, cgutils.false_bit), WORD)


@operation(int, ANY_SPAN, int)
def load_acquire(code: Emitter, words: Any, index: Any) -> Any:
    """Read a word, and with it everything that another thread wrote before its `store_release`."""
    return code.load_atomic(code.pointer(words, index, WORD), "acquire", 8)


@operation(NOTHING, ANY_SPAN, int, int)
def store_release(code: Emitter, words: Any, index: Any, word: Any) -> None:
    code.store_atomic(word, code.pointer(words, index, WORD), "release", 8)


@operation(bool, ANY_SPAN, int, int)
def claim(code: Emitter, words: Any, index: Any, word: Any) -> Any:
    """Replace a zero by `word`. Of several threads that try, one succeeds."""
    return code.extract_value(code.cmpxchg(code.pointer(words, index, WORD), WORD(0), word, "acquire"), 1)


@operation(int, ANY_SPAN, int, int)
def fetch_add(code: Emitter, words: Any, index: Any, amount: Any) -> Any:
    return code.atomic_rmw("add", code.pointer(words, index, WORD), amount, "monotonic")


def span_at(annotation: Any) -> Callable[..., Any]:
    """An operation that views `count` elements at an address as a span."""
    span: SpanType = numba_type(annotation)

    def emit(code: Emitter, address: Any, count: Any) -> Any:
        return make_span(code.context, code.builder, span, address, count)

    return operation(annotation, int, int)(emit)


@operation(int, ANY_SPAN, int)
def address_of(code: Emitter, span: Any, index: Any) -> Any:
    return code.ptrtoint(element_pointer(code.context, code.builder, span, index, 0), WORD)
