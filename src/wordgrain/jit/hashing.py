"""Hashes and seeded random numbers for kernels."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import fold_product, load_word, shift_right, times
from wordgrain.jit.memory import U32, Bytes

# Digits of pi and of the golden ratio: any odd numbers with well-spread bits would do.
SALT = 0x243F6A8885A308D3
SPREAD = 0x9E3779B97F4A7C15 - 2**64
# The lower of two numbers that share a word.
LOW_HALF = 0xFFFFFFFF
_STIR = 0x13198A2E03707345


@inline
def mix(left: int, right: int) -> int:
    """A hash of two 64-bit words."""
    return fold_product(fold_product(left ^ SALT, SPREAD) ^ right, _STIR)


@inline
def low_bytes(word: int, count: int) -> int:
    """The first `count` bytes of a word, for 0 to 8."""
    return word & ~((-1 << (count * 4)) << (count * 4))


@kernel
def hash_bytes(text: Bytes, start: int, end: int) -> int:
    """A hash of text[start:end]. Eight bytes past the end must be readable."""
    state = end - start
    while end - start > 8:
        state = fold_product(state ^ load_word(text, start) ^ SALT, SPREAD)
        start += 8
    return mix(state, low_bytes(load_word(text, start), end - start))


@inline
def same_bytes(left: Bytes, left_start: int, right: Bytes, right_start: int, count: int) -> bool:
    """Whether two stretches of `count` bytes are equal. Eight bytes past both ends must be readable."""
    done = 0
    while count - done > 8:
        if load_word(left, left_start + done) != load_word(right, right_start + done):
            return False
        done += 8
    return low_bytes(load_word(left, left_start + done) ^ load_word(right, right_start + done), count - done) == 0


@inline
def uniform(seed: int, draw: int) -> float:
    """The `draw`-th number of the seed's sequence, in [0, 1)."""
    return shift_right(mix(draw, seed), 11) * 2.0**-53


EMPTY_HASH = SALT


@inline
def extend_hash(code: int, point: int) -> int:
    return times(code ^ code >> 29 ^ point, SPREAD)


@inline
def hash_text(text: U32) -> int:
    """A hash of code points that can be extended one at a time. Saved models depend on it."""
    code = EMPTY_HASH
    for index in range(len(text)):
        code = extend_hash(code, text[index])
    return code
