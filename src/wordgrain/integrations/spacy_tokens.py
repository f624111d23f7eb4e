"""Reading spaCy's tokens and writing to them.

Columns go in and out as arrays, since a `Token` is slow to make. All the documents of a batch share one table.
"""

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

type Span = tuple[int, int]  # a document's first row in the table, and the row past its last


class _Memo(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self._make(key))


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

    def _sentence_bounds(self, docs: list[Any], spans: list[Span], orths: list[int], marks: list[int]) -> list[int]:
        """Each sentence's first token, and then the number of all tokens.

        In a document whose sentences are not marked, one ends after each full stop or the like.
        """
        are_bounds = [True, *map(self._stops.__contains__, orths)]
        for doc, (start, end) in zip(docs, spans, strict=True):
            if any(own := marks[start + 1 : end]) or "sents" in doc.user_hooks:
                are_bounds[start + 1 : end] = map((1).__eq__, own)
            are_bounds[end] = True
        return list(itertools.compress(itertools.count(), are_bounds))

    def _read(self, docs: list[Any], spans: list[Span], table: np.ndarray) -> tuple[list[list[str]], Any]:
        """The sentences, and an index of their words among the tokens. Whitespace is no word's context."""
        orths, marks = table[:, :_MORPH].T.tolist()
        words = list(map(self._spellings.__getitem__, orths))
        bounds = self._sentence_bounds(docs, spans, orths, marks)
        places: Any = slice(None)
        if not self._spaces.isdisjoint(orths):
            are_words = ~np.fromiter(map(self._spaces.__contains__, orths), bool, len(orths))
            words, places = list(itertools.compress(words, are_words.tolist())), np.flatnonzero(are_words)
            bounds = np.searchsorted(places, bounds).tolist()
        return [words[start:end] for start, end in itertools.pairwise(bounds)], places

    def _given_tags(self, sentences: list[list[str]], numbers: list[int]) -> list[list[str | None]] | None:
        if not (any(numbers) and self._lemmatizer.has_tags):
            return None
        names = map(_NAMES.get, numbers)
        return [list(itertools.islice(names, len(words))) for words in sentences]

    def _set_tags(self, docs: list[Any], table: np.ndarray, places: Any, tags: list[Tags]) -> None:
        """Only where they are empty. `from_array` would parse each token's features, so those are set one by one."""
        numbers = np.full(len(table), _SPACE, np.uint64)
        numbers[places] = list(map(self._numbers.__getitem__, tags))
        np.copyto(table[:, _POS], numbers, where=table[:, _POS] == 0)
        tokens: Iterable[Any] = itertools.chain.from_iterable(docs)
        if len(tags) < len(table):
            tokens = itertools.compress(tokens, (numbers != _SPACE).tolist())
        pairs = zip(tokens, map(self._morphs.__getitem__, tags), strict=True)
        deque(itertools.starmap(_SET_MORPH, itertools.compress(pairs, (table[places, _MORPH] == 0).tolist())), 0)

    def _set_lemmas(self, table: np.ndarray, places: Any, sentences: list[list[str]], lemmas: Iterable[str]) -> None:
        """Whitespace is its own lemma, and so are most words, whose hashes are at hand.

        Other hashes are not kept for later calls, because the end of a memory zone makes spaCy forget their strings.
        """
        add, words = self.vocab.strings.add, itertools.chain.from_iterable(sentences)
        cases = zip(words, table[places, _ORTH].tolist(), lemmas, strict=True)
        table[places, _ORTH] = [orth if lemma == word else add(lemma) for word, orth, lemma in cases]
        np.copyto(table[:, _LEMMA], table[:, _ORTH], where=self._overwrite or table[:, _LEMMA] == 0)

    def annotate(self, docs: list[Any]) -> None:
        tables = [doc.to_array(_ATTRIBUTES) for doc in docs]
        table = np.concatenate(tables) if len(tables) > 1 else tables[0]
        spans = list(itertools.pairwise([0, *itertools.accumulate(map(len, tables))]))
        sentences, places = self._read(docs, spans, table)
        given = self._given_tags(sentences, table[places, _POS].tolist())
        if self._sets_tags:
            guesses, tags = self._lemmatizer.tag(sentences, given)
            self._set_lemmas(table, places, sentences, guesses.lemmas)
            self._set_tags(docs, table, places, tags)
        else:
            lemmas = self._lemmatizer.lemmatize_batch(sentences, given)
            self._set_lemmas(table, places, sentences, itertools.chain.from_iterable(lemmas))
        written = slice(_LEMMA, None if self._sets_tags else _POS)
        attributes, columns = _ATTRIBUTES[written], table[:, written]
        for doc, (start, end) in zip(docs, spans, strict=True):
            doc.from_array(attributes, columns[start:end])
