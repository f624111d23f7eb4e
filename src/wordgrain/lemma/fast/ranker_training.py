"""Training the network that ranks a word's candidates."""

import numpy as np

from wordgrain.jit.memory import I64, aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import fitting, state
from wordgrain.lemma.fast.kernels.examples import Examples
from wordgrain.lemma.fast.kernels.network import BIAS_ROW, FIRST_ROW, GATE_ROW
from wordgrain.lemma.fast.model import Network
from wordgrain.lemma.fast.schedule import Schedule, quantized

_ROW_RATE, _WEIGHT_RATE, _FIRST_SQUARE = 0.03, 0.05, 0.1
_DROPOUT, _CONTEXT_DROPOUT = 0.25, 0.25
_MOST_ROWS, _MOST_WEIGHTS = 1 << 16, 1 << 20
_FEWEST_ROWS, _FEWEST_WEIGHTS, _WEIGHTS_PER_TOKEN = 1 << 12, 1 << 16, 16
_SHARPNESS = 0.9
# With tags, this share of training has no context. A given tag then decides, and the context only adds what it lacks.
_WITHOUT_CONTEXT = 0.4
_AVERAGED = 8  # moments of training
# A base's weights move this much slower.
_ADAPTING_RATE = 0.2


def _new_learner(tokens: int, base: Network | None, generator: np.random.Generator) -> fitting.Learner:
    rows = len(base.rows) // WIDTH if base else min(_FEWEST_ROWS + tokens, _MOST_ROWS)
    weights = len(base.weights) if base else min(_FEWEST_WEIGHTS + _WEIGHTS_PER_TOKEN * tokens, _MOST_WEIGHTS)
    learner = fitting.Learner(
        rows=aligned_zeros(rows * WIDTH, np.float32),
        row_squares=np.full(rows, _FIRST_SQUARE / WIDTH, np.float32),
        weights=aligned_zeros(weights, np.float32),
        weight_squares=np.full(weights, _FIRST_SQUARE, np.float32),
        row_rate=_ROW_RATE * (_ADAPTING_RATE if base else 1),
        weight_rate=_WEIGHT_RATE * (_ADAPTING_RATE if base else 1),
        dropout=_DROPOUT,
        places=np.empty(state.MAX_CANDIDATES * (state.FEATURES + state.WIDE_CONTEXT), np.uint32),
        context=np.empty(state.DEEP_CONTEXT, np.uint32),
        own_place=np.empty(1, np.uint32),
        hidden=aligned_zeros(state.MAX_CANDIDATES * WIDTH, np.float32),
        gate=aligned_zeros(3 * WIDTH, np.float32),
        scores=np.empty(state.MAX_CANDIDATES),
    )
    if base:
        learner.rows[:], learner.weights[:] = base.rows * base.scales[0], base.weights * base.scales[1]
        learner.rows[: FIRST_ROW * WIDTH] = base.fixed_rows
    else:  # Features' rows start at zero, so one that training never meets says nothing.
        table = learner.rows.reshape(-1, WIDTH)
        table[BIAS_ROW], table[GATE_ROW] = generator.uniform(0, 0.3, WIDTH), generator.normal(0, 0.2, WIDTH)
    return learner


def fit_ranker(examples: Examples, tokens: I64, base: Network | None, has_tags: bool, schedule: Schedule) -> Network:
    """The weights are the mean of those in the second half of training."""
    learner = _new_learner(len(tokens), base, schedule.generator)
    rows, weights, count = np.zeros_like(learner.rows), np.zeros_like(learner.weights), 0
    for some, seed, done in schedule.steps(tokens):
        learner.context_dropout = 1.0 if has_tags and done < _WITHOUT_CONTEXT else _CONTEXT_DROPOUT
        fitting.learn(learner, examples, some, seed)
        if done >= (1 + count / _AVERAGED) / 2:
            rows, weights, count = rows + learner.rows, weights + learner.weights, count + 1
    rows, weights = (rows + learner.rows) / (count + 1), (weights + learner.weights) / (count + 1)
    fixed_rows = rows[: FIRST_ROW * WIDTH].copy()
    rows[: FIRST_ROW * WIDTH] = 0
    (row_bytes, row_scale), (weight_bytes, weight_scale) = quantized(rows), quantized(weights)
    scales = np.array([row_scale, weight_scale, _SHARPNESS], np.float32)
    return Network(rows=row_bytes, fixed_rows=fixed_rows, weights=weight_bytes, scales=scales)
