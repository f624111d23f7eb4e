"""Scores for the chosen tokens: first by EM that leans towards morphs, then by lowering the expected cost."""

import numpy as np

from wordgrain.jit.memory import F32, F64
from wordgrain.subword.kernels.chances import count_tilted, find_slopes
from wordgrain.subword.kernels.lattice import Lattice
from wordgrain.subword.training.grain.choosing import new_exchange
from wordgrain.subword.training.grain.costs import Costs
from wordgrain.subword.training.grain.cuts import new_sums

_EM_ROUNDS, _EM_DAMPING, _SMOOTHING, _PULL = 4, 0.5, 0.1, 3.0
# Adam's settings: its steps, its first rate, how long it remembers slopes and their squares, and a floor for those.
_STEPS, _RATE, _SLOPE_MEMORY, _SQUARE_MEMORY, _FLOOR = 20, 0.6, 0.7, 0.9, 0.01
_ANCHOR = 0.5  # how strongly a score is held to that of EM
_HIGHEST_SCORE = -0.01


def _estimated(lattice: Lattice, costs: Costs, counts: F64) -> F64:
    sums, weights, tilts = new_sums(lattice), costs.counts**_EM_DAMPING, np.exp(_PULL * costs.leanings)
    for _ in range(_EM_ROUNDS):
        chances = np.r_[0, (counts + _SMOOTHING) / counts.sum()]
        count_tilted(lattice, sums, weights, chances, tilts, expected := np.zeros_like(chances))
        counts = expected[1:] + _SMOOTHING / len(chances)
    return np.log((counts + _SMOOTHING) / counts.sum())


def find_scores(lattice: Lattice, costs: Costs, token_costs: F32, occurrences: F64) -> F64:
    first = _estimated(lattice, costs, occurrences)
    scores, sums, exchange = first.copy(), new_sums(lattice), new_exchange(costs, token_costs)
    mean, square = np.zeros((2, len(scores)))
    for step in range(1, _STEPS + 1):
        find_slopes(lattice, sums, exchange, np.r_[0, np.exp(scores)], found := np.zeros(len(scores) + 1))
        slopes = found[1:] + _ANCHOR * (scores - first)
        mean = _SLOPE_MEMORY * mean + (1 - _SLOPE_MEMORY) * slopes
        square = _SQUARE_MEMORY * square + (1 - _SQUARE_MEMORY) * slopes**2
        direction = mean / (1 - _SLOPE_MEMORY**step) / (np.sqrt(square / (1 - _SQUARE_MEMORY**step)) + _FLOOR)
        scores = np.minimum(scores - _RATE * (1 - (step - 1) / _STEPS) * direction, _HIGHEST_SCORE)
    return scores
