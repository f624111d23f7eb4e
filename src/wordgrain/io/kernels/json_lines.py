"""Taking one field from each line of JSON Lines, at a quarter of the cost of encoding its text.

It accepts strict JSON alone, and gives up on a block at anything else. Python's parser then says what is wrong.
Functions return the position after what they read, or UNSURE. Nothing reads past a newline, or a zero of padding.
"""

from wordgrain.io.kernels.utf8 import CASE_BIT, NEWLINE, RETURN, SPACE, TAB, is_surrogate, write_character
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import low_bytes, same_bytes
from wordgrain.jit.machine import bytes_between, copy_64_bytes, load_word, trailing_zeros
from wordgrain.jit.memory import I64, Bytes

UNSURE = -1
BLANK = -2  # in place of the end of a line's text
_QUOTE, _BACKSLASH, _COMMA, _COLON, _MINUS, _PLUS, _DOT, _ZERO, _NINE = b'"\\,:-+.09'
_OBJECT, _ARRAY, _SLASH, _LETTER_A, _LETTER_E, _LETTER_U = b"{[/aeu"
_DEEPEST = 60  # brackets that the bits of one word can keep track of
_CLOSING = 2  # from an opening bracket to its closing one
_TRUE, _FALSE, _NULL = (int.from_bytes(word, "little") for word in (b"true", b"false", b"null"))
_ESCAPE_LETTERS, _ESCAPED = (int.from_bytes(row, "little") for row in (b'n"\\trbf/', b'\n"\\\t\r\b\f/'))


@inline
def _skip_blanks(text: Bytes, at: int) -> int:
    while text[at] == SPACE or text[at] == TAB:
        at += 1
    return at


@inline
def _hexadecimal(text: Bytes, at: int) -> int:
    """The number that `uXXXX` stands for, or UNSURE."""
    number = 0 if text[at] == _LETTER_U else UNSURE
    for index in range(at + 1, at + 5):
        digit, letter = text[index] - _ZERO, (text[index] | CASE_BIT) - _LETTER_A + 10
        number = number << 4 | (digit if 0 <= digit <= 9 else letter if 10 <= letter <= 15 else UNSURE)
    return max(number, UNSURE)


@inline
def _read_escape(text: Bytes, at: int) -> tuple[int, int]:
    """The position after the escape that starts at a backslash, and its code point."""
    if text[at + 1] != _LETTER_U:
        for shift in range(0, 64, 8):
            if text[at + 1] == _ESCAPE_LETTERS >> shift & 0xFF:
                return at + 2, _ESCAPED >> shift & 0xFF
    high = _hexadecimal(text, at + 1)
    if not is_surrogate(high):
        return (UNSURE if high < 0 else at + 6), high
    low = _hexadecimal(text, at + 7)
    is_pair = high < 0xDC00 and text[at + 6] == _BACKSLASH and low >> 10 == 0xDC00 >> 10
    return (at + 12 if is_pair else UNSURE), 0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF)


@kernel
def _read_string(text: Bytes, at: int, out: Bytes, end: int) -> tuple[int, int]:
    """Also write the string's text into `out` from `end` on, and return where that then ends."""
    if text[at] != _QUOTE:
        return UNSURE, end
    at += 1
    while at != UNSURE:
        marks = bytes_between(text, at, _QUOTE, _QUOTE, 0) | bytes_between(text, at, _BACKSLASH, _BACKSLASH, 0)
        plain = trailing_zeros(marks | bytes_between(text, at, 0, SPACE - 1, 0))
        copy_64_bytes(out, end, text, at)
        at, end = at + plain, end + plain
        if plain < 64:
            if text[at] != _BACKSLASH:
                return (at + 1 if text[at] == _QUOTE else UNSURE), end
            at, point = _read_escape(text, at)
            end = write_character(out, end, max(point, 0))
    return UNSURE, end


@inline
def _skip_digits(text: Bytes, at: int) -> int:
    start = at
    while _ZERO <= text[at] <= _NINE:
        at += 1
    return at if at > start else UNSURE


@kernel
def _skip_literal(text: Bytes, at: int) -> int:
    word = load_word(text, at)
    if low_bytes(word, 4) == _TRUE or low_bytes(word, 4) == _NULL or low_bytes(word, 5) == _FALSE:
        return at + 4 + (low_bytes(word, 5) == _FALSE)
    at += text[at] == _MINUS
    at = at + 1 if text[at] == _ZERO else _skip_digits(text, at)
    if at != UNSURE and text[at] == _DOT:
        at = _skip_digits(text, at + 1)
    if at != UNSURE and text[at] | CASE_BIT == _LETTER_E:
        at = _skip_digits(text, at + 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS))
    return at


@kernel
def _read_key(text: Bytes, at: int, out: Bytes, end: int) -> tuple[int, int]:
    """As `_read_string`, and on to the start of the key's value."""
    at, end = _read_string(text, _skip_blanks(text, at), out, end)
    if at == UNSURE or text[_skip_blanks(text, at)] != _COLON:
        return UNSURE, end
    return _skip_blanks(text, _skip_blanks(text, at) + 1), end


@kernel
def _skip_value(text: Bytes, at: int, out: Bytes, free: int) -> int:
    """Skip any JSON value. `nesting` has a leading one, then a bit for each open bracket: set for an object's."""
    nesting, wants_value = 1, True
    while at != UNSURE and (wants_value or nesting > 1) and not nesting >> _DEEPEST:
        at = _skip_blanks(text, at)
        mark = text[at]
        if wants_value and mark != _OBJECT and mark != _ARRAY:
            at = _read_string(text, at, out, free)[0] if mark == _QUOTE else _skip_literal(text, at)
            wants_value = False
        elif wants_value and text[_skip_blanks(text, at + 1)] == mark + _CLOSING:
            at, wants_value = _skip_blanks(text, at + 1) + 1, False
        elif wants_value or mark == _COMMA:
            nesting = nesting << 1 | (mark == _OBJECT) if wants_value else nesting
            at, wants_value = _read_key(text, at + 1, out, free)[0] if nesting & 1 else at + 1, True
        else:
            at = at + 1 if mark == (_OBJECT if nesting & 1 else _ARRAY) + _CLOSING else UNSURE
            nesting >>= 1
    return at if nesting == 1 else UNSURE


@inline
def _read_object(text: Bytes, at: int, name: Bytes, out: Bytes, start: int) -> tuple[int, int]:
    """Write the text of the field into `out` from `start` on. Return the position after the object, and its end."""
    end, mark = UNSURE, _OBJECT
    while at != UNSURE and text[at] == mark:
        free = max(start, end)
        at, key_end = _read_key(text, at + 1, out, free)
        if at != UNSURE and key_end - free == len(name) - 8 and same_bytes(out, free, name, 0, key_end - free):
            at, end = _read_string(text, at, out, start)
        elif at != UNSURE:
            at = _skip_value(text, at, out, free)
        at, mark = UNSURE if at == UNSURE else _skip_blanks(text, at), _COMMA
    is_whole = at != UNSURE and end != UNSURE and text[at] == _OBJECT + _CLOSING
    return (at + 1 if is_whole else UNSURE), end


@entry
def read_field(text: Bytes, bounds: I64, name: Bytes, out: Bytes, ends: I64) -> bool:
    """For each line, write the field's text and where it ends. `out` is as long as `text`; eight bytes pad `name`."""
    written = 0
    for line in range(len(ends)):
        at, ends[line] = _skip_blanks(text, bounds[line]), BLANK
        if text[at] == _OBJECT:
            at, written = _read_object(text, at, name, out, written)
            if at == UNSURE:
                return False
            at, ends[line] = _skip_blanks(text, at), written
        at += text[at] == RETURN
        if at + (text[at] == NEWLINE) != bounds[line + 1]:
            return False
    return True
