"""Reading Python's strings where they lie, so that no copy is made under the interpreter's lock.

An object is passed as its `id`. Only a `locked_entry` may look into one, but the characters that it finds
may be read by any thread for as long as the string lives.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils

from wordgrain.jit.compiling import inline, kernel
from wordgrain.jit.machine import Emitter, copy, narrow_32, operation, span_at
from wordgrain.jit.memory import U16, U32, WORD, Bytes
from wordgrain.jit.objects import as_object, clear_error, string_length
from wordgrain.jit.utf8 import write_character

# How a string is stored: as UTF-8 (which ASCII is), or with this many bytes for each code point.
UTF8, LATIN1, UCS2, UCS4 = 0, 1, 2, 4
NOT_A_STRING = -1

bytes_at = span_at(Bytes)
_u16_at = span_at(U16)
_u32_at = span_at(U32)


@operation(tuple[int, int], int)
def _string_storage(code: Emitter, string: Any) -> Any:
    api = code.context.get_python_api(code.builder)
    _, data, _, width, is_ascii, _ = api.string_as_string_size_and_kind(as_object(code, string))
    width = code.select(cgutils.is_not_null(code.builder, is_ascii), WORD(UTF8), code.zext(width, WORD))
    return cgutils.pack_array(code.builder, [code.ptrtoint(data, WORD), width])


@inline
def inspect_string(string: int) -> tuple[int, int, int]:
    """The address, number and storage of a string's characters. The storage may be NOT_A_STRING."""
    length = string_length(string)
    if length < 0:
        clear_error()
        return 0, 0, NOT_A_STRING
    address, storage = _string_storage(string)
    return address, length, storage


@inline
def character_at(address: int, length: int, storage: int, index: int) -> int:
    """A code point of a Python string, whose UTF8 storage is ASCII."""
    if storage <= LATIN1:
        return bytes_at(address, length)[index]
    return _u16_at(address, length)[index] if storage == UCS2 else _u32_at(address, length)[index]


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
                if point >> 11 == 0xD800 >> 11:
                    return -1 - index
                at = write_character(target, at, point)
                index += 1
        return at

    return transcode


_from_latin1, _from_ucs2, _from_ucs4 = map(_transcoder, (bytes_at, _u16_at, _u32_at))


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
