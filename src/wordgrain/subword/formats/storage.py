"""Finding a vocabulary file, telling its format, and our own format, which holds any method."""

import codecs
import functools
import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordgrain import cache
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import PathLike, extension, is_private
from wordgrain.io.reading import decompressed, parse_json, read_bytes, read_stored, text_lines
from wordgrain.io.sources import find_source, is_from_hub
from wordgrain.io.writing import json_bytes
from wordgrain.subword.formats import huggingface, sentencepiece_model, tiktoken_ranks, token_lists
from wordgrain.subword.formats.keeping import FORMATS, from_entry, to_entry
from wordgrain.subword.model.methods import Method, choose_method
from wordgrain.subword.model.vocabulary import Shelf, Vocabulary, check_scores
from wordgrain.subword.text.unicode_tables import library_versions

FORMAT, VERSION = "wordgrain-tokenizer", 1
# What to look for in a folder or a hub repository, best first.
FILE_NAMES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.txt")
SETTINGS_FILE = "tokenizer_config.json"
PLAIN_SETTINGS = {"tokenizer_class": "PreTrainedTokenizerFast"}  # Transformers then takes tokenizer.json as it is.
_JSON_OBJECT = re.compile(rb'\s*\{\s*"')
_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\s")
_LONGEST_RANK_LINE = 9000
# A protocol buffer whose first field is a list of pieces, each with a score.
_SENTENCEPIECE_START = re.compile(rb"\n.{0,62}\x15", re.DOTALL)
# A smaller file is parsed as quickly as its tables could be found.
_SMALLEST_KEPT = 1 << 15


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
    vocabulary = FORMATS[source["format"]].read(source)
    vocabulary.check()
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


class ReadOptions(NamedTuple):
    """What a file does not say of itself. See `Tokenizer.load`."""

    pattern: str | None = None
    special_tokens: dict[str, int] | None = None
    lowercase: bool | None = None


def _parse(stored: bytes, path: Path, options: ReadOptions, config: bytes) -> tuple[Vocabulary, Method]:
    """The content decides the format: names such as `tokenizer.model` are used for several."""
    data = decompressed(stored, path).removeprefix(codecs.BOM_UTF8)
    if _RANK_LINE.match(data[:_LONGEST_RANK_LINE] + b"\n"):
        return from_source(tiktoken_ranks.source_of(text_lines(data, path), options.pattern, options.special_tokens))
    if options.pattern is not None or options.special_tokens is not None:
        raise WordgrainError("a pattern and special tokens can be given only for a tiktoken rank file; leave them out")
    if _JSON_OBJECT.match(data) or extension(path) == ".json":
        return from_document(parse_json(data, str(path)))
    if extension(path) == ".model" or _SENTENCEPIECE_START.match(data):
        return from_source(sentencepiece_model.source_of(data))
    lines = text_lines(data, path)
    if "[UNK]" not in lines and (extension(path) == ".vocab" or re.fullmatch("[0-9a-fA-F]+", lines[0])):
        return from_library_file(token_lists.sage_file(lines))
    settings = parse_json(config, str(path.with_name(SETTINGS_FILE)))
    casing = {} if options.lowercase is None else {"do_lower_case": options.lowercase}
    return from_library_file(token_lists.bert_file(lines, settings | casing))


def _kept(
    data: bytes, others: object, parse: Callable[[], tuple[Vocabulary, Method]], is_private: bool
) -> tuple[Vocabulary, Method]:
    """What `parse` makes of these bytes and other inputs, from the cache if it is there."""
    if len(data) < _SMALLEST_KEPT:
        return parse()
    key = hashlib.sha256(data).hexdigest(), others, cache.source_digest(__name__), library_versions()
    if (entry := cache.find("vocabulary", key)) is None:
        vocabulary, method = parse()
        cache.keep("vocabulary", key, to_entry(vocabulary, method), is_private=is_private)
    else:
        vocabulary, method = from_entry(entry, lambda: parse()[0].source)
    vocabulary.shelf = Shelf(key, is_private)
    return vocabulary, method


def read(path: Path, options: ReadOptions) -> tuple[Vocabulary, Method]:
    data, beside = read_stored(path), path.with_name(SETTINGS_FILE)
    config = read_bytes(beside) if beside.is_file() else b"{}"
    parse = functools.partial(_parse, data, path, options, config)
    return _kept(data, (extension(path), options, config), parse, is_private(path))


def to_bytes(vocabulary: Vocabulary, method: Method) -> bytes:
    """The content of a file in our own format."""
    return json_bytes(to_document(vocabulary, method))


def from_bytes(data: bytes) -> tuple[Vocabulary, Method]:
    return _kept(data, None, lambda: from_document(parse_json(data, "the pickle")), is_private=True)
