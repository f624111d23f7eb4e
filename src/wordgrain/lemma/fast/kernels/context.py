"""Features of a word's context: two words on each side, and the casing of its sentence."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels.features import CASE_BITS, LOWER_CASE, TITLE_CASE, feature
from wordgrain.lemma.fast.kernels.state import (
    CASING_CLASS,
    EDIT_CLASS,
    ENDING_CLASS,
    LAST_1,
    LAST_2,
    LEMMA_CLASS,
    LIKELY_EDIT,
    SHAPE,
    WORD,
)


@inline
def describe_context(own: I64, near: tuple[I64, I64, I64, I64], style: int, deep: U32) -> None:
    """`near` has the traits of two words on each side, in order. `style` is the sentence's casing."""
    for side in range(2):
        close, far, at, number = (near[1], near[0], 0, 60) if side == 0 else (near[2], near[3], 10, 70)
        for trait in range(LIKELY_EDIT + 1):
            deep[at + trait] = feature(number + trait, close[trait], 0)
        deep[at + 6], deep[at + 7] = feature(number + 6, far[WORD], 0), feature(number + 7, far[LAST_2], 0)
        deep[at + 8], deep[at + 9] = (
            feature(number + 8, far[LIKELY_EDIT], 0),
            feature(number + 9, far[SHAPE], close[SHAPE]),
        )
    deep[20], deep[21] = feature(80, style, own[SHAPE]), feature(81, near[1][SHAPE], near[2][SHAPE])
    deep[22], deep[23] = (
        feature(82, near[1][LAST_1], near[2][LAST_1]),
        feature(83, near[1][LIKELY_EDIT], near[2][LIKELY_EDIT]),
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
        wide[at], wide[at + 1] = feature(90 + at, edit, close[WORD]), feature(91 + at, edit, close[LAST_2])
        wide[at + 2], wide[at + 3] = feature(92 + at, edit, close[LIKELY_EDIT]), feature(93 + at, ending, close[LAST_2])
        wide[at + 4] = feature(94 + at, casing, close[WORD])
        wide[at + 5] = feature(95 + at, lemma, close[WORD]) if lemma else 0
        wide[at + 6] = feature(96 + at, lemma, close[LAST_2]) if lemma else 0
    shapes = near[1][SHAPE] << 8 | near[2][SHAPE] | (near[1][WORD] == 0) << 16
    wide[14], wide[15] = feature(110, casing, shapes), feature(111, lemma, shapes & 0x10707) if lemma else 0


@inline
def style_of(shape: int) -> int:
    """A sentence's style is the union of its words': whether any is in lower case, and any in title case."""
    return 1 << (shape & CASE_BITS) & (1 << LOWER_CASE | 1 << TITLE_CASE)
