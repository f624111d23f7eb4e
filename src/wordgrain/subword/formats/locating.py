"""Finding a vocabulary's file, and reading it once with the files that Transformers keeps beside it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError
from wordgrain.io.paths import PathLike, extension, uncompressed
from wordgrain.io.reading import read_bytes, read_stored
from wordgrain.io.sources import download_beside, download_first, download_matching, find_local
from wordgrain.subword.formats.encoding_files import ENCODING_FILES, encoding_file

LIBRARY_FILE, IDS_FILE, MERGES_FILE = "tokenizer.json", "vocab.json", "merges.txt"
# What to look for in a folder or a hub repository, best first.
FILE_NAMES = [
    LIBRARY_FILE,
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "vocab.txt",
    "tekken.json",
    IDS_FILE,
]
SETTINGS_FILE, MODEL_FILE, TEMPLATE_FILE = "tokenizer_config.json", "config.json", "chat_template.jinja"
ROLES_FILE, ADDED_FILE = "special_tokens_map.json", "added_tokens.json"
COMPANIONS = (SETTINGS_FILE, MODEL_FILE, ROLES_FILE, ADDED_FILE, TEMPLATE_FILE)
TEMPLATES_FOLDER = "additional_chat_templates"
# In `Stored.beside`: the file that our export puts beside a rank file, whose name is that file's with `.json` added.
RANK_SETTINGS = "rank settings"
_NAMED_TEMPLATES = f"{TEMPLATES_FOLDER}/*.jinja"
_GGUF_MARK = b"GGUF"
_LIKE_AN_ENCODING = re.compile(r"(?i)\d+k|^gpt-|^o\d")  # such as `o200k`, or the name of one of OpenAI's models
_ENCODINGS_ADVICE = "OpenAI's encodings are o200k_base for GPT-4o and later, and cl100k_base for GPT-4 and GPT-3.5"


class Stored(NamedTuple):
    path: Path
    data: bytes  # still compressed, if the file is
    beside: dict[str, bytes]  # by name
    # The hub name with its revision, or the folder, from which Transformers would load it. A file alone has none.
    origin: tuple[str, str | None] | None
    unfetched: list[str]  # companions that the hub may have, but could not be asked for
    encoding: str | None = None  # the name of tiktoken's that it was loaded by


def _gguf_error(source: PathLike) -> WordgrainError:
    return WordgrainError(
        f"{source}: GGUF files are not read; load the hub name of the original model, or its tokenizer.json"
    )


def _refuse_gguf(path: Path) -> None:
    """Such a file has gigabytes, so only its first bytes are read."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            if file.read(len(_GGUF_MARK)) == _GGUF_MARK or extension(path) == ".gguf":
                raise _gguf_error(path)


def _in_folder(folder: Path, source: PathLike) -> Path:
    for name in FILE_NAMES:
        for file in (folder / name, folder / f"{name}.gz"):
            if file.is_file():
                return file
    if any(folder.glob("*.gguf")):
        raise _gguf_error(source)
    raise WordgrainError(f"{source}: the folder has none of {', '.join(FILE_NAMES)}; name the vocabulary's file")


def _from_hub(name: str, revision: str | None, subfolder: str) -> tuple[Path, list[str]]:
    """The file, and the companions that could not be asked for."""
    prefix = f"{subfolder}/" if subfolder else ""
    try:
        path = download_first(name, "vocabularies", [prefix + file for file in FILE_NAMES], revision)
    except WordgrainError as error:
        if name.lower().endswith("gguf"):
            raise _gguf_error(name) from None
        if "/" in name or not _LIKE_AN_ENCODING.search(name):
            raise
        raise WordgrainError(f"{error}; {_ENCODINGS_ADVICE}") from None
    in_root = Path(*path.parts[: -1 - prefix.count("/")], path.name)
    companions = [*COMPANIONS, *[MERGES_FILE] * (path.name == IDS_FILE)]
    unfetched = download_beside(name, in_root, [prefix + file for file in companions])
    if unfetched and path.name != LIBRARY_FILE:
        raise WordgrainError(f"{name}: its ids depend on {unfetched[0]}, and the hub cannot be reached for that")
    if (path.parent / TEMPLATE_FILE).is_file():  # Finding the named ones costs a request, which most models spare.
        try:
            download_matching(name, "vocabularies", in_root, [prefix + _NAMED_TEMPLATES])
        except WordgrainError:
            unfetched.append(TEMPLATES_FOLDER)
    return path, unfetched


def _files_beside(path: Path, is_whole: bool) -> dict[str, Path]:
    """`is_whole` says whether the file stands for its folder."""
    files = {name: path.parent / name for name in (COMPANIONS if is_whole else [SETTINGS_FILE])}
    if is_whole:
        files |= {f"{TEMPLATES_FOLDER}/{file.name}": file for file in sorted(path.parent.glob(_NAMED_TEMPLATES))}
    if path.name.endswith(IDS_FILE):
        files[MERGES_FILE] = path.with_name(path.name.removesuffix(IDS_FILE) + MERGES_FILE)
    files[RANK_SETTINGS] = path.parent / f"{path.name}.json"
    return {name: file for name, file in files.items() if os.path.isfile(file) and file != path}  # noqa: PTH113


def fetch(source: PathLike, revision: str | None, subfolder: str | None = None) -> Stored:
    found, unfetched = find_local(source, "vocabularies", revision), list[str]()
    subfolder = (subfolder or "").strip("/")
    if found is None and source in ENCODING_FILES:
        if revision is not None or subfolder:
            raise WordgrainError(f"{source}: an encoding of tiktoken has no revision or subfolder; leave it out")
        path = encoding_file(str(source))
        return Stored(path, read_stored(path), {}, None, [], str(source))
    if found is None:
        path, unfetched = _from_hub(str(source), revision, subfolder)
    else:
        found /= subfolder
        path = _in_folder(found, found if subfolder else source) if found.is_dir() else found
    _refuse_gguf(path)
    if path.name.endswith(MERGES_FILE):
        path = path.with_name(path.name.removesuffix(MERGES_FILE) + IDS_FILE)
    is_whole = found is None or found.is_dir() or uncompressed(path).name in (LIBRARY_FILE, IDS_FILE)
    beside = {name: read_bytes(file) for name, file in _files_beside(path, is_whole).items()}
    origin = (str(source), revision) if found is None and not subfolder else (str(path.parent.absolute()), None)
    has_origin = found is None or (is_whole and (SETTINGS_FILE in beside or MODEL_FILE in beside))
    return Stored(path, read_stored(path), beside, origin if has_origin else None, unfetched)
