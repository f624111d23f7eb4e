"""The kernels of training: analysing the examples once, then Adagrad over them."""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import mix, uniform
from wordgrain.jit.machine import copy, prefetch, shift_right
from wordgrain.jit.memory import F32, F64, I64, U32, Struct
from wordgrain.jit.vectors import WIDTH, add_row, clear_row, dot
from wordgrain.lemma.fast.kernels.context import describe_context, describe_in_context, style_of
from wordgrain.lemma.fast.kernels.counts import hash_text
from wordgrain.lemma.fast.kernels.features import analyse, look_up_form
from wordgrain.lemma.fast.kernels.network import (
    BIAS_ROW,
    GATE_ROW,
    NO_FEATURE,
    find_hidden,
    row_of,
    score,
    softmax,
    sum_rows,
    weight_of,
)
from wordgrain.lemma.fast.kernels.state import (
    CLASSES,
    DEEP,
    DEEP_CONTEXT,
    FEATURES,
    MAX_CANDIDATES,
    SHAPE,
    TRAITS,
    WIDE_CONTEXT,
    Analysis,
    Lexicon,
)

_PLACES = FEATURES + WIDE_CONTEXT
# Where `Learner.gate` has its other two vectors.
_GATE_GRADIENT, _HIDDEN_GRADIENT = WIDTH, 2 * WIDTH
# Dropout draws a number for each feature. Those of the context come after the candidates' own.
_FIRST_CONTEXT_DRAW, _DRAW_BITS = 100, 16
# A candidate whose probability is this close to right is not worth an update.
_NEGLIGIBLE = 2e-3


class Examples(Struct):
    """Analysed forms, and tokens that refer to them. Form 0 stands beyond both ends of each sentence."""

    forms: int
    traits: I64
    first_candidates: I64  # by form, and the number of candidates last
    features: U32
    priors: F32
    classes: I64
    hashes: I64

    token_forms: I64
    token_lemmas: I64  # hashes
    token_styles: I64  # of the token's sentence


class Learner(Struct):
    rows: F32
    row_squares: F32
    weights: F32
    weight_squares: F32
    row_rate: float
    weight_rate: float
    dropout: float
    context_dropout: float

    places: U32  # by candidate: where its features' rows and weights are, after dropout
    context: U32
    hidden: F32
    gate: F32  # the gate, its gradient, and a candidate's gradient
    scores: F64


@entry
def hash_texts(text: U32, bounds: I64, hashes: I64) -> None:
    for index in range(len(hashes)):
        hashes[index] = hash_text(text[bounds[index] : bounds[index + 1]])


@entry
def add_forms(lexicon: Lexicon, analysis: Analysis, examples: Examples, text: U32, bounds: I64) -> None:
    """Analyse these forms and append them to the examples, which need room for MAX_CANDIDATES for each."""
    for index in range(len(bounds) - 1):
        length, form = bounds[index + 1] - bounds[index], examples.forms
        copy(analysis.word, 0, text, bounds[index], length)
        look_up_form(lexicon, analysis, length)
        analyse(lexicon, analysis)
        first, count = examples.first_candidates[form], analysis.count
        copy(examples.traits, form * TRAITS, analysis.traits, 0, TRAITS)
        copy(examples.features, first * FEATURES, analysis.features, 0, count * FEATURES)
        copy(examples.classes, first * CLASSES, analysis.classes, 0, count * CLASSES)
        copy(examples.priors, first, analysis.priors, 0, count)
        copy(examples.hashes, first, analysis.hashes, 0, count)
        examples.forms, examples.first_candidates[form + 1] = form + 1, first + count


@inline
def _traits(examples: Examples, token: int) -> I64:
    return examples.traits[examples.token_forms[token] * TRAITS :]


@entry
def find_styles(examples: Examples) -> None:
    start = style = 0
    for token in range(len(examples.token_forms)):
        style |= style_of(_traits(examples, token)[SHAPE])
        if examples.token_forms[token] == 0:
            for earlier in range(start, token):
                examples.token_styles[earlier] = style
            start, style = token, 0


@inline
def _is_dropped(learner: Learner, seed: int, index: int) -> bool:
    """The same features are dropped for all of a token's candidates, so that they stay comparable."""
    return shift_right(mix(seed, index), 64 - _DRAW_BITS) < learner.dropout * (1 << _DRAW_BITS)


@kernel
def _locate(learner: Learner, examples: Examples, token: int, first: int, count: int, seed: int) -> None:
    near = (
        _traits(examples, token - 2),
        _traits(examples, token - 1),
        _traits(examples, token + 1),
        _traits(examples, token + 2),
    )
    rows, context, has_context = (
        len(learner.rows) // WIDTH,
        learner.context,
        uniform(seed, -1) >= learner.context_dropout,
    )
    describe_context(_traits(examples, token), near, examples.token_styles[token], context)
    for index in range(DEEP_CONTEXT):
        context[index] = (
            row_of(context[index], rows)
            if has_context and not _is_dropped(learner, seed, _FIRST_CONTEXT_DRAW + index)
            else 0
        )
        prefetch(learner.rows, context[index])
    for candidate in range(count):
        places = learner.places[candidate * _PLACES :]
        copy(places, 0, examples.features, (first + candidate) * FEATURES, FEATURES)
        describe_in_context(examples.classes[(first + candidate) * CLASSES :], near, places[FEATURES:])
    for index in range(_PLACES):
        is_used = (has_context or index < FEATURES) and not _is_dropped(learner, seed, index)
        for at in range(index, count * _PLACES, _PLACES):
            feature = learner.places[at] if is_used else NO_FEATURE
            learner.places[at] = row_of(feature, rows) if index < DEEP else weight_of(feature, len(learner.weights))
            prefetch(learner.rows if index < DEEP else learner.weights, learner.places[at])


@kernel
def _forward(learner: Learner, priors: F32) -> None:
    rows, gate, scale = learner.rows, learner.gate, 1 / (1 - learner.dropout)
    sum_rows(gate, rows, GATE_ROW, rows, learner.context[:DEEP_CONTEXT], scale)
    for candidate in range(len(priors)):
        places, hidden = learner.places[candidate * _PLACES :], learner.hidden[candidate * WIDTH :]
        find_hidden(hidden, rows, rows, places[:DEEP], scale)
        learner.scores[candidate] = score(priors[candidate], learner.weights, places[DEEP:_PLACES], scale, hidden, gate)
    softmax(learner.scores[: len(priors)])


@inline
def _update_rows(learner: Learner, places: U32, own_row: int, gradient: int) -> None:
    """Take an Adagrad step on these rows, along the vector at `learner.gate[gradient:]`.

    The lanes of a row share one sum of squares.
    """
    square = dot(learner.gate, gradient, learner.gate, gradient) / WIDTH
    for index in range(len(places) + 1):
        at = places[index] if index < len(places) else own_row * WIDTH
        if at != NO_FEATURE:
            learner.row_squares[at // WIDTH] += square
            add_row(
                learner.rows,
                at,
                learner.gate,
                gradient,
                -learner.row_rate / math.sqrt(learner.row_squares[at // WIDTH]),
            )


@kernel
def _backward(learner: Learner, count: int, gold: int) -> None:
    gate, hidden = learner.gate, learner.hidden
    clear_row(gate, _GATE_GRADIENT)
    for candidate in range(count):
        error = learner.scores[candidate] - (candidate == gold)
        if abs(error) < _NEGLIGIBLE / 4:
            continue
        places = learner.places[candidate * _PLACES :]
        add_row(gate, _GATE_GRADIENT, hidden, candidate * WIDTH, error)
        for lane in range(WIDTH):
            gate[_HIDDEN_GRADIENT + lane] = error * gate[lane] if hidden[candidate * WIDTH + lane] > 0 else 0.0
        _update_rows(learner, places[:DEEP], BIAS_ROW, _HIDDEN_GRADIENT)
        for index in range(DEEP, _PLACES):
            at = places[index]
            if at != NO_FEATURE:
                learner.weight_squares[at] += error * error
                learner.weights[at] -= learner.weight_rate * error / math.sqrt(learner.weight_squares[at])
    _update_rows(learner, learner.context[:DEEP_CONTEXT], GATE_ROW, _GATE_GRADIENT)


@entry
def learn(learner: Learner, examples: Examples, tokens: I64, seed: int) -> None:
    """One step on each of these tokens whose lemma is among its candidates."""
    for index in range(len(tokens)):
        token = tokens[index]
        first = examples.first_candidates[examples.token_forms[token]]
        count = min(examples.first_candidates[examples.token_forms[token] + 1] - first, MAX_CANDIDATES)
        gold = 0
        while gold < count and examples.hashes[first + gold] != examples.token_lemmas[token]:
            gold += 1
        if gold < count and count > 1:
            _locate(learner, examples, token, first, count, mix(seed, token))
            _forward(learner, examples.priors[first : first + count])
            if learner.scores[gold] < 1 - _NEGLIGIBLE:
                _backward(learner, count, gold)
