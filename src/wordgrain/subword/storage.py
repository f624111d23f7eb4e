"""Finding a vocabulary file, telling its format, and our own format, which holds any method."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.files import PathLike, extension, parse_json, read_bytes, text_lines
from wordgrain.sources import find_source, is_from_hub
from wordgrain.subword.formats import huggingface, sentencepiece_model, tiktoken_ranks, token_lists
from wordgrain.subword.methods import Method, choose_method
from wordgrain.subword.vocabulary import Vocabulary, check_scores

FORMAT, VERSION = "wordgrain-tokenizer", 1
# What to look for in a folder or a hub repository, best first.
FILE_NAMES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.txt")
SETTINGS_FILE = "tokenizer_config.json"
PLAIN_SETTINGS = {"tokenizer_class": "PreTrainedTokenizerFast"}  # Transformers then takes tokenizer.json as it is.
_READERS = {module.FORMAT: module.read for module in (huggingface, sentencepiece_model, tiktoken_ranks)}
_JSON_OBJECT = re.compile(rb'\s*\{\s*"')
_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\s")
_BYTE_ORDER_MARK = "\ufeff".encode()


def to_document(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": method.name,
        "dropout": method.dropout,
        "scores": None if method.fitted is None else method.fitted.tolist(),
        "vocabulary": vocabulary.source,
    }


def from_source(source: dict[str, Any]) -> tuple[Vocabulary, Method]:
    vocabulary = _READERS[source["format"]](source)
    return vocabulary, choose_method(vocabulary, vocabulary.method, None, None)


def from_library_file(file: dict[str, Any]) -> tuple[Vocabulary, Method]:
    return from_source({"format": huggingface.FORMAT, "file": file})


def from_document(document: dict[str, Any]) -> tuple[Vocabulary, Method]:
    if document.get("format") != FORMAT:
        if not isinstance(document.get("model"), dict):
            raise WordgrainError("this JSON file is not a tokenizer: it has no model; look for a tokenizer.json")
        return from_library_file(document)
    if document["version"] != VERSION:
        raise WordgrainError(f"it has format version {shown(document['version'])}, not {VERSION}; upgrade wordgrain")
    vocabulary, _ = from_source(document["vocabulary"])
    fitted = None if document["scores"] is None else np.array(document["scores"], np.float64)
    if fitted is not None:
        check_scores(fitted, len(vocabulary.pieces))
    return vocabulary, choose_method(vocabulary, document["method"], document["dropout"], fitted)


def locate(source: PathLike, revision: str | None) -> Path:
    path = find_source(source, "vocabularies", FILE_NAMES, revision)
    if not path.is_dir():
        return path
    for name in FILE_NAMES:
        for file in (path / name, path / f"{name}.gz"):
            if file.is_file():
                return file
    raise WordgrainError(f"{source}: the folder has none of {', '.join(FILE_NAMES)}; name the vocabulary's file")


def origin_of(source: PathLike, path: Path, revision: str | None) -> tuple[str, str | None] | None:
    """The hub name or the folder from which Transformers would load this file, with its settings."""
    if is_from_hub(source, path):
        return str(source), revision
    has_settings = any(path.with_name(name).is_file() for name in (SETTINGS_FILE, "config.json"))
    return (
        (str(path.parent.absolute()), None)
        if has_settings and (Path(source).is_dir() or path.name == FILE_NAMES[0])
        else None
    )


@contextmanager
def loading(path: PathLike) -> Iterator[None]:
    """Put the file's name into any error. Collecting garbage meanwhile would double the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    except WordgrainError as error:
        if str(error).startswith(str(path)):
            raise
        raise WordgrainError(f"{path}{',' if str(error).startswith('line ') else ':'} {error}") from error
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        problem = f"the entry {error} is missing" if isinstance(error, KeyError) else str(error)
        raise WordgrainError(f"{path}: not a well-formed vocabulary ({problem}); get it again") from error
    finally:
        if was_collecting:
            gc.enable()


def read(
    path: Path, *, pattern: str | None, special_tokens: dict[str, int] | None, lowercase: bool | None
) -> tuple[Vocabulary, Method]:
    """The content decides the format: names such as `tokenizer.model` are used for several."""
    data = read_bytes(path).removeprefix(_BYTE_ORDER_MARK)
    if _RANK_LINE.match(data[:9000] + b"\n"):
        return from_source(tiktoken_ranks.source_of(text_lines(data, path), pattern, special_tokens))
    if pattern is not None or special_tokens is not None:
        raise WordgrainError("a pattern and special tokens can be given only for a tiktoken rank file; leave them out")
    if _JSON_OBJECT.match(data) or extension(path) == ".json":
        return from_document(parse_json(data, str(path)))
    if extension(path) == ".model" or (data.startswith(b"\n") and b"\x15" in data[:64]):
        return from_source(sentencepiece_model.source_of(data))
    lines = text_lines(data, path)
    if "[UNK]" not in lines and (extension(path) == ".vocab" or re.fullmatch("[0-9a-fA-F]+", lines[0])):
        return from_library_file(token_lists.sage_file(lines))
    beside = path.with_name(SETTINGS_FILE)
    config = parse_json(read_bytes(beside), str(beside)) if beside.is_file() else {}
    return from_library_file(
        token_lists.bert_file(lines, config | ({} if lowercase is None else {"do_lower_case": lowercase}))
    )
