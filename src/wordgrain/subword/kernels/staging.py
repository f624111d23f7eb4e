"""Turning a chunk into the symbols that `rows` will merge, with MISSING between two pretokens.

A table by code point gives each character's token. Where symbols are bytes, that spares the merges within a character,
which in most scripts are more than half of all. It gives the same result as long as no rule could take a part of the
character away first, and that depends on the bytes next to it. So an entry is two words: a mask of the bytes before
that forbid it, and then the token above a mask of the bytes after. A byte's bit is its value modulo the mask's size.

A character that is forbidden, or whose token is MISSING, goes in as its bytes. The last entry is for all past U+FFFF.
"""

from wordgrain.io.kernels.utf8 import read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, pick, trailing_zeros
from wordgrain.jit.memory import I32, Bytes
from wordgrain.subword.kernels.added import next_added
from wordgrain.subword.kernels.cache import LONGEST, MOST_NUMBERS
from wordgrain.subword.kernels.cutting import is_one_word
from wordgrain.subword.kernels.merging import whole_token
from wordgrain.subword.kernels.normalizing import normalize
from wordgrain.subword.kernels.splitting import next_pretoken
from wordgrain.subword.kernels.state import BERT, MISSING, SPACES, VERBATIM, WINDOW_ROOM, Encoder, Segmenter, Work

CHARACTERS = 1 << 16
BEFORE_BITS, AFTER_BITS = 64, 32
TOKEN_SHIFT = AFTER_BITS
NO_SYMBOL = -2  # in place of a token: the table cannot say, as a user-defined symbol may start here
STAGED = 2 * WINDOW_ROOM
UNUSUAL = -1  # in place of a size: the chunk must be resolved on its own
_AT_ONCE = 16


@inline
def _stage_ascii(byte_symbols: I32, text: Bytes, start: int, staged: I32, at: int) -> int:
    """Write the symbols of _AT_ONCE bytes. The result is negative if any of them is."""
    signs = 0
    for index in range(_AT_ONCE):
        staged[at + index] = symbol = byte_symbols[text[start + index]]
        signs |= symbol
    return signs


@kernel
def _stage_characters(segmenter: Segmenter, text: Bytes, start: int, end: int, staged: I32, at: int) -> int:
    """Return the index after the last symbol, or UNUSUAL. At a pretoken's ends, any byte will do as the neighbour."""
    symbols, byte_symbols, signs, previous = segmenter.symbols, segmenter.byte_symbols, 0, 0
    while start < end:
        point, after = read_character(text, start)
        befores, entry = symbols[2 * min(point, CHARACTERS)], symbols[2 * min(point, CHARACTERS) + 1]
        is_forbidden = (befores >> (previous & BEFORE_BITS - 1) | entry >> (text[after] & AFTER_BITS - 1)) & 1
        if is_forbidden or entry >> TOKEN_SHIFT == MISSING:
            for byte in range(start, after):
                staged[at] = symbol = byte_symbols[text[byte]]
                at, signs = at + 1, signs | symbol
        else:
            staged[at] = symbol = entry >> TOKEN_SHIFT
            at, signs = at + 1, signs | symbol
        start, previous = after, text[after - 1]
    return at if signs >= 0 else UNUSUAL


@inline
def _stage_pretoken(segmenter: Segmenter, text: Bytes, start: int, end: int, staged: I32, at: int) -> int:
    staged[at] = whole_token(segmenter, text[start:end])
    if staged[at] != MISSING:
        return at + 1
    ascii_size = min(trailing_zeros(bytes_between(text, start, 0x80, 0xFF, 0)), _AT_ONCE)
    is_short_ascii = (end - start <= ascii_size) & (not segmenter.lexicon.by_character)
    if is_short_ascii and _stage_ascii(segmenter.byte_symbols, text, start, staged, at) >= 0:
        return at + end - start
    return _stage_characters(segmenter, text, start, end, staged, at)


@kernel
def _split_and_stage(encoder: Encoder, work: Work, first: int, past: int, staged: I32) -> int:
    text = work.window.text
    if encoder.normalizer.kind != VERBATIM:
        size = normalize(encoder, work, text[first:past])
        if not 0 < size <= LONGEST:
            return UNUSUAL
        text, first, past = work.normal, 0, size
    if len(encoder.added.tokens) and next_added(encoder, text[first:past], 0)[0] != MISSING:
        return UNUSUAL
    size, end = 0, first
    while end < past:
        start, end = next_pretoken(encoder.splitter, text[:past], end, False)
        size = _stage_pretoken(encoder.segmenter, text, start, end, staged, size) if start < end else UNUSUAL
        if not 0 <= size <= MOST_NUMBERS:
            return UNUSUAL
        staged[size] = MISSING
        size += 1
    return size - 1


@inline
def _is_one_pretoken(encoder: Encoder, work: Work, start: int, end: int) -> bool:
    """Whether a chunk needs no splitting, and no normalizing but what the table does."""
    splitter = encoder.splitter
    if len(encoder.added.tokens):
        return False
    if splitter.kind == SPACES:
        return not (splitter.splits_at_spaces or encoder.segmenter.whole_first)
    return splitter.kind < BERT and is_one_word(splitter.kind, work.window, start, end)


@inline
def stage(encoder: Encoder, work: Work, start: int, end: int, at: int) -> int:
    """Write the symbols of a chunk of the window into `work.rows.staged` from `at` on. Return how many, or UNUSUAL."""
    staged = work.rows.staged[at:]
    if end - start > LONGEST or len(staged) < 2 * LONGEST:
        return UNUSUAL
    if not _is_one_pretoken(encoder, work, start, end):
        return _split_and_stage(encoder, work, start, end, staged)
    size = _stage_pretoken(encoder.segmenter, work.window.text, start, end, staged, 0)
    return pick(size <= MOST_NUMBERS, size, UNUSUAL)
