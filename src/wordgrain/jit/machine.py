"""Machine operations for kernels. They are portable LLVM, so each processor gets its best instructions.

`operation` gives the types that callers see, result first. The function under it emits the code.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wordgrain.jit.dialect import operation
from wordgrain.jit.memory import AnySpan, Bytes

if TYPE_CHECKING:
    from wordgrain.jit.compiler.emitter import Emitter

NOTHING = type(None)


@operation(int, int)
def trailing_zeros(code: Emitter, bits: Any) -> Any:
    """The number of zero bits below the lowest one. It is 64 if there is no one."""
    return code.cttz(bits, code.false)


@operation(int, int)
def leading_zeros(code: Emitter, bits: Any) -> Any:
    return code.ctlz(bits, code.false)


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
    wide = code.integer(128)
    product = code.mul(code.zext(left, wide), code.zext(right, wide))
    return code.trunc(code.xor(product, code.lshr(product, wide(64))), code.word)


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
    return code.fpext(code.fptrunc(value, code.single), value.type)


@operation(int, AnySpan, int)
def load_word(code: Emitter, span: Any, index: Any) -> Any:
    """Eight bytes from any position, the first of them lowest."""
    return code.read(span, index, code.word)


@operation(NOTHING, AnySpan, int, int)
def store_word(code: Emitter, span: Any, index: Any, word: Any) -> None:
    code.write(span, index, word)


@operation(NOTHING, AnySpan, int, AnySpan, int)
def copy_16_bytes(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
    code.write(target, to, code.read(source, start, code.vector(code.byte, 16)))


@operation(NOTHING, AnySpan, int, AnySpan, int)
def copy_64_bytes(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
    code.write(target, to, code.read(source, start, code.vector(code.byte, 64)))


@operation(tuple[int, int], Bytes, int, int)
def load_first_bytes(code: Emitter, text: Any, start: Any, count: Any) -> Any:
    """Two words that hold `count` bytes, up to 16, and then zeros. All 16 must be readable."""
    lanes = code.vector(code.byte, 16)
    wanted = code.icmp_signed("<", lanes(list(range(16))), code.splat(code.trunc(count, code.byte), lanes))
    words = code.bitcast(code.select(wanted, code.read(text, start, lanes), lanes(None)), code.vector(code.word, 2))
    return code.pair(*(code.extract_element(words, code.half(index)) for index in range(2)))


@operation(NOTHING, AnySpan, int, AnySpan, int, int)
def copy(code: Emitter, target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
    """Copy `count` elements between spans of one type, which may overlap."""
    code.move(code.element(target, to, count), code.element(source, start, count), count)


@operation(NOTHING, AnySpan, int)
def prefetch(code: Emitter, span: Any, index: Any) -> None:
    read, keep_close, data = code.half(0), code.half(3), code.half(1)
    code.named("llvm.prefetch.p0", code.void, code.pointer(span, index, code.byte), read, keep_close, data)


@operation(int, Bytes, int, int, int, int)
def bytes_between(code: Emitter, text: Any, start: Any, low: Any, high: Any, ored: Any) -> Any:
    """Bit i says whether `low <= text[start + i] | ored <= high`, for 64 bytes."""
    lanes = code.vector(code.byte, 64)
    low, width, ored = (code.splat(code.trunc(x, code.byte), lanes) for x in (low, code.sub(high, low), ored))
    shifted = code.sub(code.or_(code.read(text, start, lanes), ored), low)
    return code.bitcast(code.icmp_unsigned("<=", shifted, width), code.word)


@operation(int, AnySpan, int)
def least_of_32(code: Emitter, span: Any, start: Any) -> Any:
    """The smallest of 32 unsigned 32-bit numbers."""
    lanes = code.read(span, start, code.vector(code.half, 32))
    return code.zext(code.named("llvm.vector.reduce.umin.v32i32", code.half, lanes), code.word)


@operation(int, Bytes, int, AnySpan, int)
def narrow_32(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Store the low bytes of 32 numbers, and count how many of them, from the first, are ASCII."""
    lanes = code.vector(code.element_of(source), 32)
    units = code.read(source, start, lanes)
    code.write(target, to, code.trunc(units, code.vector(code.byte, 32)))
    wide = code.bitcast(code.icmp_unsigned(">", units, lanes([127] * 32)), code.half)
    return code.zext(code.cttz(wide, code.false), code.word)


@operation(int, AnySpan, int)
def load_acquire(code: Emitter, words: Any, index: Any) -> Any:
    """Read a word, and with it everything that another thread wrote before its `store_release`."""
    return code.load_atomic(code.pointer(words, index, code.word), "acquire", 8)


@operation(NOTHING, AnySpan, int, int)
def store_release(code: Emitter, words: Any, index: Any, word: Any) -> None:
    code.store_atomic(word, code.pointer(words, index, code.word), "release", 8)


@operation(bool, AnySpan, int, int)
def claim(code: Emitter, words: Any, index: Any, word: Any) -> Any:
    """Replace a zero by `word`. Of several threads that try, one succeeds."""
    return code.extract_value(code.cmpxchg(code.pointer(words, index, code.word), code.word(0), word, "acquire"), 1)


@operation(int, AnySpan, int, int)
def fetch_add(code: Emitter, words: Any, index: Any, amount: Any) -> Any:
    return code.atomic_rmw("add", code.pointer(words, index, code.word), amount, "monotonic")


def span_at(annotation: Any) -> Callable[..., Any]:
    """An operation that views `count` elements at an address as a span."""

    def emit(code: Emitter, address: Any, count: Any) -> Any:
        return code.span(annotation, address, count)

    return operation(annotation, int, int)(emit)


@operation(int, AnySpan, int)
def address_of(code: Emitter, span: Any, index: Any) -> Any:
    return code.ptrtoint(code.element(span, index, 0), code.word)
