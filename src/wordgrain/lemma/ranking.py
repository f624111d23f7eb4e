"""What every lemmatizing engine is and gives."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.tags import NO_TAG, VERB
from wordgrain.lemma.text.kernels.state import IS_VERB, STARTS_SENTENCE, Knowledge, Passage
from wordgrain.lemma.text.words import WordTable

ENGINES = ("fast", "transformer", "hybrid")


class Ranking(NamedTuple):
    """A word's likely lemmas with their probabilities, best first.

    `seen` says whether training had its form. It is None for a model that does not record its forms.
    """

    candidates: list[tuple[str, float]]
    seen: bool | None


class Guesses(NamedTuple):
    """For all the words of some sentences: the best lemma, its probability, and `Ranking.seen`."""

    lemmas: list[str]
    confidences: list[float]
    seen: list[bool | None]


# For all the words of some sentences, the number in `tags.UPOS` of a part of speech, or NO_TAG to leave it open.
type Given = Sequence[int] | None
type Tags = tuple[str | None, str | None]
UNTAGGED: Tags = None, None


class Tagged(NamedTuple):
    """`tags` has each word's part of speech and features."""

    guesses: Guesses
    tags: list[Tags]


# It fills in a passage's lemmas, confidences and `seen`, and its bundles if the last argument asks for them.
type PassageReader = Callable[[WordTable, Passage, bool], None]
NOT_RECORDED = -1  # stands for None in `Passage.seen`


class NotWords(Exception):
    """A sentence is not a list of strings."""


class Engine(Protocol):
    name: str
    has_tags: bool = False
    is_extended: bool = False  # whether it has parts that the first format cannot hold
    takes_all_cores: bool = False  # If it does, threads of ours would only get in its way.
    bundles: Sequence[Tags] = (UNTAGGED,)  # what the numbers in `Passage.bundles` stand for

    @property
    def device(self) -> str | None:
        """The device that the user has chosen for it, if any."""

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        """The lemmas of each sentence. It raises NotWords, so that the caller need not check its input first."""

    def guess(self, sentences: list[list[str]]) -> Guesses:
        """The best lemma of each word, with its probability. It raises NotWords too."""

    def tag(self, sentences: list[list[str]], given: Given = None) -> Tagged:
        """As `guess`, with the tags that go with each lemma. Only an engine that has tags may be given some."""

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        """The rankings of all the words, in one list."""

    @property
    def lexicon(self) -> CompiledLexicon:
        return CompiledLexicon()

    def knowledge(self) -> Knowledge:
        """What it knows about words, for cutting raw text."""

    def passage_reader(self) -> PassageReader:
        """A function for one thread at a time."""

    def warm_up(self) -> None:
        """Prepare now what makes a long job fast. Otherwise the first such job does."""

    def save(self, folder: Path) -> None: ...


class RankingEngine(Engine):
    """An engine that has no quicker way to its best lemmas than to rank them all."""

    takes_all_cores = True

    def warm_up(self) -> None:
        pass

    def passage_reader(self) -> PassageReader:
        return self._read_passage

    def rank_with_tags(self, sentences: list[list[str]], given: Given) -> tuple[list[Ranking], list[int]]:
        """The rankings of all the words, and the number in `bundles` of the tags that go with each one's best lemma."""
        rankings = self.rank(sentences)
        return rankings, [0] * len(rankings)

    def _best(self, sentences: list[list[str]], given: Given) -> tuple[Guesses, list[int]]:
        if not all(type(words) is list and all(isinstance(word, str) for word in words) for words in sentences):
            raise NotWords
        rankings, bundles = self.rank_with_tags(sentences, given)
        best, seen = [ranking.candidates[0] for ranking in rankings], [ranking.seen for ranking in rankings]
        return Guesses([lemma for lemma, _ in best], [chance for _, chance in best], seen), bundles

    def _read_passage(self, words: WordTable, passage: Passage, _: bool) -> None:
        count, forms, marks = passage.count, passage.forms[: passage.count], passage.marks[: passage.count]
        spelled = list(map(words.strings().__getitem__, words.spelled(forms).tolist()))
        bounds = [*np.flatnonzero(marks & STARTS_SENTENCE).tolist(), count]
        sentences = [spelled[start:end] for start, end in itertools.pairwise(bounds)]
        given = np.where(marks & IS_VERB, VERB, NO_TAG).tolist() if self.has_tags else None
        (lemmas, confidences, seen), passage.bundles[:count] = self._best(sentences, given)
        passage.lemmas[:count], passage.confidences[:count] = words.numbers_of(lemmas), confidences
        passage.seen[:count] = [NOT_RECORDED if one is None else one for one in seen]

    def guess(self, sentences: list[list[str]]) -> Guesses:
        return self._best(sentences, None)[0]

    def tag(self, sentences: list[list[str]], given: Given = None) -> Tagged:
        guesses, bundles = self._best(sentences, given)
        return Tagged(guesses, [self.bundles[bundle] for bundle in bundles])

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        lemmas = iter(self.guess(sentences).lemmas)
        return [[next(lemmas) for _ in words] for words in sentences]
