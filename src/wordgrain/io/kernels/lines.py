"""Checking a block of a file as UTF-8, and finding its lines. PADDING zeros follow the block."""

from wordgrain.io.kernels.utf8 import NEWLINE
from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.machine import bytes_between, count_ones, trailing_zeros
from wordgrain.jit.memory import I64, Bytes

PADDING = 128


@inline
def _faults(text: Bytes, at: int) -> int:
    """A bit for each of 64 bytes that is no lead byte of UTF-8, or is not followed as it must be.

    A stray continuation byte marks the byte before it.
    """
    two, three = bytes_between(text, at, 0xC2, 0xF4, 0), bytes_between(text, at, 0xE0, 0xF4, 0)
    four = bytes_between(text, at, 0xF0, 0xF4, 0)
    plain, continues = bytes_between(text, at, 0, 0x7F, 0), bytes_between(text, at, 0x80, 0xBF, 0)
    second, third = bytes_between(text, at + 1, 0x80, 0xBF, 0), bytes_between(text, at + 2, 0x80, 0xBF, 0)
    fourth, fifth = bytes_between(text, at + 3, 0x80, 0xBF, 0), bytes_between(text, at + 4, 0x80, 0xBF, 0)
    faults = ~(plain | continues | two) | (plain & second) | (two & ~second)
    faults |= (two & (three ^ third)) | (three & (four ^ fourth)) | (four & fifth)
    # Overlong forms, surrogates and numbers past U+10FFFF show in the second byte.
    below_a0, below_90 = bytes_between(text, at + 1, 0x80, 0x9F, 0), bytes_between(text, at + 1, 0x80, 0x8F, 0)
    faults |= bytes_between(text, at, 0xE0, 0xE0, 0) & below_a0 | bytes_between(text, at, 0xED, 0xED, 0) & ~below_a0
    return (
        faults | bytes_between(text, at, 0xF0, 0xF0, 0) & below_90 | bytes_between(text, at, 0xF4, 0xF4, 0) & ~below_90
    )


@entry
def count_newlines(text: Bytes) -> int:
    """Count the newlines in a block, or return -1 if the block is not UTF-8."""
    count, faults = 0, int(text[0] & 0xC0 == 0x80)
    for at in range(0, len(text) - PADDING, 64):
        count += count_ones(bytes_between(text, at, NEWLINE, NEWLINE, 0))
        if bytes_between(text, at, 0x80, 0xFF, 0) or text[at + 64] >= 0x80:
            faults |= _faults(text, at)
    return -1 if faults else count


@entry
def find_line_ends(text: Bytes, ends: I64) -> None:
    """`ends` has a place for each newline, and gets the position after it."""
    count = 0
    for at in range(0, len(text) - PADDING, 64):
        found = bytes_between(text, at, NEWLINE, NEWLINE, 0)
        while found:
            ends[count] = at + trailing_zeros(found) + 1
            count += 1
            found &= found - 1
