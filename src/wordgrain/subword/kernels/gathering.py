"""Filling the window with the next text, and cutting that into chunks.

Short parts lie end to end, so that their chunks are looked up and merged together. A long part goes through in slices.
The window grows only for a chunk that does not fit into it.
"""

from wordgrain.io.kernels.strings import UTF8, bytes_at, character_at
from wordgrain.io.kernels.utf8 import FIRST_VISIBLE, LAST_VISIBLE, SPACE, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import I64
from wordgrain.subword.kernels.cutting import LEFT_CONTEXT, NEUTRAL_BYTE, find_cuts
from wordgrain.subword.kernels.normalizing import SPACE_MARK
from wordgrain.subword.kernels.rejoining import word_start
from wordgrain.subword.kernels.skips import chunk_seed
from wordgrain.subword.kernels.state import (
    ALL_SAFE_PLACES,
    ALWAYS,
    CLOSES,
    CONTINUES,
    DONE,
    FIRST_UNLESS_SPACED,
    MARGIN,
    NEEDS_TEXT,
    NEVER,
    OPENS,
    PART_ADDRESS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    PART_STORAGE,
    SPACES,
    SURROGATE,
    TOKEN_SHIFT,
    WINDOW_BYTES,
    WINDOW_PARTS,
    WINDOW_ROOM,
    WITHIN_WORDS,
    WORDS,
    Encoder,
    Splitter,
    Window,
    Work,
)
from wordgrain.subword.kernels.transcoding import FAULT, append_slice

# In the positions that seed a random method's draws, each part starts this far after the last one's end.
_PART_GAP = 128


@inline
def empty_window(splitter: Splitter, window: Window, tracking: bool) -> None:
    window.cuts_at = ALL_SAFE_PLACES if tracking and splitter.cuts_at == WITHIN_WORDS else splitter.cuts_at
    window.part = window.loaded = window.chunks = 0
    window.cuts[0] = window.end = MARGIN


@inline
def _keep_the_rest(window: Window) -> None:
    """Move what follows the last cut to the front, with the context that cutting it will need."""
    rest = window.cuts[window.chunks]
    shift, size = rest - MARGIN, window.end - rest + LEFT_CONTEXT
    if shift:
        copy(window.text, MARGIN - LEFT_CONTEXT, window.text, rest - LEFT_CONTEXT, size)
        copy(window.shadow, MARGIN - LEFT_CONTEXT, window.shadow, rest - LEFT_CONTEXT, size)
    window.end, window.scanned, window.origin = window.end - shift, window.scanned - shift, window.origin + shift
    window.cuts[0], window.chunks = MARGIN, 0


@inline
def _wants_prefix(splitter: Splitter, window: Window, part: I64) -> bool:
    address, length, storage, flags = part[PART_ADDRESS], part[PART_LENGTH], part[PART_STORAGE], part[PART_FLAGS]
    if length == 0 or flags >> TOKEN_SHIFT or (splitter.prefix == FIRST_UNLESS_SPACED and flags & CONTINUES):
        return False
    if storage == UTF8:
        first = read_character(bytes_at(address, length), 0)[0]
    else:
        first = character_at(address, length, storage, 0)
    if splitter.kind == WORDS and window.cuts_at == WITHIN_WORDS:  # The first word must not seem to continue one.
        return FIRST_VISIBLE <= first <= LAST_VISIBLE
    is_spaced = first == SPACE or (splitter.kind == SPACES and first == SPACE_MARK)
    return splitter.prefix == ALWAYS or not (is_spaced or splitter.prefix == NEVER)


@inline
def _start_part(splitter: Splitter, window: Window, part: I64) -> None:
    start, has_prefix = window.end, _wants_prefix(splitter, window, part)
    window.text[start] = window.shadow[start] = SPACE
    window.has_prefix[window.part - window.first_part] = has_prefix
    window.end, window.scanned = start + has_prefix, start + 1
    window.origin = (-start if part[PART_FLAGS] & OPENS else window.origin) + _PART_GAP - has_prefix


@inline
def _cut_slice(encoder: Encoder, window: Window, is_first: bool, is_last: bool) -> None:
    """Whether to cut before a byte depends on the byte after it, so a slice's last byte waits for the next slice."""
    first_chunk, end = window.chunks, window.end
    window.shadow[end] = NEUTRAL_BYTE
    find_cuts(encoder.splitter, window, end if is_last else end - 1, 1 if is_first else LEFT_CONTEXT)
    if is_last and end > window.cuts[window.chunks]:
        window.chunks += 1
        window.cuts[window.chunks] = end
    if encoder.segmenter.is_random:
        for chunk in range(first_chunk, window.chunks):
            window.seeds[chunk] = chunk_seed(window.seed, window.document, window.origin + window.cuts[chunk])


@inline
def _add_slice(encoder: Encoder, window: Window, part: I64) -> bool:
    """`part` is followed by the later parts. Return whether its text is valid."""
    length, flags, is_first = part[PART_LENGTH], part[PART_FLAGS], window.loaded == 0
    if is_first:
        _start_part(encoder.splitter, window, part)
    start = window.end
    window.loaded = append_slice(encoder.splitter.characters, window, part[PART_ADDRESS], length, part[PART_STORAGE])
    if window.loaded == FAULT:
        return False
    if window.loaded < length:
        window.upcoming = part[PART_ADDRESS] + window.loaded * max(part[PART_STORAGE], 1)
    elif len(part) > PART_SIZE:
        window.upcoming = part[PART_SIZE + PART_ADDRESS]
    if flags >> TOKEN_SHIFT:  # Of an added token's text, only the length matters.
        window.origin, window.end = window.origin + window.end - start, start
    else:
        _cut_slice(encoder, window, is_first, window.loaded == length)
    window.part_ends[window.part - window.first_part] = window.chunks
    if window.loaded == length:
        window.part, window.loaded = window.part + 1, 0
        window.document += flags & CLOSES != 0
    return True


@kernel
def fill_window(encoder: Encoder, work: Work) -> int:
    """Return DONE, a request for a larger window, or SURROGATE, for which `work.part` is the part that has one."""
    window = work.window
    _keep_the_rest(window)
    work.needed = window.end + WINDOW_ROOM
    if work.needed > len(window.text):
        return NEEDS_TEXT
    window.first_part = window.part
    stop, last_part = window.end + WINDOW_BYTES, min(work.part_count, window.part + WINDOW_PARTS)
    while window.part < last_part and window.end < stop:
        if not _add_slice(encoder, window, work.parts[PART_SIZE * window.part :]):
            work.part = window.part
            return SURROGATE
    if window.cuts_at == WITHIN_WORDS and window.loaded:  # An unfinished word goes whole into the next window.
        last = window.part - window.first_part
        window.chunks = window.part_ends[last] = word_start(
            window, window.chunks, window.part_ends[last - 1] if last else 0
        )
    return DONE
