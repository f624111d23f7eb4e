"""A table of fixed size from chunks to their output, which all threads share without a lock.

An entry is four words, half a cache line:

    0   the chunk's first eight bytes; or its hash, if it is longer than SHORT
    1   its next seven bytes, under a byte with its length and its flags; or LONG and the length
    2   the output: up to four ids, under a byte with their number;
    3   or SPILLED, with the output's place in the spill area. A long chunk's text is there too.

Entries are never changed or removed. A writer claims word 1, fills in the rest and publishes word 1 last,
so a reader that sees its key sees the whole entry. When the table is full, Python starts a new one.
"""

from wordgrain.jit.compiling import inline, kernel
from wordgrain.jit.hashing import SALT, SPREAD, hash_bytes, low_bytes, same_bytes
from wordgrain.jit.machine import (
    address_of,
    claim,
    copy,
    copy_16_bytes,
    fetch_add,
    fold_product,
    load_acquire,
    load_word,
    store_release,
)
from wordgrain.jit.memory import I64, U32, Bytes
from wordgrain.jit.strings import bytes_at
from wordgrain.subword.kernels.state import Cache

SHORT, LONGEST = 15, 255
INLINE, SPILLED = 4, 127
# Flags of a key. The same bytes give other output when they are tracked, or are a pretoken already.
TRACKED, PRETOKEN, _LONG = 0x10 << 56, 0x20 << 56, 0x40 << 56
ABSENT = -1
_BUSY = -1
_PROBES = 8


@inline
def short_key(text: Bytes, start: int, length: int) -> tuple[int, int]:
    """Meaningless past SHORT bytes, but then equal to no key in the table."""
    low = low_bytes(load_word(text, start), min(length, 8))
    high = low_bytes(load_word(text, start + 8), min(max(length - 8, 0), 7))
    return low, high | (length if length <= SHORT else 0x7F) << 56


@inline
def chunk_key(text: Bytes, start: int, end: int, flags: int) -> tuple[int, int]:
    if end - start > SHORT:
        return hash_bytes(text, start, end), _LONG | flags | end - start
    low, high = short_key(text, start, end - start)
    return low, high | flags


@inline
def home_slot(entries: I64, low: int, high: int) -> int:
    return fold_product(low ^ SALT, high ^ SPREAD) & len(entries) - 4


@inline
def holds_key(entries: I64, slot: int, low: int, high: int) -> bool:
    return load_acquire(entries, slot + 1) == high and entries[slot] == low


@inline
def copy_inline(entries: I64, slot: int, out: U32, count: int) -> int:
    """Write four ids whatever their number, and return that number, which may be SPILLED."""
    copy_16_bytes(out, count, entries, slot + 2)
    out[count + 3] = entries[slot + 3] >> 32 & 0xFFFFFF
    return entries[slot + 3] >> 56


@inline
def _spilled_text(cache: Cache, at: int) -> Bytes:
    return bytes_at(address_of(cache.spill, at), 4 * (len(cache.spill) - at))


@kernel
def recall(cache: Cache, text: Bytes, start: int, end: int, low: int, high: int, out: U32, count: int) -> int:
    """Write a chunk's output at out[count], and return its length; or ABSENT."""
    entries = cache.entries
    slot = home_slot(entries, low, high)
    for _ in range(_PROBES):
        if holds_key(entries, slot, low, high):
            size = copy_inline(entries, slot, out, count)
            if size != SPILLED:
                return size
            at, size = entries[slot + 2], entries[slot + 3] & 0xFFFFFFFF
            if end - start <= SHORT or same_bytes(_spilled_text(cache, at + size), 0, text, start, end - start):
                for done in range(0, size, 4):
                    copy_16_bytes(out, count + done, cache.spill, at + done)
                return size
        elif entries[slot + 1] == 0:
            break
        slot = slot + 4 & len(entries) - 4
    return ABSENT


@inline
def _spill(cache: Cache, text: Bytes, start: int, end: int, output: U32) -> int:
    """Store the output and a long chunk's text. Return where, or ABSENT."""
    text_size = end - start if end - start > SHORT else 0
    size = len(output) + (text_size + 3) // 4
    at = fetch_add(cache.spill_used, 0, size)
    if at + size + 4 > len(cache.spill):
        return ABSENT
    copy(cache.spill, at, output, 0, len(output))
    copy(_spilled_text(cache, at + len(output)), 0, text, start, text_size)
    return at


@kernel
def remember(cache: Cache, text: Bytes, start: int, end: int, low: int, high: int, out: U32, size: int) -> bool:
    """Store out[:size] for a chunk. Return False if there is no room."""
    entries = cache.entries
    first, second = load_word(out, 0), load_word(out, 2) & (1 << 56) - 1 | size << 56
    if size > INLINE or end - start > SHORT or (size == INLINE and out[3] >> 24):
        first, second = _spill(cache, text, start, end, out[:size]), SPILLED << 56 | size
        if first == ABSENT:
            return False
    slot = home_slot(entries, low, high)
    for _ in range(_PROBES):
        if entries[slot + 1] == 0 and claim(entries, slot + 1, _BUSY):
            entries[slot], entries[slot + 2], entries[slot + 3] = low, first, second
            store_release(entries, slot + 1, high)
            return True
        slot = slot + 4 & len(entries) - 4
    return False
