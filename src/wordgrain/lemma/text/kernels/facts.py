"""What the decisions about sentences know of a word, packed into one number that is worked out once."""

from wordgrain.io.kernels.utf8 import read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import trailing_zeros
from wordgrain.jit.memory import I64, U32, Bytes
from wordgrain.lemma.tags import ADJ, NO_TAG, PROPN
from wordgrain.lemma.text.kernels.characters import IS_DIGIT, IS_LETTER, has_flag, is_capital, is_small
from wordgrain.lemma.text.kernels.knowledge import (
    ALL,
    CAPITALIZED,
    COMMONEST_TAG,
    LISTED_AS_CLIPPED,
    LISTED_AS_COMMON,
    LISTED_AS_NAME,
    LISTED_TAGS,
    NAMES,
    as_listed,
    as_trained,
    field_of,
    fold_token,
    frequency_of,
    rule_for,
    short_code,
)
from wordgrain.lemma.text.kernels.state import ABBREVIATION, LONGEST_TOKEN, Splitter
from wordgrain.lemma.text.kernels.tokens import STOP, UNDERSCORE, is_among
from wordgrain.lemma.text.kernels.words import text_of

# The fields, each as its mask. The high half of the number stands for the word itself, in lower case.
SHAPE, LENGTH, STANDING, NAMING = 7, 7 << 3, 3 << 6, 3 << 8
OPENING = 3 << 10  # how often it has a capital without being a name, which is how often it opens a sentence
HAS_VOWEL, IS_GRAMMAR, IS_SHORT = 1 << 12, 1 << 13, 1 << 14
IS_CLIPPED = 1 << 24  # The conventions or the lexicon have it as an abbreviation.
TAG, FREQUENCY, ENDS_IN_VOWEL, ITSELF = 31 << 15, 7 << 20, 1 << 23, -1 << 32
# The values of SHAPE. No word has the first.
NO_WORD, SMALL, TITLE, CAPITALS, NUMERAL, SIGNS, UNCASED = range(7)
# STANDING: nothing is known; only its frequency; the lexicon has it; training has it more than once.
UNKNOWN, FREQUENT, LISTED, TRAINED = range(4)
# NAMING: whether its lemma has a capital.
MAYBE_NAME, NEVER_NAME, SOMETIMES_NAME, MOSTLY_NAME = range(4)

_VOWELS = tuple(map(ord, "aeiouyаеиоуыэюя"))
_FIRST_ACCENTED, _FIRST_CYRILLIC, _LAST_CYRILLIC = 0xC0, ord("а"), ord("я")
_LONGEST_SHORT = 4


@inline
def fact(facts: int, field: int) -> int:
    return (facts & field) >> trailing_zeros(field)


@inline
def _with(field: int, value: int) -> int:
    return min(value, field >> trailing_zeros(field)) << trailing_zeros(field)


@inline
def _shape(characters: I64, text: Bytes, start: int, end: int) -> int:
    first, at = read_character(text, start)
    if not has_flag(characters, first, IS_LETTER):
        return NUMERAL if has_flag(characters, first, IS_DIGIT) else SIGNS
    if is_capital(characters, first):
        return CAPITALS if at < end and is_capital(characters, read_character(text, at)[0]) else TITLE
    return SMALL if is_small(characters, first) else UNCASED


@inline
def has_vowel(word: U32) -> bool:
    """Only for the basic Latin and Cyrillic letters. Any other counts as a vowel."""
    is_found = False
    for at in range(len(word)):
        is_found |= word[at] >= _FIRST_ACCENTED and not _FIRST_CYRILLIC <= word[at] <= _LAST_CYRILLIC
        is_found |= is_among(word[at], _VOWELS)
    return is_found


@inline
def _from_training(trained: int) -> int:
    tokens, names, tag = field_of(trained, ALL), field_of(trained, NAMES), field_of(trained, COMMONEST_TAG)
    naming = NEVER_NAME if 20 * names < tokens else MOSTLY_NAME if 4 * names > 3 * tokens else SOMETIMES_NAME
    opening = field_of(trained, CAPITALIZED)
    share = (opening > 1) + (20 * opening > tokens and opening > 2) + (5 * opening > tokens and opening > 4)
    return _with(STANDING, TRAINED) | _with(NAMING, naming) | _with(OPENING, share) | _with(TAG, tag)


@inline
def _from_lexicon(listed: int) -> int:
    naming = SOMETIMES_NAME if listed & LISTED_AS_COMMON else MOSTLY_NAME
    naming = naming if listed & (LISTED_AS_NAME | 1 << PROPN) else NEVER_NAME
    return _with(STANDING, LISTED) | _with(NAMING, naming) | _with(TAG, trailing_zeros(listed & LISTED_TAGS))


@kernel
def _find_facts(splitter: Splitter, word: int) -> int:
    knowledge, text, start = splitter.knowledge, text_of(splitter.words, word), 0
    if len(text) == 0 or len(text) > LONGEST_TOKEN:
        return SIGNS
    start += text[0] == UNDERSCORE and len(text) > 1
    length = fold_token(knowledge.characters, text, start, len(text), splitter.folded, splitter.places)
    folded, shape = splitter.folded[:length], _shape(knowledge.characters, text, start, len(text))
    trained, listed, level = (
        as_trained(knowledge, folded),
        as_listed(knowledge, folded),
        frequency_of(knowledge, folded),
    )
    # In training, each word of the text has been seen at least once. So once must count as never.
    if field_of(trained, ALL) > 1:
        facts = _from_training(trained)
    else:
        facts = (
            _from_lexicon(listed) if listed else _with(STANDING, FREQUENT if level else UNKNOWN) | _with(TAG, NO_TAG)
        )
    tag = fact(facts, TAG)
    facts |= _with(IS_GRAMMAR, tag > ADJ and tag != PROPN and tag != NO_TAG) | _with(HAS_VOWEL, has_vowel(folded))
    facts |= _with(LENGTH, length) | _with(IS_SHORT, length <= _LONGEST_SHORT) | _with(FREQUENCY, level // 2)
    facts |= _with(ENDS_IN_VOWEL, has_vowel(folded[max(length - 1, 0) :]))
    splitter.folded[length] = STOP
    is_clipped = listed & LISTED_AS_CLIPPED or rule_for(splitter, ABBREVIATION, splitter.folded[: length + 1])
    facts |= _with(IS_CLIPPED, is_clipped != 0)
    return facts | shape | short_code(folded) << 32


@inline
def facts_about(splitter: Splitter, word: int) -> int:
    if splitter.words.facts[word] == 0:
        splitter.words.facts[word] = _find_facts(splitter, word)
    return splitter.words.facts[word]
