"""Choosing the lemmas of the sentence whose records are in `cache.sentence`."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import F32, I32, I64, U32, Struct
from wordgrain.lemma.fast.kernels.caching import COUNT, FIRST, FULL_COUNT, FormCache, Ranker, contender_of, record_at
from wordgrain.lemma.fast.kernels.choosing import choose_bundle, choose_lemma, locate_context, weigh_tags
from wordgrain.lemma.fast.kernels.state import DEEP_CONTEXT, MAX_CANDIDATES, STYLE, WIDE_CONTEXT
from wordgrain.lemma.tags import NO_TAG

# Why a kernel that goes through sentences has stopped.
FINISHED, CACHE_FULL, WORDS_FULL, NOT_A_LIST, NOT_A_WORD, CALL_FAILED = range(6)
NO_CANDIDATE = -1
# The contexts of this many words are described before any is scored. Each needs PLACES features at most.
WORDS_AHEAD, PLACES = 32, DEEP_CONTEXT + MAX_CANDIDATES * WIDE_CONTEXT


class Details(Struct):
    """For all the words of the sentences in turn. Any of these may be empty."""

    given_tags: I32
    forms: I64  # gets their records
    confidences: F32  # gets the chance of the best contender
    chances: F32  # gets a row with those of all
    bundles: I32  # gets their tags and features


@inline
def candidate_text(cache: FormCache, candidate: int) -> U32:
    return cache.text[cache.text_bounds[candidate] : cache.text_bounds[candidate + 1]]


@inline
def _open_count(record: I64, given: int) -> int:
    return record[COUNT] if given == NO_TAG else record[FULL_COUNT]


@inline
def _prepare_words(ranker: Ranker, cache: FormCache, first: int, past: int, style: int) -> None:
    for position in range(first, past):
        record = record_at(cache, position)
        count = _open_count(record, cache.given_tags[position])
        if count > 1:
            prefetch(cache.scores, record[FIRST])
            locate_context(ranker, cache, position, count, style, cache.places[position % WORDS_AHEAD * PLACES :])


@kernel
def choose_words(ranker: Ranker, cache: FormCache, size: int, details: Details, done: int) -> None:
    """Fill `cache.choices`. `done` words of earlier sentences have their details already."""
    style = cache.sentence[size + 2] = cache.sentence[size + 3] = 0
    for position in range(size):
        record = record_at(cache, position)
        style |= record[STYLE]
        for index in range(record[COUNT]):
            prefetch(contender_of(cache, record[FIRST] + index), 0)
    for position in range(size):
        if position % WORDS_AHEAD == 0:
            _prepare_words(ranker, cache, position, min(size, position + WORDS_AHEAD), style)
        record, places = record_at(cache, position), cache.places[position % WORDS_AHEAD * PLACES :]
        given = cache.given_tags[position]
        count = _open_count(record, given)
        if ranker.evidence.has_tags and (count > 1 or len(details.bundles) > 0):
            weigh_tags(ranker, cache, position, style, given)
        best = choose_lemma(ranker, cache, record[FIRST], count, places) if count > 1 else 0
        cache.choices[position] = record[FIRST] + best if count else NO_CANDIDATE
        if len(details.confidences):
            details.confidences[done + position] = cache.chances[best] if count > 1 else 1.0
        if len(details.forms):
            details.forms[done + position] = cache.sentence[position + 2]
        for index in range(max(count, 1) if len(details.chances) else 0):
            details.chances[(done + position) * MAX_CANDIDATES + index] = cache.chances[index] if count > 1 else 1.0
        if len(details.bundles):
            details.bundles[done + position] = choose_bundle(ranker, cache, record, best)
