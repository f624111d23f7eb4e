"""Where a token ends. That depends only on the text from its start on, and no token has a space in it."""

from wordgrain.io.kernels.utf8 import CASE_BIT, SPACE, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import low_bytes
from wordgrain.jit.machine import load_word
from wordgrain.jit.memory import I64, AnySpan, Bytes
from wordgrain.lemma.text.kernels.characters import (
    EXTENDS,
    IS_DIGIT,
    IS_LETTER,
    IS_SPACE,
    IS_TYPESET,
    has_flag,
    is_capital,
    is_small,
)
from wordgrain.lemma.text.kernels.state import IS_BRACKET, IS_DASH, MAY_CLOSE, MAY_END, MAY_OPEN, Splitter

# The kinds of token: a word; an address or a technical name; letters with stops, as in `e.g.`; a number;
# a face such as `:)`; and any other.
WORD, VERBATIM, INITIALISM, NUMBER, FACE, SIGN = range(6)
STOP, COMMA, COLON, SEMICOLON, SLASH, HYPHEN, AT_SIGN, HASH_SIGN, PLUS, AMPERSAND, UNDERSCORE = b".,:;/-@#+&_"
_LEFT_PARENTHESIS, _RIGHT_PARENTHESIS, _EQUALS, _ZERO, _NINE = b"()=09"
_ZERO_WIDTH_JOINER, _FIRST_FLAG_LETTER, _LAST_FLAG_LETTER, _FIRST_TAG = 0x200D, 0x1F1E6, 0x1F1FF, 0xE0000


def _points(characters: str) -> tuple[int, ...]:
    return tuple(map(ord, characters))


_JOINERS, _FINALS, _OTHER_FINALS = _points("-'’‐‑·"), _points(".!?…"), _points(":;。！？।؟")
_REPEATED, _DASHES, _MOUTHS = _points("-*=_<>+~$'`"), _points("-–—―"), _points("()DP")
_QUOTES, _OPENERS, _CLOSERS = _points("\"'`“‘«»_*"), _points("„‚¿¡‹"), _points("”’›")
_LEFT_BRACKETS, _RIGHT_BRACKETS, _NOT_IN_ADDRESS = _points("([{"), _points(")]}"), _points('"<>“”«»')
_SCHEMES = tuple((int.from_bytes(one, "little"), len(one)) for one in (b"https://", b"http://", b"ftp://", b"www."))
_ALL_CASE_BITS = int.from_bytes(bytes([CASE_BIT]) * 8, "little")
# Past so many bytes, a token does not go on over a hyphen or a stop. That keeps the search for its end linear.
_LONGEST_JOINED, _LONGEST_MAILBOX = 200, 64
_LONGEST_INITIALS, _LONGEST_CASE_ENDING, _LONGEST_ENTITY = 2, 7, 7
_FIRST_SYMBOL, _LAST_SYMBOL, _FIRST_EMOJI = 0x2600, 0x27BF, 0x1F000


@inline
def is_among(point: int, points: AnySpan) -> bool:
    """`points` is a tuple of any length."""
    is_found = False
    for other in points:
        is_found |= point == other
    return is_found


@inline
def peek(text: Bytes, at: int, end: int) -> int:
    """The character at a place. Past the end it is a space."""
    return read_character(text, at)[0] if at < end else SPACE


@inline
def is_gap(characters: I64, point: int) -> bool:
    return has_flag(characters, point, IS_SPACE)


@inline
def is_inner(characters: I64, point: int) -> bool:
    """Whether a character can be part of a word."""
    return has_flag(characters, point, IS_LETTER | IS_DIGIT | IS_TYPESET | EXTENDS) or point == UNDERSCORE


@inline
def is_decimal(point: int) -> bool:
    return _ZERO <= point <= _NINE


@kernel
def _letters_end(characters: I64, text: Bytes, at: int, end: int) -> tuple[int, int]:
    """Where the characters of a word end, and how many they are."""
    count = 0
    while at < end:
        point, following = read_character(text, at)
        if not is_inner(characters, point):
            break
        at, count = following, count + 1
    return at, count


@inline
def _digits_end(text: Bytes, at: int, end: int) -> int:
    while at < end and is_decimal(text[at]):
        at += 1
    return at


@inline
def _address_end(characters: I64, text: Bytes, start: int, end: int) -> int:
    """For a web address. Punctuation at its end belongs to the sentence. Like the next ones, it may return `start`."""
    at = last = start
    for scheme, size in _SCHEMES:
        if start + size < end and low_bytes(load_word(text, start) | _ALL_CASE_BITS, size) == scheme:
            at = start + size
    depth = 0
    while start < at < end and text[at] > SPACE:
        point, at = read_character(text, at)
        depth += (point == _LEFT_PARENTHESIS) - (point == _RIGHT_PARENTHESIS)
        if is_gap(characters, point) or depth < 0 or is_among(point, _NOT_IN_ADDRESS):
            break
        if is_inner(characters, point) or point == SLASH or point == _EQUALS or point == _RIGHT_PARENTHESIS:
            last = at
    return last


@inline
def _domain_end(characters: I64, text: Bytes, at: int, end: int) -> int:
    at = _letters_end(characters, text, at, end)[0]
    while at < end and (text[at] == STOP or text[at] == HYPHEN) and is_inner(characters, peek(text, at + 1, end)):
        at = _letters_end(characters, text, at + 1, end)[0]
    return at


@inline
def _mail_end(characters: I64, text: Bytes, start: int, end: int) -> int:
    at = start
    while at < min(end, start + _LONGEST_MAILBOX):
        point, at = read_character(text, at)
        if point == AT_SIGN and is_inner(characters, peek(text, at, end)):
            return _domain_end(characters, text, at, end)
        if not (is_inner(characters, point) or point == STOP or point == PLUS or point == HYPHEN):
            break
    return start


@inline
def _joins_digits(text: Bytes, start: int, at: int, end: int) -> bool:
    """Whether the sign at a place stands inside a number, as in `1,000.50`, `10:30` or `2020-01-31`."""
    past = _digits_end(text, at + 1, min(end, at + _LONGEST_JOINED))
    if past == at + 1:
        return False
    comes_again = past + 1 < end and text[past] == text[at] and is_decimal(text[past + 1])
    if text[at] == COMMA:
        return past - at - 1 == 3 or not comes_again
    if text[at] == HYPHEN:
        came_before = text[min(_digits_end(text, start, at), at - 1)] == HYPHEN
        return comes_again or came_before or (at - start == 3 and past - at - 1 == 4)
    return text[at] == STOP or text[at] == COLON or text[at] == SLASH


@inline
def _number_end(characters: I64, text: Bytes, start: int, end: int) -> int:
    first = at = _digits_end(text, start, end)
    while start < at < min(end, start + _LONGEST_JOINED) and _joins_digits(text, start, at, end):
        at = _digits_end(text, at + 1, end)
    return start if at == first else _letters_end(characters, text, at, end)[0]


@inline
def _continues_name(characters: I64, text: Bytes, stop: int, end: int, is_short: bool) -> bool:
    """Whether a stop is inside a name such as `node.js`, and not before a sentence that lacks its space."""
    first, (past, count) = peek(text, stop + 1, end), _letters_end(characters, text, stop + 1, min(end, stop + 16))
    if is_decimal(first) or is_decimal(text[stop - 1]):
        return is_decimal(text[stop - 1]) and (is_decimal(first) or is_small(characters, first))
    if not is_capital(characters, first):
        return count > 0
    if peek(text, past, end) == _LEFT_PARENTHESIS:  # a call in a program
        return True
    if count <= _LONGEST_INITIALS and is_short:
        return count == 1 or peek(text, past, end) == STOP
    return count > 1 and is_capital(characters, peek(text, read_character(text, stop + 1)[1], end))


@inline
def _dotted_end(characters: I64, text: Bytes, start: int, end: int) -> tuple[int, int]:
    first, longest = _letters_end(characters, text, start, end)
    at = first
    while at < min(end, start + _LONGEST_JOINED) and text[at] == STOP:
        if not _continues_name(characters, text, at, end, longest <= _LONGEST_INITIALS):
            break
        at, count = _letters_end(characters, text, at + 1, end)
        longest = max(longest, count)
    if at == first or is_decimal(text[start]):
        return start, SIGN
    if longest <= _LONGEST_INITIALS and peek(text, at, end) == STOP and not is_decimal(text[at - 1]):
        return at + 1, INITIALISM
    while (
        at < min(end, start + _LONGEST_JOINED) and text[at] == SLASH and is_inner(characters, peek(text, at + 1, end))
    ):
        at = _domain_end(characters, text, at + 1, end)
    return at, VERBATIM


@inline
def _name_end(characters: I64, text: Bytes, start: int, end: int) -> int:
    """For `C++`, `C#` and `AT&T`."""
    at, count = _letters_end(characters, text, start, end)
    sign = peek(text, at, end)
    if sign == AMPERSAND and count <= _LONGEST_INITIALS and not is_decimal(text[start]):
        past, more = _letters_end(characters, text, at + 1, end)
        return past if 0 < more <= _LONGEST_INITIALS and peek(text, past, end) != SEMICOLON else start
    if sign == PLUS and peek(text, at + 1, end) == PLUS and not is_decimal(text[start]):
        return _digits_end(text, at + 2, end)
    is_sharp = sign == HASH_SIGN and count == 1 and not is_decimal(text[start])
    return at + 1 if is_sharp and not is_inner(characters, peek(text, at + 1, end)) else start


@inline
def _word_end(splitter: Splitter, text: Bytes, start: int, end: int) -> int:
    characters = splitter.knowledge.characters
    at = _letters_end(characters, text, start, end)[0]
    while at < min(end, start + _LONGEST_JOINED):
        point, following = read_character(text, at)
        is_colon = point == COLON and splitter.rules.joins_colons and is_small(characters, peek(text, following, end))
        if not (is_colon or is_among(point, _JOINERS)):
            break
        past, count = _letters_end(characters, text, following, end)
        if count == 0 or (is_colon and count > _LONGEST_CASE_ENDING):
            break
        at = past
    following = peek(text, at + 1, end)
    is_loose = peek(text, at, end) == HYPHEN and (is_gap(characters, following) or following == COMMA)
    return at + (is_loose and splitter.rules.keeps_loose_hyphens)


@inline
def _grapheme_end(characters: I64, text: Bytes, start: int, end: int) -> int:
    """A sign with its accents, an emoji with those that are joined to it, or the two letters of a flag."""
    last, at = read_character(text, start)
    while at < end and last > SPACE:
        point, following = read_character(text, at)
        is_flag = at == start + 4 and min(last, point) >= _FIRST_FLAG_LETTER and max(last, point) <= _LAST_FLAG_LETTER
        is_joined = last == _ZERO_WIDTH_JOINER and point > SPACE and not is_gap(characters, point)
        if not (has_flag(characters, point, EXTENDS) or point >= _FIRST_TAG or is_flag or is_joined):
            break
        last, at = point, following
    return at


@inline
def _sign_end(characters: I64, text: Bytes, start: int, end: int) -> tuple[int, int]:
    point, at = read_character(text, start)
    following = peek(text, at, end)
    if (point == AT_SIGN or point == HASH_SIGN) and has_flag(characters, following, IS_LETTER):
        return _letters_end(characters, text, at, end)[0], VERBATIM
    mouth = at + (following == HYPHEN)
    is_face = (point == COLON or point == SEMICOLON) and is_among(peek(text, mouth, end), _MOUTHS)
    if is_face and is_gap(characters, peek(text, mouth + 1, end)):
        return mouth + 1, FACE
    if point == AMPERSAND:  # HTML's entities, which are left in much text from the web
        past = _letters_end(characters, text, at + (following == HASH_SIGN), min(end, at + _LONGEST_ENTITY))[0]
        return (past + 1, VERBATIM) if past > at + 1 and peek(text, past, end) == SEMICOLON else (at, SIGN)
    if is_among(point, _FINALS):
        while is_among(peek(text, at, end), _FINALS):
            at = read_character(text, at)[1]
        return at, SIGN
    if is_among(point, _REPEATED) and following == point:
        while peek(text, at, end) == point:
            at += 1
        return at, SIGN
    return _grapheme_end(characters, text, start, end), SIGN


@kernel
def token_end(splitter: Splitter, text: Bytes, start: int, end: int) -> tuple[int, int]:
    """Where the token that starts at a place ends, and its kind."""
    characters, first = splitter.knowledge.characters, peek(text, start, end)
    letters_end = _letters_end(characters, text, start, end)[0]
    if first == HYPHEN and splitter.rules.keeps_loose_hyphens and is_small(characters, peek(text, start + 1, end)):
        return _word_end(splitter, text, start + 1, end), WORD
    if letters_end == start or (first == UNDERSCORE and letters_end == start + 1):
        return _sign_end(characters, text, start, end)
    if letters_end == end:
        return end, WORD
    past = max(_address_end(characters, text, start, end), _mail_end(characters, text, start, end))
    if past > start:
        return past, VERBATIM
    past = _number_end(characters, text, start, end)
    if past > start:
        return past, NUMBER
    past, kind = _dotted_end(characters, text, start, end)
    if past > start:
        return past, kind
    past = _name_end(characters, text, start, end)
    return (past, VERBATIM) if past > start else (_word_end(splitter, text, start, end), WORD)


@kernel
def marks_of_sign(point: int) -> int:
    """The marks of a sign that starts with this character."""
    marks = MAY_END * (is_among(point, _FINALS) or is_among(point, _OTHER_FINALS))
    marks |= MAY_OPEN * (is_among(point, _QUOTES) or is_among(point, _OPENERS))
    is_emoji = _FIRST_SYMBOL <= point <= _LAST_SYMBOL or point >= _FIRST_EMOJI
    marks |= MAY_CLOSE * (is_among(point, _QUOTES) or is_among(point, _CLOSERS) or is_emoji)
    marks |= (MAY_OPEN | IS_BRACKET) * is_among(point, _LEFT_BRACKETS)
    return marks | (MAY_CLOSE | IS_BRACKET) * is_among(point, _RIGHT_BRACKETS) | IS_DASH * is_among(point, _DASHES)
