"""Frequency lists of lemmas."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordgrain.jit.memory import I64
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.reading import Depth, Reader
from wordgrain.lemma.tags import NO_TAG, UPOS, tag_number
from wordgrain.lemma.text.characters import is_word
from wordgrain.lemma.text.texts import Texts
from wordgrain.lemma.tools.batches import Batch

# A key has, from its highest bits on, the numbers of a lemma and a form, a tag, and a confidence in ten-thousandths.
_WORD_BITS, _TAG_BITS, _CONFIDENCE_BITS, _CONFIDENCE_STEPS = 22, 5, 14, 10_000
_KEYS_WAITING = 1 << 20


class Frequency(NamedTuple):
    lemma: str
    upos: str | None
    tokens: int
    forms: list[str]  # the commonest first
    lowest_confidence: float
    per_million: float  # of all words, whatever their part of speech


class Tally(NamedTuple):
    """Distinct keys with their counts. Each has the lowest confidence of its tokens. The keys number `words`."""

    words: list[str]
    keys: I64
    counts: I64


def _keys(lemmas: np.ndarray, forms: np.ndarray, tags: np.ndarray | int, confidences: np.ndarray) -> I64:
    keys = (lemmas.astype(np.int64) << _WORD_BITS | forms) << _TAG_BITS | tags
    return keys << _CONFIDENCE_BITS | np.rint(confidences * _CONFIDENCE_STEPS).astype(np.int64)


def _firsts(sorted_keys: I64) -> I64:
    return np.flatnonzero(np.diff(sorted_keys >> _CONFIDENCE_BITS, prepend=-1))


def _tally(words: list[str], keys: I64) -> Tally:
    keys.sort()
    firsts = _firsts(keys)
    return Tally(words, keys[firsts], np.diff(firsts, append=len(keys)))


def _merged(tallies: list[Tally]) -> Tally:
    """They must number the same words."""
    keys, counts = (np.concatenate(column) for column in list(zip(*tallies, strict=True))[1:])
    order = np.argsort(keys, kind="stable")
    firsts = _firsts(keys[order])
    return Tally(tallies[0].words, keys[order[firsts]], np.add.reduceat(counts[order], firsts))


def _merged_by_words(tallies: Iterable[Tally]) -> Iterator[Tally]:
    """A thread keeps its numbers for long, so most of the adding up needs no strings."""
    waiting, size = defaultdict[int, list[Tally]](list), 0
    for tally in tallies:
        if len(tally.keys):
            waiting[id(tally.words)].append(tally)
        if (size := size + len(tally.keys)) > _KEYS_WAITING:
            yield from map(_merged, waiting.values())
            waiting, size = defaultdict(list), 0
    yield from map(_merged, waiting.values())


type Case = tuple[str, int]  # a lemma and a tag


@dataclass
class Counting:
    """With `upos`, only words of those parts of speech are listed."""

    lemmatizer: Lemmatizer
    upos: Collection[str] = ()
    by_upos: bool = False
    is_caseless: bool = False

    def _of_texts(self, reader: Reader, texts: Texts) -> list[Tally]:
        needs_tags, tallies = bool(self.upos) or self.by_upos, []
        numbers = np.array([tag_number(upos) for upos, _ in self.lemmatizer._engine.bundles] if needs_tags else [])
        for _ in reader.read(texts, Depth.TAGS if needs_tags else Depth.LEMMAS):
            tags = numbers[reader.column("bundles")] if needs_tags else NO_TAG
            keys = _keys(reader.column("lemmas"), reader.column("forms"), tags, reader.column("confidences"))
            tallies.append(_tally(reader.words.strings(), keys))
        return tallies

    def _of_treebank(self, batch: Batch) -> Tally:
        sentences, numbers = batch.sentences(), defaultdict[str, int](itertools.count().__next__)
        (lemmas, confidences, _), tags = self.lemmatizer.tag(sentences, batch.given_tags(self.lemmatizer))
        columns = (np.array([numbers[word] for word in own], np.int64) for own in (lemmas, itertools.chain(*sentences)))
        keys = _keys(*columns, np.array([tag_number(upos) for upos, _ in tags], np.int64), np.array(confidences))  # type: ignore[call-arg]
        return _tally(list(numbers), keys)

    def tally(self, batch: Batch, threads: int | None) -> list[Tally]:
        """It may run on any thread."""
        if batch.texts is None:
            return [self._of_treebank(batch)]
        return list(itertools.chain(*self.lemmatizer._readers.run_shared(self._of_texts, batch.texts, threads)))

    def frequencies(self, tallies: Iterable[list[Tally]]) -> list[Frequency]:
        """Without punctuation. The commonest lemma comes first."""
        forms_of, lowest = defaultdict[Case, dict[str, int]](dict), dict[Case, int]()
        wanted, total = set(map(tag_number, self.upos)) or range(NO_TAG + 1), 0
        for words, keys, counts in _merged_by_words(itertools.chain.from_iterable(tallies)):
            keys, confidences = np.divmod(keys, 1 << _CONFIDENCE_BITS)
            keys, tags = np.divmod(keys, 1 << _TAG_BITS)
            lemmas, forms = (map(words.__getitem__, own.tolist()) for own in np.divmod(keys, 1 << _WORD_BITS))
            for lemma, form, tag, confidence, count in zip(
                lemmas, forms, tags.tolist(), confidences.tolist(), counts.tolist(), strict=True
            ):
                if not is_word(form):
                    continue
                total += count
                if tag in wanted:
                    lemma, form = (lemma.lower(), form.lower()) if self.is_caseless else (lemma, form)
                    own = forms_of[case := (lemma, tag if self.by_upos else NO_TAG)]
                    own[form], lowest[case] = own.get(form, 0) + count, min(confidence, lowest.get(case, confidence))
        names, rows = (*UPOS, None), []
        for case, own in forms_of.items():
            tokens, ordered = sum(own.values()), sorted(sorted(own), key=own.__getitem__, reverse=True)
            confidence = lowest[case] / _CONFIDENCE_STEPS
            rows.append(Frequency(case[0], names[case[1]], tokens, ordered, confidence, 1e6 * tokens / total))
        return sorted(rows, key=lambda row: (-row.tokens, row.lemma, row.upos or ""))
