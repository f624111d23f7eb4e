"""What every lemmatizing engine is and gives."""

from pathlib import Path
from typing import NamedTuple, Protocol

ENGINES = ("fast", "transformer", "hybrid")


class Ranking(NamedTuple):
    """A word's likely lemmas with their probabilities, best first.

    `seen` says whether training had its form. It is None for a model that does not record its forms.
    """

    candidates: list[tuple[str, float]]
    seen: bool | None


class NotWords(Exception):
    """A sentence is not a list of strings."""


class Engine(Protocol):
    name: str

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        """Raises NotWords, so that the caller need not check its input first."""

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        """The rankings of all the words, in one list."""

    def known_words(self) -> frozenset[str]:
        """The forms and the lemmas of training, in lower case."""

    def save(self, folder: Path) -> None: ...


def best_lemmas(engine: Engine, sentences: list[list[str]]) -> list[list[str]]:
    """`lemmatize`, for an engine that has no quicker way than to rank."""
    if not all(type(words) is list and all(isinstance(word, str) for word in words) for words in sentences):
        raise NotWords
    rankings = iter(engine.rank(sentences))
    return [[next(rankings).candidates[0][0] for _ in words] for words in sentences]
