"""Finding, reading and writing a lemmatizer's folder."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.drafts import drafting_folder, refuse_foreign_files
from wordgrain.io.extensions import check_folder_name
from wordgrain.io.paths import PathLike
from wordgrain.io.reading import parse_json, read_bytes
from wordgrain.io.sources import download_first, download_matching, find_local
from wordgrain.io.writing import check_writable, write_json
from wordgrain.lemma.catalogue import installed_name
from wordgrain.lemma.conventions import FIRST_FIELDS, Conventions
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.fast.files import ARRAYS_FILE
from wordgrain.lemma.ranking import ENGINES, Engine

FORMAT, VERSIONS = "wordgrain-lemmatizer", (1, 2, 3)
DESCRIPTION_FILE = "model.json"
CARD_FILE, CARD_START = "README.md", "# The `"
_LIBRARY_FILE = "config.json"  # marks a folder of Transformers
_MARKERS = DESCRIPTION_FILE, _LIBRARY_FILE
_TAGGER_FILES = ["tagger.json", _LIBRARY_FILE, "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_TAGGER_FILES += ["chat_template.jinja"]
_FILES_BY_ENGINE = {
    "fast": [DESCRIPTION_FILE, ARRAYS_FILE],
    "transformer": [DESCRIPTION_FILE, *_TAGGER_FILES],
    "hybrid": [DESCRIPTION_FILE, ARRAYS_FILE, "hybrid.json", *_TAGGER_FILES],
}
_OPTIONAL = {"dictionary": dict, "language": str, "card": str}
_HUB_PATTERNS = ("*.json", "*.txt", "*.model", "*.safetensors", "*.safetensors.gz")


class Description(NamedTuple):
    """All that a model has beside its engine."""

    conventions: Conventions
    dictionary: dict[str, str]
    language: str | None = None
    card: str = ""


def locate(source: PathLike, revision: str | None) -> Path:
    if (path := find_local(installed_name(source), "models", revision)) is None:
        path = download_first(str(source), "models", _MARKERS, revision)
        download_matching(str(source), "models", path, _HUB_PATTERNS)
        if not any(path.parent.glob("*.safetensors*")):  # torch reads this file's tensors, and runs no code.
            download_first(str(source), "models", ["pytorch_model.bin"], path.parent.name)
    return path.parent if path.name in _MARKERS else path


def _earlier_model(folder: Path) -> list[str]:
    """The files of a model of ours that the folder holds."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (description := json.loads((folder / DESCRIPTION_FILE).read_bytes()))["format"] == FORMAT:
            return _FILES_BY_ENGINE[description["engine"]]
    return []


def check_destination(folder: Path, engine: str) -> None:
    """Fail before a model is trained that could not be saved here."""
    check_folder_name(folder)
    check_writable(folder / DESCRIPTION_FILE)
    refuse_foreign_files(folder, _FILES_BY_ENGINE[choose(engine, ENGINES, "engine")], _earlier_model(folder))


def write(folder: Path, engine: Engine, description: Description) -> None:
    """It has the lowest version that can hold it, so that older releases read it if they can."""
    check_folder_name(folder)
    version = 3 if engine.is_extended else 2 if description.dictionary else 1
    splitting = asdict(description.conventions)
    words = {name: splitting.pop(name) for name in FIRST_FIELDS}
    file = {"format": FORMAT, "version": version, "engine": engine.name, "words": words, "splitting": splitting}
    file |= {name: value for name in _OPTIONAL if (value := getattr(description, name))}
    with drafting_folder(folder, _MARKERS, _earlier_model(folder)) as draft:
        engine.save(draft)
        write_json(draft / DESCRIPTION_FILE, file)


def read(folder: Path, device: str | None) -> tuple[Engine, Description]:
    engine, description = _read_description(folder)
    description = description._replace(card=description.card or read_card(folder))
    if engine == "fast":
        refuse_device(device)
        return FastEngine.load(folder), description
    from wordgrain.lemma.neural.hybrid import Hybrid
    from wordgrain.lemma.neural.tagger import Tagger

    return (Hybrid if engine == "hybrid" else Tagger).load(folder, device), description


def read_card(folder: Path) -> str:
    """The card that a bundled or installed model has beside it. Any other README is the user's own."""
    text = (folder / CARD_FILE).read_bytes().decode(errors="replace") if (folder / CARD_FILE).is_file() else ""
    return text if text.startswith(CARD_START) else ""


def files_of(save: Callable[[Path], None]) -> dict[str, bytes]:
    """The files that a function saves in a folder, by name."""
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder))
        return {file.name: file.read_bytes() for file in sorted(Path(folder).iterdir())}


@contextmanager
def folder_of(files: dict[str, bytes]) -> Iterator[Path]:
    """A temporary folder with these files, to load a model from."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            if Path(name).name != name:
                raise WordgrainError(f"{name}: not a file of a model; save it again")
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def refuse_device(device: str | None) -> None:
    if device not in (None, "cpu"):
        raise WordgrainError(f"the fast engine runs on the CPU, not on {shown(device)}; leave the device out")


def _read_description(folder: Path) -> tuple[str, Description]:
    """With the name of the engine."""
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        if (folder / _LIBRARY_FILE).is_file():
            return "transformer", Description(Conventions(), {})
        raise WordgrainError(f"{folder}: not a model's folder, which has {DESCRIPTION_FILE}; make one with lemma train")
    match file := parse_json(read_bytes(path), str(path)):
        case {"format": "wordgrain-lemmatizer", "version": version} if version not in VERSIONS:
            raise WordgrainError(f"{path}: it has format version {shown(version)}, which is too new; upgrade wordgrain")
        case {"format": "wordgrain-lemmatizer", "version": _, "engine": name, "words": dict(words)} if (
            name in ENGINES
            and isinstance(splitting := file.get("splitting", {}), dict)
            and Conventions.can_hold(words := words | splitting)
            and all(isinstance(file[key], kind) for key, kind in _OPTIONAL.items() if key in file)
        ):
            return name, Description(
                Conventions(**words), file.get("dictionary", {}), file.get("language"), file.get("card", "")
            )
    raise WordgrainError(f"{path}: not the description of a model; train or copy the model again")
