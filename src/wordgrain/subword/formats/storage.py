"""Telling a vocabulary file's format and reading it, and our own format, which holds any method."""

import codecs
import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wordgrain import cache
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import PathLike, extension, is_private
from wordgrain.io.reading import decompressed, parse_json, text_lines
from wordgrain.io.writing import json_bytes
from wordgrain.subword.formats import (
    huggingface,
    model_folders,
    model_settings,
    sentencepiece_model,
    tiktoken_ranks,
    token_lists,
)
from wordgrain.subword.formats.keeping import FORMATS, from_entry, to_entry
from wordgrain.subword.formats.locating import MERGES_FILE, RANK_SETTINGS, SETTINGS_FILE, Stored
from wordgrain.subword.model.methods import Method, choose_method
from wordgrain.subword.model.vocabulary import Shelf, Vocabulary, check_scores
from wordgrain.subword.text.unicode_tables import library_versions

FORMAT, VERSIONS = "wordgrain-tokenizer", (1, 2)
_JSON_OBJECT = re.compile(rb'\s*\{\s*"')
_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\s")
_LONGEST_RANK_LINE = 9000
# A protocol buffer whose first field is a list of pieces, each with a score.
_SENTENCEPIECE_START = re.compile(rb"\n.{0,62}\x15", re.DOTALL)
# A smaller file is parsed as quickly as its tables could be found.
_SMALLEST_KEPT = 1 << 15


def to_document(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    """It has version 1 where that can hold it, so that older releases read it too."""
    document = {
        "format": FORMAT,
        "version": 1,
        "method": method.name,
        "dropout": method.dropout,
        "scores": None if method.fitted is None else method.fitted.tolist(),
        "vocabulary": vocabulary.source,
    }
    if vocabulary.model_settings or vocabulary.source.keys() & {"nfc", "start"} or method.alpha is not None:
        document |= {"version": 2, "settings": vocabulary.model_settings, "alpha": method.alpha}
    return document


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
    if document["version"] not in VERSIONS:
        raise WordgrainError(f"it has format version {shown(document['version'])}, which is too new; upgrade wordgrain")
    vocabulary, _ = from_source(document["vocabulary"])
    vocabulary.model_settings = model_settings.check_model_settings(document.get("settings", {}))
    fitted = None if document["scores"] is None else np.array(document["scores"], np.float64)
    if fitted is not None:
        check_scores(fitted, len(vocabulary.pieces))
    return vocabulary, choose_method(vocabulary, document["method"], document["dropout"], fitted, document.get("alpha"))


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


def _content(stored: Stored) -> bytes:
    return decompressed(stored.data, stored.path).removeprefix(codecs.BOM_UTF8)


def _has_ranks(data: bytes) -> bool:
    return _RANK_LINE.match(data[:_LONGEST_RANK_LINE] + b"\n") is not None


def is_rank_file(stored: Stored) -> bool:
    """Whether it is one that a pattern can be given for."""
    return stored.encoding is None and _has_ranks(_content(stored))


def _parse_token_list(stored: Stored, family: str, lines: list[str], lowercase: bool | None) -> dict[str, Any]:
    casing = {} if lowercase is None else {"do_lower_case": lowercase}
    if family:
        return model_folders.bert_model_file(stored, family, lines, casing)
    return token_lists.bert_file(lines, model_settings.companion(stored, SETTINGS_FILE) | casing)


def _parse_ranks(stored: Stored, lines: list[str], options: ReadOptions) -> dict[str, Any]:
    pattern, special = options.pattern or stored.encoding, options.special_tokens
    if pattern is None and RANK_SETTINGS in stored.beside:
        exported = parse_json(stored.beside[RANK_SETTINGS], f"{stored.path}.json")
        pattern, special = exported["pat_str"], exported["special_tokens"] | (special or {})
    return tiktoken_ranks.source_of(lines, pattern, special)


def _is_merge_list(document: Any) -> bool:
    return (
        isinstance(document, dict) and all(isinstance(token, int) for token in document.values()) and len(document) > 1
    )


def _parse_merge_list(stored: Stored, ids: dict[str, int], family: str, pattern: str | None) -> dict[str, Any]:
    if MERGES_FILE not in stored.beside:
        raise WordgrainError("it lists only tokens; name it vocab.json and put its merges.txt beside it")
    file = token_lists.merge_list_file(ids, text_lines(stored.beside[MERGES_FILE], stored.path.parent / MERGES_FILE))
    if family and pattern is None:
        return model_folders.merge_list_model_file(stored, family, file)
    return file | {"pre_tokenizer": token_lists.pretokenizer_for(ids, pattern)}


def _parse_vocabulary(stored: Stored, options: ReadOptions) -> tuple[Vocabulary, Method]:
    """The content decides the format: names such as `tokenizer.model` are used for several."""
    data, path = _content(stored), stored.path
    has_ranks, is_json = _has_ranks(data), _JSON_OBJECT.match(data) or extension(path) == ".json"
    is_sentencepiece = not is_json and (extension(path) == ".model" or _SENTENCEPIECE_START.match(data))
    lines = [] if is_json or (is_sentencepiece and not has_ranks) else text_lines(data, path)
    is_sage = lines and "[UNK]" not in lines and (extension(path) == ".vocab" or re.fullmatch("[0-9a-fA-F]+", lines[0]))
    document = parse_json(data, str(path)) if is_json and not has_ranks else {}
    takes_pattern = has_ranks or _is_merge_list(document)
    if (options.pattern is not None and not takes_pattern) or (options.special_tokens is not None and not has_ranks):
        raise WordgrainError("a pattern and special tokens can be given only for a tiktoken rank file; leave them out")
    if options.lowercase is not None and (has_ranks or is_sage or not lines):
        raise WordgrainError(
            "lowercase can be given only for a vocab.txt, and this file has its own casing; leave it out"
        )
    family = model_settings.family_of(stored) if stored.origin else ""
    if has_ranks or tiktoken_ranks.is_tekken(document):
        source = _parse_ranks(stored, lines, options) if has_ranks else tiktoken_ranks.tekken_source(document)
        return from_source(tiktoken_ranks.with_model_start(source) if family and options.pattern is None else source)
    if _is_merge_list(document):
        return from_library_file(_parse_merge_list(stored, document, family, options.pattern))
    if is_json:
        return from_document(document)
    if is_sentencepiece and family:
        vocabulary, method = from_library_file(model_folders.sentencepiece_model_file(stored, family, data))
        return vocabulary, replace(method, fitted=vocabulary.written_scores)  # Transformers keeps every digit.
    if is_sentencepiece:
        return from_source(sentencepiece_model.source_of(data))
    return from_library_file(
        token_lists.sage_file(lines) if is_sage else _parse_token_list(stored, family, lines, options.lowercase)
    )


def _parse(stored: Stored, options: ReadOptions) -> tuple[Vocabulary, Method]:
    vocabulary, method = _parse_vocabulary(stored, options)
    if stored.origin is not None:
        vocabulary.model_settings |= model_settings.read_model_settings(stored, vocabulary)
    return vocabulary, method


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


def read(stored: Stored, options: ReadOptions) -> tuple[Vocabulary, Method]:
    beside = {name: hashlib.sha256(data).hexdigest() for name, data in stored.beside.items()}
    others = extension(stored.path), options, beside, stored.origin is None, stored.encoding
    has_private = any(
        map(is_private, [stored.path, *(stored.path.parent / name for name in beside.keys() - {RANK_SETTINGS})])
    )
    with loading(stored.path):
        vocabulary, method = _kept(stored.data, others, lambda: _parse(stored, options), has_private)
    vocabulary.origin, vocabulary.unfetched = stored.origin if options.lowercase is None else None, stored.unfetched
    return vocabulary, method


def to_bytes(vocabulary: Vocabulary, method: Method) -> bytes:
    """The content of a file in our own format."""
    return json_bytes(to_document(vocabulary, method))


def from_bytes(data: bytes) -> tuple[Vocabulary, Method]:
    return _kept(data, None, lambda: from_document(parse_json(data, "the pickle")), is_private=True)
