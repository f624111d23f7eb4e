"""The fast engine's scoring in plain NumPy, from the features of each form and the model's weights."""

import numpy as np

from wordgrain.jit.hashing import SPREAD
from wordgrain.lemma.fast.examples import make_examples
from wordgrain.lemma.fast.kernels import names, state
from wordgrain.lemma.fast.kernels.choosing import UNLISTED_PENALTY
from wordgrain.lemma.fast.model import evidence_from
from wordgrain.lemma.tags import NO_TAG, PROPN

WIDTH, FIRST_ROW = 32, 3


def signed(number):
    return (number + 2**63) % 2**64 - 2**63


def feature(name, first, second=0):
    code = name * 0x1234567
    for value in (int(first), int(second)):
        code = signed((code ^ code >> 29 ^ value) * SPREAD)
    return (code * SPREAD % 2**64) >> 32 | 1


def sum_rows(rows, features):
    table = rows.reshape(-1, WIDTH).astype(float)
    return sum(
        (table[FIRST_ROW + (int(one) * (len(table) - FIRST_ROW) >> 32)] for one in features if one), np.zeros(WIDTH)
    )


def sum_weights(weights, features, room=0, offset=0):
    return sum(float(weights[1 + (int(one) * (len(weights) - room - 1) >> 32) + offset]) for one in features if one)


def times(matrix, vector):
    return np.concatenate([vector @ block for block in matrix.reshape(-1, len(vector), WIDTH)])


def softmax(scores):
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def context_features(window, style):
    far_left, left, own, right, far_right = window
    for side, (name, close, far) in enumerate([(names.LEFT, left, far_left), (names.RIGHT, right, far_right)]):
        yield from (feature(name + trait, close[trait]) for trait in range(state.LIKELY_EDIT + 1))
        yield feature(name + names.FAR_WORD, far[state.WORD])
        yield feature(name + names.FAR_LAST_2, far[state.LAST_2])
        yield feature(name + names.FAR_EDIT, far[state.LIKELY_EDIT])
        yield feature(name + names.FAR_SHAPE, far[state.SHAPE], close[state.SHAPE])
        yield close[state.READINGS] and feature(names.NEAR_READINGS, close[state.READINGS], side)
    yield feature(names.STYLE, style, own[state.SHAPE])
    yield feature(names.NEAR_SHAPES, left[state.SHAPE], right[state.SHAPE])
    yield feature(names.NEAR_LAST_LETTERS, left[state.LAST_1], right[state.LAST_1])
    yield feature(names.NEAR_EDITS, left[state.LIKELY_EDIT], right[state.LIKELY_EDIT])


def features_in_context(classes, left, right):
    edit, lemma, ending, casing = classes
    for shift, close in ((0, left), (7, right)):
        word, last = close[state.WORD], close[state.LAST_2]
        yield feature(names.EDIT_BY_WORD + shift, edit, word)
        yield feature(names.EDIT_BY_ENDING + shift, edit, last)
        yield feature(names.EDIT_BY_EDIT + shift, edit, close[state.LIKELY_EDIT])
        yield feature(names.ENDING_BY_ENDING + shift, ending, last)
        yield feature(names.CASING_BY_WORD + shift, casing, word)
        yield lemma and feature(names.LEMMA_BY_WORD + shift, lemma, word)
        yield lemma and feature(names.LEMMA_BY_ENDING + shift, lemma, last)
    shapes = int(left[state.SHAPE] << 8 | right[state.SHAPE]) | int(left[state.WORD] == 0) << 16
    yield feature(names.CASING_BY_SHAPES, casing, shapes)
    yield lemma and feature(names.LEMMA_BY_SHAPES, lemma, shapes & 0x10707)


def unlisted_tags(model, word):
    """Which tags the lexicon denies a form that training never had."""
    listed = {reading.upos for reading in model.lexicon.readings_of([word.lower()])[0]}
    is_seen = any(form.lower() == word.lower() and tag != state.SAMPLED for form, _, tag in model.words.counted())
    allowed = listed | ({PROPN} if word[0].isupper() else set())
    return np.array(
        [bool(listed) and not is_seen and NO_TAG not in listed and tag not in allowed for tag in range(NO_TAG)]
    )


def tag_chances(tagger, form_features, style, unlisted):
    """`form_features` has a row for each word of the window."""
    hidden = tagger.biases.reshape(16, -1)[style].astype(float)
    for projection, features in zip(tagger.projections.reshape(5, -1), form_features, strict=True):
        halves = [sum_rows(tagger.rows, half) for half in np.split(features, [state.KNOWLEDGE])]
        hidden += times(projection, tagger.row_scale[0] * np.concatenate(halves))
    return softmax(times(tagger.tag_head, np.maximum(hidden, 0))[:NO_TAG] - UNLISTED_PENALTY * unlisted)


def scores_by_tag(network, examples, candidate, window, style):
    (row_scale, weight_scale, sharpness), (_, bias, gate) = network.scales, network.fixed_rows.reshape(-1, WIDTH)
    features = examples.features.reshape(-1, state.FEATURES)[candidate]
    deep, wide, by_tag = np.split(features, [state.DEEP, state.DEEP + state.WIDE])
    near = features_in_context(examples.classes.reshape(-1, state.CLASSES)[candidate], window[1], window[3])
    hidden = np.maximum(bias + row_scale * sum_rows(network.rows, deep), 0)
    score = examples.priors[candidate] + hidden @ (
        gate + row_scale * sum_rows(network.rows, context_features(window, style))
    )
    weights = [sum_weights(network.weights, by_tag, WIDTH, tag) for tag in range(NO_TAG)]
    return sharpness * (score + weight_scale * (sum_weights(network.weights, [*wide, *near]) + np.array(weights)))


def lemma_chances(model, words):
    """For each word, the chances of all its candidates, the largest first."""
    evidence = evidence_from(model.words.counted_tables(), model.lexicon, model.tagger is not None)
    examples, _ = make_examples([[[(word, None, 0, None, NO_TAG) for word in words]]], lambda _: evidence, {})
    for at in range(2, len(words) + 2):
        forms, style = examples.token_forms[at - 2 : at + 3], examples.token_styles[at]
        window, tags = examples.traits.reshape(-1, state.TRAITS)[forms], np.eye(NO_TAG)[0]
        if model.tagger:
            tags = tag_chances(
                model.tagger,
                examples.form_features.reshape(-1, state.FORM_FEATURES)[forms],
                style,
                unlisted_tags(model, words[at - 2]),
            )
        candidates = range(*examples.first_candidates[forms[2] : forms[2] + 2])
        if len(candidates) == 1:
            yield [1.0]
        else:
            scores = np.array([scores_by_tag(model.network, examples, one, window, style) for one in candidates])
            yield sorted(tags @ softmax(scores.T), reverse=True)
