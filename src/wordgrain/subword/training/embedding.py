"""Skip-gram vectors for SaGe, with the settings of its authors and the defaults of gensim."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from wordgrain.jit.memory import F32, I32, I64, aligned_zeros
from wordgrain.subword.kernels.skipgram import DIMENSIONS, NEGATIVES, STRIDE, Skipgram, learn_lines

_EPOCHS = 5
_FIRST_RATE, _LAST_RATE = 0.025, 0.0001
_SUBSAMPLING, _NOISE_POWER = 0.001, 0.75
_NOISE_PER_TOKEN = 16
_TOKENS_AT_ONCE = 10_000


def line_runs(line_ends: I64, tokens: int) -> list[tuple[int, int]]:
    """Runs of lines with about this many tokens each."""
    cuts = np.unique(line_ends.searchsorted(np.arange(0, line_ends[-1], tokens)))
    return list(pairwise([*cuts.tolist(), len(line_ends) - 1]))


def embed(
    tokens: I32, line_ends: I64, size: int, generator: np.random.Generator, report: Callable[[float], None]
) -> F32:
    """The input vectors, a row for each of `size` tokens. One that never occurs keeps a small random row."""
    counts = np.bincount(tokens, minlength=size)
    inputs = aligned_zeros(size * STRIDE, np.float32).reshape(size, STRIDE)
    inputs[:, :DIMENSIONS] = (
        generator.uniform(-1, 1, (size, DIMENSIONS)) * np.where(counts, 1, 0.5)[:, None] / DIMENSIONS
    )
    rarity = _SUBSAMPLING * len(tokens) / np.maximum(counts, 1)
    noise = np.cumsum(counts**_NOISE_POWER)
    draws = _NOISE_PER_TOKEN * np.count_nonzero(counts)
    model = Skipgram(
        inputs=inputs,
        outputs=aligned_zeros(size * STRIDE, np.float32),
        keep_chances=np.sqrt(rarity) + rarity,
        noise=noise.searchsorted((np.arange(draws) + 0.5) * noise[-1] / draws).astype(np.int32),
        tokens=tokens,
        line_ends=line_ends,
        kept=np.empty(np.diff(line_ends).max(), np.int32),
        samples=np.empty(NEGATIVES + 1, np.int64),
        errors=np.empty(NEGATIVES + 1),
        gradient=aligned_zeros(STRIDE, np.float32),
    )
    for epoch in range(_EPOCHS):
        seed = int(generator.integers(2**62))
        for first, past in line_runs(line_ends, _TOKENS_AT_ONCE):
            done = (epoch + line_ends[first] / len(tokens)) / _EPOCHS
            learn_lines(model, first, past, seed, _FIRST_RATE + done * (_LAST_RATE - _FIRST_RATE))
            report(done)
    return inputs
