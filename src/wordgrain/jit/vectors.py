"""Arithmetic on rows of 32 floats, for kernels that learn."""

from typing import Any

from llvmlite import ir

from wordgrain.jit.compiling import inline
from wordgrain.jit.machine import ANY_SPAN, NOTHING, Emitter, operation
from wordgrain.jit.memory import F32

WIDTH = 32
_FLOAT = ir.FloatType()
_ROW = ir.VectorType(_FLOAT, WIDTH)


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
