"""Finding chunk boundaries, in strips of 64 bytes.

A cut must be safe: whatever stands further away, both sides tokenize alone as they do together. It need not
be complete, because a chunk that holds several pretokens is split exactly when it misses the cache. So the
masks know only ASCII, and one formula a family says which neighbours part. They read a window's shadow,
in which ASCII stands in for the letters, digits and punctuation of other scripts.

Bit i of a mask is about byte i. `mask << 1` asks about the byte before, `shift_right(mask, 1)` the byte after.
"""

from wordgrain.io.kernels.strings import bytes_at
from wordgrain.io.kernels.utf8 import (
    CASE_BIT,
    FIRST_VISIBLE,
    LAST_VISIBLE,
    NEWLINE,
    RETURN,
    SPACE,
    TAB,
    character_size,
)
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, list_bits, pick, prefetch, shift_right, trailing_zeros
from wordgrain.jit.memory import Bytes
from wordgrain.subword.kernels.state import (
    BERT,
    CL100K,
    FIRST_SPACES,
    GPT2,
    NO_PLACE,
    O200K,
    SPACES,
    WITHIN_WORDS,
    WORDS,
    Splitter,
    Window,
)

# Stands after the text. It might start any character, so no formula cuts because of it.
NEUTRAL_BYTE = 0xE2
# Stands in for a combining mark, where it may belong to a word or to punctuation. UTF-8 has no such byte.
MARK_BYTE = 0xF8
# A strip decides about this many bytes; the rest is the context that they need.
_STRIDE, LEFT_CONTEXT = 60, 2
_CAPITAL_A, _CAPITAL_Z = b"AZ"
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
def _edges_of_letters(text: Bytes, at: int) -> int:
    """Between a letter and punctuation, in either order, if no mark can follow and change the second."""
    letter, _, punctuation = _classify(text, at)
    return (letter << 1 & punctuation | punctuation << 1 & letter) & shift_right(_among(text, at, 0, LAST_VISIBLE), 1)


@inline
def _pattern_cuts(kind: int, digits_first: bool, text: Bytes, at: int) -> int:
    letter, digit, punctuation = _classify(text, at)
    space, newline = _equal(text, at, SPACE), _equal(text, at, NEWLINE) | _equal(text, at, RETURN)
    white = space | _among(text, at, TAB, RETURN)
    apostrophe = _equal(text, at, _APOSTROPHE)
    # Whitespace past ASCII starts with C2, E1, E2 or E3.
    solid = letter | digit | punctuation | _among(text, at, 0xC3, 0xE0) | _among(text, at, 0xE4, 0xF4)
    # Where digits are split off first, whitespace before one ends its text, and keeps its last character.
    last_white = white & shift_right(letter | punctuation if digits_first else solid, 1)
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
def _strip_cuts(kind: int, digits_first: bool, cuts_at: int, text: Bytes, at: int) -> int:
    if cuts_at == FIRST_SPACES:
        return _equal(text, at, SPACE) & _among(text, at, FIRST_VISIBLE, LAST_VISIBLE) << 1
    inner = _edges_of_letters(text, at) if cuts_at == WITHIN_WORDS else 0
    if kind == WORDS:
        return inner | _edges_of_blanks(text, at)
    if kind == BERT:
        punctuation = _classify(text, at)[2]
        return _edges_of_blanks(text, at) | punctuation << 1 | punctuation & ~(_equal(text, at, SPACE) << 1)
    if kind == SPACES:
        space = _equal(text, at, SPACE)
        return inner | space & ~((space | _equal(text, at, 0x81)) << 1)  # A written "▁" ends in 81.
    return _pattern_cuts(kind, digits_first, text, at)


@kernel
def find_cuts(splitter: Splitter, window: Window, stop: int, context: int) -> None:
    """Add the cuts from `window.scanned` up to `stop`. So many bytes before the first belong to the same text."""
    kind, digits_first, cuts_at = splitter.kind, splitter.digits_first, window.cuts_at
    shadow, cuts, count = window.shadow, window.cuts, window.chunks
    upcoming = bytes_at(window.upcoming - window.scanned, 0)
    for at in range(window.scanned, 0 if cuts_at == NO_PLACE else stop, _STRIDE):
        prefetch(upcoming, at)  # The next slice comes from far away, and this loop has time to spare.
        bits = shift_right(_strip_cuts(kind, digits_first, cuts_at, shadow, at - context), context)
        bits &= (1 << min(_STRIDE, stop - at)) - 1
        count = list_bits(cuts[1:], count, bits, at)
        context = LEFT_CONTEXT
    window.chunks, window.scanned = count, stop


@inline
def _lead_size(kind: int, window: Window, start: int) -> int:
    """The length of a chunk's first character, if the family's pattern lets it stand before a word; or else zero."""
    first = window.shadow[start]
    is_alphanumeric = (first | CASE_BIT >= _SMALL_A) & (first | CASE_BIT <= _SMALL_Z) | (first >= _ZERO) & (
        first <= _NINE
    )
    is_punctuation = (first >= FIRST_VISIBLE) & (first <= LAST_VISIBLE) & (first != _APOSTROPHE) & (not is_alphanumeric)
    may_lead = (first == SPACE) | is_punctuation & ((kind == CL100K) | (kind == O200K))
    return pick(may_lead, character_size(window.text[start]), 0)


@inline
def is_one_word(kind: int, window: Window, start: int, end: int) -> bool:
    """Whether a chunk is letters, perhaps after a lead. A pattern takes it as one pretoken, and NFC leaves it alone."""
    shadow, start = window.shadow, start + _lead_size(kind, window, start)
    letters = bytes_between(shadow, start, _SMALL_A, _SMALL_Z, CASE_BIT)
    if kind == O200K:  # A capital after a small letter starts a new pretoken.
        capitals = _among(shadow, start, _CAPITAL_A, _CAPITAL_Z)
        first_capitals = capitals & ~(capitals + 1)
        letters = letters & ~capitals | first_capitals
    return start + trailing_zeros(~(letters | _equal(shadow, start, MARK_BYTE))) >= end
