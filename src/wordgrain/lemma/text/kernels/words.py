"""Numbering the distinct words."""

from wordgrain.io.kernels.utf8 import read_character
from wordgrain.io.packed import SPARE_BYTES
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import SPREAD
from wordgrain.jit.machine import copy, fold_product, load_first_bytes, times
from wordgrain.jit.memory import I32, I64, Bytes
from wordgrain.lemma.text.kernels.characters import IS_TYPESET, MAY_COMPOSE, has_flag
from wordgrain.lemma.text.kernels.state import Words

AS_WORD, AS_RUN, _THIRD_SECRET, SECRETS = range(4)
_UNDERSCORE = ord("_")


@inline
def secret_hash(words: Words, text: Bytes, start: int, end: int, role: int) -> int:
    """A hash that is never zero. SPARE_BYTES past the end must be readable."""
    state = words.secrets[role] + times(end - start, SPREAD)
    while True:
        low, high = load_first_bytes(text, start, min(end - start, SPARE_BYTES))
        state, start = fold_product(low ^ words.secrets[_THIRD_SECRET], high ^ state), start + SPARE_BYTES
        if start >= end:
            return fold_product(state, SPREAD) | 1


@inline
def find_slot(index: I64, code: int) -> int:
    """In a table of pairs whose size is a power of two: where a key is, or would go. No key is zero."""
    slot = code & len(index) - 2
    while index[slot] and index[slot] != code:
        slot = slot + 2 & len(index) - 2
    return slot


@inline
def has_room_for_key(words: Words) -> bool:
    return 4 * words.keys_used < len(words.index)


@inline
def text_of(words: Words, word: int) -> Bytes:
    return words.text[words.bounds[word] : words.bounds[word + 1]]


@inline
def _is_unusual(characters: I64, text: Bytes, start: int, end: int) -> bool:
    is_unusual, at = end > start and (text[start] == _UNDERSCORE or text[end - 1] == _UNDERSCORE), start
    while at < end:
        point, at = read_character(text, at)
        is_unusual |= has_flag(characters, point, MAY_COMPOSE | IS_TYPESET)
    return is_unusual


@kernel
def _add_keyed(words: Words, characters: I64, text: Bytes, start: int, end: int, code: int) -> int:
    slot, word = find_slot(words.index, code), words.count
    if words.index[slot]:
        return words.index[slot + 1]
    size = words.bounds[word] + end - start
    if word == len(words.facts) or size + SPARE_BYTES > len(words.text) or not has_room_for_key(words):
        words.is_short = True
        return 0
    copy(words.text, words.bounds[word], text, start, end - start)
    words.index[slot], words.index[slot + 1], words.bounds[word + 1] = code, word, size
    words.are_unusual[word] = _is_unusual(characters, text, start, end)
    words.unusual_count += words.are_unusual[word]
    words.count, words.keys_used = word + 1, words.keys_used + 1
    return word


@inline
def add_word(words: Words, characters: I64, text: Bytes, start: int, end: int) -> int:
    """The number of text[start:end]. If it is new and does not fit, set `is_short` and return zero."""
    return _add_keyed(words, characters, text, start, end, secret_hash(words, text, start, end, AS_WORD))


@inline
def add_twin(words: Words, characters: I64, word: int, spelling: int) -> int:
    """Another number for a word's text, under which the engine sees the word `spelling`."""
    code = fold_product(word << 32 | spelling, words.secrets[_THIRD_SECRET] | 1) | 1
    twin = _add_keyed(words, characters, words.text, words.bounds[word], words.bounds[word + 1], code)
    words.spellings[twin] = spelling if twin else 0
    return twin


@entry
def add_packed_words(words: Words, characters: I64, text: Bytes, bounds: I64, numbers: I32) -> None:
    for index in range(len(numbers)):
        numbers[index] = add_word(words, characters, text, bounds[index], bounds[index + 1])


@entry
def move_keys(old: I64, new: I64) -> None:
    for slot in range(0, len(old), 2):
        if old[slot]:
            to = find_slot(new, old[slot])
            new[to], new[to + 1] = old[slot], old[slot + 1]
