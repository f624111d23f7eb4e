"""Reading Python's strings where they lie, so that no copy is made under the interpreter's lock.

An object is passed as its `id`. Only a `locked_entry` may look into one, but the characters that it finds
may be read by any thread for as long as the string lives.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from wordgrain.io.kernels.utf8 import is_surrogate, write_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy, load_word, narrow_32, span_at
from wordgrain.jit.memory import U16, U32, Bytes
from wordgrain.jit.objects import clear_error, string_length

# How a string is stored: as UTF-8 (which ASCII is), or with this many bytes for each code point.
UTF8, LATIN1, UCS2, UCS4 = 0, 1, 2, 4
NOT_A_STRING = -1

bytes_at = span_at(Bytes)
u16_at = span_at(U16)
u32_at = span_at(U32)

# Python before 3.14 offers a string's characters only through C macros, so its layout is measured here. After
# the object's header come its length, its hash and a word of flags: the bytes per character, then two single bits.
_FLAGS_AT = object.__basicsize__ + 16
_WIDTH_MASK, _IS_COMPACT, _IS_ASCII = 7, 8, 16
_ASCII_AT = "".__sizeof__() - 1  # where the characters of an ASCII string start
_CHARACTERS_AT = (chr(0xE9) * 2).__sizeof__() - 3  # where the others' start, or a subclass has a pointer to them


def _flags_shift() -> int:
    """The bit at which the width starts, read off two strings whose widths are known."""
    strings = [chr(point) * 2 for point in (0x100, 0x10000)]
    flags = [ctypes.c_uint16.from_address(id(string) + _FLAGS_AT).value for string in strings]
    mask, expected = _WIDTH_MASK | _IS_COMPACT | _IS_ASCII, [UCS2 | _IS_COMPACT, UCS4 | _IS_COMPACT]
    return next(shift for shift in range(16) if [own >> shift & mask for own in flags] == expected)


_FLAGS_SHIFT = _flags_shift()


@inline
def _word_at(address: int) -> int:
    return load_word(bytes_at(address, 8), 0)


@inline
def inspect_string(string: int) -> tuple[int, int, int]:
    """The address, number and storage of a string's characters. The storage may be NOT_A_STRING."""
    length = string_length(string)
    if length < 0:
        clear_error()
        return 0, 0, NOT_A_STRING
    flags = _word_at(string + _FLAGS_AT) >> _FLAGS_SHIFT
    storage = UTF8 if flags & _IS_ASCII else flags & _WIDTH_MASK
    if not flags & _IS_COMPACT:
        return _word_at(string + _CHARACTERS_AT), length, storage
    return string + (_ASCII_AT if flags & _IS_ASCII else _CHARACTERS_AT), length, storage


@inline
def character_at(address: int, length: int, storage: int, index: int) -> int:
    """One code point of a Python string. Such a string has the storage UTF8 only if it is ASCII."""
    if storage <= LATIN1:
        return bytes_at(address, length)[index]
    return u16_at(address, length)[index] if storage == UCS2 else u32_at(address, length)[index]


def _transcoder(units_at: Callable[..., Any]) -> Callable[[Bytes, int, int, int], int]:
    @inline
    def transcode(target: Bytes, at: int, address: int, length: int) -> int:
        units = units_at(address, length)
        index = 0
        while index < length:
            if index + 32 <= length:
                plain = narrow_32(target, at, units, index)
                at += plain
                index += plain
                if plain == 32:
                    continue
            # Characters past ASCII come in runs, so the next few go one by one.
            for _ in range(min(8, length - index)):
                point = units[index]
                if is_surrogate(point):
                    return -1 - index
                at = write_character(target, at, point)
                index += 1
        return at

    return transcode


_from_latin1, _from_ucs2, _from_ucs4 = map(_transcoder, (bytes_at, u16_at, u32_at))


@inline
def utf8_bound(length: int, storage: int) -> int:
    """The most bytes that `write_utf8` may touch."""
    return length * min(storage + 1, 4) + 32


@kernel
def write_utf8(target: Bytes, at: int, address: int, length: int, storage: int) -> int:
    """Write a string at a position, and return where it ends; or -1 - i if character i is a surrogate."""
    if storage == UTF8:
        copy(target, at, bytes_at(address, length), 0, length)
        return at + length
    if storage == LATIN1:
        return _from_latin1(target, at, address, length)
    if storage == UCS2:
        return _from_ucs2(target, at, address, length)
    return _from_ucs4(target, at, address, length)
