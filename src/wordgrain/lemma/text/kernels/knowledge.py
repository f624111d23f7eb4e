"""Looking a word up: in the rules, among the words of training, and in the lexicon. All keys are *folded*, which
means in lower case and with plain characters."""

from wordgrain.io.kernels.utf8 import read_character
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import LOW_HALF, SPREAD, hash_text
from wordgrain.jit.machine import fold_product, prefetch
from wordgrain.jit.memory import I32, I64, U32, Bytes, Struct
from wordgrain.lemma.lexicon.kernels.automaton import find_readings
from wordgrain.lemma.lexicon.kernels.state import (
    ADDED_LENGTH,
    CUT_END,
    IS_LAST,
    MOST_READINGS,
    NOT_LISTED,
    READING_SIZE,
    TAG,
    TAG_IS_CAPITAL,
    TAG_SIZE,
    TAG_UPOS,
)
from wordgrain.lemma.lexicon.kernels.words import facts_of, own_level
from wordgrain.lemma.tags import NO_TAG
from wordgrain.lemma.text.kernels.characters import DROPPED, is_capital, lower, plain
from wordgrain.lemma.text.kernels.state import EXACT_ENTRY, Knowledge, Splitter
from wordgrain.lemma.text.kernels.words import find_slot

APOSTROPHE, HYPHEN, SOFT_HYPHEN = map(ord, "'-\xad")
_CURLY_APOSTROPHE, _HYPHENS, _DROPPED = ord("’"), (ord("‐"), ord("‑")), ord(DROPPED)

# A value of `Knowledge.trained` has four counts of tokens: all, those of names, other capitalized ones, and those
# with the commonest part of speech. Then comes that part of speech, and a bit that is always set.
ALL, NAMES, CAPITALIZED, COMMONEST, COMMONEST_TAG, _IS_PRESENT = range(0, 66, 11)
_MOST = (1 << NAMES) - 1
# The lexicon's word on a form has a bit for each part of speech, and then these.
LISTED_AS_NAME, LISTED_AS_COMMON = 1 << NO_TAG + 1, 1 << NO_TAG + 2
LISTED_AS_CLIPPED = 1 << NO_TAG + 3  # It is the start of a much longer lemma, as `prof` is.
_FEWEST_CLIPPED = 3
LISTED_TAGS = LISTED_AS_NAME - 1


class TrainedWords(Struct):
    """Forms or lemmas of training. One may stand several times, with other tags. A negative count leaves it out."""

    text: U32
    bounds: I64
    counts: I32
    tags: I32
    are_names: I32
    codes: I64  # scratch


@inline
def fold(characters: I64, point: int) -> int:
    point = lower(characters, plain(characters, point))
    if point == _HYPHENS[0] or point == _HYPHENS[1]:
        return HYPHEN
    return APOSTROPHE if point == _CURLY_APOSTROPHE else point


@inline
def _is_dropped(folded: int) -> bool:
    return folded == _DROPPED or folded == SOFT_HYPHEN


@kernel
def fold_token(characters: I64, text: Bytes, start: int, end: int, folded: U32, places: I64) -> int:
    """Fill `folded` and `places` with a token of at most LONGEST_TOKEN bytes, and return its length."""
    length, at = 0, start
    while at < end:
        places[length] = at
        point, at = read_character(text, at)
        folded[length] = fold(characters, point)
        length += not _is_dropped(folded[length])
    places[0], places[length] = start, end
    return length


@inline
def _key(kind: int, word: U32) -> int:
    return fold_product(hash_text(word) + kind, SPREAD) | 1


@inline
def _fold_key(characters: I64, kind: int, word: U32, scratch: U32) -> int:
    length = 0
    for at in range(min(len(word), len(scratch))):
        scratch[length] = word[at] if kind == EXACT_ENTRY else fold(characters, word[at])
        length += not _is_dropped(scratch[length])
    return _key(kind, scratch[:length])


@entry
def add_rules(keys: I64, characters: I64, kind: int, text: U32, bounds: I64, values: I64, scratch: U32) -> None:
    for index in range(len(values)):
        code = _fold_key(characters, kind, text[bounds[index] : bounds[index + 1]], scratch)
        slot = find_slot(keys, code)
        keys[slot], keys[slot + 1] = code, values[index]


@kernel
def rule_for(splitter: Splitter, kind: int, word: U32) -> int:
    """The value of a rule, or zero if there is none."""
    return splitter.rules.keys[find_slot(splitter.rules.keys, _key(kind, word)) + 1]


@inline
def field_of(trained: int, field: int) -> int:
    return trained >> field & _MOST


@inline
def _increased(trained: int, field: int, count: int) -> int:
    return trained + (min(count, _MOST - field_of(trained, field)) << field)


@entry
def add_trained_words(table: I64, characters: I64, words: TrainedWords, scratch: U32) -> None:
    for index in range(len(words.counts)):
        words.codes[index] = _fold_key(
            characters, 0, words.text[words.bounds[index] : words.bounds[index + 1]], scratch
        )
    for index in range(len(words.counts)):
        prefetch(table, words.codes[min(index + 8, len(words.counts) - 1)] & len(table) - 2)
        slot, count = find_slot(table, words.codes[index]), min(words.counts[index], _MOST)
        if count < 0:
            continue
        value = _increased(table[slot + 1], ALL, count)
        if words.are_names[index]:
            value = _increased(value, NAMES, count)
        elif is_capital(characters, words.text[words.bounds[index]]):
            value = _increased(value, CAPITALIZED, count)
        if table[slot] == 0 or count > field_of(value, COMMONEST):
            value = value & (1 << COMMONEST) - 1 | count << COMMONEST | words.tags[index] << COMMONEST_TAG
        table[slot], table[slot + 1] = words.codes[index], value | 1 << _IS_PRESENT


@kernel
def as_trained(knowledge: Knowledge, word: U32) -> int:
    """What training has counted for a folded form or lemma, or zero if it has neither."""
    return knowledge.trained[find_slot(knowledge.trained, _key(0, word)) + 1]


@inline
def trained_tokens(knowledge: Knowledge, word: U32) -> int:
    """How often training had a folded word as a form."""
    return field_of(as_trained(knowledge, word), ALL)


@kernel
def as_listed(knowledge: Knowledge, word: U32) -> int:
    """The lexicon's word on a folded form, or zero if it lacks the form."""
    lexicon, listed = knowledge.lexicon, 0
    first = find_readings(lexicon, word) if len(lexicon.arcs) else NOT_LISTED
    for index in range(0 if first == NOT_LISTED else MOST_READINGS):
        reading = lexicon.readings[(first + index) * READING_SIZE :]
        tag = lexicon.tags[reading[TAG] * TAG_SIZE :]
        listed |= 1 << tag[TAG_UPOS] | (LISTED_AS_NAME if tag[TAG_IS_CAPITAL] else LISTED_AS_COMMON)
        listed |= LISTED_AS_CLIPPED * (reading[CUT_END] == 0 and reading[ADDED_LENGTH] >= _FEWEST_CLIPPED)
        if reading[IS_LAST]:
            break
    return listed


@inline
def frequency_of(knowledge: Knowledge, word: U32) -> int:
    """Twice the Zipf frequency of a folded form, or zero if that is not known."""
    return own_level(facts_of(knowledge.lexicon.words, hash_text(word)))


@inline
def is_known(knowledge: Knowledge, word: U32) -> bool:
    return as_trained(knowledge, word) != 0 or as_listed(knowledge, word) != 0


@inline
def short_code(word: U32) -> int:
    return _key(0, word) >> 32 & LOW_HALF
