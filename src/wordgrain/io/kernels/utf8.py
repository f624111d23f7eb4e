"""Code points in and out of UTF-8, for kernels. The bytes must be valid."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.machine import shift_right
from wordgrain.jit.memory import Bytes

CODE_POINTS = 0x110000
TAB, NEWLINE, RETURN, SPACE = b"\t\n\r "
FIRST_VISIBLE, LAST_VISIBLE = b"!~"
CASE_BIT = 0x20  # It is set in a small letter of ASCII, and clear in its capital.


@inline
def starts_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@inline
def is_surrogate(point: int) -> bool:
    return point >> 11 == 0xD800 >> 11


@inline
def character_size(lead: int) -> int:
    """The length in bytes of the character that starts with `lead`, from a table of 16 nibbles."""
    return shift_right(0x4322111111111111, (lead >> 4) * 4) & 7


@inline
def read_character(text: Bytes, at: int) -> tuple[int, int]:
    """The code point at a position, and the position after it."""
    lead = text[at]
    if lead < 0x80:
        return lead, at + 1
    second = text[at + 1] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, at + 2
    third = text[at + 2] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, at + 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | text[at + 3] & 0x3F, at + 4


@inline
def previous_character(text: Bytes, start: int, at: int) -> int:
    """Where the character before a position starts, but no earlier than `start`."""
    at = max(at - 1, start)
    while at > start and not starts_character(text[at]):
        at -= 1
    return at


@inline
def write_character(text: Bytes, at: int, point: int) -> int:
    """Write a code point, and return the position after it."""
    if point < 0x80:
        text[at] = point
        return at + 1
    if point < 0x800:
        text[at] = 0xC0 | point >> 6
        text[at + 1] = 0x80 | point & 0x3F
        return at + 2
    if point < 0x10000:
        text[at] = 0xE0 | point >> 12
    else:
        text[at] = 0xF0 | point >> 18
        at += 1
        text[at] = 0x80 | point >> 12 & 0x3F
    text[at + 1] = 0x80 | point >> 6 & 0x3F
    text[at + 2] = 0x80 | point & 0x3F
    return at + 3


@inline
def count_characters(text: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        count += starts_character(text[at])
    return count
