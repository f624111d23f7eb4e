"""Training the network that ranks the candidates, by Adagrad."""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import mix, uniform
from wordgrain.jit.machine import copy, prefetch, shift_right
from wordgrain.jit.memory import F32, F64, I64, U32, Struct
from wordgrain.jit.vectors import WIDTH, add_row, clear, dot
from wordgrain.lemma.fast.kernels.context import describe_context, describe_in_context
from wordgrain.lemma.fast.kernels.examples import Examples, candidates_of, traits_of
from wordgrain.lemma.fast.kernels.network import (
    BIAS_ROW,
    GATE_ROW,
    NO_FEATURE,
    find_hidden,
    row_of,
    score,
    softmax,
    sum_rows,
    tag_weights_of,
    weight_of,
)
from wordgrain.lemma.fast.kernels.state import (
    CLASSES,
    DEEP,
    DEEP_CONTEXT,
    FEATURES,
    WIDE,
    WIDE_CONTEXT,
)

_PLACES = FEATURES + WIDE_CONTEXT
# Where `Learner.gate` has its other two vectors.
_GATE_GRADIENT, _HIDDEN_GRADIENT = WIDTH, 2 * WIDTH
# Dropout draws a number for each feature. Those of the context come after the candidates' own.
_FIRST_CONTEXT_DRAW, _DRAW_BITS = _PLACES, 16
# A candidate whose probability is this close to right is not worth an update.
_NEGLIGIBLE = 2e-3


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
    own_place: U32
    hidden: F32
    gate: F32  # the gate, its gradient, and a candidate's gradient
    scores: F64


@inline
def is_dropped(dropout: float, seed: int, index: int) -> bool:
    """The same features are dropped for all of a token's candidates, so that they stay comparable."""
    return shift_right(mix(seed, index), 64 - _DRAW_BITS) < dropout * (1 << _DRAW_BITS)


@inline
def _place(learner: Learner, feature: int, index: int, tag: int) -> int:
    if index < DEEP:
        return row_of(feature, len(learner.rows) // WIDTH)
    if feature and DEEP + WIDE <= index < FEATURES:
        return tag_weights_of(feature, len(learner.weights)) + tag
    return weight_of(feature, len(learner.weights))


@kernel
def _locate(learner: Learner, examples: Examples, token: int, first: int, count: int, seed: int) -> None:
    near = (
        traits_of(examples, token - 2),
        traits_of(examples, token - 1),
        traits_of(examples, token + 1),
        traits_of(examples, token + 2),
    )
    rows, context, has_context = (
        len(learner.rows) // WIDTH,
        learner.context,
        uniform(seed, -1) >= learner.context_dropout,
    )
    describe_context(traits_of(examples, token), near, examples.token_styles[token], context)
    for index in range(DEEP_CONTEXT):
        context[index] = (
            row_of(context[index], rows)
            if has_context and not is_dropped(learner.dropout, seed, _FIRST_CONTEXT_DRAW + index)
            else 0
        )
        prefetch(learner.rows, context[index])
    for candidate in range(count):
        places = learner.places[candidate * _PLACES :]
        copy(places, 0, examples.features, (first + candidate) * FEATURES, FEATURES)
        describe_in_context(examples.classes[(first + candidate) * CLASSES :], near, places[FEATURES:])
    for index in range(_PLACES):
        is_used = (has_context or index < FEATURES) and not is_dropped(learner.dropout, seed, index)
        for at in range(index, count * _PLACES, _PLACES):
            feature = learner.places[at] if is_used else NO_FEATURE
            learner.places[at] = _place(learner, feature, index, examples.token_tags[token])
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
def step_rows(rows: F32, squares: F32, places: U32, gradient: F32, rate: float) -> None:
    """Take an Adagrad step on the rows at these places. The lanes of a row share one sum of squares."""
    square = dot(gradient, 0, gradient, 0) / WIDTH
    for index in range(len(places)):
        at = places[index]
        if at != NO_FEATURE:
            squares[at // WIDTH] += square
            add_row(rows, at, gradient, 0, -rate / math.sqrt(squares[at // WIDTH]))


@inline
def _update_rows(learner: Learner, places: U32, own_row: int, gradient: int) -> None:
    """Move these rows and a fixed one along the vector at `learner.gate[gradient:]`."""
    step_rows(learner.rows, learner.row_squares, places, learner.gate[gradient:], learner.row_rate)
    learner.own_place[0] = own_row * WIDTH
    step_rows(learner.rows, learner.row_squares, learner.own_place, learner.gate[gradient:], learner.row_rate)


@kernel
def _backward(learner: Learner, count: int, gold: int) -> None:
    gate, hidden = learner.gate, learner.hidden
    clear(gate[_GATE_GRADIENT : _GATE_GRADIENT + WIDTH])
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
        first, count, gold = candidates_of(examples, token)
        if gold < count and count > 1:
            _locate(learner, examples, token, first, count, mix(seed, token))
            _forward(learner, examples.priors[first : first + count])
            if learner.scores[gold] < 1 - _NEGLIGIBLE:
                _backward(learner, count, gold)
