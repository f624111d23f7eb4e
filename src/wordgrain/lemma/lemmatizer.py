"""The public face of the lemma half."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.files import PathLike, parse_json, read_bytes, write_json
from wordgrain.lemma.catalogue import installed_name
from wordgrain.lemma.conventions import Conventions, learn_conventions
from wordgrain.lemma.dictionary import Dictionary
from wordgrain.lemma.fast.engine import FastEngine, NotWords, Ranking
from wordgrain.lemma.splitting import Splitter, Token
from wordgrain.lemma.treebank import Treebank, pairs_of, read_treebank
from wordgrain.progress import progress
from wordgrain.reading import InputOptions
from wordgrain.sources import find_source

FORMAT, VERSION = "wordgrain-lemmatizer", 1
DESCRIPTION_FILE = "model.json"
ENGINES = ("fast",)


class Word(NamedTuple):
    """`start` and `end` count code points of the text; `seen` says whether training had this form."""

    form: str
    lemma: str
    start: int
    end: int
    sentence: int
    confidence: float
    seen: bool


class Lemmatizer:
    """Gives each word its lemma, in context. Threads may share one. Get it from `load` or `train`.

    Lemmas are in NFC, except that an empty word, or one of over 100 characters, comes back as it is.
    """

    def __init__(self, engine: FastEngine, conventions: Conventions, dictionary: Dictionary | None = None) -> None:
        self._engine = engine
        self._conventions = conventions
        self._dictionary = dictionary
        self._splitter = Splitter(conventions, engine.known_words)

    @classmethod
    def load(
        cls,
        source: PathLike,
        *,
        dictionary: Mapping[str, str] | PathLike | None = None,
        device: str | None = None,
        revision: str | None = None,
    ) -> "Lemmatizer":
        """Load a bundled or installed name, a folder or a hub name.

        `dictionary` maps forms to lemmas, or is a table of the two. It wins over the model.
        """
        if device not in (None, "cpu"):
            raise WordgrainError(f"the fast engine runs on the CPU, not on {shown(device)}; leave the device out")
        folder = find_source(installed_name(source), "models", [DESCRIPTION_FILE], revision, FastEngine.files)
        folder = folder.parent if folder.name == DESCRIPTION_FILE else folder
        conventions = _read_description(folder)
        return cls(FastEngine.load(folder), conventions, None if dictionary is None else Dictionary(dictionary))

    @classmethod
    def train(
        cls,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        engine: str = "fast",
        scheme: str | None = None,
        backbone: str | None = None,
        epochs: int | None = None,
        seed: int = 0,
        language: str | None = None,
        input_format: str | None = None,
        encoding: str = "utf-8",
        verbose: bool = False,
    ) -> "Lemmatizer":
        """Train on treebank files, or on sentences as lists of (form, lemma) pairs.

        `dev` calibrates the confidence. `language`, a code such as `es`, picks the contractions that `annotate`
        splits; by default it is recognised. The same data and seed give the same model.
        """
        from wordgrain.lemma.fast import training

        choose(engine, ENGINES, "engine")
        if scheme is not None or backbone is not None:
            raise WordgrainError("the fast engine takes no scheme and no backbone; leave them out")
        if (epochs is not None and epochs < 1) or seed < 0:
            raise WordgrainError(f"epochs is {epochs} and the seed {seed}; give at least one epoch, and a seed from 0")
        options = InputOptions(format=input_format, encoding=encoding)
        sentences = read_treebank(train, options)
        held_out = [] if dev is None else pairs_of(read_treebank(dev, options))
        with progress("Training", verbose) as report:
            trained = training.train(pairs_of(sentences), held_out, epochs or training.EPOCHS, seed, report)
        return cls(trained, learn_conventions(sentences, language))

    def save(self, folder: PathLike) -> None:
        """Write the model, without the user's dictionary."""
        self._engine.save(Path(folder))
        description = {"format": FORMAT, "version": VERSION, "engine": self.engine, "words": asdict(self._conventions)}
        write_json(Path(folder, DESCRIPTION_FILE), description)

    def __reduce__(self) -> tuple[type["Lemmatizer"], tuple[Any, ...]]:
        return type(self), (self._engine, self._conventions, self._dictionary)

    def __repr__(self) -> str:
        return f"<Lemmatizer: {self.engine}>"

    @property
    def engine(self) -> str:
        return self._engine.name

    def lemmatize(self, words: Iterable[str]) -> list[str]:
        """One lemma for each word of a sentence."""
        return self.lemmatize_batch([words])[0]

    def lemmatize_batch(self, sentences: Iterable[Iterable[str]]) -> list[list[str]]:
        listed: Any = sentences if type(sentences) is list else _as_list(sentences, "sentences")
        try:
            lemmas = self._engine.lemmatize(listed)
        except NotWords:
            listed = list(map(_as_words, listed))
            lemmas = self._engine.lemmatize(listed)
        if self._dictionary is None:
            return lemmas
        own: Callable[[str], str | None] = self._dictionary.get
        return [
            [own(form) or lemma for form, lemma in zip(*one, strict=True)] for one in zip(listed, lemmas, strict=True)
        ]

    def rank(self, sentences: Iterable[Iterable[str]]) -> list[Ranking]:
        """For all the words of these sentences, in one list: their candidates, and whether they were seen."""
        listed = list(map(_as_words, _as_list(sentences, "sentences")))
        rankings = self._engine.rank(listed)
        for index, form in enumerate(itertools.chain.from_iterable(listed)) if self._dictionary else ():
            if self._dictionary and (lemma := self._dictionary.get(form)):
                rankings[index] = Ranking([(lemma, 1.0)], rankings[index].seen)
        return rankings

    def candidates(self, words: Iterable[str], k: int = 3) -> list[list[tuple[str, float]]]:
        """For each word up to `k` lemmas with their probabilities, best first. Hopeless ones are left out."""
        if k < 1:
            raise WordgrainError(f"k is {k}; ask for at least one candidate")
        return [ranking.candidates[:k] for ranking in self.rank([words])]

    def split(self, text: str) -> list[list[Token]]:
        """Raw text as sentences of (form, start, end), cut as the training data was."""
        if not isinstance(text, str):
            raise WordgrainError(f"{shown(text)} is not a string; use lemmatize for a list of words")
        return self._splitter.sentences(text)

    def annotate(self, text: str) -> list[Word]:
        """Split raw text into sentences and words, and lemmatize them. A contraction comes as its words."""
        sentences = self.split(text)
        rankings = self.rank([[token.form for token in sentence] for sentence in sentences])
        tokens = ((number, token) for number, sentence in enumerate(sentences) for token in sentence)
        return [
            Word(form, candidates[0][0], start, end, number, candidates[0][1], seen)
            for (number, (form, start, end)), (candidates, seen) in zip(tokens, rankings, strict=True)
        ]


def _as_list(items: Any, what: str) -> list[Any]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise WordgrainError(f"{shown(items)} is not a list of {what}; use annotate for raw text")
    return list(items)


def _as_words(sentence: Any) -> list[str]:
    words = _as_list(sentence, "words")
    for index, word in enumerate(words):
        if not isinstance(word, str):
            raise WordgrainError(
                f"word {index}, {shown(word)}, is not a string; use lemmatize_batch for many sentences"
            )
    return words


def _read_description(folder: Path) -> Conventions:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise WordgrainError(f"{folder}: not a model's folder, which has {DESCRIPTION_FILE}; make one with lemma train")
    match parse_json(read_bytes(path), str(path)):
        case {"format": "wordgrain-lemmatizer", "version": version} if version != VERSION:
            raise WordgrainError(f"{path}: it has format version {shown(version)}, not {VERSION}; upgrade wordgrain")
        case {"format": "wordgrain-lemmatizer", "engine": "fast", "words": dict(words)} if Conventions.can_hold(words):
            return Conventions(**words)
    raise WordgrainError(f"{path}: not the description of a model; train or copy the model again")
