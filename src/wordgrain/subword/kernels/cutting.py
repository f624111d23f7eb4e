"""Finding chunk boundaries, 64 bytes at a time.

A cut must be safe: whatever stands further away, both sides tokenize alone as they do together. It need not
be complete, because a chunk that holds several pretokens is split exactly when it misses the cache. So the
masks know only ASCII, and one formula a family says which neighbours part.

Bit i of a mask is about byte i. `mask << 1` asks about the byte before, `shift_right(mask, 1)` the byte after.
"""

from wordgrain.io.kernels.utf8 import CASE_BIT, FIRST_VISIBLE, LAST_VISIBLE, NEWLINE, RETURN, SPACE, TAB
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, count_ones, shift_right, trailing_zeros
from wordgrain.jit.memory import I64, Bytes
from wordgrain.subword.kernels.state import BERT, BLOCK, GPT2, O200K, SPACES, WORDS, Splitter

# Stands on both sides of the text. It might start any character, so no formula cuts because of it.
NEUTRAL_BYTE = 0xE2
# A window decides about this many bytes; the rest is the context that they need.
_STRIDE, _LEFT_CONTEXT = 60, 2
_CUTS_AT_ONCE = 16
_SMALL_A, _SMALL_Z, _ZERO, _NINE, _APOSTROPHE, _SLASH = b"az09'/"


@inline
def _among(text: Bytes, at: int, low: int, high: int) -> int:
    return bytes_between(text, at, low, high, 0)


@inline
def _equal(text: Bytes, at: int, byte: int) -> int:
    return bytes_between(text, at, byte, byte, 0)


@inline
def _edges_of_blanks(text: Bytes, at: int) -> int:
    """Before the first and before the last character of each run of spaces, tabs and line ends."""
    blank = _equal(text, at, SPACE) | _among(text, at, TAB, NEWLINE) | _equal(text, at, RETURN)
    return blank & ~(blank << 1 & shift_right(blank, 1))


@inline
def _classify(text: Bytes, at: int) -> tuple[int, int, int]:
    """Masks of the ASCII letters, of the digits and of the punctuation among 64 bytes."""
    letter, digit = bytes_between(text, at, _SMALL_A, _SMALL_Z, CASE_BIT), _among(text, at, _ZERO, _NINE)
    return letter, digit, _among(text, at, FIRST_VISIBLE, LAST_VISIBLE) & ~(letter | digit)


@inline
def _pattern_cuts(kind: int, digits: int, text: Bytes, at: int) -> int:
    letter, digit, punctuation = _classify(text, at)
    space, newline = _equal(text, at, SPACE), _equal(text, at, NEWLINE) | _equal(text, at, RETURN)
    white = space | _among(text, at, TAB, RETURN)
    apostrophe = _equal(text, at, _APOSTROPHE)
    # Whitespace past ASCII starts with C2, E1, E2 or E3.
    solid = letter | digit | punctuation | _among(text, at, 0xC3, 0xE0) | _among(text, at, 0xE4, 0xF4)
    # Where digits are split off first, whitespace before one ends its text, and keeps its last character.
    last_white = white & shift_right(letter | punctuation if kind == GPT2 and digits else solid, 1)
    # In o200k a word keeps its contraction, and punctuation takes slashes after a line end.
    clitic, slash = (apostrophe, _equal(text, at, _SLASH)) if kind == O200K else (0, 0)

    cuts = letter << 1 & (digit | white | punctuation & ~clitic)
    cuts |= digit << 1 & (letter | white | punctuation)
    cuts |= punctuation << 1 & (digit | white & ~newline)
    cuts |= (space | punctuation & ~slash) << 2 & punctuation << 1 & letter
    if kind == GPT2:
        cuts |= punctuation << 1 & newline | (punctuation & ~apostrophe) << 1 & letter
        return cuts | last_white | (last_white & ~space) << 1
    return cuts | last_white & ~newline | (last_white & newline) << 1 & ~slash


@inline
def _window_cuts(kind: int, digits: int, text: Bytes, at: int) -> int:
    if kind == WORDS:
        return _edges_of_blanks(text, at)
    if kind == BERT:
        punctuation = _classify(text, at)[2]
        return _edges_of_blanks(text, at) | punctuation << 1 | punctuation & ~(_equal(text, at, SPACE) << 1)
    if kind == SPACES:
        space = _equal(text, at, SPACE)
        return space & ~((space | _equal(text, at, 0x81)) << 1)  # A written "▁" ends in 81.
    return _pattern_cuts(kind, digits, text, at)


@kernel
def find_cuts(splitter: Splitter, text: Bytes, start: int, end: int, cuts: I64) -> int:
    """Find about BLOCK chunks from `start` on. Chunk i is text[cuts[i]:cuts[i + 1]]. Return their number."""
    cuts[0] = start
    kind, digits, count = splitter.kind, splitter.digits, 0
    for at in range(start + 1, end, _STRIDE):
        bits = shift_right(_window_cuts(kind, digits, text, at - _LEFT_CONTEXT), _LEFT_CONTEXT)
        bits &= (1 << min(_STRIDE, end - at)) - 1
        written = count
        count += count_ones(bits)
        while written < count:
            # Writing too many costs less than a loop whose end is mispredicted.
            for index in range(1, _CUTS_AT_ONCE + 1):
                cuts[written + index] = at + trailing_zeros(bits)
                bits &= bits - 1
            written += _CUTS_AT_ONCE
        if count >= BLOCK:
            return count
    cuts[count + 1] = end
    return count + 1
