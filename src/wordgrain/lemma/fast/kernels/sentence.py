"""Choosing the lemmas of the sentence whose records are in `cache.sentence`."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import F32, I8, I32, I64, U32, Struct
from wordgrain.lemma.fast.kernels.caching import (
    CONTENDER_SIZE,
    COUNT,
    FIRST,
    FIRST_SHIFT,
    FULL_COUNT,
    IS_OPEN,
    NUMBER_MASK,
    OWN_LEMMA,
    RECORD_SIZE,
    STYLE_MASK,
    STYLE_SHIFT,
    WAS_SEEN,
    FormCache,
    Ranker,
    contender_of,
    number_at,
    record_at,
)
from wordgrain.lemma.fast.kernels.choosing import choose_bundle, choose_lemma, fetch_window, locate_context, weigh_tags
from wordgrain.lemma.fast.kernels.state import DEEP_CONTEXT, MAX_CANDIDATES, WIDE_CONTEXT
from wordgrain.lemma.tags import NO_TAG

# Why a kernel that goes through sentences has stopped.
FINISHED, CACHE_FULL, WORDS_FULL, NOT_A_LIST, NOT_A_WORD, CALL_FAILED = range(6)
NO_CANDIDATE, NO_CHANCE = -1, -1.0
# The contexts of this many words are described before any is scored. Each needs PLACES features at most.
WORDS_AHEAD, PLACES = 32, DEEP_CONTEXT + MAX_CANDIDATES * WIDE_CONTEXT


class Details(Struct):
    """For all the words of the sentences in turn. Any of these may be empty."""

    given_tags: I32
    confidences: F32  # gets the chance of the best contender
    seen: I8  # with `confidences`, gets whether training had the form
    forms: I64  # gets their records
    chances: F32  # with `forms` and `confidences`, gets a row with those of all contenders, and then NO_CHANCE
    bundles: I32  # gets their tags and features
    bundle_rows: I32  # with `bundles`, gets a row with those that would go with each contender


@inline
def candidate_text(cache: FormCache, candidate: int) -> U32:
    return cache.text[cache.text_bounds[candidate] : cache.text_bounds[candidate + 1]]


@inline
def _is_open(cache: FormCache, position: int) -> bool:
    return cache.sentence[position + 2] & IS_OPEN != 0 or cache.given_tags[position] != NO_TAG


@inline
def _open_count(cache: FormCache, position: int) -> int:
    record = record_at(cache, position)
    return record[COUNT] if cache.given_tags[position] == NO_TAG else record[FULL_COUNT]


@inline
def _fetch_word(cache: FormCache, position: int, has_tags: bool) -> None:
    """Start to fetch what choosing a word's lemma or tag will read."""
    first = cache.sentence[position + 2] >> FIRST_SHIFT & NUMBER_MASK
    for near in range(position - 2, position + 3):
        prefetch(record_at(cache, near), 0)
        prefetch(record_at(cache, near), RECORD_SIZE - 1)
    prefetch(cache.scores, first)
    prefetch(contender_of(cache, first), 0)
    prefetch(contender_of(cache, first + 1), CONTENDER_SIZE - 1)
    if has_tags:
        fetch_window(cache, position)


@inline
def _start_words(cache: FormCache, size: int, details: Details) -> tuple[int, int]:
    """Give each word its first contender, and list in `cache.pending` those that need more.

    Return their number, and the sentence's style.
    """
    count = style = cache.sentence[size + 2] = cache.sentence[size + 3] = 0
    for position in range(size):
        summary = cache.sentence[position + 2]
        style |= summary >> STYLE_SHIFT & STYLE_MASK
        cache.choices[position] = NO_CANDIDATE if summary == OWN_LEMMA else summary >> FIRST_SHIFT & NUMBER_MASK
        cache.pending[count] = position
        count += _is_open(cache, position) or len(details.bundles) > 0
    return count, style


@inline
def _start_details(ranker: Ranker, cache: FormCache, size: int, details: Details, done: int) -> None:
    """Give each word the details of one whose first contender has no rival."""
    for position in range(size if len(details.confidences) else 0):
        details.seen[done + position] = cache.sentence[position + 2] & WAS_SEEN != 0
        details.confidences[done + position] = ranker.trust[details.seen[done + position]]
    for position in range(size if len(details.forms) else 0):
        details.forms[done + position] = number_at(cache, position)
        chances = details.chances[(done + position) * MAX_CANDIDATES :]
        for index in range(MAX_CANDIDATES):
            chances[index] = NO_CHANCE if index else details.confidences[done + position]


@inline
def _choose_word(
    ranker: Ranker, cache: FormCache, position: int, style: int, places: U32, details: Details, done: int
) -> None:
    record, count = record_at(cache, position), _open_count(cache, position)
    if ranker.evidence.has_tags and (count > 1 or len(details.bundles) > 0):
        weigh_tags(ranker, cache, position, style, cache.given_tags[position])
    best = choose_lemma(ranker, cache, record[FIRST], count, places) if count > 1 else 0
    cache.choices[position] += best
    if count > 1 and len(details.confidences):
        trust = ranker.trust[details.seen[done + position]]
        details.confidences[done + position] = trust * cache.chances[best]
        for index in range(count if len(details.chances) else 0):
            details.chances[(done + position) * MAX_CANDIDATES + index] = trust * cache.chances[index]
    if len(details.bundles):
        details.bundles[done + position] = choose_bundle(ranker, cache, record, best)
    for index in range(max(count, 1) if len(details.bundle_rows) else 0):
        details.bundle_rows[(done + position) * MAX_CANDIDATES + index] = choose_bundle(ranker, cache, record, index)


@kernel
def choose_words(ranker: Ranker, cache: FormCache, size: int, details: Details, done: int) -> None:
    """Fill `cache.choices`. `done` words of earlier sentences have their details already.

    Each pass fetches what the next will read, so that the words' waits for memory overlap.
    """
    count, style = _start_words(cache, size, details)
    _start_details(ranker, cache, size, details, done)
    for first in range(0, count, WORDS_AHEAD):
        pending = cache.pending[first : min(first + WORDS_AHEAD, count)]
        for index in range(len(pending)):
            _fetch_word(cache, pending[index], ranker.evidence.has_tags)
        for index in range(len(pending)):
            if _is_open(cache, pending[index]) and _open_count(cache, pending[index]) > 1:
                places = cache.places[index * PLACES :]
                locate_context(ranker, cache, pending[index], _open_count(cache, pending[index]), style, places)
        for index in range(len(pending)):
            _choose_word(ranker, cache, pending[index], style, cache.places[index * PLACES :], details, done)
