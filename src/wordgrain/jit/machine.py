"""Machine operations for kernels. They are portable LLVM, so each processor gets its best instructions.

`operation` gives the types that callers see, result first. The function under it emits the code.
"""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wordgrain.jit.dialect import operation
from wordgrain.jit.memory import U32, AnySpan, Bytes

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


@operation(int, int, int)
def least_unsigned(code: Emitter, left: Any, right: Any) -> Any:
    """The smaller of two words, where a negative one counts as large. Unlike `min`, it never becomes a branch."""
    return pick(code, code.icmp_unsigned("<", left, right), code.opaque(left), right)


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


@operation(NOTHING, Bytes, int, int)
def store_half(code: Emitter, span: Any, index: Any, word: Any) -> None:
    """Write the four low bytes of a word."""
    code.write(span, index, code.trunc(word, code.half))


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


@operation(NOTHING, U32, int, Bytes, int)
def widen_5(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> None:
    """Of 16 bytes, skip the first and read five numbers of three bytes each. Write those, and three zeros."""
    sixteen = code.vector(code.byte, 16)
    zero = sixteen.count  # This lane is the first of the shuffle's second operand.
    lanes = [1 + 3 * number + byte if number < 5 and byte < 3 else zero for number in range(8) for byte in range(4)]
    chosen = code.vector(code.half, len(lanes))(lanes)
    code.write(target, to, code.shuffle_vector(code.read(source, start, sixteen), sixteen(None), chosen))


@operation(int, U32, int, int, int)
def list_bits(code: Emitter, target: Any, to: Any, bits: Any, base: Any) -> Any:
    """Write `base` plus the position of each set bit, and return the index after the last.

    Up to eight numbers more are written, which costs less than a loop whose end is mispredicted.
    """
    eight, wide = code.vector(code.byte, 8), code.vector(code.half, 8)
    positions = [sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)]
    table = code.bitcast(code.constant("positions_of_ones", bytes(itertools.chain(*positions))), eight.as_pointer())
    bases = code.splat(code.trunc(base, code.half), wide)
    for first in range(0, 64, 8):
        byte = code.and_(code.lshr(bits, code.word(first)), code.word(0xFF))
        code.write(target, to, code.add(code.zext(code.load(code.gep(table, [byte]), align=1), wide), bases))
        to, bases = code.add(to, code.ctpop(byte)), code.add(bases, wide([8] * 8))
    return to


@operation(int, AnySpan, int)
def signs_of_32(code: Emitter, span: Any, start: Any) -> Any:
    """Bit i is the highest bit of span[start + i], for 32 numbers of 32 bits."""
    lanes = code.read(span, start, code.vector(code.half, 32))
    return code.zext(code.bitcast(code.icmp_signed("<", lanes, lanes.type(None)), code.half), code.word)


@operation(NOTHING, AnySpan, int, AnySpan, int, int)
def copy(code: Emitter, target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
    """Copy `count` elements between spans of one type, which may overlap."""
    code.move(code.element(target, to, count), code.element(source, start, count), count)


@operation(NOTHING, AnySpan, int)
def prefetch(code: Emitter, span: Any, index: Any) -> None:
    """Ask for an element that will soon be read. The index may be out of bounds."""
    read, keep_close, data = code.half(0), code.half(3), code.half(1)
    pointer = code.bitcast(code.gep(code.extract_value(span, 0), [index]), code.address)
    code.named("llvm.prefetch.p0", code.void, pointer, read, keep_close, data)


@operation(int, Bytes, int, int, int, int)
def bytes_between(code: Emitter, text: Any, start: Any, low: Any, high: Any, ored: Any) -> Any:
    """Bit i says whether `low <= text[start + i] | ored <= high`, for 64 bytes."""
    lanes = code.vector(code.byte, 64)
    low, width, ored = (code.splat(code.trunc(x, code.byte), lanes) for x in (low, code.sub(high, low), ored))
    shifted = code.sub(code.or_(code.read(text, start, lanes), ored), low)
    # The optimizer might move later work on the mask back into vectors, and build those one bit at a time.
    return code.opaque(code.bitcast(code.icmp_unsigned("<=", shifted, width), code.word))


@operation(int, Bytes, int, int)
def sum_of_bytes(code: Emitter, numbers: Any, start: Any, count: Any) -> Any:
    """The sum of `count` bytes, up to 64. All 64 must be readable."""
    lanes, short = code.vector(code.byte, 64), code.integer(16)
    wanted = code.icmp_signed("<", lanes(list(range(64))), code.splat(code.trunc(count, code.byte), lanes))
    widened = code.zext(code.select(wanted, code.read(numbers, start, lanes), lanes(None)), code.vector(short, 64))
    return code.zext(code.named("llvm.vector.reduce.add.v64i16", short, widened), code.word)


def _least_of(count: int) -> Callable[..., Any]:
    """An operation that finds the smallest of so many unsigned 32-bit numbers."""

    def emit(code: Emitter, span: Any, start: Any) -> Any:
        lanes = code.read(span, start, code.vector(code.half, count))
        return code.zext(code.named(f"llvm.vector.reduce.umin.v{count}i32", code.half, lanes), code.word)

    return operation(int, U32, int)(emit)


least_of_16, least_of_32 = _least_of(16), _least_of(32)


@operation(int, Bytes, int, AnySpan, int)
def narrow_32(code: Emitter, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Store the low bytes of 32 numbers, and count how many of them, from the first, are ASCII."""
    lanes = code.vector(code.element_of(source), 32)
    units = code.read(source, start, lanes)
    code.write(target, to, code.trunc(units, code.vector(code.byte, 32)))
    wide = code.bitcast(code.icmp_unsigned(">", units, lanes([127] * 32)), code.half)
    return code.zext(code.cttz(wide, code.false), code.word)


@operation(int, U32, int)
def load_acquire(code: Emitter, numbers: Any, index: Any) -> Any:
    """Read a number, and with it everything that another thread wrote before its `claim`."""
    return code.zext(code.load_atomic(code.pointer(numbers, index, code.half), "acquire", 4), code.word)


@operation(bool, U32, int, int)
def claim(code: Emitter, numbers: Any, index: Any, number: Any) -> Any:
    """Replace a zero by `number`. Of several threads that try, one succeeds."""
    pointer, number = code.pointer(numbers, index, code.half), code.trunc(number, code.half)
    return code.extract_value(code.cmpxchg(pointer, code.half(0), number, "release", "monotonic"), 1)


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
