"""Training each engine, from options that are checked before any work starts."""

import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.arguments import as_list
from wordgrain.io.paths import PathLike
from wordgrain.lemma import storage
from wordgrain.lemma.fast import training as fast_training
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.lexicon.reading import read_frequencies, read_lexicons
from wordgrain.lemma.ranking import ENGINES, Engine
from wordgrain.lemma.settings import CHECKPOINT_SUFFIX, Settings
from wordgrain.lemma.treebank import Labelled, Pairs
from wordgrain.progress import progress

if TYPE_CHECKING:
    from wordgrain.lemma.neural.tagger import Tagger


@dataclass
class Recipe:
    """See `Lemmatizer.train`. `tuning` has fields of `Settings`, with None for those not given."""

    engine: str
    epochs: int | None
    seed: int
    tuning: dict[str, Any]
    device: str | None
    checkpoints: PathLike | None
    tagger: PathLike | None
    verbose: bool
    knowledge: dict[str, Any]  # the lexicon, the frequencies and the base, with None for those not given

    def __post_init__(self) -> None:
        choose(self.engine, ENGINES, "engine")
        if (self.epochs is not None and self.epochs < 1) or self.seed < 0:
            raise WordgrainError(
                f"epochs is {self.epochs} and the seed {self.seed}; give at least one epoch, and a seed from 0"
            )
        given = {name: value for name, value in self.tuning.items() if value is not None}
        if self.tagger is not None and self.engine != "hybrid":
            raise WordgrainError(f"the {self.engine} engine takes no tagger; leave it out, or train a hybrid")
        if self.engine == "transformer":
            _refuse({name: 1 for name, value in self.knowledge.items() if value is not None}, "a transformer takes no")
        if self.engine == "fast":
            _refuse(given, "the fast engine takes no")
            if self.checkpoints is not None:
                warnings.warn("checkpoints have no effect on the fast engine, which trains in seconds", stacklevel=4)
            storage.refuse_device(self.device)
            return
        given |= {} if self.epochs is None else {"epochs": self.epochs}
        if self.tagger is not None:
            _refuse(given, "a tagger that is trained already takes no")
        self._settings = Settings(**given, seed=self.seed)

    def train(
        self, train: Sequence[Sequence[Labelled]], dev: Sequence[Pairs], sources: fast_training.Sources
    ) -> Engine:
        if self.engine == "fast":
            return self._fast(train, dev, sources, self.epochs)
        from wordgrain.lemma.neural.hybrid import Hybrid

        tagger = self._tagger([[word[:2] for word in sentence] for sentence in train], dev)
        return (
            tagger if self.engine == "transformer" else Hybrid.fit(self._fast(train, dev, sources, None), tagger, dev)
        )

    def _fast(
        self,
        train: Sequence[Sequence[Labelled]],
        dev: Sequence[Pairs],
        sources: fast_training.Sources,
        epochs: int | None,
    ) -> FastEngine:
        with progress("Training", self.verbose) as report:
            return fast_training.train(train, dev, sources, epochs, self.seed, report)

    def _tagger(self, train: Sequence[Pairs], dev: Sequence[Pairs]) -> Tagger:
        from wordgrain.lemma.neural import training
        from wordgrain.lemma.neural.tagger import Tagger

        if self.tagger is not None:
            return Tagger.load(storage.locate(self.tagger, None), self.device)
        checkpoints = None if self.checkpoints is None else Path(self.checkpoints)
        return training.train(train, dev, self._settings, self.device, checkpoints, self.verbose)[0]


def read_sources(
    lexicon: Any, frequencies: PathLike | None, base: Engine | None, encoding: str
) -> fast_training.Sources:
    """`lexicon` is a file, a folder, a list of those, or an engine that lends its own."""
    sources = fast_training.Sources()
    if base is not None:
        if not isinstance(base, FastEngine):
            raise WordgrainError(f"the base is a {base.name} model; only a fast one can be adapted")
        sources.base = base.model
    if isinstance(lexicon, FastEngine):
        if frequencies is not None:
            raise WordgrainError("a model lends its frequencies with its lexicon; leave yours out")
        sources.lender = lexicon.model
    elif lexicon is not None:
        paths = [lexicon] if isinstance(lexicon, str | os.PathLike) else as_list(lexicon, "files", "give a path")
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise WordgrainError(
                f"{shown(lexicon)} is not a list of files; save the lexicon as a table, and give its path"
            )
        sources.entries = read_lexicons(paths, encoding) if paths else sources.entries
    if frequencies is not None:
        sources.frequencies = read_frequencies(frequencies, encoding)
    return sources


def _refuse(given: dict[str, Any], reason: str) -> None:
    if given:
        raise WordgrainError(f"{reason} {' and no '.join(given).replace('_', ' ')}; leave that out")


def remove_checkpoints(folder: Path) -> None:
    """Delete a run's checkpoints, once the model that they led to is saved."""
    for file in folder.glob(f"*{CHECKPOINT_SUFFIX}"):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()
