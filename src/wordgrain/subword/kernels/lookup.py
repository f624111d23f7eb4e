"""Finding the entries of all of a window's chunks before any output is written, so that the waits for memory overlap.

Each step is a loop of its own, which asks for the memory that the next one will read. The first look has no branch, and
finds a short chunk in the slot where its hash puts it. Any other chunk is a *stray*, and gets a proper search.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, list_bits, load_acquire, prefetch, shift_right
from wordgrain.jit.memory import U32, Bytes
from wordgrain.subword.kernels.cache import (
    ABSENT,
    COUNT_AT,
    PLACE_MASK,
    UNKNOWN_COUNT,
    chunk_key,
    find_entry,
    has_key,
    hash_key,
    padding_for,
    short_key,
)
from wordgrain.subword.kernels.state import Cache, Segmenter, Window, Work

# The first fates of a stray. `lookahead` adds others.
MISS, SETTLED = 62, 63
# So many chunks go through the steps together. What they fetch stays in the first-level cache.
_BLOCK = 256


@kernel
def _make_keys(cache: Cache, window: Window, first: int, past: int) -> None:
    """Leave each chunk's slot where its place will be."""
    index, text, padding, keys = cache.index, window.text, window.padding, window.keys
    cuts, slots = window.cuts[first:], window.places[first:]
    for at in range(past - first):  # On its own, this becomes a few vector instructions.
        slots[at] = padding_for(cuts[at + 1] - cuts[at])
    for at in range(past - first):
        low, high = short_key(padding, text, cuts[at], slots[at])
        slot = hash_key(low, high) & len(index) - 1
        prefetch(index, slot)
        keys[2 * at], keys[2 * at + 1], slots[at] = low, high, slot


@kernel
def _read_index(cache: Cache, window: Window, first: int, past: int) -> None:
    index, entries, places = cache.index, cache.entries, window.places
    for chunk in range(first, past):
        place = load_acquire(index, places[chunk]) & PLACE_MASK
        prefetch(entries, place)
        places[chunk] = place


@kernel
def _compare_keys(cache: Cache, window: Window, first: int, past: int) -> None:
    entries, keys, places, sizes = cache.entries, window.keys, window.places[first:], window.sizes[first:]
    for at in range(past - first):
        place = places[at]
        is_stray = not has_key(entries, place, keys[2 * at], keys[2 * at + 1])
        sizes[at] = entries[place + COUNT_AT] | UNKNOWN_COUNT * is_stray


@kernel
def list_equal(values: Bytes, count: int, value: int, target: U32) -> int:
    """List which of the first bytes have this value, and return how many do.

    Adding to a list one by one would be slower even with no branch, as each store would wait for its address.
    """
    listed = 0
    for first in range(0, count, 64):
        bits = bytes_between(values, first, value, value, 0) & shift_right(-1, max(first + 64 - count, 0))
        listed = list_bits(target, listed, bits, first)
    return listed


@inline
def _first_look(segmenter: Segmenter, work: Work) -> None:
    """Where a key is more than the text, all chunks are strays."""
    cache, window, chunks = work.cache, work.window, work.window.chunks
    if work.tracking or segmenter.is_random:
        for chunk in range(chunks):
            window.sizes[chunk] = UNKNOWN_COUNT
        return
    for first in range(0, chunks, _BLOCK):
        past = min(first + _BLOCK, chunks)
        _make_keys(cache, window, first, past)
        _read_index(cache, window, first, past)
        _compare_keys(cache, window, first, past)


@inline
def note_place(cache: Cache, window: Window, chunk: int, place: int) -> None:
    window.places[chunk], window.sizes[chunk] = place, cache.entries[place + COUNT_AT]


@inline
def find_stray(cache: Cache, window: Window, stray: int) -> None:
    """Search for a stray whose key has been made, and note its place."""
    chunk, low, high = window.strays[stray], window.keys[2 * stray], window.keys[2 * stray + 1]
    place = find_entry(cache, low, high, window.text, window.cuts[chunk], window.cuts[chunk + 1])
    note_place(cache, window, chunk, place)
    window.fates[stray] = MISS if place == ABSENT else SETTLED


@kernel
def _search(segmenter: Segmenter, work: Work, first: int, past: int) -> None:
    cache, window = work.cache, work.window
    index, entries, keys = cache.index, cache.entries, window.keys
    for stray in range(first, past):
        low, high = chunk_key(segmenter, work, window.strays[stray])
        keys[2 * stray], keys[2 * stray + 1] = low, high
        prefetch(index, hash_key(low, high) & len(index) - 1)
    for stray in range(first, past):
        slot = hash_key(keys[2 * stray], keys[2 * stray + 1]) & len(index) - 1
        prefetch(entries, load_acquire(index, slot) & PLACE_MASK)
    for stray in range(first, past):
        find_stray(cache, window, stray)


@inline
def look_up(segmenter: Segmenter, work: Work) -> int:
    """Give each chunk its place, which may be ABSENT, and each stray its fate. Return the number of strays."""
    window = work.window
    _first_look(segmenter, work)
    strays = 0 if segmenter.is_sampled else list_equal(window.sizes, window.chunks, UNKNOWN_COUNT, window.strays)
    for first in range(0, strays, _BLOCK):
        _search(segmenter, work, first, min(first + _BLOCK, strays))
    return strays
