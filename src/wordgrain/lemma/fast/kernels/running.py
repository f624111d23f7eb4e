"""The kernel that lemmatizes Python's lists of words.

Only one thread runs it at a time, which is what lets threads share its cache.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, bytes_at, character_at, inspect_string
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import U32
from wordgrain.lemma.fast.kernels.caching import (
    FIRST_SHIFT,
    NO_RECORD,
    NUMBER_MASK,
    OWN_LEMMA,
    FormCache,
    Ranker,
    add_form,
    is_full,
)
from wordgrain.lemma.fast.kernels.sentence import (
    CACHE_FULL,
    CALL_FAILED,
    FINISHED,
    NO_CANDIDATE,
    NOT_A_LIST,
    NOT_A_WORD,
    Details,
    candidate_text,
    choose_words,
)
from wordgrain.lemma.fast.kernels.state import MAX_WORD, Evidence
from wordgrain.lemma.tags import NO_TAG
from wordgrain.lemma.text.kernels.characters import DROPPED, IS_TYPESET, MAY_COMPOSE, has_flag, plain
from wordgrain.lemma.text.kernels.words import find_slot

_DROPPED = ord(DROPPED)


@inline
def _read_word(evidence: Evidence, word: U32, string: int) -> tuple[int, bool]:
    """Copy a string in its plain form. Return its length, and whether it might have to be normalized first."""
    address, length, storage = inspect_string(string)
    count, is_unusual = 0, False
    for index in range(min(length, len(word))):
        point = character_at(address, length, storage, index)
        word[count] = plain(evidence.characters, point)
        count += word[count] != _DROPPED
        is_unusual |= has_flag(evidence.characters, point, MAY_COMPOSE | IS_TYPESET)
    return length if length > MAX_WORD else count, is_unusual and length <= 4 * MAX_WORD


@kernel
def _add_string(ranker: Ranker, cache: FormCache, string: int) -> int:
    """The summary of a new form, or NO_RECORD if a call to Python has failed."""
    length, is_unusual = _read_word(ranker.evidence, cache.analysis.word, string)
    if is_unusual:
        respelled = objects.call_with(ranker.respell, string)
        normalized = objects.call_with(ranker.normalize, respelled) if respelled else 0
        objects.release(respelled)
        if normalized == 0:
            return NO_RECORD
        length = _read_word(ranker.evidence, cache.analysis.word, normalized)[0]
        objects.release(normalized)
    return add_form(ranker, cache, length)


@inline
def _find_forms(ranker: Ranker, cache: FormCache, words: int, size: int) -> int:
    """Each pass fetches what the next will read, so that the words' waits for memory overlap."""
    if size + 4 > len(cache.sentence):
        return CACHE_FULL
    index, sentence = cache.index, cache.sentence[2:]
    for position in range(size):
        string = objects.list_item(words, position)
        _, length, storage = inspect_string(string)
        if storage == NOT_A_STRING:
            return NOT_A_WORD
        # Python hashes the stored bytes, and those of "of" are also those of "景".
        sentence[position] = objects.string_hash(string) ^ length
        prefetch(index, sentence[position] & len(index) - 2)
    for position in range(size):
        slot = find_slot(index, sentence[position])
        summary = index[slot + 1]
        if summary == NO_RECORD:
            if is_full(cache):
                return CACHE_FULL
            summary = _add_string(ranker, cache, objects.list_item(words, position))
            if summary == NO_RECORD:
                return CALL_FAILED
            if summary != OWN_LEMMA:
                index[slot], index[slot + 1] = sentence[position], summary
        sentence[position] = summary
        prefetch(cache.handles, summary >> FIRST_SHIFT & NUMBER_MASK)
    return FINISHED


@inline
def _lemma_string(cache: FormCache, candidate: int) -> int:
    """The candidate as a Python string, or zero if there is no memory for one."""
    if cache.handles[candidate] == 0:
        cache.handles[candidate] = objects.kept_in(cache.strings, objects.new_string(candidate_text(cache, candidate)))
    return cache.handles[candidate]


@inline
def _write_lemmas(cache: FormCache, words: int, size: int, lemmas: int) -> int:
    for position in range(size):
        prefetch(bytes_at(cache.handles[max(cache.choices[position], 0)], 1), 0)
    for position in range(size):
        choice = cache.choices[position]
        lemma = objects.list_item(words, position) if choice == NO_CANDIDATE else _lemma_string(cache, choice)
        if lemma == 0:
            return CALL_FAILED
        objects.hold(lemma)
        objects.give_to_list(lemmas, position, lemma)
    return FINISHED


@locked_entry
def lemmatize_lists(ranker: Ranker, cache: FormCache, sentences: int, results: int, details: Details) -> int:
    """Append a list of lemmas to `results` for each sentence that has none yet."""
    done = 0
    while objects.list_size(results) < objects.list_size(sentences):
        words = objects.list_item(sentences, objects.list_size(results))
        size = objects.list_size(words)
        if size < 0:
            objects.clear_error()
            return NOT_A_LIST
        # Making a list may collect garbage, and so let other threads run: the scratch is used only afterwards.
        objects.hold(words)
        lemmas = objects.new_list(size)
        if lemmas == 0:
            objects.release(words)
            return CALL_FAILED
        status = _find_forms(ranker, cache, words, size) if size == objects.list_size(words) else NOT_A_LIST
        if status == FINISHED:
            for position in range(size):
                cache.given_tags[position] = details.given_tags[done + position] if len(details.given_tags) else NO_TAG
            choose_words(ranker, cache, size, details, done)
            status, done = _write_lemmas(cache, words, size, lemmas), done + size
        if status == FINISHED and objects.append(results, lemmas) < 0:
            status = CALL_FAILED
        objects.release(lemmas)
        objects.release(words)
        if status != FINISHED:
            return status
    return FINISHED
