"""Estimating the log probabilities of tokens by EM."""

from itertools import pairwise

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import F64, I64
from wordgrain.subword.kernels.lattice import (
    LONGEST_WORD,
    Lattice,
    best_paths,
    expect_counts,
    find_edges,
    renumber_edges,
)
from wordgrain.subword.kernels.state import Lexicon
from wordgrain.subword.training.counting import Counts
from wordgrain.threads import map_on_cores

_FIT_ROUNDS = 10
# Added to every count, so that a token which the corpus lacks stays possible.
_SMOOTHING = 0.01
_UNCOVERED_SCORE = -100.0
# Words are always summed in these shares, so the result does not depend on the number of cores.
_SHARES = 2


def make_lattice(lexicon: Lexicon, words: Packed, weights: F64) -> Lattice:
    lattice = Lattice(text=words.text, bounds=words.bounds, weights=weights, edge_bounds=np.zeros_like(words.bounds))
    lattice.edges = np.empty(0, np.int64)
    lattice.edges = np.empty(find_edges(lexicon, lattice), np.int64)
    find_edges(lexicon, lattice)
    return lattice


def restricted(lattice: Lattice, tokens: I64, size: int, numbers: I64 | None = None) -> Lattice:
    """A new lattice with the edges of only these of its `size` tokens. They get new `numbers`, by default from zero."""
    table = np.zeros(size + 1, np.int32)
    table[tokens + 1] = 1 + (np.arange(len(tokens)) if numbers is None else numbers)
    fields = {"edges": np.empty(len(lattice.edges) + 1, np.int64), "edge_bounds": np.empty_like(lattice.edge_bounds)}
    renumber_edges(lattice, np.arange(len(lattice.weights)), table, kept := Lattice(**lattice.fields() | fields))
    kept.edges = kept.edges[: kept.edge_bounds[-1]]
    return kept


def _word_shares(lattice: Lattice) -> list[tuple[int, int]]:
    """Runs of words with about equally many edges."""
    cuts = lattice.edge_bounds.searchsorted(np.arange(_SHARES) * lattice.edge_bounds[-1] // _SHARES)
    return list(pairwise([*cuts.tolist(), len(lattice.weights)]))


def expected_counts(lattice: Lattice, scores: F64) -> F64:
    by_edge, longest = np.r_[_UNCOVERED_SCORE, scores], int(np.diff(lattice.bounds).max(initial=0))

    def count_share(share: tuple[int, int]) -> F64:
        counts = np.zeros_like(by_edge)
        expect_counts(lattice, *share, by_edge, counts, np.empty(2 * longest + 2))
        return counts[1:]

    return np.sum(list(map_on_cores(count_share, _word_shares(lattice))), axis=0)


def best_scores(lattice: Lattice, scores: F64, *, may_be_whole: bool = True) -> tuple[F64, I64]:
    """Each word's best score, and its number of tokens."""
    totals, sizes = np.empty(len(lattice.bounds) - 1), np.empty(len(lattice.bounds) - 1, np.int64)
    scratch = np.empty(2 * int(np.diff(lattice.bounds).max(initial=0)) + 2)
    best_paths(lattice, np.r_[_UNCOVERED_SCORE, scores], may_be_whole, totals, sizes, scratch)
    return totals, sizes


def log_probabilities(counts: F64) -> F64:
    return np.log(counts + _SMOOTHING) - np.log(counts.sum() + _SMOOTHING * len(counts))


def rounded(scores: F64) -> F64:
    """Multiples of 2**-12 add up exactly and survive any JSON parser, so every tool breaks ties alike."""
    return np.round(scores * 4096) / 4096


def fit_scores(lexicon: Lexicon, size: int, counts: Counts) -> F64:
    if not len(counts.words):
        raise WordgrainError("there is no text to fit on; give some")
    lattice = make_lattice(lexicon, *counts.shortened(LONGEST_WORD))
    scores = log_probabilities(np.zeros(size))
    for _ in range(_FIT_ROUNDS):
        scores = log_probabilities(expected_counts(lattice, scores))
    return rounded(scores)
