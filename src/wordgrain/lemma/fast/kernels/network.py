"""The network that scores a candidate.

    hidden = relu(bias + the rows of the candidate's deep features)
    gate   = weights + the rows of the context's deep features
    score  = prior + the wide features' weights + hidden · gate

In a model with tags, each *by-tag* feature adds one more weight, which depends on the word's part of speech.

Without the context's terms this depends on the form alone, and often decides. The score is linear in those terms,
so the engine scores a form once, and later takes that as the prior to which a context adds. Training keeps the
tables as floats and a saved model as bytes, so the functions that read them take either.
"""

import math

from wordgrain.jit.dialect import inline
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import F32, F64, U32, AnySpan
from wordgrain.jit.vectors import WIDTH, add_row, dot, rectify

# Rows that no feature hashes to. NO_FEATURE also names a weight, and both stay zero.
NO_FEATURE, BIAS_ROW, GATE_ROW, FIRST_ROW = range(4)
OUT_OF_REACH = 12.0  # A score this far behind has next to no chance.


@inline
def row_of(feature: int, rows: int) -> int:
    """Where a deep feature's row starts."""
    return WIDTH * (FIRST_ROW + (feature * (rows - FIRST_ROW) >> 32)) if feature else NO_FEATURE


@inline
def weight_of(feature: int, weights: int) -> int:
    return 1 + (feature * (weights - 1) >> 32) if feature else NO_FEATURE


@inline
def tag_weights_of(feature: int, weights: int) -> int:
    """Where a by-tag feature's weights start. There is one for each part of speech."""
    return weight_of(feature, weights - WIDTH)


@inline
def sum_rows(vector: F32, fixed_rows: F32, fixed_row: int, rows: AnySpan, places: U32, scale: float) -> None:
    """Set a vector to one of the fixed rows plus the rows that start at these places."""
    copy(vector, 0, fixed_rows, fixed_row * WIDTH, WIDTH)
    for index in range(len(places)):
        add_row(vector, 0, rows, places[index], scale)


@inline
def find_hidden(hidden: F32, fixed_rows: F32, rows: AnySpan, places: U32, scale: float) -> None:
    sum_rows(hidden, fixed_rows, BIAS_ROW, rows, places, scale)
    rectify(hidden[:WIDTH])


@inline
def score(prior: float, weights: AnySpan, places: U32, scale: float, hidden: F32, gate: F32) -> float:
    summed = 0
    for index in range(len(places)):
        summed += weights[places[index]]
    return prior + scale * summed + dot(hidden, 0, gate, 0)


@inline
def softmax_within(scores: F64, reach: float) -> None:
    """A score that is more than `reach` behind the highest gets no chance."""
    highest, summed = -math.inf, 0.0
    for index in range(len(scores)):
        highest = max(highest, scores[index])
    for index in range(len(scores)):
        scores[index] = math.exp(scores[index] - highest) if scores[index] > highest - reach else 0.0
        summed += scores[index]
    share = 1 / summed
    for index in range(len(scores)):
        scores[index] *= share


@inline
def softmax(scores: F64) -> None:
    softmax_within(scores, OUT_OF_REACH)
