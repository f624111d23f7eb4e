"""The network that scores a candidate.

    hidden = relu(bias + the rows of the candidate's deep features)
    gate   = weights + the rows of the context's deep features
    score  = prior + the wide features' weights + hidden · gate

Without the context's terms this depends on the form alone, and often decides. Training keeps the tables as
floats and a saved model as bytes, so the operations that read them take either.
"""

import math

from wordgrain.jit.compiling import inline
from wordgrain.jit.memory import F32, F64
from wordgrain.jit.vectors import WIDTH

# Rows that no feature hashes to. NO_FEATURE also names a weight, and both stay zero.
NO_FEATURE, BIAS_ROW, GATE_ROW, FIRST_ROW = range(4)


@inline
def row_of(feature: int, rows: int) -> int:
    """Where a deep feature's row starts."""
    return WIDTH * (FIRST_ROW + (feature * (rows - FIRST_ROW) >> 32)) if feature else NO_FEATURE


@inline
def weight_of(feature: int, weights: int) -> int:
    return 1 + (feature * (weights - 1) >> 32) if feature else NO_FEATURE


@inline
def rectify(vectors: F32, at: int) -> None:
    for lane in range(WIDTH):
        vectors[at + lane] = vectors[at + lane] if vectors[at + lane] > 0 else 0.0


@inline
def softmax(scores: F64) -> None:
    highest, summed = -math.inf, 0.0
    for index in range(len(scores)):
        highest = max(highest, scores[index])
    for index in range(len(scores)):
        scores[index] = math.exp(scores[index] - highest)
        summed += scores[index]
    for index in range(len(scores)):
        scores[index] /= summed
