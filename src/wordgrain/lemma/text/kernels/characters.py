"""Case and typography, one code point at a time.

A table entry holds a character's lower case, upper case and plain form (18 bits each), then flags.
"""

from wordgrain.jit.dialect import inline
from wordgrain.jit.memory import I64

TABLE_SIZE = 0x20000  # Past this, nothing has case.
LOWER_SHIFT, UPPER_SHIFT, PLAIN_SHIFT, FIELD_MASK = 0, 18, 36, (1 << 18) - 1
IS_LETTER, IS_DIGIT, MAY_COMPOSE, IS_SPACE = 1 << 54, 1 << 55, 1 << 56, 1 << 57
IS_TYPESET = 1 << 58  # a ligature, or a mark that takes no room, such as a soft hyphen
EXTENDS = 1 << 59  # It belongs to the character before it, as an accent or the skin tone of an emoji does.
_FLAGS_PAST_THE_TABLE = IS_LETTER | MAY_COMPOSE
DROPPED = "\uffff"  # the plain form of a character that is left out


@inline
def lower(table: I64, point: int) -> int:
    return table[point] & FIELD_MASK if point < TABLE_SIZE else point


@inline
def upper(table: I64, point: int) -> int:
    return table[point] >> UPPER_SHIFT & FIELD_MASK if point < TABLE_SIZE else point


@inline
def plain(table: I64, point: int) -> int:
    return table[point] >> PLAIN_SHIFT & FIELD_MASK if point < TABLE_SIZE else point


@inline
def has_flag(table: I64, point: int, flag: int) -> bool:
    """Whether a character has any of the bits of `flag`."""
    return (table[point] if point < TABLE_SIZE else _FLAGS_PAST_THE_TABLE) & flag != 0


@inline
def is_capital(table: I64, point: int) -> bool:
    return lower(table, point) != point


@inline
def is_small(table: I64, point: int) -> bool:
    return upper(table, point) != point
