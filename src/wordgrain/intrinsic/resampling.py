"""The bootstrap.

Items are dealt into groups, each metric is a function of sums over the groups, and the groups are resampled.
All methods share the draws, so the difference between two is a paired one.
"""

from dataclasses import dataclass

import numpy as np

from wordgrain.jit.memory import F64, I64

GROUPS = 500
_NONE_SHARED = "no resource has this metric for all the vocabularies and methods"


class Resampler:
    def __init__(self, units: I64, resamples: int, seed: int, name: str, *, in_runs: bool = False) -> None:
        """Items with the same unit stay together. With `in_runs`, so do neighbouring units, which may be alike."""
        generator = np.random.default_rng([seed, *name.encode()])
        count = int(units.max(initial=0)) + 1
        size = min(count, GROUPS)
        self.groups = (np.arange(count) * size // count if in_runs else generator.permutation(count) % size)[units]
        draws = generator.multinomial(size, np.full(size, 1 / size), resamples)
        self.weights = np.concatenate([np.ones((1, size)), draws])

    def sums(self, values: np.ndarray, items: np.ndarray | None = None) -> F64:
        """The sum of one value for each item, or for each of `items`: first as it is, then in each resample."""
        groups = self.groups if items is None else self.groups[items]
        return np.dot(self.weights, np.bincount(groups, values, self.weights.shape[1]))


@dataclass
class Estimate:
    """`samples` starts with the value itself. If that is not a number, `reason` says why."""

    samples: F64
    n: int
    reason: str = ""

    @property
    def is_defined(self) -> bool:
        return bool(np.isfinite(self.samples[0]))

    def interval(self) -> tuple[float, float] | tuple[None, None]:
        drawn = self.samples[1:][np.isfinite(self.samples[1:])]
        if not (self.is_defined and len(drawn)):
            return None, None
        low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
        return low, high

    def p_value(self, other: Estimate) -> float | None:
        """The two-sided p-value for the hypothesis that two estimates do not differ."""
        differences = (self.samples - other.samples)[1:]
        differences = differences[np.isfinite(differences)]
        if not (self.is_defined and other.is_defined and len(differences)):
            return None
        rarer = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
        return min(1.0, 2 * (rarer + 1) / (len(differences) + 1))


def ratio(above: F64, below: F64) -> F64:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below != 0)


def undefined(reason: str) -> Estimate:
    return Estimate(np.full(1, np.nan), 0, reason)


# By metric and resource.
Estimates = dict[tuple[str, str], Estimate]


def add_means(systems: list[Estimates], metric: str, names: list[str]) -> None:
    """Add a metric's mean over the resources that all systems have it on, so that their means can be compared.

    Each resource counts the same, whatever its size. A system that has the metric nowhere takes none from the others.
    """
    defined = [{name for name in names if own[metric, name].is_defined} for own in systems]
    shared = set(names).intersection(*filter(None, defined))
    for own, has in zip(systems, defined, strict=True):
        if samples := [own[metric, name].samples for name in names if name in shared & has]:
            own[metric, "mean"] = Estimate(np.mean(samples, axis=0), len(samples))
        else:
            own[metric, "mean"] = undefined(_NONE_SHARED if has else own[metric, names[0]].reason)
