"""Scoring lemmas against a treebank's."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.conllu import Sentence
from wordgrain.io.paths import place
from wordgrain.io.unicode import composed
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.ranking import Tags
from wordgrain.lemma.tags import NUMBERS

CONTENT_TAGS = "NOUN", "VERB", "ADJ"
_Z_95 = 1.959964
_CALIBRATION_BINS = 10


@dataclass
class Predictions:
    """One entry for each word of the gold sentences. Another tool's output has no confidences."""

    lemmas: Sequence[str | None]
    confidences: Sequence[float] | None = None
    seen: Sequence[bool] | None = None
    tags: Sequence[Tags] | None = None


def predict(lemmatizer: Lemmatizer, gold: Sequence[Sentence]) -> Predictions:
    (lemmas, confidences, seen), tags = lemmatizer.tag([sentence.forms for sentence in gold])
    return Predictions(lemmas, confidences, None if None in seen else list(map(bool, seen)), tags)


def _tags_of(sentences: Sequence[Sentence]) -> list[Tags]:
    columns = (tags for sentence in sentences for tags in sentence.tags())
    return [
        (upos, "" if features == "_" else features) if upos in NUMBERS else (None, None) for upos, features in columns
    ]


def _share(right: Sequence[bool]) -> float | None:
    return float(np.mean(right)) if len(right) else None


def _loosely(lemma: str | None) -> str:
    """Without what treebanks most often differ in: case, the dots of ё, and the mark between a compound's parts."""
    return (lemma or "").lower().replace("ё", "е").replace("#", "")


def read_predictions(path: Path, predicted: Sequence[Sentence], gold: Sequence[Sentence]) -> Predictions:
    """The file must have the gold's words, though it may cut sentences elsewhere."""
    words = [(one, index) for one in predicted for index in range(len(one.forms))]
    forms = [form for sentence in gold for form in sentence.forms]
    for (sentence, index), form in zip(words, forms, strict=False):
        if sentence.forms[index] != form:
            where = place(path, sentence.line + sentence.word_lines[index])
            raise WordgrainError(
                f"{where}: {shown(sentence.forms[index])} is {shown(form)} in the gold; use the same words"
            )
    if len(words) != len(forms):
        raise WordgrainError(f"{path}: it has {len(words)} words and the gold {len(forms)}; use the same words")
    return Predictions([sentence.lemmas[index] for sentence, index in words], tags=_tags_of(predicted))


def _nfc(lemma: str | None) -> str | None:
    return lemma and composed(lemma)


def wilson_interval(right: np.ndarray) -> list[float]:
    share, spread = right.mean(), _Z_95**2 / len(right)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4)
    return [float(np.clip((share + spread / 2 + sign * half) / (1 + spread), 0, 1)) for sign in (-1, 1)]


def mcnemar(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The exact two-sided test, on the cases that only one of two systems gets right."""
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    cases = only_first + only_second
    logs = (
        math.lgamma(cases + 1) - math.lgamma(k + 1) - math.lgamma(cases - k + 1)
        for k in range(min(only_first, only_second) + 1)
    )
    tail = sum(math.exp(log - cases * math.log(2)) for log in logs)
    return {"only_model": only_first, "only_against": only_second, "p_value": min(1.0, 2 * tail)}


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidences * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


class Outcome:
    """Which of the labelled words, and which sentences, a system gets right."""

    def __init__(self, gold: Sequence[Sentence], predictions: Predictions) -> None:
        words = [(number, *pair) for number, one in enumerate(gold) for pair in zip(one.forms, one.lemmas, strict=True)]
        self._labelled = np.array([lemma is not None for _, _, lemma in words])
        self._predictions, self._tags = predictions, _tags_of(gold)
        pairs = zip(words, predictions.lemmas, strict=True)
        self._cases = [(form, _nfc(lemma), _nfc(guess)) for (_, form, lemma), guess in pairs if lemma is not None]
        self.words = np.array([lemma == guess for _, lemma, guess in self._cases])
        numbers = np.array([number for number, _, _ in words])[self._labelled]
        self.sentences = np.bincount(numbers, ~self.words)[np.bincount(numbers) > 0] == 0

    def scores(self, errors: int = 10) -> dict[str, Any]:
        """The accuracies with their intervals, and the commonest errors. A figure that cannot be had is None."""
        seen, confidences = self._predictions.seen, self._predictions.confidences
        is_seen = None if seen is None else np.array(seen)[self._labelled]
        subsets = {"word": self.words, "sentence": self.sentences}
        subsets |= {
            name: self.words[:0] if is_seen is None else self.words[is_seen == wanted]
            for name, wanted in (("inv", True), ("oov", False))
        }
        scores: dict[str, Any] = {}
        for name, right in subsets.items():
            scores[f"{name}_count"] = len(right)
            scores[f"{name}_accuracy"] = float(right.mean()) if len(right) else None
            scores[f"{name}_interval"] = wilson_interval(right) if len(right) else None
        scores["caseless_accuracy"] = float(
            np.mean([(lemma or "").lower() == (guess or "").lower() for _, lemma, guess in self._cases])
        )
        scores["calibration_error"] = (
            None if confidences is None else calibration_error(np.array(confidences)[self._labelled], self.words)
        )
        scores |= self._tag_scores()
        wrong = Counter(case for case in self._cases if case[1] != case[2]).most_common(errors)
        scores["errors"] = [
            {"form": form, "gold": lemma, "predicted": guess, "count": count} for (form, lemma, guess), count in wrong
        ]
        return scores

    def _tag_scores(self) -> dict[str, float | None]:
        """Content words are those that the gold tags as nouns, verbs and adjectives."""
        cases = zip(self._cases, itertools.compress(self._tags, self._labelled), strict=True)
        content = [_loosely(lemma) == _loosely(guess) for (_, lemma, guess), (upos, _) in cases if upos in CONTENT_TAGS]
        predicted = self._predictions.tags or []
        pairs = [(own, other) for own, other in zip(self._tags, predicted, strict=False) if own[0]]
        pairs *= any(upos for upos, _ in predicted)
        return {
            "content_accuracy": _share(content),
            "upos_accuracy": _share([own[0] == other[0] for own, other in pairs]),
            "feats_accuracy": _share([own[1] == other[1] for own, other in pairs]),
        }

    def against(self, other: Outcome) -> dict[str, Any]:
        return {
            "word_accuracy": float(other.words.mean()),
            "sentence_accuracy": float(other.sentences.mean()),
            "mcnemar_words": mcnemar(self.words, other.words),
            "mcnemar_sentences": mcnemar(self.sentences, other.sentences),
        }
