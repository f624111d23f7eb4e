"""The fast engine and a transformer together: a log-linear model over the lemmas that either proposes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import bounds_of
from wordgrain.io.reading import parse_json, read_bytes
from wordgrain.io.writing import write_json
from wordgrain.jit.memory import F64, I64
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.neural import windows
from wordgrain.lemma.neural.tagger import Tagger, normalized
from wordgrain.lemma.ranking import Given, Ranking, RankingEngine
from wordgrain.lemma.tags import tag_number
from wordgrain.lemma.text.kernels.state import Knowledge
from wordgrain.lemma.treebank import Pairs

WEIGHTS_FILE = "hybrid.json"
# Each feature, with the weight that it has without dev data and that fitting is drawn back to.
FEATURES = {
    "fast": 0.7,
    "fast_caseless": 0.0,
    "first_piece": 0.2,
    "last_piece": 0.2,
    "tagger_caseless": 0.0,
    "tagger_casing": 0.0,
    "not_proposed": 0.0,
    "pieces": 0.0,
    "one_piece": 0.0,
    "piece_scores": 0.0,
}
# These are zero without a lexicon, and the files of release 0.1.0 lack them.
_LEXICON_FEATURES = dict.fromkeys(["listed", "listed_with_tag", "listed_lemma", "lemma_frequency"], 0.0)
FEATURES |= _LEXICON_FEATURES
_PRIOR = np.array([list(FEATURES.values())] * 2)  # for unseen forms, and for seen ones
_STIFFNESS = 5.0
_USUAL_LEVEL = 5  # of frequency. Dividing by it makes that feature about as large as the others.
_FLOOR = 1e-4  # for a lemma that an engine does not propose


class _Choices(NamedTuple):
    """Word i chooses among `lemmas[starts[i]:starts[i + 1]]`. Each has a row of features, and a bundle of tags."""

    lemmas: list[str]
    bundles: list[int]
    features: F64
    starts: I64
    seen: list[bool]

    def spread(self, by_word: np.ndarray) -> np.ndarray:
        return np.repeat(by_word, np.diff(self.starts), axis=0)

    def probabilities(self, weights: F64) -> F64:
        scores = (self.features * self.spread(weights[np.array(self.seen, int)])).sum(axis=1)
        odds = np.exp(scores - self.spread(np.maximum.reduceat(scores, self.starts[:-1])))
        return odds / self.spread(np.add.reduceat(odds, self.starts[:-1]))


def _summed(votes: Sequence[tuple[str, float]]) -> dict[tuple[str, object], float]:
    """Probabilities by lemma, by lemma in lower case, and by whether it is capitalized."""
    sums: dict[tuple[str, object], float] = defaultdict(float)
    for lemma, probability in votes:
        for key in (("exact", lemma), ("caseless", lemma.lower()), ("casing", lemma[:1].isupper())):
            sums[key] += probability
    return sums


def _evidence(fast: Sequence[tuple[str, float]], *pieces: Sequence[tuple[str, float]]) -> dict[str, list[float]]:
    """For each candidate, the features up to `not_proposed`. The tagger's labels vote for the lemma they give."""
    own, first, last = _summed(fast), *map(_summed, pieces)
    rows = {}
    for lemma in dict.fromkeys(lemma for votes in (fast, *pieces) for lemma, _ in votes):
        exact, caseless, casing = ("exact", lemma), ("caseless", lemma.lower()), ("casing", lemma[:1].isupper())
        if exact in own or max(first[exact], last[exact]) > 100 * _FLOOR:
            is_new = exact not in own
            shares = [own[exact], own[caseless], first[exact], last[exact]]
            shares += [(first[key] + last[key]) / 2 for key in (caseless, casing)]
            rows[lemma] = [*(math.log(share + _FLOOR) for share in shares), is_new]
    return rows


class Hybrid(RankingEngine):
    name = "hybrid"

    def __init__(self, fast: FastEngine, tagger: Tagger, weights: F64) -> None:
        self._fast, self._tagger, self._weights = fast, tagger, weights
        self.is_extended, self.has_tags, self.bundles = fast.is_extended, fast.has_tags, fast.bundles

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 0.1.0 has no weights for the lexicon's features, which come last."""
        vars(self).update(state)
        self._weights = np.pad(self._weights, ((0, 0), (0, len(FEATURES) - self._weights.shape[1])))

    @classmethod
    def fit(cls, fast: FastEngine, tagger: Tagger, dev: Sequence[Pairs]) -> Hybrid:
        hybrid = cls(fast, tagger, _PRIOR)
        if gold := [lemma and normalized(lemma) for sentence in dev for _, lemma in sentence]:
            hybrid._weights = _fit_weights(hybrid._choices([[form for form, _ in one] for one in dev], None), gold)
        return hybrid

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Hybrid:
        path = folder / WEIGHTS_FILE
        file = parse_json(read_bytes(path), str(path))
        try:
            rows = [_LEXICON_FEATURES | file[kind] for kind in ("unseen", "seen")]
            weights = np.array([[float(row[name]) for name in FEATURES] for row in rows])
        except KeyError, TypeError, ValueError, OverflowError:
            weights = np.array(np.nan)
        if not (np.abs(weights) < 1e6).all():
            raise WordgrainError(f"{path}: not the weights of a hybrid; train or copy the model again")
        return cls(FastEngine.load(folder), Tagger.load(folder, device), weights)

    def save(self, folder: Path) -> None:
        self._fast.save(folder)
        self._tagger.save(folder)
        unseen, seen = (dict(zip(FEATURES, row, strict=True)) for row in self._weights.tolist())
        write_json(folder / WEIGHTS_FILE, {"unseen": unseen, "seen": seen}, indent=2)

    @property
    def device(self) -> str | None:
        return self._tagger.device

    @property
    def lexicon(self) -> CompiledLexicon:
        return self._fast.lexicon

    def knowledge(self) -> Knowledge:
        return self._fast.knowledge()

    def _familiarity(self, lemmas: list[str]) -> list[np.ndarray]:
        """The backbone's vocabulary comes from a large corpus, so a real word tends to be a few common pieces."""
        tokenizer = self._tagger.encoder.running_tokenizer
        batch, scores = windows.encode(tokenizer, lemmas), tokenizer.vocabulary.scores
        # A vocabulary without scores is roughly in order of frequency, and Zipf's law gives them.
        own = -np.log(batch.ids + 10.0) if scores is None else scores[batch.ids]
        pieces = np.diff(batch.starts)
        return [pieces, pieces == 1, np.diff(np.r_[0, np.cumsum(own)][batch.starts]) / 5]

    def _listings(self, forms: list[str], lemmas: list[str], bundles: list[int]) -> list[np.ndarray]:
        """What the lexicon says of each candidate. The fast engine has weighed that only for those that it proposed."""
        plain, lexicon = self._fast.model.words.plain_spelling(), self.lexicon
        forms, lemmas = ([word.translate(plain).lower() for word in words] for words in (forms, lemmas))
        distinct = list({*forms, *lemmas})
        readings = {
            word: {(reading.lemma, reading.upos) for reading in own}
            for word, own in zip(distinct, lexicon.readings_of(distinct), strict=True)
        }
        rows = [
            (
                any(listed == lemma for listed, _ in readings[form]),
                (lemma, tag_number(self.bundles[bundle][0])) in readings[form],
                any(listed == lemma for listed, _ in readings[lemma]),
            )
            for form, lemma, bundle in zip(forms, lemmas, bundles, strict=True)
        ]
        return [*np.array(rows).T, lexicon.lemma_levels(lemmas) / _USUAL_LEVEL]

    def _choices(self, sentences: list[list[str]], given: Given) -> _Choices:
        rankings, bundles_by_lemma = zip(*self._fast.rank_with_bundles(sentences, given), strict=True)
        evidence, plain = {}, self._fast.model.words.plain_spelling()
        for word, form, scores in self._tagger.scores(sentences):
            fits = (self._tagger.fits(form, own) for own in scores)
            votes = ([(fit.lemma.translate(plain) or fit.lemma, fit.probability) for fit in own] for own in fits)
            evidence[word] = _evidence(rankings[word].candidates, *votes)
        rows = [evidence.get(word) or _evidence(one.candidates, [], []) for word, one in enumerate(rankings)]
        forms = [normalized(form) for form, own in zip(itertools.chain(*sentences), rows, strict=True) for _ in own]
        lemmas = [lemma for own in rows for lemma in own]
        bundles = [  # A lemma that only the transformer proposes takes the tags of the fast engine's best.
            by_lemma.get(lemma, by_lemma[ranking.candidates[0][0]])
            for own, ranking, by_lemma in zip(rows, rankings, bundles_by_lemma, strict=True)
            for lemma in own
        ]
        votes_of_both = [row for own in rows for row in own.values()]
        features = np.column_stack([votes_of_both, *self._familiarity(lemmas), *self._listings(forms, lemmas, bundles)])
        return _Choices(lemmas, bundles, features, bounds_of(rows), [bool(one.seen) for one in rankings])

    def rank_with_tags(self, sentences: list[list[str]], given: Given) -> tuple[list[Ranking], list[int]]:
        if not any(sentences):
            return [], []
        choices, rankings, bundles = self._choices(sentences, given), [], []
        chances = choices.probabilities(self._weights).tolist()
        for (start, end), seen in zip(itertools.pairwise(choices.starts.tolist()), choices.seen, strict=True):
            order = sorted(range(start, end), key=lambda at: -chances[at])
            rankings.append(Ranking([(choices.lemmas[at], chances[at]) for at in order], seen))
            bundles.append(choices.bundles[order[0]])
        return rankings, bundles

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        return self.rank_with_tags(sentences, None)[0]


def _fit_weights(choices: _Choices, gold: Sequence[str | None]) -> F64:
    """Damped Newton steps on the likelihood of the gold lemmas, where they are among the candidates."""
    is_gold = choices.spread(np.array(gold, object)) == np.array(choices.lemmas, object)
    can_learn = np.add.reduceat(is_gold, choices.starts[:-1]) > 0
    weights = _PRIOR.copy()
    for _ in range(40):
        chances = choices.probabilities(weights)
        expected = np.add.reduceat(choices.features * chances[:, None], choices.starts[:-1])
        centred = choices.features - choices.spread(expected)
        for kind in (0, 1):
            own = choices.spread(can_learn & (np.array(choices.seen) == kind))
            slope = centred[own & is_gold].sum(axis=0) - _STIFFNESS * (weights[kind] - _PRIOR[kind])
            curvature = (centred[own].T * chances[own]) @ centred[own] + _STIFFNESS * np.eye(len(FEATURES))
            step = np.linalg.solve(curvature, slope)
            weights[kind] += step / max(1, 5 * np.abs(step).max())
    return weights
