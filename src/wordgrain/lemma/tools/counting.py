"""Frequency lists of lemmas."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from wordgrain.io.records import Records
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.tools.output import split_records


class Frequency(NamedTuple):
    lemma: str
    tokens: int
    forms: list[str]  # the commonest first
    lowest_confidence: float


def is_word(form: str) -> bool:
    """Whether a token has a letter or a digit. Any other counts as punctuation."""
    return form.isalnum() or any(map(str.isalnum, form))


def count_lemmas(lemmatizer: Lemmatizer, batches: Iterable[Records]) -> list[Frequency]:
    """Count the lemmas of all records, without punctuation. The commonest comes first."""
    pairs: Counter[tuple[str, str]] = Counter()
    lowest: dict[str, float] = {}
    for records in batches:
        sentences = [forms for record in split_records(lemmatizer, records) for forms in record]
        lemmas, confidences, _ = lemmatizer.guess(sentences)
        pairs.update(zip(lemmas, itertools.chain.from_iterable(sentences), strict=True))
        for lemma, confidence in zip(lemmas, confidences, strict=True):
            if confidence < 1.0 and confidence < lowest.get(lemma, 1.0):
                lowest[lemma] = confidence
    by_lemma = defaultdict[str, dict[str, int]](dict)
    for (lemma, form), count in pairs.most_common():
        if is_word(form):
            by_lemma[lemma][form] = count
    rows = [Frequency(lemma, sum(own.values()), list(own), lowest.get(lemma, 1.0)) for lemma, own in by_lemma.items()]
    return sorted(rows, key=lambda row: (-row.tokens, row.lemma))
