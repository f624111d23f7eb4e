"""Reading spaCy's tokens and writing to them. Columns go in and out as arrays, since a `Token` is slow to make."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from wordgrain.errors import import_extra
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.ranking import Tags
from wordgrain.lemma.tags import UPOS

spacy = import_extra("spacy", "spacy")

_NUMBERS = {upos: int(spacy.parts_of_speech.IDS[upos]) for upos in UPOS}
_NAMES = {number: upos for upos, number in _NUMBERS.items()}
_SPACE = int(spacy.parts_of_speech.SPACE)
_SET_MORPH = spacy.tokens.Token.morph.__set__
# The columns that are read. The last two are also written.
_ATTRIBUTES = [int(spacy.attrs.IDS[name]) for name in ("ORTH", "SENT_START", "MORPH", "LEMMA", "POS")]
_ORTH, _SENT_START, _MORPH, _LEMMA, _POS = range(len(_ATTRIBUTES))
_MOST_SPELLINGS = 200_000


class _Memo(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self._make(key))


def _where(flags: Iterable[bool], first: int = 0) -> list[int]:
    return list(itertools.compress(itertools.count(first), flags))


class Annotator:
    """For the documents of one vocabulary."""

    def __init__(self, lemmatizer: Lemmatizer, vocab: Any, overwrite: bool, tags: bool) -> None:
        self.vocab, self._lemmatizer, self._overwrite = vocab, lemmatizer, overwrite
        self._sets_tags = tags and lemmatizer.has_tags
        self._spellings, self._spaces, self._stops = _Memo(self._spell), set[int](), set[int]()
        self._numbers = _Memo(lambda tags: _NUMBERS[tags[0]])
        self._morphs = _Memo(lambda tags: spacy.tokens.MorphAnalysis(vocab, tags[1]))

    @property
    def is_full(self) -> bool:
        return len(self._spellings) > _MOST_SPELLINGS

    def _spell(self, orth: int) -> str:
        text = self.vocab.strings[orth]
        if text.isspace():
            self._spaces.add(orth)
        elif not text.strip(".!?…"):
            self._stops.add(orth)
        return text

    def _sentence_starts(self, doc: Any, table: np.ndarray, orths: list[int]) -> list[int]:
        """The tokens after the first that start a sentence."""
        marks = table[1:, _SENT_START].tolist()
        if any(marks) or "sents" in doc.user_hooks:
            return _where(map((1).__eq__, marks), 1)
        return _where(map(self._stops.__contains__, orths[:-1]), 1)

    def _read(self, doc: Any, table: np.ndarray) -> tuple[list[list[str]], Any]:
        """A document's sentences, and an index of their words among its tokens. Whitespace is no word's context."""
        orths = table[:, _ORTH].tolist()
        words = list(map(self._spellings.__getitem__, orths))
        bounds = [0, *self._sentence_starts(doc, table, orths), len(orths)]
        places: Any = slice(None)
        if not self._spaces.isdisjoint(orths):
            are_words = ~np.fromiter(map(self._spaces.__contains__, orths), bool, len(orths))
            words, places = list(itertools.compress(words, are_words.tolist())), np.flatnonzero(are_words)
            bounds = np.searchsorted(places, bounds).tolist()
        return [words[start:end] for start, end in itertools.pairwise(bounds)], places

    def _given_tags(self, sentences: list[list[str]], columns: list[np.ndarray]) -> list[list[str | None]] | None:
        if not (self._lemmatizer.has_tags and any(map(np.count_nonzero, columns))):
            return None
        names = map(_NAMES.get, np.concatenate(columns).tolist())
        return [list(itertools.islice(names, len(words))) for words in sentences]

    def _set_tags(self, doc: Any, table: np.ndarray, places: Any, tags: list[Tags]) -> None:
        """Only where they are empty. `from_array` would parse each token's features, so those are set one by one."""
        numbers = np.full(len(table), _SPACE, np.uint64)
        numbers[places] = list(map(self._numbers.__getitem__, tags))
        np.copyto(table[:, _POS], numbers, where=table[:, _POS] == 0)
        tokens = doc if len(tags) == len(doc) else map(doc.__getitem__, places.tolist())
        pairs = zip(tokens, map(self._morphs.__getitem__, tags), strict=True)
        deque(itertools.starmap(_SET_MORPH, itertools.compress(pairs, (table[places, _MORPH] == 0).tolist())), 0)

    def _set_lemmas(self, table: np.ndarray, places: Any, hashes: list[int]) -> None:
        """Whitespace is its own lemma."""
        table[places, _ORTH] = hashes
        np.copyto(table[:, _LEMMA], table[:, _ORTH], where=self._overwrite or table[:, _LEMMA] == 0)

    def annotate(self, docs: list[Any]) -> None:
        tables = [doc.to_array(_ATTRIBUTES) for doc in docs]
        by_doc, all_places = zip(*map(self._read, docs, tables, strict=True), strict=True)
        sentences = list(itertools.chain.from_iterable(by_doc))
        given = self._given_tags(sentences, [table[own, _POS] for table, own in zip(tables, all_places, strict=True)])
        if self._sets_tags:
            (lemmas, _, _), tags = self._lemmatizer.tag(sentences, given)
        else:
            lemmas = list(itertools.chain.from_iterable(self._lemmatizer.lemmatize_batch(sentences, given)))
        # The hashes are not kept for later calls, because the end of a memory zone makes spaCy forget their strings.
        distinct = set(lemmas)
        hash_of, start = dict(zip(distinct, map(self.vocab.strings.add, distinct), strict=True)).__getitem__, 0
        for doc, table, places, own in zip(docs, tables, all_places, by_doc, strict=True):
            end = start + sum(map(len, own))
            self._set_lemmas(table, places, list(map(hash_of, lemmas[start:end])))
            if self._sets_tags:
                self._set_tags(doc, table, places, tags[start:end])
            doc.from_array(_ATTRIBUTES[_LEMMA:], table[:, _LEMMA:])
            start = end
