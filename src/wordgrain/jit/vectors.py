"""Arithmetic on rows of 32 floats, for kernels that learn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from wordgrain.jit.dialect import inline, operation
from wordgrain.jit.machine import NOTHING
from wordgrain.jit.memory import F32, AnySpan

if TYPE_CHECKING:
    from wordgrain.jit.compiler.emitter import Emitter

WIDTH = 32


def _read_row(code: Emitter, table: Any, at: Any) -> Any:
    row, floats = code.read(table, at, code.vector(code.element_of(table), WIDTH)), code.vector(code.single, WIDTH)
    return row if row.type == floats else code.sitofp(row, floats)


@operation(NOTHING, F32, int, AnySpan, int, float)
def add_row(code: Emitter, target: Any, to: Any, table: Any, at: Any, factor: Any) -> None:
    """target[to:to + WIDTH] += factor * table[at:at + WIDTH]"""
    row = _read_row(code, table, at)
    scaled = code.fmul(row, code.splat(code.fptrunc(factor, code.single), row.type))
    code.write(target, to, code.fadd(_read_row(code, target, to), scaled))


@operation(float, F32, int, F32, int)
def dot(code: Emitter, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """The dot product of two rows. It is summed in halves, so that every processor rounds alike."""
    terms = code.fmul(_read_row(code, left, left_at), _read_row(code, right, right_at))
    while (half := terms.type.count // 2) >= 1:
        masks = (code.vector(code.half, half)(list(range(start, start + half))) for start in (0, half))
        terms = code.fadd(*(code.shuffle_vector(terms, terms, mask) for mask in masks))
    return code.fpext(code.extract_element(terms, code.half(0)), code.double)


@inline
def clear_row(vectors: F32, at: int) -> None:
    for lane in range(WIDTH):
        vectors[at + lane] = 0.0
