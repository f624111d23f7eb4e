"""Marking the sentences of a paragraph, and joining the words that its decisions show to be one."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.memory import Bytes
from wordgrain.lemma.text.kernels.deciding import (
    AT_COLON,
    AT_SEMICOLON,
    FULL_STOP,
    LOOKAHEAD,
    ends_sentence,
    kind_of_stop,
    stays_whole,
)
from wordgrain.lemma.text.kernels.facts import (
    IS_CLIPPED,
    IS_GRAMMAR,
    IS_SHORT,
    NUMERAL,
    SHAPE,
    SIGNS,
    SMALL,
    STANDING,
    TRAINED,
    fact,
    facts_about,
)
from wordgrain.lemma.text.kernels.runs import run_end
from wordgrain.lemma.text.kernels.state import (
    CONTINUES_TOKEN,
    IS_BRACKET,
    IS_DASH,
    IS_VERBATIM,
    LONGEST_SENTENCE,
    MAY_CLOSE,
    MAY_END,
    MAY_OPEN,
    MAY_STAY_WHOLE,
    STARTS_SENTENCE,
    Passage,
    Splitter,
)
from wordgrain.lemma.text.kernels.tokens import COLON, COMMA, SEMICOLON
from wordgrain.lemma.text.kernels.words import add_word

_MOST_CLOSERS = 8
# A decision looks at no more than so many words after its own.
REACH = _MOST_CLOSERS + 2 * LOOKAHEAD + 16
_OPENING_QUOTE, _CLOSING_QUOTE = "«".encode()[-1], "»".encode()[-1]
_FIRST_WIDE_BYTE = 0xE3  # from here on, a character of UTF-8 is from a script that puts no space after a stop


@inline
def _touches_previous(passage: Passage, index: int) -> bool:
    return passage.ends[index - 1] >= passage.starts[index]


@inline
def _shape_at(splitter: Splitter, index: int) -> int:
    return facts_about(splitter, splitter.passage.forms[index]) & SHAPE


@inline
def _is_footnote(splitter: Splitter, index: int, past: int) -> bool:
    """As in `It fell.[12]`."""
    marks = splitter.passage.marks
    if index + 2 >= past or not marks[index] & marks[index + 2] & IS_BRACKET or not marks[index] & MAY_OPEN:
        return False
    return _touches_previous(splitter.passage, index) and _shape_at(splitter, index + 1) == NUMERAL


@inline
def _stands_as_closer(passage: Passage, text: Bytes, sentence: int, stop: int, index: int) -> bool:
    """For a mark with a space on each side. One that may also open must have opened in this sentence."""
    last, is_open = text[passage.ends[index] - 1], False
    if not passage.marks[index] & MAY_OPEN or last == _CLOSING_QUOTE:
        return True
    for earlier in range(sentence, stop):
        is_open ^= passage.forms[earlier] == passage.forms[index]
    return is_open and last != _OPENING_QUOTE


@inline
def _closers_end(splitter: Splitter, text: Bytes, sentence: int, stop: int, first: int, past: int) -> int:
    """Past the quotation marks, brackets, faces and footnotes from `first` on that still belong to the sentence."""
    passage, index = splitter.passage, first
    while index < min(past, first + _MOST_CLOSERS):
        is_loose = index + 1 == past or not _touches_previous(passage, index + 1)
        if passage.marks[index] & MAY_CLOSE and (
            _touches_previous(passage, index) or (is_loose and _stands_as_closer(passage, text, sentence, stop, index))
        ):
            index += 1
        elif _is_footnote(splitter, index, past):
            index += 3
        else:
            break
    return index


@inline
def _could_start(splitter: Splitter, text: Bytes, stop: int, following: int) -> bool:
    passage, kind = splitter.passage, kind_of_stop(splitter, stop)
    first = text[passage.starts[following]]
    is_stop = passage.marks[following] & MAY_END and _shape_at(splitter, following) == SIGNS
    if is_stop or first == COMMA or first == COLON or first == SEMICOLON:
        return False
    if kind == AT_COLON or kind == AT_SEMICOLON:
        return not _touches_previous(passage, following) and _shape_at(splitter, following) != SMALL
    is_wide = text[passage.starts[stop]] >= _FIRST_WIDE_BYTE
    return not _touches_previous(passage, following) or passage.marks[following] & IS_DASH != 0 or is_wide


@inline
def _owns_stop(splitter: Splitter, text: Bytes, stop: int) -> bool:
    """Whether a full stop that does not end its sentence is part of the word before it."""
    passage, facts = splitter.passage, facts_about(splitter, splitter.passage.forms[stop - 1])
    if passage.marks[stop - 1] & (CONTINUES_TOKEN | IS_VERBATIM | MAY_END) or not _touches_previous(passage, stop):
        return False
    if kind_of_stop(splitter, stop) != FULL_STOP or not _is_unbroken(
        text, passage.starts[stop - 1], passage.ends[stop]
    ):
        return False
    if facts & SHAPE == NUMERAL:
        return splitter.rules.attaches_ordinals and facts & IS_SHORT != 0
    is_plausible = (
        facts & (IS_SHORT | IS_GRAMMAR) == IS_SHORT or facts & IS_CLIPPED != 0 or fact(facts, STANDING) != TRAINED
    )
    return splitter.rules.attaches_stops and facts & SHAPE != SIGNS and is_plausible


@inline
def _widen(splitter: Splitter, text: Bytes, index: int, end: int) -> None:
    passage = splitter.passage
    passage.forms[index] = add_word(splitter.words, splitter.knowledge.characters, text, passage.starts[index], end)
    passage.ends[index] = end


@inline
def _is_unbroken(text: Bytes, start: int, end: int) -> bool:
    """Whether no line break falls between two places."""
    return run_end(text, start, end) == end


@inline
def _contraction_end(passage: Passage, index: int, past: int) -> int:
    index += 1
    while index < past and passage.marks[index] & CONTINUES_TOKEN:
        index += 1
    return index


@kernel
def mark_sentences(splitter: Splitter, text: Bytes, first: int, is_whole: bool) -> int:
    """For the passage's words from `first` on, which are one paragraph or, unless `is_whole`, the start of one.

    Words move down as others are joined. Return the first word of the last sentence that it has marked.
    """
    passage, past = splitter.passage, splitter.passage.count
    sentence, next_start, kept, index = first, first, first, first
    while index < (past if is_whole else past - REACH):
        marks = passage.marks[index]
        if index == next_start or (kept - sentence >= LONGEST_SENTENCE and not marks & CONTINUES_TOKEN):
            sentence, marks = kept, marks | STARTS_SENTENCE
        passage.forms[kept], passage.marks[kept] = passage.forms[index], marks
        passage.starts[kept], passage.ends[kept] = passage.starts[index], passage.ends[index]
        index += 1
        if marks & MAY_STAY_WHOLE and splitter.finds_sentences:
            following = _contraction_end(passage, index - 1, past)
            is_unbroken = _is_unbroken(text, passage.starts[kept], passage.ends[following - 1])
            if is_unbroken and stays_whole(splitter, sentence, kept, following, past):
                _widen(splitter, text, kept, passage.ends[following - 1])
                index = following
        elif marks & MAY_END and index > next_start and splitter.finds_sentences:
            following = _closers_end(splitter, text, sentence, kept, index, past)
            may_end = following < past and _could_start(splitter, text, kept, following)
            if may_end and ends_sentence(splitter, sentence, kept, index, following, past):
                next_start = following
            elif index == following < past and kept > sentence and _owns_stop(splitter, text, kept):
                _widen(splitter, text, kept - 1, passage.ends[kept])
                kept -= 1
        kept += 1
    passage.count = kept
    return sentence
