"""Morphological alignment: how well token boundaries fall on those between morphs."""

import itertools
import weakref

import numpy as np

from wordgrain.intrinsic.resampling import Estimate, Estimates, Resampler, ratio, undefined
from wordgrain.intrinsic.resources import Gold
from wordgrain.intrinsic.segmenters import NO_VOCABULARY, Segmenter
from wordgrain.intrinsic.subject import Subject
from wordgrain.io.packed import bounds_of
from wordgrain.jit.memory import I64
from wordgrain.subword.batch import Batch
from wordgrain.subword.model.vocabulary import Vocabulary

MEANS = ("f1_all", "precision", "recall", "f1_paper", "paper_share")
_NO_BOUNDARIES = "neither the gold nor the tokens have a boundary"
_ALL_FILTERED = "the paper's filter keeps no word: it needs a word that is no token, but whose morphs all are"


def numbered(items: list[str]) -> tuple[I64, list[str]]:
    """Each item's number, and the distinct items."""
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return np.fromiter(map(numbers.__getitem__, items), np.int64, len(items)), list(numbers)


class _Pieces:
    """The pieces of many words, laid end to end."""

    def __init__(self, starts: I64) -> None:
        self.starts, self.sizes = starts, np.diff(starts)
        self.rows = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.followed = np.flatnonzero(self.rows[1:] == self.rows[:-1])  # A boundary comes after each of these.
        self.boundary_rows = self.rows[self.followed]

    def boundaries(self, lengths: I64) -> I64:
        totals = np.r_[0, np.cumsum(lengths)]
        return totals[self.followed + 1] - totals[self.starts[self.boundary_rows]]


class _Boundaries:
    """The gold's boundaries, to look positions up in."""

    def __init__(self, morphs: _Pieces, lengths: I64) -> None:
        self._bases = np.r_[0, np.cumsum(lengths)][morphs.starts]
        self._is_boundary = np.zeros(self._bases[-1] + 1, bool)
        self._is_boundary[self._bases[morphs.boundary_rows] + morphs.boundaries(lengths)] = True

    def have(self, rows: I64, positions: I64) -> np.ndarray:
        at = self._bases[rows] + positions
        return (at < self._bases[rows + 1]) & self._is_boundary.take(at, mode="clip")


class Alignment:
    """One resource, ready to score tokenizers on."""

    def __init__(self, gold: Gold, resamples: int, seed: int) -> None:
        self.gold = gold
        self._morphs = _Pieces(bounds_of(gold.morphs))
        self._morph_numbers, self._distinct_morphs = numbered(list(itertools.chain.from_iterable(gold.morphs)))
        self._lengths = np.diff(bounds_of(self._distinct_morphs))[self._morph_numbers]
        self._true = _Boundaries(self._morphs, self._lengths)
        # In the paper's own file some rows' morphs do not add up to the word. Only its own measure counts those.
        self._adds_up = np.bincount(self._morphs.rows, self._lengths, len(gold.words)) == np.diff(bounds_of(gold.words))
        self._resampler = Resampler(numbered(gold.words)[0], resamples, seed, gold.name)
        self._filters: weakref.WeakKeyDictionary[Subject, tuple[np.ndarray, _Boundaries]] = weakref.WeakKeyDictionary()

    def _paper_filter(self, subject: Subject, vocabulary: Vocabulary) -> tuple[np.ndarray, _Boundaries]:
        """The words that are no token but whose morphs all are, and their boundaries with the markers counted."""
        if subject not in self._filters:

            def are_tokens(marker: str, texts: list[str]) -> np.ndarray:
                ids = vocabulary.ids
                return np.array([marker + text in ids for text in texts], bool)

            first, later = subject.marker, vocabulary.continuation
            is_first = np.arange(len(self._lengths)) == self._morphs.starts[self._morphs.rows]
            known = (are_tokens(marker, self._distinct_morphs)[self._morph_numbers] for marker in (first, later))
            lacking = np.bincount(self._morphs.rows, ~np.where(is_first, *known), len(self.gold.words))
            lengths = self._lengths + np.where(is_first, len(first), len(later))
            self._filters[subject] = (
                (lacking == 0) & ~are_tokens(first, self.gold.words),
                _Boundaries(self._morphs, lengths),
            )
        return self._filters[subject]

    def _counts(self, kept: np.ndarray, rows: I64, are_right: np.ndarray) -> list[np.ndarray]:
        """How many boundaries are right, how many were made, and how many the gold has."""
        made = [self._resampler.sums(kept[rows] & which, rows) for which in (are_right, True)]
        return [*made, self._resampler.sums((self._morphs.sizes - 1) * kept)]

    def _true_counts(self, subject: Subject, batch: Batch, tokens: _Pieces) -> list[np.ndarray]:
        """A cut inside a character is a wrong boundary; one after a lone space marker is none."""
        assert batch.offsets is not None
        is_real = batch.ids[tokens.followed] != subject.marker_id
        before, rows = tokens.followed[is_real], tokens.boundary_rows[is_real]
        ends, starts = batch.offsets[before, 1], batch.offsets[before + 1, 0]
        are_right = (ends <= starts) & self._true.have(rows, starts.astype(np.int64) - len(subject.lead))
        return self._counts(self._adds_up, rows, are_right)

    def score(self, subject: Subject, tokenizer: Segmenter) -> Estimates:
        batch = subject.encode(tokenizer, self.gold.words, offsets=True)
        tokens, name, count = _Pieces(batch.starts), self.gold.name, int(self._adds_up.sum())
        right, made, wanted = self._true_counts(subject, batch, tokens)
        words = self._resampler.sums(np.ones(len(self.gold.words)))
        recall = Estimate(ratio(right, wanted), count, "the gold has no boundary")
        if self.gold.is_partial:
            pieces = self._resampler.sums(batch.ids != subject.marker_id, tokens.rows)
            return {
                ("recall", name): recall,
                ("pieces_per_word", name): Estimate(ratio(pieces, words), count, "there are no words"),
            }
        estimates = {
            ("f1_all", name): Estimate(ratio(2 * right, made + wanted), count, _NO_BOUNDARIES),
            ("precision", name): Estimate(ratio(right, made), count, "the tokens have no boundary"),
            ("recall", name): recall,
        }
        if subject.vocabulary is None:
            return estimates | {(metric, name): undefined(NO_VOCABULARY) for metric in ("f1_paper", "paper_share")}
        kept, marked = self._paper_filter(subject, subject.vocabulary)
        are_right = marked.have(tokens.boundary_rows, tokens.boundaries(subject.piece_lengths[batch.ids]))
        right, made, wanted = self._counts(kept, tokens.boundary_rows, are_right)
        estimates["f1_paper", name] = Estimate(ratio(2 * right, made + wanted), int(kept.sum()), _ALL_FILTERED)
        estimates["paper_share", name] = Estimate(ratio(self._resampler.sums(kept), words), len(kept))
        return estimates

    def metrics(self) -> list[tuple[str, str]]:
        return [
            (metric, self.gold.name) for metric in (("recall", "pieces_per_word") if self.gold.is_partial else MEANS)
        ]
