"""Two decisions, by one linear model: whether a stop ends its sentence, and whether a contraction stays whole.

The log odds are a prior, which is all that a model has that never saw raw text, plus a weight for each feature.
Saved models depend on the features and their order.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import SPREAD, extend_hash
from wordgrain.jit.machine import copy, leading_zeros, shift_right, times
from wordgrain.jit.memory import I32
from wordgrain.lemma.text.kernels.facts import (
    CAPITALS,
    ENDS_IN_VOWEL,
    FREQUENCY,
    HAS_VOWEL,
    IS_CLIPPED,
    IS_GRAMMAR,
    IS_SHORT,
    ITSELF,
    LENGTH,
    LISTED,
    NAMING,
    NEVER_NAME,
    NUMERAL,
    OPENING,
    SHAPE,
    SIGNS,
    SMALL,
    STANDING,
    TAG,
    TITLE,
    fact,
    facts_about,
)
from wordgrain.lemma.text.kernels.state import (
    CASE_IS_STOP,
    CASE_NEXT,
    CASE_PRIOR,
    CASE_SIZE,
    CASE_START,
    FEATURES,
    IS_BRACKET,
    IS_DASH,
    MAY_OPEN,
    STEPS_PER_UNIT,
    Splitter,
)
from wordgrain.lemma.text.kernels.tokens import COLON, SEMICOLON, STOP
from wordgrain.lemma.text.kernels.words import text_of

WEIGHT_BITS = 14
# The kinds of decision. A stop may be `.`, a word that ends in one, `...`, `!` or `?`, `:`, or `;`.
FULL_STOP, ABBREVIATION, ELLIPSIS, OTHER_STOP, AT_COLON, AT_SEMICOLON, CONTRACTION = range(7)
# So many words after a stop and its closing marks may be looked at.
LOOKAHEAD = 4
NEVER = -30  # a prior that no weights make up for
_LONGEST_ASIDE = 30  # words, between brackets
_ELLIPSIS_END = "…".encode()[-1]
# What tells a word that opens a sentence from a name, and an abbreviation from a word.
_AS_OPENER, _AS_ABBREVIATION = (
    SHAPE | NAMING | IS_GRAMMAR,
    SHAPE | IS_SHORT | HAS_VOWEL | ENDS_IN_VOWEL | IS_CLIPPED | STANDING,
)


@inline
def _facts_at(splitter: Splitter, index: int, first: int, past: int) -> int:
    return facts_about(splitter, splitter.passage.forms[index]) if first <= index < past else 0


@inline
def kind_of_stop(splitter: Splitter, index: int) -> int:
    text = text_of(splitter.words, splitter.passage.forms[index])
    last = text[len(text) - 1]
    if facts_about(splitter, splitter.passage.forms[index]) & SHAPE != SIGNS:
        return ABBREVIATION
    if last == STOP or last == _ELLIPSIS_END:
        return FULL_STOP if len(text) == 1 else ELLIPSIS
    return AT_COLON if last == COLON else AT_SEMICOLON if last == SEMICOLON else OTHER_STOP


@inline
def looks_abbreviated(facts: int) -> bool:
    is_cased = SMALL <= facts & SHAPE <= TITLE and not facts & ENDS_IN_VOWEL
    return is_cased and facts & IS_SHORT != 0 and (fact(facts, STANDING) < LISTED or not facts & HAS_VOWEL)


@inline
def _prior(kind: int, before: int, after: int, is_closed: bool) -> int:
    """In units of the log odds."""
    opens = after & SHAPE != SMALL and fact(after, NAMING) == NEVER_NAME and fact(after, OPENING) > 0
    if kind == AT_COLON or kind == AT_SEMICOLON:
        return -5
    if after & SHAPE == SMALL and (is_closed or before & SHAPE == CAPITALS):
        return NEVER  # as in `"Why?" he asked`, and in `Heinrich VIII. starb`
    if kind == FULL_STOP and before & (IS_CLIPPED | IS_SHORT) == IS_CLIPPED | IS_SHORT and not is_closed:
        return 2 if opens else -4
    if kind == ABBREVIATION or (kind == FULL_STOP and fact(before, LENGTH) == 1 and before & SHAPE == TITLE):
        return 1 if opens else -6
    if kind == FULL_STOP and looks_abbreviated(before) and not is_closed:
        return 3 if opens else -1 if after & SHAPE == TITLE or after & SHAPE == CAPITALS else -3
    if after & SHAPE == SMALL:
        return 1 if kind == FULL_STOP and before & SHAPE != NUMERAL else -3
    if after & SHAPE == NUMERAL and before & (SHAPE | IS_SHORT | ENDS_IN_VOWEL) == SMALL | IS_SHORT:
        return -1  # as in `art. 5`
    return 4 if kind == FULL_STOP else 2


@inline
def _is_in_brackets(splitter: Splitter, first: int, past: int) -> bool:
    marks = splitter.passage.marks
    for index in range(past - 1, max(first, past - _LONGEST_ASIDE) - 1, -1):
        if marks[index] & IS_BRACKET:
            return marks[index] & MAY_OPEN != 0
    return False


@inline
def _set(features: I32, number: int, kind: int, first: int, second: int) -> None:
    code = extend_hash(extend_hash(extend_hash(number * 8 + kind, first), first >> 32), second)
    features[number] = shift_right(times(extend_hash(code, second >> 32), SPREAD), 64 - WEIGHT_BITS)


@kernel
def _decide(splitter: Splitter, prior: int, start: int, following: int, is_stop: bool) -> bool:
    """By `splitter.features`. In training, also keep the case, with its places in the text."""
    if splitter.case_count * CASE_SIZE < len(splitter.cases):
        case = splitter.cases[splitter.case_count * CASE_SIZE :]
        copy(case, 0, splitter.features, 0, FEATURES)
        case[CASE_PRIOR], case[CASE_START], case[CASE_NEXT], case[CASE_IS_STOP] = prior, start, following, is_stop
        splitter.case_count += 1
    score = prior * STEPS_PER_UNIT
    for index in range(FEATURES):
        score += splitter.rules.weights[splitter.features[index]]
    return score > 0


@kernel
def ends_sentence(splitter: Splitter, first: int, stop: int, closers: int, following: int, past: int) -> bool:
    """The sentence has the words from `first` to `stop`. Its closing marks, from `closers`, end at `following`."""
    passage, features, kind = splitter.passage, splitter.features, kind_of_stop(splitter, stop)
    word = following
    while word + 1 < min(past, following + LOOKAHEAD - 1) and passage.marks[word] & (MAY_OPEN | IS_DASH):
        word += 1
    last = stop if kind == ABBREVIATION else stop - 1
    earlier, before = _facts_at(splitter, last - 1, first, past), _facts_at(splitter, last, first, past)
    after, later = _facts_at(splitter, word, first, past), _facts_at(splitter, word + 1, first, past)
    closer = _facts_at(splitter, following - 1, closers, past) & ITSELF
    opener = _facts_at(splitter, following, first, word) & ITSELF
    is_aside = _is_in_brackets(splitter, closers, following) or (
        closers == following and _is_in_brackets(splitter, first, stop)
    )
    shape, length = after & SHAPE, 64 - leading_zeros(min(stop - first, 32))
    _set(features, 0, kind, shape, 0)
    _set(features, 1, kind, closer | shape, opener)
    _set(features, 2, kind, before & (ITSELF | SHAPE), 0)
    _set(features, 3, kind, before & ITSELF, after & _AS_OPENER)
    _set(features, 4, kind, after & (ITSELF | SHAPE), 0)
    _set(features, 5, kind, before & (SHAPE | LENGTH), shape)
    _set(features, 6, kind, before & (_AS_ABBREVIATION | LENGTH | NAMING), 0)
    _set(features, 7, kind, before & _AS_ABBREVIATION, after & _AS_OPENER)
    _set(features, 8, kind, after & (_AS_OPENER | TAG | OPENING), before & IS_SHORT)
    _set(features, 9, kind, before & (SHAPE | TAG | IS_SHORT | ENDS_IN_VOWEL), after & _AS_OPENER)
    _set(features, 10, kind, earlier & ITSELF, before & (SHAPE | IS_SHORT))
    _set(features, 11, kind, earlier & (SHAPE | TAG), before & _AS_ABBREVIATION)
    _set(features, 12, kind, length, before & (SHAPE | IS_SHORT))
    _set(features, 13, kind, is_aside, closer != 0)
    _set(features, 14, kind, before & (SHAPE | LENGTH), after & (SHAPE | TAG))
    _set(features, 15, kind, before & (SHAPE | LENGTH | FREQUENCY | STANDING), 0)
    _set(features, 16, kind, after & _AS_OPENER | (closer != 0) << 32, later & (SHAPE | TAG))
    _set(features, 17, kind, before & _AS_ABBREVIATION | (earlier & SHAPE) << 32, after & (SHAPE | NAMING | STANDING))
    is_item_number = stop == first + 1 and before & (SHAPE | IS_SHORT) == NUMERAL | IS_SHORT
    prior = NEVER if is_item_number else _prior(kind, before, after, closer != 0)
    return _decide(splitter, prior, passage.ends[stop], passage.starts[following], True)


@kernel
def stays_whole(splitter: Splitter, first: int, index: int, following: int, past: int) -> bool:
    """For the contraction that starts with word `index`. The word `following` comes after it."""
    features, own = splitter.features, _facts_at(splitter, index, first, past)
    own = own & SHAPE ^ own & ITSELF ^ _facts_at(splitter, following - 1, first, past) >> 32 << 3
    earlier, before = _facts_at(splitter, index - 2, first, past), _facts_at(splitter, index - 1, first, past)
    after = _facts_at(splitter, following, first, past)
    for number in range(FEATURES):
        _set(features, number, CONTRACTION, own, 0)
    _set(features, 1, CONTRACTION, own, before & ITSELF)
    _set(features, 2, CONTRACTION, own, after & ITSELF)
    _set(features, 3, CONTRACTION, own, before & (TAG | SHAPE))
    _set(features, 4, CONTRACTION, own, after & (TAG | SHAPE))
    _set(features, 5, CONTRACTION, own ^ earlier & TAG, before & TAG)
    _set(features, 6, CONTRACTION, own ^ earlier & TAG, before & ITSELF)
    _set(features, 7, CONTRACTION, own ^ after & TAG, before & TAG)
    _set(features, 8, CONTRACTION, own ^ before & TAG, earlier & ITSELF)
    return _decide(splitter, -1, splitter.passage.starts[index], 0, False)
