"""A table of fixed size from chunks to their output, which all threads share without a lock.

An entry is four words, half a cache line:

    0   the chunk's first eight bytes; or its hash, if it is longer than SHORT
    1   its next seven bytes, under a byte with its length and its flags; or LONG and the length
    2   the output: up to four ids, under a byte with their number;
    3   or SPILLED, with the output's place in the spill area. A long chunk's text is there too.

Entries are never changed or removed. A writer claims word 1, fills in the rest and publishes word 1 last,
so a reader that sees its key sees the whole entry. When the table is full, Python starts a new one.
"""

from wordgrain.io.kernels.strings import bytes_at
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import SALT, SPREAD, hash_bytes, same_bytes
from wordgrain.jit.machine import (
    address_of,
    claim,
    copy,
    copy_16_bytes,
    copy_64_bytes,
    fetch_add,
    fold_product,
    load_acquire,
    load_first_bytes,
    load_word,
    pick,
    prefetch,
    store_release,
)
from wordgrain.jit.memory import I64, U32, Bytes
from wordgrain.subword.kernels.state import Cache, Work

SHORT, LONGEST = 15, 255
INLINE, SPILLED = 4, 127
# Flags of a key. The same bytes give other output when they are tracked, or are a pretoken already.
TRACKED, PRETOKEN, _LONG = 0x10 << 56, 0x20 << 56, 0x40 << 56
ABSENT = -1
_BUSY = -1
_PROBES = 8


@inline
def chunk_key(text: Bytes, start: int, length: int, flags: int) -> tuple[int, int]:
    if length > SHORT:
        return hash_bytes(text, start, start + min(length, LONGEST)), _LONG | flags | length
    low, high = load_first_bytes(text, start, length)
    return low, high | length << 56 | flags


@inline
def home_slot(entries: I64, low: int, high: int) -> int:
    return fold_product(low ^ SALT, high ^ SPREAD) & len(entries) - 4


@inline
def _holds_key(entries: I64, slot: int, low: int, high: int) -> bool:
    return (load_acquire(entries, slot + 1) == high) & (entries[slot] == low)


@inline
def holds_inline(entries: I64, slot: int, low: int, high: int) -> bool:
    return _holds_key(entries, slot, low, high) & (entries[slot + 3] >> 56 != SPILLED)


@inline
def copy_inline(entries: I64, slot: int, out: U32, count: int) -> int:
    """Write four ids whatever their number, and return that number."""
    last = entries[slot + 3]
    copy_16_bytes(out, count, entries, slot + 2)
    out[count + 3] = last >> 32 & 0xFFFFFF
    return last >> 56


@inline
def _spilled_text(cache: Cache, at: int) -> Bytes:
    return bytes_at(address_of(cache.spill, at), 4 * (len(cache.spill) - at))


@inline
def _probe(entries: I64, home: int, attempt: int) -> int:
    """The other half of the home slot's cache line comes first."""
    return home ^ 4 * attempt


@inline
def find_entry(cache: Cache, low: int, high: int) -> int:
    """The slot with this key, or ABSENT. Its spilled output is fetched meanwhile."""
    entries = cache.entries
    home = home_slot(entries, low, high)
    for attempt in range(_PROBES):
        slot = _probe(entries, home, attempt)
        if _holds_key(entries, slot, low, high):
            prefetch(cache.spill, pick(entries[slot + 3] >> 56 == SPILLED, entries[slot + 2], 0))
            return slot
        if entries[slot + 1] == 0:
            break
    return ABSENT


@inline
def recall(cache: Cache, slot: int, text: Bytes, start: int, end: int, out: U32, count: int) -> int:
    """Write an entry's output at out[count], and return its length; or ABSENT if only the hashes agree."""
    size = copy_inline(cache.entries, slot, out, count)
    if size != SPILLED:
        return size
    at, size = cache.entries[slot + 2], cache.entries[slot + 3] & 0xFFFFFFFF
    if end - start > SHORT and not same_bytes(_spilled_text(cache, at + size), 0, text, start, end - start):
        return ABSENT
    for done in range(0, size, 16):
        copy_64_bytes(out, count + done, cache.spill, at + done)
    return size


@inline
def _spill(cache: Cache, text: Bytes, start: int, end: int, output: U32) -> int:
    """Store the output and a long chunk's text. Return where, or ABSENT."""
    text_size = end - start if end - start > SHORT else 0
    size = len(output) + (text_size + 3) // 4
    at = fetch_add(cache.spill_used, 0, size)
    if at + size + 16 > len(cache.spill):
        return ABSENT
    copy(cache.spill, at, output, 0, len(output))
    copy(_spilled_text(cache, at + len(output)), 0, text, start, text_size)
    return at


@kernel
def remember(work: Work, start: int, end: int, low: int, high: int, out: U32, size: int) -> int:
    """Store out[:size] for a chunk of the text, and return its slot; or ABSENT if there is no room."""
    cache, entries = work.cache, work.cache.entries
    first, second = load_word(out, 0), load_word(out, 2) & (1 << 56) - 1 | size << 56
    if size > INLINE or end - start > SHORT or (size == INLINE and out[3] >> 24):
        first, second = _spill(cache, work.text, start, end, out[:size]), SPILLED << 56 | size
        if first == ABSENT:
            work.refused += 1
            return ABSENT
    home = home_slot(entries, low, high)
    for attempt in range(_PROBES):
        slot = _probe(entries, home, attempt)
        if entries[slot + 1] == 0 and claim(entries, slot + 1, _BUSY):
            entries[slot], entries[slot + 2], entries[slot + 3] = low, first, second
            store_release(entries, slot + 1, high)
            return slot
        if _holds_key(entries, slot, low, high):
            return slot
    work.refused += 1
    return ABSENT
