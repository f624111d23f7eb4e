"""Finding, reading and writing a lemmatizer's folder."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.drafts import drafting_folder
from wordgrain.io.paths import PathLike
from wordgrain.io.reading import parse_json, read_bytes
from wordgrain.io.sources import find_source, is_from_hub
from wordgrain.io.writing import write_json
from wordgrain.lemma.catalogue import installed_name
from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.fast.model import ARRAYS_FILE
from wordgrain.lemma.ranking import ENGINES, Engine

FORMAT, VERSION = "wordgrain-lemmatizer", 1
DESCRIPTION_FILE = "model.json"
_LIBRARY_FILE = "config.json"  # marks a folder of Transformers
_MARKERS = DESCRIPTION_FILE, _LIBRARY_FILE
_MODEL_FILES = [ARRAYS_FILE, "hybrid.json", "tagger.json", _LIBRARY_FILE]
_MODEL_FILES += ["model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_HUB_PATTERNS = ("*.json", "*.txt", "*.model", "*.safetensors", "*.safetensors.gz")


def locate(source: PathLike, revision: str | None) -> Path:
    path = find_source(installed_name(source), "models", _MARKERS, revision, _HUB_PATTERNS)
    if is_from_hub(source, path) and not any(path.parent.glob("*.safetensors*")):
        find_source(source, "models", ["pytorch_model.bin"], revision)  # torch reads its tensors, and runs no code.
    return path.parent if path.name in _MARKERS else path


def write(folder: Path, engine: Engine, conventions: Conventions) -> None:
    outdated = _MODEL_FILES if (folder / DESCRIPTION_FILE).is_file() else ()
    with drafting_folder(folder, _MARKERS, outdated) as draft:
        engine.save(draft)
        description = {"format": FORMAT, "version": VERSION, "engine": engine.name, "words": asdict(conventions)}
        write_json(draft / DESCRIPTION_FILE, description)


def read(folder: Path, device: str | None) -> tuple[Engine, Conventions]:
    name, conventions = _read_description(folder)
    if name == "fast":
        refuse_device(device)
        return FastEngine.load(folder), conventions
    from wordgrain.lemma.neural.hybrid import Hybrid
    from wordgrain.lemma.neural.tagger import Tagger

    return (Hybrid if name == "hybrid" else Tagger).load(folder, device), conventions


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


def _read_description(folder: Path) -> tuple[str, Conventions]:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        if (folder / _LIBRARY_FILE).is_file():
            return "transformer", Conventions()
        raise WordgrainError(f"{folder}: not a model's folder, which has {DESCRIPTION_FILE}; make one with lemma train")
    match parse_json(read_bytes(path), str(path)):
        case {"format": "wordgrain-lemmatizer", "version": version} if version != VERSION:
            raise WordgrainError(f"{path}: it has format version {shown(version)}, not {VERSION}; upgrade wordgrain")
        case {"format": "wordgrain-lemmatizer", "version": _, "engine": name, "words": dict(words)} if (
            name in ENGINES and Conventions.can_hold(words)
        ):
            return name, Conventions(**words)
    raise WordgrainError(f"{path}: not the description of a model; train or copy the model again")
