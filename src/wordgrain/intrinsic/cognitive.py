"""Cognitive plausibility: whether words that split into fewer tokens are read faster and more accurately."""

import numpy as np

from wordgrain.intrinsic.resampling import Estimate, Estimates, Resampler, ratio
from wordgrain.intrinsic.resources import Stimuli
from wordgrain.intrinsic.segmenters import Segmenter
from wordgrain.intrinsic.subject import Subject
from wordgrain.io.packed import bounds_of
from wordgrain.jit.memory import F64


def _correlation(resampler: Resampler, first: F64, second: F64) -> F64:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.full(len(resampler.weights), np.nan)
    first, second = first - first.mean(), second - second.mean()
    count = resampler.sums(np.ones(len(first)))

    def covariance(left: F64, right: F64) -> F64:
        return resampler.sums(left * right) - resampler.sums(left) * resampler.sums(right) / count

    variances = np.maximum(covariance(first, first) * covariance(second, second), 0)
    return np.clip(ratio(covariance(first, second), np.sqrt(variances)), -1, 1)


class Plausibility:
    def __init__(self, groups: dict[str, Stimuli], resamples: int, seed: int) -> None:
        self._groups = groups
        self._resamplers = {
            name: Resampler(np.arange(len(one.spellings)), resamples, seed, name) for name, one in groups.items()
        }

    def metrics(self) -> list[tuple[str, str]]:
        names = [f"{name}_{measure}" for name in self._groups for measure in ("rt", "accuracy")]
        return [("cognitive", name) for name in [*names, "mean"]]

    def score(self, subject: Subject, tokenizer: Segmenter) -> Estimates:
        estimates = {}
        for name, stimuli in self._groups.items():
            tokens = np.diff(subject.encode(tokenizer, stimuli.spellings).starts)
            chunkability = 1 - tokens / np.diff(bounds_of(stimuli.spellings))
            for measure, values in (("rt", stimuli.times), ("accuracy", stimuli.accuracies)):
                samples = _correlation(self._resamplers[name], chunkability, values)
                reason = f"there are too few {name}, or their chunkability or {measure} does not vary"
                estimates["cognitive", f"{name}_{measure}"] = Estimate(samples, len(values), reason)
        mean = np.abs([estimate.samples for estimate in estimates.values()]).mean(axis=0)
        return estimates | {("cognitive", "mean"): Estimate(mean, 4, "one of the four correlations is undefined")}
