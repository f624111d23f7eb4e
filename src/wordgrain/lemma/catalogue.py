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

# The data of the SIGMORPHON 2019 shared task (McCarthy et al.), which comes from Universal Dependencies.
REPOSITORY, COMMIT = "sigmorphon/2019", "8e6abdb405492cf2f92ad93adbe37e9a2d3afc2d"
SPLITS = ("train", "dev", "test")
# Where a language has several treebanks: a large one of general text, with real lemmas.
_PREFERRED = """ar_padt cs_pdt de_gsd en_ewt es_ancora fi_tdt fr_gsd gl_ctg grc_proiel it_isdt ja_gsd ko_kaist
kpv_lattice la_proiel nl_alpino no_bokmaal pl_lfg pt_bosque ro_rrt ru_syntagrus sl_ssj sv_talbanken tr_imst zh_gsd"""


class Entry(NamedTuple):
    name: str
    title: str
    blobs: list[str]  # the git hashes of SPLITS

    @property
    def language(self) -> str:
        return self.name.partition("_")[0]

    @property
    def licence_address(self) -> str:
        return f"https://github.com/UniversalDependencies/UD_{self.title}/blob/master/LICENSE.txt"

    def path(self, split: str) -> str:
        return f"task2/UD_{self.title}/{self.name}-um-{split}.conllu"


@functools.cache
def catalogue() -> dict[str, Entry]:
    listed = json.loads(Path(__file__).with_name("treebanks.json").read_bytes())
    return {name: Entry(name, **fields) for name, fields in listed.items()}


def _of_language(code: str, names: list[str]) -> str | None:
    own = [name for name in names if name.partition("_")[0] == code]
    return max(own, key=lambda name: name in _PREFERRED.split(), default=None)


def find_treebank(name: str) -> Entry:
    """Find a treebank by its name, or the preferred one of a language by that language's code."""
    found = name if name in catalogue() else _of_language(name, list(catalogue()))
    if found is None:
        raise WordgrainError(f"no treebank or language is named {shown(name)}; see wordgrain lemma list")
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
    """A language's code stands for its installed treebank, unless a model has that very name."""
    if not isinstance(source, str) or source in bundled() + installed():
        return source
    name = _of_language(source, installed())
    if name is None and not os.path.exists(source):  # noqa: PTH110 (Path.exists raises for a long name)
        plain = source.lower().replace("-", "_")
        if plain not in bundled() + installed() and (plain in catalogue() or _of_language(plain, list(catalogue()))):
            raise WordgrainError(f"there is no model for {source} yet; get one with: wordgrain lemma install {plain}")
    return name or source
