"""The treebanks that `lemma install` can fetch, and the models that are at hand."""

import functools
import json
import os
from pathlib import Path
from typing import NamedTuple

from wordgrain.cache import home
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import PathLike
from wordgrain.io.sources import BUNDLED


class Entry(NamedTuple):
    """A treebank of Universal Dependencies at one commit."""

    name: str
    language_name: str
    is_default: bool  # for its language
    repository: str
    commit: str
    licence: str
    licence_file: str
    train_words: int
    caveat: str
    files: dict[str, dict[str, str]]  # for train, dev and test: the git hash of each file, by its path

    @property
    def language(self) -> str:
        return self.name.partition("_")[0]

    @property
    def title(self) -> str:
        return self.repository.rpartition("/")[2].removeprefix("UD_")

    @property
    def licence_address(self) -> str:
        return f"https://github.com/{self.repository}/blob/{self.commit}/{self.licence_file}"


@functools.cache
def catalogue() -> dict[str, Entry]:
    listed = json.loads(Path(__file__).with_name("treebanks.json").read_bytes())
    return {name: Entry(name, **fields) for name, fields in listed.items()}


def _of_language(code: str, names: list[str]) -> str | None:
    own = [name for name in names if name.partition("_")[0] == code]
    return max(own, key=lambda name: name in catalogue() and catalogue()[name].is_default, default=None)


def find_treebank(name: str) -> Entry:
    """Find a treebank by its name, or the preferred one of a language by that language's code."""
    found = name if name in catalogue() else _of_language(name, list(catalogue()))
    if found is None:
        others = [entry.name for entry in catalogue().values() if entry.language == name.partition("_")[0]]
        advice = f"its language has {', '.join(others)}" if others else "see wordgrain lemma list, or use lemma train"
        raise WordgrainError(f"no current treebank or language is named {shown(name)}; {advice}")
    return catalogue()[found]


def installed_folder() -> Path:
    return home() / "models"


def _names(folder: Path) -> list[str]:
    return sorted(path.parent.name for path in folder.glob("[!.]*/model.json"))


def bundled() -> list[str]:
    return _names(BUNDLED / "models")


def installed() -> list[str]:
    return _names(installed_folder())


def installed_name(source: PathLike) -> PathLike:
    """A language's code stands for its installed treebank, unless a model has that very name, as the bundled do."""
    if not isinstance(source, str) or source in bundled() + installed():
        return source
    name = _of_language(source, installed())
    if name is None and not os.path.exists(source):  # noqa: PTH110 (Path.exists raises for a long name)
        plain = source.lower().replace("-", "_")
        if plain not in bundled() + installed() and (plain in catalogue() or _of_language(plain, list(catalogue()))):
            raise WordgrainError(f"there is no model for {source} yet; get one with: wordgrain lemma install {plain}")
    return name or source
