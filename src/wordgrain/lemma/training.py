"""Training each engine, from options that are checked before any work starts."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordgrain.errors import WordgrainError, choose
from wordgrain.io.paths import PathLike
from wordgrain.lemma import storage
from wordgrain.lemma.fast import training as fast_training
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.ranking import ENGINES, Engine
from wordgrain.lemma.settings import CHECKPOINT_SUFFIX, Settings
from wordgrain.lemma.treebank import Pairs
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

    def __post_init__(self) -> None:
        choose(self.engine, ENGINES, "engine")
        if (self.epochs is not None and self.epochs < 1) or self.seed < 0:
            raise WordgrainError(
                f"epochs is {self.epochs} and the seed {self.seed}; give at least one epoch, and a seed from 0"
            )
        given = {name: value for name, value in self.tuning.items() if value is not None}
        if self.tagger is not None and self.engine != "hybrid":
            raise WordgrainError(f"the {self.engine} engine takes no tagger; leave it out, or train a hybrid")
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

    def train(self, train: Sequence[Pairs], dev: Sequence[Pairs]) -> Engine:
        if self.engine == "fast":
            return self._fast(train, dev, self.epochs)
        from wordgrain.lemma.neural.hybrid import Hybrid

        tagger = self._tagger(train, dev)
        return tagger if self.engine == "transformer" else Hybrid.fit(self._fast(train, dev, None), tagger, dev)

    def _fast(self, train: Sequence[Pairs], dev: Sequence[Pairs], epochs: int | None) -> FastEngine:
        with progress("Training", self.verbose) as report:
            return fast_training.train(train, dev, epochs or fast_training.EPOCHS, self.seed, report)

    def _tagger(self, train: Sequence[Pairs], dev: Sequence[Pairs]) -> "Tagger":
        from wordgrain.lemma.neural import training
        from wordgrain.lemma.neural.tagger import Tagger

        if self.tagger is not None:
            return Tagger.load(storage.locate(self.tagger, None), self.device)
        checkpoints = None if self.checkpoints is None else Path(self.checkpoints)
        return training.train(train, dev, self._settings, self.device, checkpoints, self.verbose)[0]


def _refuse(given: dict[str, Any], reason: str) -> None:
    if given:
        raise WordgrainError(f"{reason} {' and no '.join(given).replace('_', ' ')}; leave that out")


def remove_checkpoints(folder: Path) -> None:
    """Delete a run's checkpoints, once the model that they led to is saved."""
    for file in folder.glob(f"*{CHECKPOINT_SUFFIX}"):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()
