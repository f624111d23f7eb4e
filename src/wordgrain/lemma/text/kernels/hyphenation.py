"""Joining a word that a hyphen breaks at the end of a line."""

from wordgrain.io.kernels.utf8 import NEWLINE, SPACE, previous_character, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import Bytes
from wordgrain.lemma.tags import CCONJ
from wordgrain.lemma.text.kernels.characters import IS_LETTER, has_flag, is_capital, is_small
from wordgrain.lemma.text.kernels.knowledge import (
    COMMONEST_TAG,
    HYPHEN,
    SOFT_HYPHEN,
    as_listed,
    as_trained,
    field_of,
    fold,
    fold_token,
    frequency_of,
    is_known,
    trained_tokens,
)
from wordgrain.lemma.text.kernels.runs import LONG_RUN, cut_tokens, run_end
from wordgrain.lemma.text.kernels.state import IS_BROKEN_OFF, Splitter
from wordgrain.lemma.text.kernels.tokens import is_gap, peek

_SOFT_HYPHEN_END, _HYPHEN_END = "\xad".encode()[-1], "‐".encode()[-1]
_APART, _ONE_WORD, _WITH_HYPHEN = range(3)
# A form that is this common, as twice its Zipf value, is a word even if no list has it.
_WORD_LEVEL = 6


@inline
def may_be_broken(text: Bytes, end: int) -> bool:
    """A quick test of a run's last byte."""
    return text[end - 1] == HYPHEN or text[end - 1] == _SOFT_HYPHEN_END or text[end - 1] == _HYPHEN_END


@inline
def _next_line(splitter: Splitter, text: Bytes, at: int, end: int) -> int:
    """Where the first run of the next line starts, or `end` if the line goes on or the next one is blank."""
    newlines = 0
    while at < end and text[at] <= SPACE and is_gap(splitter.knowledge.characters, text[at]):
        newlines, at = newlines + (text[at] == NEWLINE), at + 1
    return at if newlines == 1 else end


@kernel
def _how_to_join(splitter: Splitter, size: int, cut: int) -> int:
    """splitter.joined[:size] has both halves, with a hyphen at `cut`."""
    knowledge, folded, whole = splitter.knowledge, splitter.folded, splitter.other
    length, hyphen = fold_token(knowledge.characters, splitter.joined, 0, size, folded, splitter.places), 0
    while splitter.places[hyphen] < cut:
        hyphen += 1
    first, past = hyphen, hyphen + 1
    while first > 0 and has_flag(knowledge.characters, folded[first - 1], IS_LETTER):
        first -= 1
    while past < length and has_flag(knowledge.characters, folded[past], IS_LETTER):
        past += 1
    left, right, whole = folded[first:hyphen], folded[hyphen + 1 : past], whole[: past - first - 1]
    copy(whole, 0, left, 0, len(left))
    copy(whole, len(left), right, 0, len(right))
    if len(left) == 1 or trained_tokens(knowledge, folded[first:past]) > trained_tokens(knowledge, whole):
        return _WITH_HYPHEN
    if is_known(knowledge, whole) or frequency_of(knowledge, whole) >= _WORD_LEVEL:
        return _ONE_WORD
    if field_of(as_trained(knowledge, right), COMMONEST_TAG) == CCONJ and past == length:
        return _APART  # as in `pre- and post-war`
    if as_listed(knowledge, folded[first:past]):
        return _WITH_HYPHEN
    # Where hyphens are rare, two words are more likely the parts of a compound that no list has.
    are_words = is_known(knowledge, left) and is_known(knowledge, right)
    return _WITH_HYPHEN if are_words and not splitter.rules.joins_compounds else _ONE_WORD


@kernel
def join_halves(splitter: Splitter, text: Bytes, start: int, past: int, end: int) -> int:
    """If a run is the first half of a broken word, emit it with the next run and return the end of that.

    Otherwise return `start`. The word's span covers the line break.
    """
    characters, joined, passage = splitter.knowledge.characters, splitter.joined, splitter.passage
    hyphen, second = previous_character(text, start, past), _next_line(splitter, text, past, end)
    sign, second_end = read_character(text, hyphen)[0], run_end(text, second, end)
    if hyphen == start or second == end or second_end - second == LONG_RUN:
        return start
    before, after = read_character(text, previous_character(text, start, hyphen))[0], peek(text, second, end)
    are_letters = has_flag(characters, before, IS_LETTER) and has_flag(characters, after, IS_LETTER)
    if not are_letters or (sign != SOFT_HYPHEN and fold(characters, sign) != HYPHEN):
        return start
    cut, rest = hyphen - start, second_end - second
    copy(joined, 0, text, start, cut)
    joined[cut] = HYPHEN
    copy(joined, cut + 1, text, second, rest)
    how = _ONE_WORD if sign == SOFT_HYPHEN else _how_to_join(splitter, cut + 1 + rest, cut)
    if how == _APART:
        return start
    if how == _WITH_HYPHEN or (is_small(characters, before) and is_capital(characters, after)):
        cut += 1
    copy(joined, cut, text, second, rest)
    first = passage.count
    cut_tokens(splitter, joined, 0, cut + rest)
    for index in range(first, min(passage.count, len(passage.forms))):
        own_start, own_end = passage.starts[index], passage.ends[index]
        passage.starts[index] = start + own_start if own_start < cut else second + own_start - cut
        passage.ends[index] = second + own_end - cut if own_end > cut else past if own_end == cut else start + own_end
        passage.marks[index] |= IS_BROKEN_OFF * (own_end == cut)
    return second_end
