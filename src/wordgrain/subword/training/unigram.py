"""Unigram training (Kudo 2018): estimate by EM, drop the tokens that are missed least, and repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed
from wordgrain.jit.memory import F64
from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.kernels.lattice import renumber_edges
from wordgrain.subword.training.counting import Counts
from wordgrain.subword.training.estimating import best_scores, expected_counts, log_probabilities, make_lattice
from wordgrain.subword.training.substrings import common_substrings

BYTES = 256
_SHRINK = 0.7
_ROUNDS_PER_STEP = 2
LONGEST_WORD = 256
MOST_BYTES = 1 << 25  # of distinct pretokens. Past that, only the commonest are learned from.


class Scored(NamedTuple):
    """Tokens, the 256 bytes first, with their log probabilities."""

    tokens: list[bytes]
    scores: F64


class Model:
    """A shrinking set of tokens over weighted words. The 256 bytes come first, and always stay."""

    def __init__(self, words: Packed, weights: F64, tokens: Packed, counts: F64) -> None:
        self.tokens, self.counts = tokens, counts
        lexicon = byte_lexicon(tokens)
        self.in_words = make_lattice(lexicon, words, weights)
        self._in_tokens = make_lattice(lexicon, tokens, np.ones(len(counts)))

    @classmethod
    def from_substrings(cls, words: Packed, weights: F64, repeats: np.ndarray) -> Model:
        tokens, totals = common_substrings(words, weights, repeats)
        return cls(words, weights, tokens, totals * tokens.lengths)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def scores(self) -> F64:
        return log_probabilities(self.counts)

    def estimate(self, rounds: int = _ROUNDS_PER_STEP) -> None:
        for _ in range(rounds):
            self.counts = expected_counts(self.in_words, self.scores)

    def splits(self) -> tuple[F64, np.ndarray]:
        """For each token, the score of its text as other tokens, and how many those are."""
        return best_scores(self._in_tokens, self.scores, may_be_whole=False)

    def losses(self) -> F64:
        """The log likelihood that would be lost if a token's occurrences were split into other tokens."""
        return self.counts * (self.scores - self.splits()[0])

    def keep(self, is_kept: np.ndarray) -> None:
        is_kept[:BYTES] = True
        kept, numbers = np.flatnonzero(is_kept), np.r_[0, np.cumsum(is_kept) * is_kept].astype(np.int32)
        renumber_edges(self.in_words, np.arange(len(self.in_words.weights)), numbers, self.in_words)
        renumber_edges(self._in_tokens, kept, numbers, self._in_tokens)
        self.tokens, self.counts = self.tokens.select(kept), self.counts[kept]
        self._in_tokens.bounds = self.tokens.bounds

    def keep_best(self, worth: F64, size: int) -> None:
        is_kept = np.zeros(len(self), bool)
        is_kept[BYTES + np.argsort(-worth[BYTES:], kind="stable")[: size - BYTES]] = True
        self.keep(is_kept)

    def drop_unused(self, size: int, least_count: float = 0.5) -> None:
        """Drop tokens that hardly occur, but leave `size`."""
        self.keep_best(self.counts, max(size, BYTES + int((self.counts[BYTES:] >= least_count).sum())))

    def scored(self) -> Scored:
        return Scored(self.tokens.as_bytes(), self.scores)


def shrink(model: Model, sizes: list[int], report: Callable[[float], None]) -> list[Scored]:
    """Shrink a model to each size, the largest first. A result is smaller if the corpus has too few substrings."""
    results = []
    model.estimate()
    first = len(model)
    for size in sizes:
        while len(model) > size:
            model.drop_unused(size)
            model.keep_best(model.losses(), max(size, int(_SHRINK * len(model))))
            model.estimate()
            report(np.log(first / len(model)) / np.log(first / sizes[-1]))
        results.append(model.scored())
    return results


def train(counts: Counts, sizes: list[int], report: Callable[[float], None]) -> list[Scored]:
    words, weights = counts.shortened(LONGEST_WORD).commonest(MOST_BYTES)
    return shrink(Model.from_substrings(words, weights, weights > 1), sizes, report)
