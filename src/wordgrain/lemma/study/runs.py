"""Training each setting once, and keeping the model that is best on dev."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError
from wordgrain.io.conllu import Sentence
from wordgrain.io.digests import fingerprint
from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.extensions import check_folder_name
from wordgrain.io.reading import parse_json, read_bytes
from wordgrain.io.writing import write_json
from wordgrain.lemma import storage
from wordgrain.lemma.neural import training
from wordgrain.lemma.neural.encoder import load_tokenizers
from wordgrain.lemma.settings import Settings
from wordgrain.lemma.text.learning import learn_conventions
from wordgrain.lemma.training import remove_checkpoints
from wordgrain.lemma.treebank import pairs_of
from wordgrain.progress import note

REPORT_FILES = ("study.md", "study.tex", "study.json")
PAPER_SCHEMES = ("udpipe", "ixapipes", "morpheus")
GRIDS: dict[str, dict[str, list[Any]]] = {
    "default": {},
    "paper": {
        "batch_size": [8, 16],
        "weight_decay": [0.01, 0.1],
        "learning_rate": [2e-5, 3e-5, 5e-5],
        "epochs": [5, 10, 15, 20],
    },
}


def without_own_method(settings: Settings) -> Settings:
    """Naming the backbone's own method is no new system. This also finds a wrong backbone before any training."""
    return (
        replace(settings, method=None) if load_tokenizers(settings.backbone)[0].method == settings.method else settings
    )


def settings_of(base: Settings, grid: dict[str, list[Any]]) -> list[Settings]:
    return [replace(base, **dict(zip(grid, values, strict=True))) for values in itertools.product(*grid.values())]


def system_name(settings: Settings) -> str:
    """Runs of one name compete: they differ only in the grid's settings."""
    parts = [settings.backbone, settings.scheme, settings.method, None if settings.lossless else "published"]
    parts += [f"seed-{settings.seed}"] * bool(settings.seed)
    return "-".join(re.sub(r"[^\w.-]+", "-", part).strip(".-") for part in parts if part)


def _read_run(path: Path) -> dict[str, Any]:
    match run := parse_json(read_bytes(path), str(path)):
        case {"settings": dict(settings), "dev": {"accuracy": float(), "loss": float()}} if (
            settings.keys() == vars(Settings()).keys()
        ):
            return run
    raise WordgrainError(f"{path}: not the record of a run; delete it, and the run is done again")


@dataclass
class Study:
    """`folder` holds `runs/SYSTEM/*.json` for each finished run, and `models/SYSTEM` for the best of them."""

    folder: Path
    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    device: str | None

    def __post_init__(self) -> None:
        self._pairs = pairs_of(self.train), pairs_of(self.dev)
        path, data = self.folder / "runs" / "data.json", fingerprint(self._pairs)
        if not path.is_file():
            check_folder_name(self.folder)
            refuse_foreign_files(self.folder, REPORT_FILES, ())
            write_json(path, data)
        elif parse_json(read_bytes(path), str(path)) != data:
            raise WordgrainError(f"{self.folder}: it holds a study of other train or dev data; choose another folder")

    def model_folder(self, system: str) -> Path:
        return self.folder / "models" / system

    def finished(self, system: str) -> list[dict[str, Any]]:
        """Each run's settings, its best `dev` scores and those of all its epochs. The best run is first."""
        runs = list(map(_read_run, sorted(self._runs_of(system).glob("*.json"))))
        return sorted(runs, key=lambda run: training.merit(run["dev"]), reverse=True)

    def _runs_of(self, system: str) -> Path:
        return self.folder / "runs" / system

    def run(self, settings: Settings) -> str:
        """Train unless that is done already, and return the system's name."""
        system, name = system_name(settings), fingerprint(asdict(settings))
        record, checkpoints = self._runs_of(system) / f"{name}.json", self._runs_of(system) / name
        if record.is_file():
            return system
        note(f"training {', '.join(f'{key} {value}' for key, value in asdict(settings).items() if value is not None)}")
        tagger, history = training.train(*self._pairs, settings, self.device, checkpoints, verbose=True)
        best = max(history, key=training.merit)
        if all(training.merit(best) > training.merit(other["dev"]) for other in self.finished(system)):
            conventions, language = learn_conventions(self.train, None)
            storage.write(self.model_folder(system), tagger, storage.Description(conventions, {}, language))
        write_json(record, {"settings": asdict(settings), "dev": best, "epochs": history}, indent=2)
        remove_checkpoints(checkpoints)
        return system
