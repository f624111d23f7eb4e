"""What the training of both networks shares: the passes over the examples, and the rounding of the weights."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wordgrain.jit.memory import F32, I8, I64

_STEPS_AT_ONCE = 10_000
# Fewer levels than a byte has are as accurate, and make a smaller file.
_LEVELS = 63


class Schedule(NamedTuple):
    epochs: int
    generator: np.random.Generator
    report: Callable[[float], None]  # It is told the share that is done.

    def steps(self, tokens: I64) -> Iterator[tuple[I64, int, float]]:
        """Some tokens at a time, with a seed and the share that is done before them."""
        for epoch in range(self.epochs):
            order, seed = self.generator.permutation(tokens), int(self.generator.integers(2**62))
            for start in range(0, len(order), _STEPS_AT_ONCE):
                self.report(done := (epoch + start / len(order)) / self.epochs)
                yield order[start : start + _STEPS_AT_ONCE], seed, done


def quantized(values: F32) -> tuple[I8, float]:
    """Whole numbers, and the scale that turns them into the values."""
    scale = float(np.abs(values).max()) / _LEVELS or 1.0
    return np.round(values / scale).astype(np.int8), scale
