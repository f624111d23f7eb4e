"""What a tokenizer does to running text: compression, the spread of its tokens, and how it differs from the default."""

import itertools
import math
import weakref
from collections.abc import Iterable

import numpy as np

from wordgrain.intrinsic.morphology import numbered
from wordgrain.intrinsic.resampling import Estimate, Estimates, Resampler, ratio
from wordgrain.intrinsic.segmenters import NO_VOCABULARY, Segmenter
from wordgrain.intrinsic.subject import Subject
from wordgrain.jit.memory import F64
from wordgrain.subword.batch import Batch

METRICS = ("renyi_efficiency", "tokens_per_word", "token_count", "decoding_diff", "bytes_per_token", "vocabulary_use")
_EMPTY = "the corpus gives no tokens"
_RESAMPLES_AT_ONCE = 128


def differing(first: Batch, second: Batch) -> np.ndarray:
    """Which texts two batches encode differently."""
    sizes = np.diff(first.starts), np.diff(second.starts)
    alike = sizes[0] == sizes[1]
    unequal = first.ids[np.repeat(alike, sizes[0])] != second.ids[np.repeat(alike, sizes[1])]
    return ~alike | (np.bincount(np.repeat(np.arange(len(alike)), sizes[0] * alike)[unequal], minlength=len(alike)) > 0)


def _entropy(counts: np.ndarray, alpha: float) -> F64:
    """Rényi's, of each row. Dividing by the largest count keeps a large alpha from underflowing."""
    with np.errstate(divide="ignore", invalid="ignore"):
        totals, largest = counts.sum(axis=1, dtype=np.float64), counts.max(axis=1)
        scaled = counts / largest[:, None]
        if alpha == 1:
            return np.log(totals / largest) - np.nansum(scaled * np.log(scaled), axis=1) * largest / totals
        powers = (scaled**alpha).sum(axis=1, dtype=np.float64)
        return (np.log(powers) + alpha * np.log(largest / totals)) / (1 - alpha)


class Corpus:
    def __init__(self, name: str, documents: Iterable[list[str]], alpha: float, resamples: int, seed: int) -> None:
        listed = list(documents)
        self._name, self._alpha = name, alpha
        self._lines = list(itertools.chain.from_iterable(listed))
        owners = np.repeat(np.arange(len(listed)), [len(lines) for lines in listed])
        self._resampler = Resampler(owners, resamples, seed, name, in_runs=True)
        self._words = self._resampler.sums(np.array([line.count(" ") + 1 for line in self._lines]))
        self._bytes = self._resampler.sums(np.array([len(line.encode()) for line in self._lines]))
        chunks = [line.split() for line in self._lines]
        self._chunk_lines = np.repeat(np.arange(len(chunks)), [len(own) for own in chunks])
        self._chunk_numbers, self._chunks = numbered(list(itertools.chain.from_iterable(chunks)))
        self._defaults: weakref.WeakKeyDictionary[Subject, Batch] = weakref.WeakKeyDictionary()

    def metrics(self) -> list[tuple[str, str]]:
        return [(metric, self._name) for metric in METRICS]

    def _differs(self, subject: Subject, tokenizer: Segmenter) -> np.ndarray:
        """Whether each occurrence of a chunk is cut otherwise than by default. A random method draws anew for each."""
        if tokenizer.inference.is_random or subject.tokenizer.inference.is_random:
            chunks = list(map(self._chunks.__getitem__, self._chunk_numbers.tolist()))
            return differing(subject.encode(tokenizer, chunks), subject.encode(subject.tokenizer, chunks))
        if subject not in self._defaults:
            self._defaults[subject] = subject.encode(subject.tokenizer, self._chunks)
        return differing(subject.encode(tokenizer, self._chunks), self._defaults[subject])[self._chunk_numbers]

    def _renyi(self, batch: Batch, counts: np.ndarray) -> F64:
        """The number of distinct tokens stays as observed: a resample always has fewer."""
        weights, used = self._resampler.weights, int((counts > 0).sum())
        if used < 2:
            return np.full(len(weights), np.nan)
        entropies = [_entropy(counts[None, counts > 0], self._alpha)]
        if len(weights) > 1:
            cells = (
                np.repeat(self._resampler.groups, np.diff(batch.starts)) * used + (np.cumsum(counts > 0) - 1)[batch.ids]
            )
            table = np.bincount(cells, minlength=weights.shape[1] * used).reshape(-1, used).astype(np.float32)
            for start in range(1, len(weights), _RESAMPLES_AT_ONCE):
                entropies.append(
                    _entropy(weights[start : start + _RESAMPLES_AT_ONCE].astype(np.float32) @ table, self._alpha)
                )
        return np.concatenate(entropies) / math.log(used)

    def score(self, subject: Subject, tokenizer: Segmenter) -> Estimates:
        batch, sums = subject.encode(tokenizer, self._lines), self._resampler.sums
        tokens, counts = sums(np.diff(batch.starts)), np.bincount(batch.ids)
        used, size = int((counts > 0).sum()), 0 if subject.vocabulary is None else len(subject.vocabulary.ids)
        chunks = sums(np.ones(len(self._chunk_lines)), self._chunk_lines)
        estimates = [
            Estimate(self._renyi(batch, counts), used, "the corpus gives fewer than two distinct tokens"),
            Estimate(ratio(tokens, self._words), int(self._words[0]), _EMPTY),
            Estimate(tokens, len(self._lines)),
            Estimate(ratio(sums(self._differs(subject, tokenizer), self._chunk_lines), chunks), int(chunks[0]), _EMPTY),
            Estimate(ratio(self._bytes, tokens), int(tokens[0]), _EMPTY),
            # This one grows with the corpus, so resampling says nothing about it.
            Estimate(np.array([used / size if size else np.nan]), size, NO_VOCABULARY),
        ]
        return dict(zip(self.metrics(), estimates, strict=True))
