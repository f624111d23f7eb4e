"""The kernel that lemmatizes Python's lists of words.

Only one thread runs it at a time, which is what lets threads share its cache.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, bytes_at, inspect_string
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, locked_entry
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import F32, I32, I64, Struct
from wordgrain.lemma.fast.kernels.caching import (
    COUNT,
    FIRST,
    FULL_COUNT,
    NO_RECORD,
    OWN_LEMMA,
    RECORD_SIZE,
    STRING,
    FormCache,
    Ranker,
    add_form,
    contender_of,
    is_full,
    record_at,
)
from wordgrain.lemma.fast.kernels.choosing import (
    choose_bundle,
    choose_lemma,
    locate_context,
    weigh_tags,
)
from wordgrain.lemma.fast.kernels.state import (
    DEEP_CONTEXT,
    MAX_CANDIDATES,
    STYLE,
    WIDE_CONTEXT,
)
from wordgrain.lemma.tags import NO_TAG

# Why `lemmatize_lists` stopped.
FINISHED, CACHE_FULL, NOT_A_LIST, NOT_A_WORD, CALL_FAILED = range(5)
# The contexts of this many words are described before any is scored. Each needs PLACES features at most.
WORDS_AHEAD, PLACES = 32, DEEP_CONTEXT + MAX_CANDIDATES * WIDE_CONTEXT


class Details(Struct):
    """For all the words of the sentences in turn. Any of these may be empty."""

    given_tags: I32
    forms: I64  # gets their records
    chances: F32  # gets a row of their contenders' chances
    bundles: I32  # gets their tags and features


@inline
def _find_slot(index: I64, code: int) -> int:
    """Where a form with this hash is, or would go."""
    slot = code & len(index) - 2
    while index[slot + 1] and index[slot] != code:
        slot = slot + 2 & len(index) - 2
    return slot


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
        slot = _find_slot(index, sentence[position])
        record = index[slot + 1]
        if record == NO_RECORD:
            if is_full(cache):
                return CACHE_FULL
            record = add_form(ranker, cache, objects.list_item(words, position))
            if record == NO_RECORD:
                return CALL_FAILED
            if record != OWN_LEMMA:
                index[slot], index[slot + 1] = sentence[position], record
        sentence[position] = record
        prefetch(cache.records, record * RECORD_SIZE)
        prefetch(cache.records, (record + 1) * RECORD_SIZE - 1)
    sentence[size] = sentence[size + 1] = 0
    return FINISHED


@inline
def _lemma_string(cache: FormCache, candidate: int) -> int:
    """The candidate as a Python string, or zero if there is no memory for one."""
    contender = contender_of(cache, candidate)
    if contender[STRING] == 0:
        text = cache.text[cache.text_bounds[candidate] : cache.text_bounds[candidate + 1]]
        contender[STRING] = objects.kept_in(cache.strings, objects.new_string(text))
    return contender[STRING]


@inline
def _given_tag(given_tags: I32, position: int) -> int:
    return given_tags[position] if len(given_tags) else NO_TAG


@inline
def _open_count(record: I64, given: int) -> int:
    return record[COUNT] if given == NO_TAG else record[FULL_COUNT]


@inline
def _prepare_words(ranker: Ranker, cache: FormCache, given_tags: I32, first: int, past: int, style: int) -> None:
    for position in range(first, past):
        record = record_at(cache, position)
        for index in range(record[COUNT]):
            prefetch(bytes_at(contender_of(cache, record[FIRST] + index)[STRING], 1), 0)
        count = _open_count(record, _given_tag(given_tags, position))
        if count > 1:
            prefetch(cache.scores, record[FIRST])
            locate_context(ranker, cache, position, count, style, cache.places[position % WORDS_AHEAD * PLACES :])


@inline
def _write_lemmas(
    ranker: Ranker, cache: FormCache, words: int, size: int, lemmas: int, details: Details, done: int
) -> int:
    """`done` words of earlier sentences have their details already."""
    style, given_tags = 0, details.given_tags[min(done, len(details.given_tags)) :]
    for position in range(size):
        record = record_at(cache, position)
        style |= record[STYLE]
        for index in range(record[COUNT]):
            prefetch(contender_of(cache, record[FIRST] + index), 0)
    for position in range(size):
        if position % WORDS_AHEAD == 0:
            _prepare_words(ranker, cache, given_tags, position, min(size, position + WORDS_AHEAD), style)
        record, places = record_at(cache, position), cache.places[position % WORDS_AHEAD * PLACES :]
        given = _given_tag(given_tags, position)
        count = _open_count(record, given)
        if ranker.evidence.has_tags and (count > 1 or len(details.bundles) > 0):
            weigh_tags(ranker, cache, position, style, given)
        best = choose_lemma(ranker, cache, record[FIRST], count, places) if count > 1 else 0
        lemma = _lemma_string(cache, record[FIRST] + best) if count else objects.list_item(words, position)
        if lemma == 0:
            return CALL_FAILED
        objects.hold(lemma)
        objects.give_to_list(lemmas, position, lemma)
        if len(details.forms):
            details.forms[done + position] = cache.sentence[position + 2]
            for index in range(max(count, 1)):
                details.chances[(done + position) * MAX_CANDIDATES + index] = cache.chances[index] if count > 1 else 1.0
        if len(details.bundles):
            details.bundles[done + position] = choose_bundle(ranker, cache, record, best)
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
            status = _write_lemmas(ranker, cache, words, size, lemmas, details, done)
            done += size
        if status == FINISHED and objects.append(results, lemmas) < 0:
            status = CALL_FAILED
        objects.release(lemmas)
        objects.release(words)
        if status != FINISHED:
            return status
    return FINISHED
