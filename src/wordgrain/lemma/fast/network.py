"""The network that scores a candidate.

    hidden = relu(bias + the rows of the candidate's deep features)
    gate   = weights + the rows of the context's deep features
    score  = prior + the wide features' weights + hidden · gate

Without the context's terms this depends on the form alone, and often decides. Training keeps the tables as
floats and a saved model as bytes, so the operations that read them take either.
"""

import math
from typing import Any

from llvmlite import ir

from wordgrain.jit.compiling import inline
from wordgrain.jit.machine import ANY_SPAN, NOTHING, Emitter, operation
from wordgrain.jit.memory import F32, F64

WIDTH = 32
# Rows that no feature hashes to. NO_FEATURE also names a weight, and both stay zero.
NO_FEATURE, BIAS_ROW, GATE_ROW, FIRST_ROW = range(4)
_FLOAT = ir.FloatType()
_ROW = ir.VectorType(_FLOAT, WIDTH)


@inline
def row_of(feature: int, rows: int) -> int:
    """Where a deep feature's row starts."""
    return WIDTH * (FIRST_ROW + (feature * (rows - FIRST_ROW) >> 32)) if feature else NO_FEATURE


@inline
def weight_of(feature: int, weights: int) -> int:
    return 1 + (feature * (weights - 1) >> 32) if feature else NO_FEATURE


def _read_row(code: Emitter, table: Any, at: Any) -> Any:
    row = code.read(table, at, ir.VectorType(table.type.elements[0].pointee, WIDTH))
    return row if row.type == _ROW else code.sitofp(row, _ROW)


@operation(NOTHING, F32, int, ANY_SPAN, int, float)
def add_row(code: Emitter, target: Any, to: Any, table: Any, at: Any, factor: Any) -> None:
    """target[to:to + WIDTH] += factor * table[at:at + WIDTH]"""
    scaled = code.fmul(_read_row(code, table, at), code.splat(code.fptrunc(factor, _FLOAT), _ROW))
    code.write(target, to, code.fadd(_read_row(code, target, to), scaled))


@operation(float, F32, int, F32, int)
def dot(code: Emitter, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """Summed in halves, in one order on every processor."""
    terms = code.fmul(_read_row(code, left, left_at), _read_row(code, right, right_at))
    while (half := terms.type.count // 2) >= 1:
        masks = (ir.VectorType(ir.IntType(32), half)(list(range(start, start + half))) for start in (0, half))
        terms = code.fadd(*(code.shuffle_vector(terms, terms, mask) for mask in masks))
    return code.fpext(code.extract_element(terms, ir.IntType(32)(0)), ir.DoubleType())


@inline
def clear_row(vectors: F32, at: int) -> None:
    for lane in range(WIDTH):
        vectors[at + lane] = 0.0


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
