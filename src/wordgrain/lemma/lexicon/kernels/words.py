"""Facts about words, in a hash table that stores 14 bits of each word's hash and not the word.

So about one absent word in a thousand gets the facts of another. That is noise which the engine learns to live with.
From its lowest bits, an entry has the word's own frequency; as a lemma, the frequency of all its forms, a bit for
each part of speech, and whether it is written with a capital; and the hash.
"""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.hashing import LOW_HALF, SPREAD, hash_text
from wordgrain.jit.machine import fold_product, prefetch, shift_right
from wordgrain.jit.memory import I64, U32

# A frequency is twice the Zipf value, from 1 to LEVELS - 1. Zero means that it is not known.
LEVELS = 16
LEMMA_LEVEL_SHIFT, PARTS_SHIFT, IS_CAPITAL = 4, 8, 1 << 14
PARTS = 6  # the first five of `tags.UPOS`, and one bit for all others
_CHECK_SHIFT, _CHECK_BITS = 16, 14


@inline
def own_level(facts: int) -> int:
    return facts & LEVELS - 1


@inline
def lemma_level(facts: int) -> int:
    return facts >> LEMMA_LEVEL_SHIFT & LEVELS - 1


@inline
def lemma_parts(facts: int) -> int:
    """A bit for each part of speech that the word is a lemma of."""
    return facts >> PARTS_SHIFT & (1 << PARTS) - 1


@inline
def _home(words: U32, code: int) -> tuple[int, int]:
    """Where the search for a word starts, and the part of its hash that its entry has."""
    key = fold_product(code, SPREAD)
    return (key & LOW_HALF) * len(words) >> 32, max(shift_right(key, 64 - _CHECK_BITS), 1)


@inline
def fetch_facts(words: U32, code: int) -> None:
    if len(words):
        prefetch(words, _home(words, code)[0])


@inline
def _find_slot(words: U32, code: int) -> int:
    slot, check = _home(words, code)
    while words[slot] and words[slot] >> _CHECK_SHIFT != check:
        slot = slot + 1 if slot + 1 < len(words) else 0
    return slot


@inline
def facts_of(words: U32, code: int) -> int:
    """Those of the word with this `hash_text`, or zero."""
    return words[_find_slot(words, code)] & (1 << _CHECK_SHIFT) - 1 if len(words) else 0


@entry
def add_words(words: U32, text: U32, bounds: I64, facts: I64) -> None:
    """The table must have more slots than words. Where two share an entry, the first keeps it."""
    for index in range(len(facts)):
        code = hash_text(text[bounds[index] : bounds[index + 1]])
        slot = _find_slot(words, code)
        words[slot] = words[slot] or _home(words, code)[1] << _CHECK_SHIFT | facts[index]


@entry
def find_all_facts(words: U32, text: U32, bounds: I64, found: I64) -> None:
    for index in range(len(found)):
        found[index] = facts_of(words, hash_text(text[bounds[index] : bounds[index + 1]]))
