"""Telling hard-wrapped prose from a file with a query or a sentence on each line.

Wrapped lines are of nearly one width, most of them end in mid-sentence, many start with a small letter, and sentences
end among them. Each line break is judged by the lines around it, so one file may have both kinds of text.
"""

import numpy as np
from numpy.typing import NDArray

from wordgrain.io.packed import Packed
from wordgrain.lemma.text.characters import unicode_table
from wordgrain.lemma.text.kernels import lines as measuring

# The lines on each side that decide a break. Those around them count in turn, hence the reach.
_WINDOW = 12
REACH = 2 * _WINDOW + 2
_NARROWEST, _NARROWEST_ALONE, _WIDEST = 25, 40, 200
# A line is as full as another if its next word would have brought it to this share of the other's width.
_FULLNESS = 0.92
# The least shares of the lines: that are as full as their neighbour, and that end in mid-sentence.
_LEVEL_SHARE, _OPEN_SHARE = 0.75, 0.5
# The least shares of the latter: that go on in lower case, that dangle, and that have a stop inside.
_SMALL_SHARE, _MOSTLY_SMALL, _DANGLING_SHARE, _STOP_SHARE = 0.3, 0.5, 0.3, 0.15
_MANY_LINES = 8

Flags = NDArray[np.bool_]


def _around(flags: Flags) -> np.ndarray:
    """For each line, how many in its window have the flag."""
    sums = np.cumsum(np.concatenate([np.zeros(_WINDOW + 1, bool), flags, np.zeros(_WINDOW, bool)]), dtype=np.int32)
    return sums[2 * _WINDOW + 1 :] - sums[: len(flags)]


def _level_with_next(is_chosen: Flags, width: np.ndarray, reach: np.ndarray) -> tuple[Flags, Flags, Flags]:
    """By chosen line: whether another follows soon, whether both are full, and whether it is in such a pair."""
    chosen, (has_next, is_level, is_in_pair) = np.flatnonzero(is_chosen), np.zeros((3, len(width)), bool)
    first, second = chosen[:-1], chosen[1:]
    has_next[first] = second - first <= _WINDOW
    is_level[first] = (reach[first] >= _FULLNESS * width[second]) & (reach[second] >= _FULLNESS * width[first])
    is_level &= has_next
    is_in_pair[second] = is_level[first]
    return has_next, is_level, is_in_pair | is_level


def _reads_as_prose(own: np.ndarray, is_open: Flags, goes_on_small: Flags, ends_paragraph: Flags) -> Flags:
    """Any of three signs will do: a paragraph that ends with its sentence, lines that dangle, or many inner stops."""
    opens, smalls, stops = (
        _around(is_open),
        _around(is_open & goes_on_small),
        _around(own[measuring.HAS_INNER_STOP] != 0),
    )
    has_capitals = _around((own[measuring.WIDTH] > 0) & (own[measuring.STARTS_SMALL] == 0)) + stops > 0
    is_closed, are_many = (_around(ends_paragraph) > 0) & has_capitals, opens >= _MANY_LINES
    dangle = _around(is_open & (own[measuring.DANGLES] != 0)) >= _DANGLING_SHARE * opens
    goes_on, has_stops = (
        smalls >= _SMALL_SHARE * opens,
        (stops >= _STOP_SHARE * opens) & (smalls >= _MOSTLY_SMALL * opens),
    )
    return (is_closed & (goes_on | dangle)) | (are_many & goes_on & (dangle | has_stops))


def continuing_lines(lines: Packed) -> Flags:
    """Whether each line goes on in the next. The lines must be padded as `Texts` are."""
    if len(lines) < 2:
        return np.zeros(len(lines), bool)
    measures = np.zeros((len(lines) + 1, measuring.MEASURES), np.int32)
    measuring.measure_lines(unicode_table(), lines.text, lines.bounds, measures)
    own, following = measures[:-1].T, measures[1:].T
    width, ends_sentence = own[measuring.WIDTH], own[measuring.ENDS_SENTENCE] != 0
    is_inner = (width > 0) & (following[measuring.WIDTH] > 0) & (following[measuring.IS_ITEM] == 0)
    is_open, goes_on_small = is_inner & ~ends_sentence, following[measuring.STARTS_SMALL] != 0
    reach = width + 1 + following[measuring.FIRST_WORD]
    has_next, is_level, is_full = _level_with_next(is_open, width, reach)
    opens, pairs = _around(is_open), _around(has_next)
    is_alone = (pairs == 0) & (width >= _NARROWEST_ALONE) & (reach >= _FULLNESS * following[measuring.WIDTH])
    # A line that ends with its sentence is full, and not the last of a paragraph, if it is as wide as the others.
    is_full |= _level_with_next(is_inner, width, reach)[2] & ends_sentence
    is_prose = (_around(is_level) >= _LEVEL_SHARE * pairs) & (opens >= _OPEN_SHARE * _around(is_open | is_full))
    is_prose &= _reads_as_prose(own, is_open, goes_on_small, ends_sentence & ~is_inner)
    is_wide = (width >= _NARROWEST) & (width <= _WIDEST)
    is_wrapped = is_prose & is_wide & (is_full | (is_open & goes_on_small & (is_alone | (pairs > 0))))
    return is_inner & (is_wrapped | (goes_on_small & (own[measuring.ENDS_IN_HYPHEN] != 0)))
