"""Measuring the lines of a text, to tell whether it is hard-wrapped."""

from wordgrain.io.kernels.utf8 import SPACE, count_characters, previous_character, read_character
from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.memory import I32, I64, Bytes
from wordgrain.lemma.text.kernels.characters import IS_LETTER, has_flag, is_capital, is_small
from wordgrain.lemma.text.kernels.knowledge import HYPHEN, SOFT_HYPHEN, fold
from wordgrain.lemma.text.kernels.runs import run_end
from wordgrain.lemma.text.kernels.state import MAY_CLOSE, MAY_END
from wordgrain.lemma.text.kernels.tokens import COLON, COMMA, SEMICOLON, STOP, is_among, is_decimal, marks_of_sign

# A row of measures. Widths count characters. All the others are 0 or 1.
WIDTH, FIRST_WORD, STARTS_SMALL, IS_ITEM, HAS_INNER_STOP, ENDS_SENTENCE, ENDS_IN_HYPHEN, DANGLES, MEASURES = range(9)
_LONGEST_MINOR_WORD = 3
_BULLETS = tuple(map(ord, "-*+#>|•"))


@inline
def _is_item(text: Bytes, start: int, word_end: int) -> bool:
    """Whether a line's first word is a bullet, a number such as `2.`, or the mark of a heading."""
    first, last = read_character(text, start)[0], text[word_end - 1]
    is_item = is_among(first, _BULLETS) and read_character(text, previous_character(text, start, word_end))[0] == first
    return is_item or (is_decimal(first) and word_end - start <= 3 and not is_decimal(last) and last != COMMA)


@inline
def _ends_sentence(text: Bytes, start: int, end: int) -> bool:
    while end > start:
        end = previous_character(text, start, end)
        point = read_character(text, end)[0]
        if not marks_of_sign(point) & MAY_CLOSE:
            return marks_of_sign(point) & MAY_END != 0 and point != COLON and point != SEMICOLON
    return False


@inline
def _ends_in_hyphen(characters: I64, text: Bytes, start: int, end: int) -> bool:
    last = previous_character(text, start, end)
    sign, letter = read_character(text, last)[0], read_character(text, previous_character(text, start, last))[0]
    is_hyphen = fold(characters, sign) == HYPHEN or sign == SOFT_HYPHEN
    return last > start and is_hyphen and has_flag(characters, letter, IS_LETTER)


@inline
def _dangles(characters: I64, text: Bytes, start: int, end: int) -> bool:
    """Whether a line ends with a comma or with a short word in lower case, as a title or a query seldom does."""
    if text[end - 1] == COMMA or text[end - 1] == SEMICOLON:
        return True
    for length in range(_LONGEST_MINOR_WORD + 1):
        end = previous_character(text, start, end)
        if not is_small(characters, read_character(text, end)[0]):
            return length > 0 and text[end] == SPACE
    return False


@inline
def _has_inner_stop(text: Bytes, start: int, end: int) -> bool:
    count = 0
    for at in range(start, end - 1):
        count += (text[at] == STOP) & (text[at + 1] == SPACE)
    return count > 0


@entry
def measure_lines(characters: I64, text: Bytes, bounds: I64, measures: I32) -> None:
    """A blank line keeps its row of zeros."""
    for line in range(len(bounds) - 1):
        start, end, row = bounds[line], bounds[line + 1], measures[line * MEASURES :]
        while end > start and text[end - 1] <= SPACE:
            end -= 1
        row[WIDTH] = count_characters(text, start, end)
        while start < end and text[start] <= SPACE:
            start += 1
        if start < end:
            first, word_end = read_character(text, start)[0], run_end(text, start, end)
            row[FIRST_WORD], row[IS_ITEM] = count_characters(text, start, word_end), _is_item(text, start, word_end)
            row[STARTS_SMALL] = has_flag(characters, first, IS_LETTER) and not is_capital(characters, first)
            row[HAS_INNER_STOP], row[ENDS_SENTENCE] = (
                _has_inner_stop(text, word_end - 1, end),
                _ends_sentence(text, start, end),
            )
            row[DANGLES] = _dangles(characters, text, start, end)
            row[ENDS_IN_HYPHEN] = _ends_in_hyphen(characters, text, start, end)
