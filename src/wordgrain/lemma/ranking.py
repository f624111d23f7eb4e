"""What every lemmatizing engine is and gives."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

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
Given: TypeAlias = Sequence[int] | None
Tags: TypeAlias = tuple[str | None, str | None]
UNTAGGED: Tags = None, None


class Tagged(NamedTuple):
    """`tags` has each word's part of speech and features."""

    guesses: Guesses
    tags: list[Tags]


class NotWords(Exception):
    """A sentence is not a list of strings."""


class Engine(Protocol):
    name: str
    has_tags: bool = False
    is_extended: bool = False  # whether it has parts that the first format cannot hold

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

    def known_words(self) -> frozenset[str]:
        """The forms and the lemmas of training, in lower case."""

    def is_nominal(self, word: str) -> bool:
        """Whether a lexicon has a lower-cased word as anything but a verb."""
        return False

    def warm_up(self) -> None:
        """Prepare now what makes a long job fast. Otherwise the first such job does."""

    def save(self, folder: Path) -> None: ...


class RankingEngine(Engine):
    """An engine that has no quicker way to its best lemmas than to rank them all."""

    def warm_up(self) -> None:
        pass

    def guess(self, sentences: list[list[str]]) -> Guesses:
        if not all(type(words) is list and all(isinstance(word, str) for word in words) for words in sentences):
            raise NotWords
        rankings = self.rank(sentences)
        best = [ranking.candidates[0] for ranking in rankings]
        return Guesses([lemma for lemma, _ in best], [chance for _, chance in best], [one.seen for one in rankings])

    def tag(self, sentences: list[list[str]], given: Given = None) -> Tagged:
        guesses = self.guess(sentences)
        return Tagged(guesses, [UNTAGGED] * len(guesses.lemmas))

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        lemmas = iter(self.guess(sentences).lemmas)
        return [[next(lemmas) for _ in words] for words in sentences]
