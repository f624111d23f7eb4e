"""Writing a tokenizer as a `tokenizer.json` that gives the same ids, where that format can."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import regex

from wordgrain.errors import WordgrainError
from wordgrain.io.digests import fingerprint
from wordgrain.io.drafts import drafting_folder, refuse_foreign_files
from wordgrain.io.extensions import check_folder_name
from wordgrain.io.writing import json_bytes, write_bytes, write_json
from wordgrain.subword.encode.token_tables import tables_of
from wordgrain.subword.formats import huggingface, sentencepiece_model, tiktoken_ranks
from wordgrain.subword.formats.locating import COMPANIONS, LIBRARY_FILE, MODEL_FILE, SETTINGS_FILE, TEMPLATES_FOLDER
from wordgrain.subword.formats.model_settings import PLAIN_SETTINGS
from wordgrain.subword.formats.token_lists import byte_level, split_by, template, tokenizer_file, wordpiece_model
from wordgrain.subword.kernels.state import ALWAYS, EACH_RUN, MISSING, SPACES, WHOLE_PRETOKEN
from wordgrain.subword.model.methods import Method, path_scores
from wordgrain.subword.model.vocabulary import Vocabulary, ids_by_piece
from wordgrain.subword.text import families
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS, SPACE_MARK

# Constructs that the regular expressions of `tokenizers` and tiktoken do not read alike, or may not.
DIALECT = regex.compile(r"\}\+|(?<!\\)\$|(?<![\\\[])\^|\(\?[a-hj-zA-Z]|\(\?i\)|\\[hHZwWbB]|\[:|--|&&")
_SEAL = "wordgrain_seal"


class _Inexpressible(Exception):
    pass


def _tiktoken_frame(vocabulary: Vocabulary) -> dict[str, Any]:
    pattern = vocabulary.settings["pattern"].replace(families.CL100K_PATTERN, families.CL100K_LIBRARY_PATTERN)
    if vocabulary.pipeline.family is None and DIALECT.search(pattern):
        raise _Inexpressible("its pattern means something else in that format's regular expressions")
    start = next((vocabulary.pieces[token] for token in vocabulary.template[0]), None)
    added = [token for token in vocabulary.added if token.content == vocabulary.pieces[token.id]]
    return tokenizer_file(
        {},
        added,
        normalizer=vocabulary.settings["normalizer"],
        pre_tokenizer=split_by(pattern),
        post_processor=template(vocabulary.ids, start, None) if start else None,
    )


def _sentencepiece_frame(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    family = vocabulary.pipeline.family
    if family is None or family.kind != SPACES or vocabulary.frozen:
        raise _Inexpressible("that format applies SentencePiece's normalization and user symbols in another way")
    if method.name == "likelihood" and method.fitted is None:
        raise _Inexpressible("SentencePiece breaks ties by rounding that the format does not have")
    normalizers = [families.PREPEND_MARK] * (family.prefix == ALWAYS) + [families.MARK_SPACES]
    decoders: list[Any] = [{"type": "Replace", "pattern": {"String": SPACE_MARK}, "content": " "}]
    decoders += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] * (family.prefix == ALWAYS)
    # Control tokens are not listed as added ones, because SentencePiece never finds them in text.
    return tokenizer_file(
        {},
        normalizer={"type": "Sequence", "normalizers": normalizers},
        decoder={"type": "Sequence", "decoders": decoders},
    )


def named_pieces(vocabulary: Vocabulary) -> list[str]:
    """A gap gets a name that no pretoken can match."""
    pieces = enumerate(vocabulary.pieces)
    return [piece if piece or token == vocabulary.empty else f"<unused {token}>" for token, piece in pieces]


def _model_pieces(vocabulary: Vocabulary) -> list[str]:
    """Without the tokens added past the model's end."""
    size = len(vocabulary.pieces)
    while vocabulary.format == huggingface.FORMAT and size - 1 in vocabulary.hidden:
        size -= 1
    return named_pieces(vocabulary)[:size]


def _bpe_model(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    if vocabulary.format == huggingface.FORMAT:
        return {**vocabulary.source["file"]["model"], "type": "BPE", "dropout": method.dropout}
    pieces, rules = _model_pieces(vocabulary), tables_of(vocabulary, vocabulary.pipeline.alphabet).merging.rules
    # Among equal ranks the leftmost pair goes first, so in a run of one symbol the longest token keeps growing.
    lengths = np.array([len(piece) for piece in pieces])
    order = np.lexsort((-lengths[rules.left], -lengths[rules.merged], rules.rank))
    pairs = zip(rules.left[order].tolist(), rules.right[order].tolist(), strict=True)
    return {
        "type": "BPE",
        "dropout": method.dropout,
        "unk_token": None if vocabulary.unknown == MISSING else pieces[vocabulary.unknown],
        "fuse_unk": True,
        "byte_fallback": vocabulary.byte_fallback,
        "ignore_merges": vocabulary.whole_first,
        "vocab": ids_by_piece(pieces),
        "merges": [[pieces[left], pieces[right]] for left, right in pairs],
    }


def _has_dead_ends(vocabulary: Vocabulary, is_byte_level: bool) -> bool:
    needed = (marker + symbol for marker in {"", vocabulary.continuation} for symbol in BYTE_SYMBOLS)
    return not is_byte_level or not all(piece in vocabulary.ids for piece in needed)


def _matching_model(vocabulary: Vocabulary, method: Method, has_dead_ends: bool) -> dict[str, Any]:
    if method.name in ("longest_token", "sampling"):
        raise _Inexpressible("that format has no such method")
    if vocabulary.end_marker or (vocabulary.continuation and method.name != "longest_prefix"):
        raise _Inexpressible("that format cannot apply this method to tokens with markers")
    if vocabulary.byte_fallback or (vocabulary.format == sentencepiece_model.FORMAT and vocabulary.special):
        raise _Inexpressible("that format would match byte and control entries by their spelling")
    covers = {"longest_prefix": WHOLE_PRETOKEN, "least_tokens": EACH_RUN, "likelihood": EACH_RUN}.get(method.name)
    if has_dead_ends and (covers is None or (vocabulary.unknown != MISSING and vocabulary.unknown_covers != covers)):
        raise _Inexpressible("that format would treat symbols outside the vocabulary in another way")
    pieces, limit = _model_pieces(vocabulary), vocabulary.word_limit
    if method.name == "longest_prefix":
        unknown = "" if vocabulary.unknown == MISSING else pieces[vocabulary.unknown]
        return wordpiece_model(ids_by_piece(pieces), unknown=unknown, continuation=vocabulary.continuation, limit=limit)
    scores = np.resize(path_scores(vocabulary, method), len(pieces)).tolist()
    unknown_id = None if vocabulary.unknown == MISSING else vocabulary.unknown
    return {"type": "Unigram", "unk_id": unknown_id, "vocab": list(zip(pieces, scores, strict=True))}


def _library_file(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    kind = vocabulary.format
    if kind == huggingface.FORMAT:
        file = {**vocabulary.source["file"], "truncation": None, "padding": None}
        file["added_tokens"] = [token._asdict() for token in vocabulary.added]
    else:
        file = (
            _tiktoken_frame(vocabulary) if kind == tiktoken_ranks.FORMAT else _sentencepiece_frame(vocabulary, method)
        )
    is_byte_level = any(step["type"] == "ByteLevel" for step in families.members(file.get("pre_tokenizer")))
    if is_byte_level and not (file.get("decoder") or vocabulary.end_marker):
        file["decoder"] = byte_level(prefix_space=False)
        if marker := vocabulary.continuation:
            unmark = {"type": "Replace", "pattern": {"Regex": f"^{regex.escape(marker)}(?=.)"}, "content": ""}
            file["decoder"] = {"type": "Sequence", "decoders": [unmark, file["decoder"]]}
    if method.name in ("merges", "dropout"):
        file["model"] = _bpe_model(vocabulary, method)
    elif kind != huggingface.FORMAT or method.name != vocabulary.method or _is_refitted(method):
        file["model"] = _matching_model(vocabulary, method, _has_dead_ends(vocabulary, is_byte_level))
    return file


def _is_refitted(method: Method) -> bool:
    return method.name == "likelihood" and method.fitted is not None


def library_file(vocabulary: Vocabulary, method: Method) -> dict[str, Any]:
    try:
        return _library_file(vocabulary, method)
    except _Inexpressible as reason:
        raise WordgrainError(
            f"{method.name} on this vocabulary cannot be exported as a tokenizer.json with the same ids: {reason}; "
            "use `save`, which holds any method"
        ) from None


def _seal(settings: dict[str, Any], file: bytes) -> str:
    """Goes into an export's settings. While it matches, nobody has changed the export, and we may replace it."""
    return fingerprint(
        [{name: own for name, own in settings.items() if name != _SEAL}, hashlib.sha256(file).hexdigest()]
    )


def _earlier_export(folder: Path) -> list[str]:
    """The files of an export of ours that the folder holds. Those of release 0.1.0 have plain settings and no seal."""
    with suppress(OSError, ValueError, AttributeError):
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
        is_first_release = settings == PLAIN_SETTINGS and not (folder / MODEL_FILE).exists()
        if is_first_release or settings.get(_SEAL) == _seal(settings, (folder / LIBRARY_FILE).read_bytes()):
            return [LIBRARY_FILE, SETTINGS_FILE]
    return []


def export(folder: Path, vocabulary: Vocabulary, method: Method) -> None:
    check_folder_name(folder)
    ours = _earlier_export(folder)
    # Transformers would read the other companions too, and so mix two tokenizers.
    refuse_foreign_files(
        folder, [LIBRARY_FILE, TEMPLATES_FOLDER, *(name for name in COMPANIONS if name != MODEL_FILE)], ours
    )
    file, settings = json_bytes(library_file(vocabulary, method)), PLAIN_SETTINGS | vocabulary.model_settings
    with drafting_folder(folder, [LIBRARY_FILE], ours) as draft:
        write_bytes(draft / LIBRARY_FILE, file)
        write_json(draft / SETTINGS_FILE, settings | {_SEAL: _seal(settings, file)}, indent=2)
