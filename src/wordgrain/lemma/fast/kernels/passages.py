"""The kernel that lemmatizes the splitter's passages. Each thread has a cache of its own, so none waits for another."""

from wordgrain.io.kernels.utf8 import read_character, write_character
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import hash_text
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import Bytes, Struct
from wordgrain.lemma.fast.kernels.caching import (
    FIRST_SHIFT,
    NO_RECORD,
    NUMBER_MASK,
    OWN_LEMMA,
    RECORD_SIZE,
    SPELLING,
    FormCache,
    Ranker,
    add_form,
    is_full,
    summary_of,
)
from wordgrain.lemma.fast.kernels.sentence import (
    CACHE_FULL,
    FINISHED,
    NO_CANDIDATE,
    WORDS_FULL,
    Details,
    candidate_text,
    choose_words,
)
from wordgrain.lemma.fast.kernels.state import MAX_WORD
from wordgrain.lemma.tags import NO_TAG, VERB
from wordgrain.lemma.text.kernels.characters import DROPPED, plain
from wordgrain.lemma.text.kernels.state import IS_VERB, STARTS_SENTENCE, Passage, Words
from wordgrain.lemma.text.kernels.words import add_word, find_slot, text_of

_DROPPED = ord(DROPPED)
_WORDS_AHEAD = 24


class Progress(Struct):
    done: int  # words of the passage
    draft: Bytes


@entry
def index_inherited(cache: FormCache) -> None:
    """Enter into the cache's index the forms that it has been given from another."""
    for number in range(OWN_LEMMA + 1, cache.forms):
        spelling = cache.records[number * RECORD_SIZE + SPELLING]
        slot = find_slot(cache.index, spelling)
        cache.index[slot], cache.index[slot + 1] = spelling, summary_of(cache, number)


@kernel
def _add_word(ranker: Ranker, cache: FormCache, words: Words, form: int) -> int:
    text, word = text_of(words, words.spellings[form] or form), cache.analysis.word
    at = length = count = 0
    while at < len(text) and count <= MAX_WORD:
        point, at = read_character(text, at)
        word[length], count = plain(ranker.evidence.characters, point), count + 1
        length += word[length] != _DROPPED
    if count > MAX_WORD:
        return OWN_LEMMA
    return cache.index[find_slot(cache.index, hash_text(word[:length])) + 1] or add_form(ranker, cache, length)


@inline
def _add_new_forms(ranker: Ranker, cache: FormCache, words: Words, passage: Passage, first: int) -> int:
    """All in a row, while the tables that they need are at hand. Return the first word that found no room."""
    for index in range(first, passage.count):
        form = passage.forms[index]
        prefetch(words.summaries, passage.forms[min(index + _WORDS_AHEAD, passage.count - 1)])
        if words.summaries[form] == NO_RECORD:
            if is_full(cache):
                return index
            words.summaries[form] = _add_word(ranker, cache, words, form)
    return passage.count


@inline
def _take_sentence(ranker: Ranker, cache: FormCache, words: Words, passage: Passage, first: int, size: int) -> None:
    for position in range(size):
        form, is_verb = passage.forms[first + position], passage.marks[first + position] & IS_VERB
        cache.sentence[position + 2] = words.summaries[form]
        cache.given_tags[position] = VERB if is_verb and ranker.evidence.has_tags else NO_TAG
        prefetch(cache.handles, words.summaries[form] >> FIRST_SHIFT & NUMBER_MASK)


@kernel
def _add_lemma(ranker: Ranker, cache: FormCache, words: Words, candidate: int, draft: Bytes) -> int:
    text, size = candidate_text(cache, candidate), 0
    for at in range(len(text)):
        size = write_character(draft, size, text[at])
    return add_word(words, ranker.evidence.characters, draft, 0, size)


@inline
def _write_lemmas(
    ranker: Ranker, cache: FormCache, words: Words, passage: Passage, progress: Progress, size: int
) -> None:
    for position in range(size):
        choice, at = cache.choices[position], progress.done + position
        if choice == NO_CANDIDATE:
            passage.lemmas[at] = passage.forms[at]
        else:
            if cache.handles[choice] == 0:
                cache.handles[choice] = _add_lemma(ranker, cache, words, choice, progress.draft)
            passage.lemmas[at] = cache.handles[choice]


@entry
def lemmatize_passage(
    ranker: Ranker, cache: FormCache, words: Words, passage: Passage, details: Details, progress: Progress
) -> int:
    """Go on from `progress.done`. The arrays of `details` are the passage's."""
    ready = _add_new_forms(ranker, cache, words, passage, progress.done)
    while progress.done < passage.count:
        size = 1
        while progress.done + size < passage.count and not passage.marks[progress.done + size] & STARTS_SENTENCE:
            size += 1
        if progress.done + size > ready or size + 4 > len(cache.sentence):
            return CACHE_FULL
        _take_sentence(ranker, cache, words, passage, progress.done, size)
        choose_words(ranker, cache, size, details, progress.done)
        _write_lemmas(ranker, cache, words, passage, progress, size)
        if words.is_short:
            return WORDS_FULL
        progress.done += size
    progress.done = 0
    return FINISHED
