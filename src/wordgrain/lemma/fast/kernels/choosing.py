"""Choosing a word's lemma, part of speech and features in its sentence.

A lemma's chance is the sum over all tags of the tag's chance in context, times the lemma's chance under that tag.
"""

from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import I64, U32
from wordgrain.jit.vectors import WIDTH, add_row, clear, narrow_row, rectify
from wordgrain.lemma.fast.kernels.caching import (
    CLASSES_AT,
    CONTENDER_VECTORS,
    COUNT,
    FIRST,
    FULL_COUNT,
    HIDDEN_AT,
    OWN_LEMMA,
    FormCache,
    Ranker,
    contender_of,
    form_vector,
    locate,
    locate_tagger_rows,
    record_at,
    tag_count,
)
from wordgrain.lemma.fast.kernels.context import describe_context, describe_in_context
from wordgrain.lemma.fast.kernels.network import NO_FEATURE, score, softmax, sum_rows
from wordgrain.lemma.fast.kernels.state import DEEP_CONTEXT, EDIT_CLASS, WIDE_CONTEXT
from wordgrain.lemma.fast.kernels.tagging import (
    CHOICE_FEATURES,
    HIDDEN,
    WINDOW,
    describe_choice,
    multiply,
    projection,
    score_bundles,
    score_tags,
    start_hidden,
    sum_places,
    tag_chances,
)
from wordgrain.lemma.tags import NO_TAG

_NEGLIGIBLE_TAG = 2e-3
_STEPS_PER_UNIT = 1024.0  # of a projection, which is kept as whole numbers


@kernel
def locate_context(ranker: Ranker, cache: FormCache, position: int, count: int, style: int, places: U32) -> None:
    """List the features of a word's first contenders in their context, and fetch what they name."""
    own = record_at(cache, position)
    near = (
        record_at(cache, position - 2),
        record_at(cache, position - 1),
        record_at(cache, position + 1),
        record_at(cache, position + 2),
    )
    describe_context(own, near, style, places)
    for index in range(count):
        contender = contender_of(cache, own[FIRST] + index)
        describe_in_context(contender[CLASSES_AT:], near, places[DEEP_CONTEXT + index * WIDE_CONTEXT :])
        for at in range(0, CONTENDER_VECTORS, WIDTH // 2):
            prefetch(cache.hidden, contender[HIDDEN_AT] + at)
    locate(ranker, places[: DEEP_CONTEXT + count * WIDE_CONTEXT], DEEP_CONTEXT)


@kernel
def project(ranker: Ranker, cache: FormCache, record: int, slot: int) -> None:
    """Work out and keep what a form adds to the tagger's hidden layer from a place in the window."""
    values = cache.outputs[:HIDDEN]
    clear(values)
    multiply(values, projection(ranker.tagger, slot), form_vector(cache, record))
    cache.projection_count += 1
    cache.projected[record * WINDOW + slot] = cache.projection_count
    for at in range(0, HIDDEN, WIDTH):
        narrow_row(cache.projections, cache.projection_count * HIDDEN + at, values, at, _STEPS_PER_UNIT)


@locked_entry
def project_first_forms(ranker: Ranker, cache: FormCache, count: int) -> None:
    for record in range(OWN_LEMMA + 1, min(count, cache.forms)):
        for slot in range(WINDOW):
            if cache.projected[record * WINDOW + slot] == 0:
                project(ranker, cache, record, slot)


@kernel
def weigh_tags(ranker: Ranker, cache: FormCache, position: int, style: int, given: int) -> None:
    """Fill the tagger's hidden layer, and `cache.tag_chances`."""
    hidden = cache.inputs[:HIDDEN]
    start_hidden(hidden, ranker.tagger, style)
    for slot in range(WINDOW):
        record = cache.sentence[position + slot]
        if record > OWN_LEMMA:
            if cache.projected[record * WINDOW + slot] == 0:
                project(ranker, cache, record, slot)
            number = cache.projected[record * WINDOW + slot]
            for at in range(0, HIDDEN, WIDTH):
                add_row(hidden, at, cache.projections, number * HIDDEN + at, 1 / _STEPS_PER_UNIT)
    rectify(hidden)
    score_tags(cache.outputs, ranker.tagger.tag_head, hidden)
    tag_chances(cache.tag_chances, cache.outputs)
    for tag in range(NO_TAG if given != NO_TAG else 0):
        cache.tag_chances[tag] = tag == given


@inline
def _share_out(ranker: Ranker, cache: FormCache, first: int, count: int, tag: int) -> None:
    """From `cache.totals`, the contenders' chances under one tag."""
    for index in range(count):
        by_tag = cache.hidden[contender_of(cache, first + index)[HIDDEN_AT] + WIDTH + tag]
        cache.shares[index] = ranker.sharpness * (cache.totals[index] + by_tag)
    softmax(cache.shares[:count])


@kernel
def choose_lemma(ranker: Ranker, cache: FormCache, first: int, count: int, places: U32) -> int:
    """Fill `cache.chances` with the contenders' chances over all likely tags, and return the index of the best."""
    gate, chances, best, covered = cache.vectors, cache.chances, 0, 0.0
    sum_rows(gate, ranker.fixed_rows, NO_FEATURE, ranker.rows, places[:DEEP_CONTEXT], ranker.row_scale)
    for index in range(count):
        start, candidate = DEEP_CONTEXT + index * WIDE_CONTEXT, first + index
        wide, hidden = places[start : start + WIDE_CONTEXT], cache.hidden[contender_of(cache, candidate)[HIDDEN_AT] :]
        cache.totals[index] = score(cache.scores[candidate], ranker.weights, wide, ranker.weight_scale, hidden, gate)
        chances[index] = 0.0
    for tag in range(tag_count(ranker)):
        weight = cache.tag_chances[tag] if ranker.evidence.has_tags else 1.0
        if weight > _NEGLIGIBLE_TAG:
            _share_out(ranker, cache, first, count, tag)
            covered += weight
            for index in range(count):
                chances[index] += weight * cache.shares[index]
    for index in range(count):
        chances[index] /= covered
        best = index if chances[index] > chances[best] else best
    return best


@inline
def _choose_tag(ranker: Ranker, cache: FormCache, record: I64, chosen: int) -> int:
    """The tag that is likeliest together with the chosen lemma."""
    first, count, best, highest = record[FIRST], record[FULL_COUNT], 0, -1.0
    for index in range(count):
        cache.totals[index] = cache.scores[first + index]
    for tag in range(NO_TAG):
        chance = cache.tag_chances[tag]
        if chance > max(highest, 0.0):
            if count > 1:
                _share_out(ranker, cache, first, count, tag)
                chance *= cache.shares[chosen] + 1e-9
            if chance > highest:
                best, highest = tag, chance
    return best


@kernel
def choose_bundle(ranker: Ranker, cache: FormCache, record: I64, chosen: int) -> int:
    """After `weigh_tags`: the part of speech and the features that go with the chosen contender."""
    tag, places = _choose_tag(ranker, cache, record, chosen), cache.analysis.form_features[:CHOICE_FEATURES]
    edit = contender_of(cache, record[FIRST] + chosen)[CLASSES_AT + EDIT_CLASS] if record[COUNT] else 0
    if ranker.tagger.first_bundles[tag + 1] - ranker.tagger.first_bundles[tag] == 1:
        return ranker.tagger.first_bundles[tag]
    describe_choice(record, edit, tag, places)
    locate_tagger_rows(ranker, places)
    sum_places(cache.inputs[HIDDEN:], ranker.tagger.rows, places, ranker.tagger.row_scale)
    return score_bundles(ranker.tagger, cache.inputs, tag, cache.outputs, cache.bundle_scores)
