"""Arithmetic on rows of 32 floats, for kernels that learn."""

import functools
from typing import TYPE_CHECKING, Any

from wordgrain.jit.dialect import inline, operation
from wordgrain.jit.machine import NOTHING
from wordgrain.jit.memory import F32, I16, AnySpan

if TYPE_CHECKING:
    from wordgrain.jit.compiler.emitter import Emitter

WIDTH = 32
_LARGEST_SHORT = 32767.0
_ROUNDING_SHIFT = 1.5 * 2**23  # A float this large has no room for a fraction.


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


@operation(NOTHING, F32, int, F32, int, F32, int)
def add_block(code: Emitter, target: Any, to: Any, table: Any, at: Any, factors: Any, start: Any) -> None:
    """Add WIDTH rows of a table to a row of the target, each times its own factor. Four sums run side by side."""
    sums: list[Any] = []
    for index in range(WIDTH):
        row = _read_row(code, table, code.add(at, at.type(index * WIDTH)))
        factor = code.read(factors, code.add(start, start.type(index)), code.single)
        term = code.fmul(row, code.splat(factor, row.type))
        sums.append(term if index < 4 else code.fadd(sums[-4], term))
    summed = code.fadd(code.fadd(sums[-4], sums[-3]), code.fadd(sums[-2], sums[-1]))
    code.write(target, to, code.fadd(_read_row(code, target, to), summed))


@operation(NOTHING, F32, int, I16, int, I16, int, float)
def add_short_block(
    code: Emitter, target: Any, to: Any, table: Any, at: Any, factors: Any, start: Any, scale: Any
) -> None:
    """As `add_block` times `scale`, in whole numbers. The table has the lanes of each two rows side by side.

    Processors multiply and add such pairs in one instruction, and the table takes half the room of floats.
    """
    shorts, wholes = code.vector(code.element_of(table), 2 * WIDTH), code.vector(code.half, WIDTH)
    sums = []
    for pair in range(WIDTH // 2):
        rows = code.read(table, code.add(at, at.type(pair * 2 * WIDTH)), shorts)
        two_factors = code.read(factors, code.add(start, start.type(2 * pair)), code.half)
        both = code.bitcast(code.splat(two_factors, wholes), shorts)
        products = code.mul(*(code.sext(own, code.vector(code.half, 2 * WIDTH)) for own in (rows, both)))
        halves = (code.shuffle_vector(products, products, wholes(list(range(first, 2 * WIDTH, 2)))) for first in (0, 1))
        sums.append(code.add(*halves))
    floats = code.sitofp(functools.reduce(code.add, sums), code.vector(code.single, WIDTH))
    scaled = code.fmul(floats, code.splat(code.fptrunc(scale, code.single), floats.type))
    code.write(target, to, code.fadd(_read_row(code, target, to), scaled))


@operation(NOTHING, I16, int, F32, int, float)
def narrow_row(code: Emitter, target: Any, to: Any, source: Any, at: Any, factor: Any) -> None:
    """target[to:to + WIDTH] = factor * source[at:at + WIDTH], rounded and cut off at the limits of a short."""
    row = _read_row(code, source, at)
    row = code.fmul(row, code.splat(code.fptrunc(factor, code.single), row.type))
    for comparison, limit in (("<", _LARGEST_SHORT), (">", -_LARGEST_SHORT)):
        limits = code.splat(code.single(limit), row.type)
        row = code.select(code.fcmp_ordered(comparison, row, limits), row, limits)
    shift = code.splat(code.single(_ROUNDING_SHIFT), row.type)
    rounded = code.fsub(code.fadd(row, shift), shift)
    code.write(target, to, code.fptosi(rounded, code.vector(code.element_of(target), WIDTH)))


@inline
def clear(vector: F32) -> None:
    for lane in range(len(vector)):
        vector[lane] = 0.0


@inline
def rectify(vector: F32) -> None:
    for lane in range(len(vector)):
        vector[lane] = vector[lane] if vector[lane] > 0 else 0.0
