"""Scores as `tokenizers` reads them from JSON.

Its parser rounds twice: the digits to a double, and then their quotient by a power of ten. A score of 16 or 17
digits can come out one bit off, and ties between segmentations hang on that bit.
"""

import numpy as np

from wordgrain.jit.memory import F64

_POWERS = np.array([float(10**exponent) for exponent in range(23)])  # All exact.


def _halves(values: F64) -> tuple[F64, F64]:
    """Two numbers of 26 bits each that add up to the value."""
    scaled = values * (2**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def _exact_product(left: F64, right: F64) -> tuple[F64, F64]:
    """The rounded product and what the rounding lost, by Dekker's method."""
    (a, b), (c, d), product = _halves(left), _halves(right), left * right
    return product, a * c - product + a * d + b * c + b * d


def as_the_library_parses(scores: F64) -> F64:
    """Files hold the shortest digits that identify each score, so those are worked out first."""
    sizes = np.abs(scores)
    sizes = np.where((sizes >= 1e-5) & (sizes < 1e14), sizes, 1.0)
    parsed = sizes
    for digits in (17, 16, 15):
        scale = _POWERS[digits - 1 - np.floor(np.log10(sizes)).astype(int)]
        product, lost = _exact_product(sizes, scale)
        rest = product - np.rint(product) + lost
        is_enough = np.abs(rest - np.rint(rest)) < np.spacing(sizes) / 2 * scale
        parsed = np.where(is_enough, (np.rint(product) + np.rint(rest)) / scale, parsed)
    return np.where(parsed == sizes, scores, np.copysign(parsed, scores))
