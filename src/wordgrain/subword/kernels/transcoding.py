"""Writing a slice of a string into a window, as UTF-8 and as its shadow.

Characters up to U+FFFF go through a table, which spares a branch for each. An entry has three bytes of UTF-8, a byte
with their number, three bytes of shadow, and IS_SURROGATE. Later characters are their own shadow.
"""

from collections.abc import Callable
from typing import Any

from wordgrain.io.kernels.strings import LATIN1, UCS2, UTF8, bytes_at, u16_at, u32_at
from wordgrain.io.kernels.utf8 import starts_character, write_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, copy, load_word, narrow_32, pick, store_half, trailing_zeros
from wordgrain.jit.memory import I64, Bytes
from wordgrain.subword.kernels.state import SLICE, Window

TABLE_SIZE = 1 << 16
SIZE_SHIFT, SHADOW_SHIFT, IS_SURROGATE = 24, 32, 1 << 56
FAULT = -1
# Characters past ASCII come in runs, so this many go through the table before ASCII is tried again.
_RUN = 16
_FIRST_LEAD, _FIRST_LONG_LEAD, _LAST_LEAD = 0xC2, 0xE0, 0xEF


@inline
def _write(table: I64, text: Bytes, shadow: Bytes, at: int, point: int) -> tuple[int, int]:
    """Write a character. Return the position after it, and its entry."""
    if point >= TABLE_SIZE:
        write_character(shadow, at, point)
        return write_character(text, at, point), 0
    entry = table[point]
    store_half(text, at, entry)
    store_half(shadow, at, entry >> SHADOW_SHIFT)
    return at + (entry >> SIZE_SHIFT & 0xFF), entry


def _transcoder(units_at: Callable[..., Any]) -> Callable[[I64, Window, int, int], bool]:
    @inline
    def transcode(table: I64, window: Window, address: int, count: int) -> bool:
        units, text, shadow, at = units_at(address, count), window.text, window.shadow, window.end
        index = entries = 0
        while index + 32 + _RUN <= count:
            narrow_32(shadow, at, units, index)
            plain = narrow_32(text, at, units, index)
            if plain == 32:
                at, index = at + 32, index + 32
                continue
            at, index = at + plain, index + plain
            for offset in range(_RUN):
                at, entry = _write(table, text, shadow, at, units[index + offset])
                entries |= entry
            index += _RUN
        for rest in range(index, count):
            at, entry = _write(table, text, shadow, at, units[rest])
            entries |= entry
        window.end = at
        return entries & IS_SURROGATE == 0

    return transcode


_from_latin1, _from_ucs2, _from_ucs4 = map(_transcoder, (bytes_at, u16_at, u32_at))


@inline
def _cast_shadow(table: I64, text: Bytes, shadow: Bytes, at: int) -> None:
    """Write the shadow of a character of two or three bytes, and the bytes after it as they are."""
    word, is_long = load_word(text, at), text[at] >= _FIRST_LONG_LEAD
    of_two = (word & 0x1F) << 6 | word >> 8 & 0x3F
    point = pick(is_long, (of_two << 6 | word >> 16 & 0x3F) & 0xFFFF, of_two)
    store_half(shadow, at, table[point] >> SHADOW_SHIFT | word & pick(is_long, -1 << 24, -1 << 16))


@inline
def _from_utf8(table: I64, window: Window, source: Bytes) -> None:
    text, shadow, start, end = window.text, window.shadow, window.end, window.end + len(source)
    copy(text, start, source, 0, len(source))
    copy(shadow, start, source, 0, len(source))
    for strip in range(start, end, 64):
        leads = bytes_between(text, strip, _FIRST_LEAD, _LAST_LEAD, 0)
        while leads and strip + trailing_zeros(leads) < end:
            _cast_shadow(table, text, shadow, strip + trailing_zeros(leads))
            leads &= leads - 1
    window.end = end


@kernel
def append_slice(table: I64, window: Window, address: int, length: int, storage: int) -> int:
    """Append a string's next slice. Return how much of the string is then loaded, or FAULT for a surrogate."""
    first, past = window.loaded, min(window.loaded + SLICE, length)
    if storage == UTF8:
        source = bytes_at(address, length)
        while past < length and not starts_character(source[past]):
            past -= 1
        _from_utf8(table, window, source[first:past])
        return past
    address += first * storage
    if storage == LATIN1:
        is_valid = _from_latin1(table, window, address, past - first)
    elif storage == UCS2:
        is_valid = _from_ucs2(table, window, address, past - first)
    else:
        is_valid = _from_ucs4(table, window, address, past - first)
    return past if is_valid else FAULT
