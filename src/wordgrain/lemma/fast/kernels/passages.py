"""The kernel that lemmatizes the splitter's passages. Each thread has a cache of its own, so none waits for another."""

from wordgrain.io.kernels.utf8 import read_character, write_character
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import F32, Bytes, Struct
from wordgrain.lemma.fast.kernels.caching import (
    HANDLE,
    IS_SEEN,
    NO_RECORD,
    RECORD_SIZE,
    FormCache,
    Ranker,
    add_form,
    contender_of,
    is_full,
    record_at,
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
from wordgrain.lemma.text.kernels.words import add_word, text_of

_DROPPED = ord(DROPPED)


class Progress(Struct):
    done: int  # words of the passage
    trust: F32  # see `Network.trust`
    draft: Bytes


@kernel
def _add_word(ranker: Ranker, cache: FormCache, words: Words, form: int) -> int:
    text, word = text_of(words, words.spellings[form] or form), cache.analysis.word
    at = length = count = 0
    while at < len(text) and count <= MAX_WORD:
        point, at = read_character(text, at)
        word[length], count = plain(ranker.evidence.characters, point), count + 1
        length += word[length] != _DROPPED
    return add_form(ranker, cache, count if count > MAX_WORD else length)


@inline
def _find_forms(ranker: Ranker, cache: FormCache, words: Words, passage: Passage, first: int, size: int) -> bool:
    """Return whether the cache had room."""
    if size + 4 > len(cache.sentence):
        return False
    for position in range(size):
        form, is_verb = passage.forms[first + position], passage.marks[first + position] & IS_VERB
        if words.records[form] == NO_RECORD:
            if is_full(cache):
                return False
            words.records[form] = _add_word(ranker, cache, words, form)
        cache.sentence[position + 2] = record = words.records[form]
        cache.given_tags[position] = VERB if is_verb and ranker.evidence.has_tags else NO_TAG
        prefetch(cache.records, record * RECORD_SIZE)
        prefetch(cache.records, (record + 1) * RECORD_SIZE - 1)
    return True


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
            contender = contender_of(cache, choice)
            if contender[HANDLE] == 0:
                contender[HANDLE] = _add_lemma(ranker, cache, words, choice, progress.draft)
            passage.lemmas[at] = contender[HANDLE]
        passage.seen[at] = record_at(cache, position)[IS_SEEN]
        passage.confidences[at] *= progress.trust[passage.seen[at]]


@entry
def lemmatize_passage(
    ranker: Ranker, cache: FormCache, words: Words, passage: Passage, details: Details, progress: Progress
) -> int:
    """Go on from `progress.done`. The arrays of `details` are the passage's."""
    while progress.done < passage.count:
        size = 1
        while progress.done + size < passage.count and not passage.marks[progress.done + size] & STARTS_SENTENCE:
            size += 1
        if not _find_forms(ranker, cache, words, passage, progress.done, size):
            return CACHE_FULL
        choose_words(ranker, cache, size, details, progress.done)
        _write_lemmas(ranker, cache, words, passage, progress, size)
        if words.is_short:
            return WORDS_FULL
        progress.done += size
    progress.done = 0
    return FINISHED
