"""A table of fixed size from chunks to their output, which all threads share without a lock.

Entries lie end to end in order of arrival, so the common ones share few pages. Most take half a cache line:

    16 bytes    the key: the chunk, filled up with FF, which UTF-8 never has; or a long chunk's length and hash
    1 byte      how many numbers the output has
    3 bytes     for each of them
    the rest    a long chunk's text

The index is a hash table of 32-bit words. Each has an entry's *place*, which is where it starts, and in its other
bits a tag from the key's hash. Entries are never changed or removed. A writer fills one in its own slab and claims a
word of the index last, so a reader that sees the word sees the whole entry. When the table is full, Python starts anew.
"""

from wordgrain.jit.dialect import inline
from wordgrain.jit.hashing import LOW_HALF, SALT, SPREAD, same_bytes
from wordgrain.jit.machine import (
    claim,
    copy_64_bytes,
    count_ones,
    fetch_add,
    fold_product,
    load_acquire,
    load_word,
    prefetch,
    signs_of_32,
    store_half,
    store_word,
    trailing_zeros,
    widen_5,
)
from wordgrain.jit.memory import U32, AnySpan, Bytes
from wordgrain.subword.kernels.skips import LONGEST_KEYED, skips_in_key
from wordgrain.subword.kernels.state import Cache, Segmenter, Work

SHORT, LONGEST = 16, 1024  # bytes of a chunk
# For each length, what fills a key up. A long chunk gets a key of only FF, which no entry has.
PADDING = b"".join(bytes(length).ljust(SHORT, b"\xff") for length in [*range(SHORT + 1), 0])
# Other bytes that start no UTF-8 mark the keys of long chunks, and those of tracked ones, whose output has spans.
_LONG, _TRACKED = 0xFE, 0xFD

ALIGNMENT, COUNT_AT, _NUMBERS_AT, _NUMBER_SIZE = 32, 16, 17, 3
INLINE, MOST_NUMBERS, LARGEST_NUMBER = 5, 254, (1 << 24) - 1
# The entry at this place stands for all that the cache lacks, and has this count.
ABSENT, UNKNOWN_COUNT = 0, 255
PLACE_MASK = (1 << 26) - ALIGNMENT
_TAG_MASK = 0xFFFFFFFF ^ PLACE_MASK
_AHEAD = 256
_PROBES = 16  # the words in one cache line
_SLAB, _LARGEST_ENTRY = 1 << 14, 2048  # The latter includes what is read and written past an entry's end.


@inline
def is_cacheable(segmenter: Segmenter, length: int) -> bool:
    return length <= (LONGEST_KEYED if segmenter.dropout else LONGEST) and not segmenter.is_sampled


@inline
def padding_for(length: int) -> int:
    """Where PADDING has the bytes that fill up the key of a chunk of this length."""
    return SHORT * min(length & LOW_HALF, SHORT + 1)


@inline
def short_key(padding: Bytes, text: Bytes, start: int, at: int) -> tuple[int, int]:
    return load_word(text, start) | load_word(padding, at), load_word(text, start + 8) | load_word(padding, at + 8)


@inline
def hash_key(low: int, high: int) -> int:
    return fold_product(low, high ^ SPREAD)


@inline
def _hash_long(text: Bytes, start: int, end: int) -> int:
    """Sixteen bytes a step, of which the last two may overlap."""
    code = hash_key(SALT + load_word(text, end - 16), load_word(text, end - 8))
    for at in range(start, end - 16, 16):
        code = hash_key(code + load_word(text, at), load_word(text, at + 8))
    return code


@inline
def chunk_key(segmenter: Segmenter, work: Work, chunk: int) -> tuple[int, int]:
    window, tracking = work.window, work.tracking
    start, length = window.cuts[chunk], window.cuts[chunk + 1] - window.cuts[chunk]
    if length + tracking > SHORT:
        return (2 * length + tracking) << 8 | _LONG, _hash_long(window.text, start, start + min(length, LONGEST))
    low, high = short_key(window.padding, window.text, start - tracking, padding_for(length + tracking))
    if segmenter.dropout:
        high ^= skips_in_key(window.seeds[chunk], length, segmenter.dropout)
    return low & ~0xFF | _TRACKED if tracking else low, high


@inline
def has_key(entries: Bytes, place: int, low: int, high: int) -> bool:
    return load_word(entries, place) ^ low | load_word(entries, place + 8) ^ high == 0


@inline
def _text_at(place: int, count: int) -> int:
    return place + _NUMBERS_AT + _NUMBER_SIZE * count


@inline
def find_entry(cache: Cache, low: int, high: int, text: Bytes, start: int, end: int) -> int:
    """The place of the entry for text[start:end], which has this key; or ABSENT."""
    index, entries, code = cache.index, cache.entries, hash_key(low, high)
    for attempt in range(_PROBES):
        word = load_acquire(index, code & len(index) - 1 ^ attempt)
        place = word & PLACE_MASK
        if word == 0:
            break
        if (word ^ code >> 32) & _TAG_MASK == 0 and has_key(entries, place, low, high):
            stored = _text_at(place, entries[place + COUNT_AT])
            if low & 0xFF != _LONG or same_bytes(entries, stored, text, start, end - start):
                return place
    return ABSENT


@inline
def recall_first(entries: Bytes, place: int, out: U32, at: int) -> int:
    """Write an entry's first INLINE numbers, whether it has so many or not. Return its count."""
    widen_5(out, at, entries, place + COUNT_AT)
    return entries[place + COUNT_AT]


@inline
def recall_rest(entries: Bytes, place: int, out: U32, at: int, count: int) -> None:
    """Write the numbers that follow those. Writing too many costs less than a loop whose end is mispredicted."""
    for first in range(INLINE, count, 3 * INLINE):
        for done in range(first, first + 3 * INLINE, INLINE):
            widen_5(out, at + done, entries, place + COUNT_AT + _NUMBER_SIZE * done)


@inline
def _has_room(work: Work) -> bool:
    """Take a new slab if the largest entry would not fit into this one."""
    if work.slab + _LARGEST_ENTRY > work.slab_end:
        cache = work.cache
        start = fetch_add(cache.used, 0, _SLAB)
        if start + _SLAB > len(cache.entries):
            return False
        work.slab, work.slab_end = start, start + _SLAB
    return True


@inline
def _publish(index: U32, code: int, place: int) -> bool:
    for attempt in range(_PROBES):
        slot = code & len(index) - 1 ^ attempt
        if load_acquire(index, slot) == 0 and claim(index, slot, place | code >> 32 & _TAG_MASK):
            return True
    return False


@inline
def _store_numbers(entries: Bytes, place: int, output: AnySpan, size: int) -> int:
    """Return how many of output[:size] are not MISSING. As in `recall_rest`, too many are written."""
    count = 0
    for first in range(0, size, 32):
        kept = ~signs_of_32(output, first) & (1 << min(size - first, 32)) - 1
        at, count = _text_at(place, count), count + count_ones(kept)
        while kept:
            for _ in range(INLINE):
                store_half(entries, at, output[first + trailing_zeros(kept | 1 << 31)])
                at, kept = at + _NUMBER_SIZE, kept & kept - 1
    return count


@inline
def remember(work: Work, low: int, high: int, start: int, end: int, output: AnySpan, size: int) -> int:
    """Store output[:size] for a chunk of the window, and return its place; or ABSENT if there is no room.

    Any MISSING is left out. There may be MOST_NUMBERS others, and none may be above LARGEST_NUMBER.
    """
    if _has_room(work):
        entries, text, place = work.cache.entries, work.window.text, work.slab
        for ahead in range(
            _AHEAD, 2 * _AHEAD, 64
        ):  # Claiming a word waits for all earlier stores to find their memory.
            prefetch(entries, place + ahead)
        store_word(entries, place, low)
        store_word(entries, place + 8, high)
        count = entries[place + COUNT_AT] = _store_numbers(entries, place, output, size)
        stored, length = _text_at(place, count), end - start if low & 0xFF == _LONG else 0
        for done in range(0, length, 64):
            copy_64_bytes(entries, stored + done, text, start + done)
        if _publish(work.cache.index, hash_key(low, high), place):
            work.slab = stored + length + ALIGNMENT - 1 & -ALIGNMENT
            return place
    work.refused += 1
    return ABSENT
