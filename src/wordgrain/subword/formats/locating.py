"""Finding a vocabulary's file, and reading it once with the files that Transformers keeps beside it."""

from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError
from wordgrain.io.paths import PathLike, uncompressed
from wordgrain.io.reading import read_bytes, read_stored
from wordgrain.io.sources import download_beside, download_first, download_matching, find_local

LIBRARY_FILE = "tokenizer.json"
# What to look for in a folder or a hub repository, best first.
FILE_NAMES = (LIBRARY_FILE, "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.txt")
SETTINGS_FILE, MODEL_FILE, TEMPLATE_FILE = "tokenizer_config.json", "config.json", "chat_template.jinja"
ROLES_FILE, ADDED_FILE = "special_tokens_map.json", "added_tokens.json"
COMPANIONS = (SETTINGS_FILE, MODEL_FILE, ROLES_FILE, ADDED_FILE, TEMPLATE_FILE)
TEMPLATES_FOLDER = "additional_chat_templates"
_NAMED_TEMPLATES = f"{TEMPLATES_FOLDER}/*.jinja"


class Stored(NamedTuple):
    path: Path
    data: bytes  # still compressed, if the file is
    beside: dict[str, bytes]  # by name
    # The hub name with its revision, or the folder, from which Transformers would load it. A file alone has none.
    origin: tuple[str, str | None] | None
    unfetched: list[str]  # companions that the hub may have, but could not be asked for


def _in_folder(folder: Path, source: PathLike) -> Path:
    for name in FILE_NAMES:
        for file in (folder / name, folder / f"{name}.gz"):
            if file.is_file():
                return file
    raise WordgrainError(f"{source}: the folder has none of {', '.join(FILE_NAMES)}; name the vocabulary's file")


def fetch(source: PathLike, revision: str | None) -> Stored:
    found, unfetched = find_local(source, "vocabularies", revision), list[str]()
    if found is None:
        path = download_first(str(source), "vocabularies", FILE_NAMES, revision)
        unfetched = download_beside(str(source), path, COMPANIONS)
        if unfetched and path.name != LIBRARY_FILE:
            raise WordgrainError(f"{source}: its ids depend on {unfetched[0]}, and the hub cannot be reached for that")
        if (path.parent / TEMPLATE_FILE).is_file():  # Finding the named ones costs a request, which most models spare.
            try:
                download_matching(str(source), "vocabularies", path, [_NAMED_TEMPLATES])
            except WordgrainError:
                unfetched.append(TEMPLATES_FOLDER)
    else:
        path = _in_folder(found, source) if found.is_dir() else found
    is_whole = found != path or uncompressed(path).name == LIBRARY_FILE
    names = [name for name in COMPANIONS if (is_whole or name == SETTINGS_FILE) and (path.parent / name).is_file()]
    if is_whole:
        names += sorted(f"{TEMPLATES_FOLDER}/{file.name}" for file in path.parent.glob(_NAMED_TEMPLATES))
    origin = (str(source), revision) if found is None else (str(path.parent.absolute()), None)
    has_origin = found is None or (is_whole and (SETTINGS_FILE in names or MODEL_FILE in names))
    beside = {name: read_bytes(path.parent / name) for name in names if path.parent / name != path}
    return Stored(path, read_stored(path), beside, origin if has_origin else None, unfetched)
