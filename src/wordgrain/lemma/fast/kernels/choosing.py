"""Choosing a word's lemma, part of speech and features in its sentence.

A lemma's chance is the sum over all tags of the tag's chance in context, times the lemma's chance under that tag.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import I64, U32
from wordgrain.jit.vectors import WIDTH, add_row, rectify
from wordgrain.lemma.fast.kernels.caching import (
    CLASSES_AT,
    CONTENDER_VECTORS,
    COUNT,
    FIRST,
    FULL_COUNT,
    HIDDEN_AT,
    OWN_LEMMA,
    PROJECTED_FORMS,
    UNLISTED_TAGS,
    FormCache,
    Ranker,
    contender_of,
    form_vector,
    locate,
    locate_tagger_rows,
    number_at,
    record_at,
    tag_count,
)
from wordgrain.lemma.fast.kernels.context import describe_context, describe_in_context
from wordgrain.lemma.fast.kernels.network import NO_FEATURE, score, softmax, sum_rows
from wordgrain.lemma.fast.kernels.state import DEEP_CONTEXT, EDIT_CLASS, WIDE_CONTEXT
from wordgrain.lemma.fast.kernels.tagging import (
    CHOICE_FEATURES,
    HIDDEN,
    STEPS,
    VECTOR,
    WINDOW,
    atom_count,
    describe_choice,
    round_vector,
    rounded_product,
    score_bundles,
    start_hidden,
    sum_places,
    tag_chances,
)
from wordgrain.lemma.tags import NO_TAG

_NEGLIGIBLE_TAG = 2e-3
_TAG_REACH = 7.0  # A tag whose score is this far behind is negligible.
# The tagger trusts an unusual context too much. So a tag that the lexicon denies a new form loses this much.
UNLISTED_PENALTY = 3.0
_MIDDLE, _SHORTS_PER_LINE = WINDOW // 2, 32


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


@inline
def _projection_row(record: int, slot: int) -> int:
    return (record if record < PROJECTED_FORMS else 0) * WINDOW + slot


@inline
def fetch_window(cache: FormCache, position: int) -> None:
    """Fetch what `weigh_tags` will read."""
    for slot in range(WINDOW):
        record = number_at(cache, position + slot - _MIDDLE)
        for at in range(0, HIDDEN if record < PROJECTED_FORMS else 0, _SHORTS_PER_LINE):
            prefetch(cache.projections, _projection_row(record, slot) * HIDDEN + at)
        for at in range(0, VECTOR, _SHORTS_PER_LINE):
            prefetch(cache.form_vectors, record * VECTOR + at)


@kernel
def _project(ranker: Ranker, cache: FormCache, record: int, slot: int) -> None:
    """Work out what a form adds to the tagger's hidden layer from a place in the window."""
    row, matrix = _projection_row(record, slot), ranker.matrices.projections[slot * VECTOR * HIDDEN :]
    rounded_product(cache.outputs[:HIDDEN], matrix, form_vector(cache, record))
    round_vector(cache.projections[row * HIDDEN :], cache.outputs[:HIDDEN])
    cache.are_projected[row] = record < PROJECTED_FORMS


@kernel
def weigh_tags(ranker: Ranker, cache: FormCache, position: int, style: int, given: int) -> None:
    """Fill the tagger's hidden layer, and `cache.tag_chances`."""
    hidden = cache.inputs[:HIDDEN]
    start_hidden(hidden, ranker.tagger, style)
    for slot in range(WINDOW):
        record = number_at(cache, position + slot - _MIDDLE)
        if record > OWN_LEMMA:
            if not cache.are_projected[_projection_row(record, slot)]:
                _project(ranker, cache, record, slot)
            projected = cache.projections[_projection_row(record, slot) * HIDDEN :]
            for at in range(0, HIDDEN, WIDTH):
                add_row(hidden, at, projected, at, 1 / STEPS)
    rectify(hidden)
    round_vector(cache.rounded_inputs, hidden)
    if given == NO_TAG:
        rounded_product(cache.outputs[:WIDTH], ranker.matrices.tag_head, cache.rounded_inputs[:HIDDEN])
        unlisted = record_at(cache, position)[UNLISTED_TAGS]
        for tag in range(NO_TAG):
            cache.outputs[tag] -= UNLISTED_PENALTY * (unlisted >> tag & 1)
        tag_chances(cache.tag_chances, cache.outputs, _TAG_REACH)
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
    round_vector(cache.rounded_inputs[HIDDEN:], cache.inputs[HIDDEN:])
    rounded_product(cache.outputs[: atom_count(ranker.tagger)], ranker.matrices.atom_head, cache.rounded_inputs)
    return score_bundles(ranker.tagger, tag, cache.outputs, cache.bundle_scores)
