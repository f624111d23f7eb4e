"""Features of a word's context: two words on each side, and the casing of its sentence."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels import names
from wordgrain.lemma.fast.kernels.names import feature
from wordgrain.lemma.fast.kernels.state import (
    CASING_CLASS,
    EDIT_CLASS,
    ENDING_CLASS,
    LAST_1,
    LAST_2,
    LEMMA_CLASS,
    LIKELY_EDIT,
    READINGS,
    SHAPE,
    WORD,
)


@inline
def describe_context(own: I64, near: tuple[I64, I64, I64, I64], style: int, deep: U32) -> None:
    """`near` has the traits of two words on each side, in order. `style` is the sentence's casing."""
    for side in range(2):
        close, far, at, number = (near[1], near[0], 0, names.LEFT) if side == 0 else (near[2], near[3], 10, names.RIGHT)
        for trait in range(LIKELY_EDIT + 1):
            deep[at + trait] = feature(number + trait, close[trait], 0)
        deep[at + 6], deep[at + 7] = (
            feature(number + names.FAR_WORD, far[WORD], 0),
            feature(number + names.FAR_LAST_2, far[LAST_2], 0),
        )
        deep[at + 8], deep[at + 9] = (
            feature(number + names.FAR_EDIT, far[LIKELY_EDIT], 0),
            feature(number + names.FAR_SHAPE, far[SHAPE], close[SHAPE]),
        )
        deep[24 + side] = feature(names.NEAR_READINGS, close[READINGS], side) if close[READINGS] else 0
    deep[20], deep[21] = (
        feature(names.STYLE, style, own[SHAPE]),
        feature(names.NEAR_SHAPES, near[1][SHAPE], near[2][SHAPE]),
    )
    deep[22], deep[23] = (
        feature(names.NEAR_LAST_LETTERS, near[1][LAST_1], near[2][LAST_1]),
        feature(names.NEAR_EDITS, near[1][LIKELY_EDIT], near[2][LIKELY_EDIT]),
    )


@inline
def describe_in_context(classes: I64, near: tuple[I64, I64, I64, I64], wide: U32) -> None:
    edit, lemma, ending, casing = (
        classes[EDIT_CLASS],
        classes[LEMMA_CLASS],
        classes[ENDING_CLASS],
        classes[CASING_CLASS],
    )
    for side in range(2):
        close, at = near[1 + side], 7 * side
        wide[at], wide[at + 1] = (
            feature(names.EDIT_BY_WORD + at, edit, close[WORD]),
            feature(names.EDIT_BY_ENDING + at, edit, close[LAST_2]),
        )
        wide[at + 2], wide[at + 3] = (
            feature(names.EDIT_BY_EDIT + at, edit, close[LIKELY_EDIT]),
            feature(names.ENDING_BY_ENDING + at, ending, close[LAST_2]),
        )
        wide[at + 4] = feature(names.CASING_BY_WORD + at, casing, close[WORD])
        wide[at + 5] = feature(names.LEMMA_BY_WORD + at, lemma, close[WORD]) if lemma else 0
        wide[at + 6] = feature(names.LEMMA_BY_ENDING + at, lemma, close[LAST_2]) if lemma else 0
    shapes = near[1][SHAPE] << 8 | near[2][SHAPE] | (near[1][WORD] == 0) << 16
    wide[14], wide[15] = (
        feature(names.CASING_BY_SHAPES, casing, shapes),
        feature(names.LEMMA_BY_SHAPES, lemma, shapes & 0x10707) if lemma else 0,
    )
