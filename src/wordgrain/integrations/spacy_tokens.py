"""Reading spaCy's tokens and writing to them. Each step maps a whole column, which is faster than a loop."""

import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from wordgrain.errors import import_extra
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.tags import UPOS

spacy = import_extra("spacy", "spacy")
Token = spacy.tokens.Token

_NUMBERS = {upos: int(spacy.parts_of_speech.IDS[upos]) for upos in UPOS}
_NAMES = {number: upos for upos, number in _NUMBERS.items()}
_ORTH, _POS, _LEMMA, _STARTS_SENTENCE = map(operator.attrgetter, ["orth", "pos", "lemma", "is_sent_start"])
_MOST_SPELLINGS = 200_000


class _Memo(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self._make(key))


def _assign(field: Any, tokens: list[Any], values: Iterable[Any], are_open: Iterable[bool] | None) -> None:
    """Set a field of all tokens, or of those that are open."""
    if are_open is None:
        deque(map(field.__set__, tokens, values, strict=True), 0)
    else:
        deque(itertools.starmap(field.__set__, itertools.compress(zip(tokens, values, strict=True), are_open)), 0)


class Annotator:
    """For the documents of one vocabulary."""

    def __init__(self, lemmatizer: Lemmatizer, vocab: Any, overwrite: bool, tags: bool) -> None:
        self.vocab, self._lemmatizer, self._overwrite, self._tags = (
            vocab,
            lemmatizer,
            overwrite,
            tags and lemmatizer.has_tags,
        )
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

    def _read(self, doc: Any, tokens: list[Any], spaces: list[Any]) -> list[list[str]]:
        """A document's sentences. Its tokens go into one of the two lists, since whitespace is no word's context."""
        own = list(doc)
        words = list(map(self._spellings.__getitem__, orths := list(map(_ORTH, own))))
        is_marked = doc.has_annotation("SENT_START")
        starts = list(map(_STARTS_SENTENCE, own)) if is_marked else [True, *map(self._stops.__contains__, orths)]
        bounds = [0, *itertools.compress(range(1, len(own)), starts[1:]), len(own)]
        if self._spaces.isdisjoint(orths):
            tokens += own
            return [words[start:end] for start, end in itertools.pairwise(bounds)]
        are_words = list(map(operator.not_, are_spaces := list(map(self._spaces.__contains__, orths))))
        tokens += itertools.compress(own, are_words)
        spaces += itertools.compress(own, are_spaces)
        return [
            list(itertools.compress(words[start:end], are_words[start:end]))
            for start, end in itertools.pairwise(bounds)
        ]

    def annotate(self, docs: list[Any]) -> None:
        tokens, spaces, given = list[Any](), list[Any](), None
        sentences = [words for doc in docs for words in self._read(doc, tokens, spaces)]
        has_pos = self._lemmatizer.has_tags and any(doc.has_annotation("POS") for doc in docs)
        if has_pos:
            names = map(_NAMES.get, map(_POS, tokens))
            given = [list(itertools.islice(names, len(words))) for words in sentences]
        if self._tags:
            (lemmas, _, _), tags = self._lemmatizer.tag(sentences, given)
            lack_pos = [not token.pos for token in tokens] if has_pos else None
            lack_morph = (
                [not one.has_morph() for one in tokens] if any(doc.has_annotation("MORPH") for doc in docs) else None
            )
            _assign(Token.pos, tokens, map(self._numbers.__getitem__, tags), lack_pos)
            _assign(Token.morph, tokens, map(self._morphs.__getitem__, tags), lack_morph)
        else:
            lemmas = list(itertools.chain.from_iterable(self._lemmatizer.lemmatize_batch(sentences, given)))
        _assign(Token.lemma_, tokens, lemmas, None if self._overwrite else map(operator.not_, map(_LEMMA, tokens)))
        for token in spaces:
            token.lemma = token.orth if self._overwrite else token.lemma or token.orth
            token.pos = token.pos or spacy.parts_of_speech.SPACE * self._tags
