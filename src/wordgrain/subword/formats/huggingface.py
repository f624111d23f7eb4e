"""Hugging Face's `tokenizer.json`."""

import itertools
import json
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats.decimals import as_the_library_parses
from wordgrain.subword.formats.decoders import library_decoding
from wordgrain.subword.kernels.state import EACH_RUN, EACH_SYMBOL, MISSING, WHOLE_PRETOKEN
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.decoding import Decoding
from wordgrain.subword.model.vocabulary import MergeRules, Vocabulary, pieces_by_id
from wordgrain.subword.text.families import library_family, members
from wordgrain.subword.text.pipeline import LibrarySteps, Pipeline, Traced, library_parts

FORMAT = "tokenizer.json"
COMPONENTS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
ADDED_FLAGS = ("special", "single_word", "lstrip", "rstrip", "normalized")


def model_type(model: dict[str, Any]) -> str:
    """The model's type, such as BPE. Older files do not state it, so there its fields decide."""
    if "type" in model:
        return model["type"]
    if "merges" in model:
        return "BPE"
    if isinstance(model["vocab"], list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def _merge_rules(model: dict[str, Any]) -> MergeRules:
    ids, skipped = model["vocab"], len(model.get("continuing_subword_prefix") or "")
    pairs = model["merges"]
    if pairs and isinstance(pairs[0], str):
        pairs = [rule.split(" ") for rule in pairs if not rule.startswith("#version")]
    try:
        columns = (
            [ids[left] for left, _ in pairs],
            [ids[right] for _, right in pairs],
            [ids[left + right[skipped:]] for left, right in pairs],
        )
    except KeyError as error:
        raise WordgrainError(f"a merge needs the token {shown(error.args[0])}, which the vocabulary lacks") from None
    left, right, merged = np.array(columns, np.int64)
    return MergeRules(left, right, merged, np.arange(len(pairs)))


def _bpe(model: dict[str, Any]) -> dict[str, Any]:
    markers = {
        "continuation": model.get("continuing_subword_prefix") or "",
        "end_marker": model.get("end_of_word_suffix") or "",
    }
    if model.get("byte_fallback") and any(markers.values()):
        raise WordgrainError("byte_fallback with continuing_subword_prefix or end_of_word_suffix is not supported")
    return {
        "tokens": pieces_by_id(model["vocab"]),
        "method": "dropout" if model.get("dropout") else "merges",
        "dropout": model.get("dropout") or None,
        "merges": _merge_rules(model),
        "whole_first": bool(model.get("ignore_merges")),
        "byte_fallback": bool(model.get("byte_fallback")),
        "unknown": model["vocab"].get(model.get("unk_token"), MISSING),
        "unknown_covers": EACH_RUN if model.get("fuse_unk") else EACH_SYMBOL,
        **markers,
    }


def _wordpiece(model: dict[str, Any]) -> dict[str, Any]:
    return {
        "tokens": pieces_by_id(model["vocab"]),
        "method": "longest_prefix",
        "continuation": model["continuing_subword_prefix"],
        "unknown": model["vocab"].get(model["unk_token"], MISSING),
        "unknown_covers": WHOLE_PRETOKEN,
        "word_limit": int(model["max_input_chars_per_word"]),
    }


def _unigram(model: dict[str, Any]) -> dict[str, Any]:
    scores = np.array([score for _, score in model["vocab"]], np.float64)
    return {
        "tokens": [piece for piece, _ in model["vocab"]],
        "method": "likelihood",
        "scores": as_the_library_parses(scores),
        "written_scores": scores,
        "byte_fallback": bool(model.get("byte_fallback")),
        "unknown": MISSING if model.get("unk_id") is None else model["unk_id"],
    }


_MODELS = {"BPE": _bpe, "WordPiece": _wordpiece, "Unigram": _unigram}


def _add_tokens(entries: list[dict[str, Any]], pieces: list[str], following: int) -> list[AddedToken]:
    """Extend `pieces`. As in the library, a new token takes the next id from `following` on, whatever the file says."""
    contents = {entry["content"] for entry in entries}
    ids = {pieces[token]: token for token in itertools.compress(itertools.count(), map(contents.__contains__, pieces))}
    added = []
    for entry in entries:
        if content := entry["content"]:
            if content not in ids:
                if any(pieces[following : following + 1]):
                    raise WordgrainError(f"the added token {shown(content)} would take the used id {following}")
                pieces[following : following + 1] = [content]
                ids[content], following = following, following + 1
            added.append(AddedToken(ids[content], content, *(bool(entry.get(flag)) for flag in ADDED_FLAGS)))
    return added


def _empty_token(model: dict[str, Any]) -> int:
    if isinstance(model["vocab"], dict):
        return model["vocab"].get("", MISSING)
    return next((token for token, (piece, _) in enumerate(model["vocab"]) if not piece), MISSING)


def _template(post_processor: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    start: list[int] = []
    end: list[int] = []
    for step in members(post_processor):
        if step["type"] in ("BertProcessing", "RobertaProcessing"):
            start, end = [step["cls"][1], *start], [*end, step["sep"][1]]
        elif step["type"] == "TemplateProcessing":
            sides: list[list[int]] = [[]]
            for item in step["single"]:
                if "Sequence" in item:
                    sides.append([])
                else:
                    sides[-1] += step["special_tokens"][item["SpecialToken"]["id"]]["ids"]
            if len(sides) != 2:
                raise WordgrainError("a TemplateProcessing that does not hold the text exactly once is not supported")
            start, end = sides[0] + start, end + sides[1]
    return tuple(start), tuple(end)


def canonical_settings(file: dict[str, Any]) -> dict[str, Any]:
    """The components as the library understands them, with old names replaced and defaults filled in."""
    settings = json.loads(library_parts({name: file.get(name) for name in COMPONENTS}).to_str())
    return {name: settings[name] if members(settings[name]) or name == "decoder" else None for name in COMPONENTS}


def make_steps(settings: dict[str, Any], _: object) -> LibrarySteps:
    return LibrarySteps(settings["normalizer"], settings["pre_tokenizer"])


def make_decoding(vocabulary: Vocabulary) -> Decoding:
    pieces = vocabulary.pieces.copy()
    for token in vocabulary.added:
        if token.normalized:  # The library decodes such a token as it would match.
            pieces[token.id] = vocabulary.pipeline.steps.normalize(Traced(token.content)).text
    markers = vocabulary.continuation, vocabulary.end_marker
    return library_decoding(vocabulary.settings, pieces, *markers, vocabulary.byte_fallback)


def read(source: dict[str, Any]) -> Vocabulary:
    file = source["file"]
    model = {**file["model"], "type": model_type(file["model"])}
    if model["type"] not in _MODELS:
        raise WordgrainError(f"the model type {shown(model['type'])} is not supported; use BPE, WordPiece or Unigram")
    fields, settings = _MODELS[model["type"]](model), canonical_settings(file)
    family = library_family(settings["normalizer"], settings["pre_tokenizer"], model, fields["tokens"])
    model_pieces = list(fields["tokens"])
    added = _add_tokens(file.get("added_tokens") or [], fields["tokens"], len(model["vocab"]))
    for name in fields.keys() & {"scores", "written_scores"}:
        fields[name] = np.r_[fields[name], np.zeros(len(fields["tokens"]) - len(model_pieces))]
    return Vocabulary(
        format=FORMAT,
        read_source=lambda: source,
        settings=settings,
        pipeline=Pipeline(make_steps(settings, None), family),
        make_decoding=make_decoding,
        added=added,
        empty=_empty_token(model),
        special=frozenset(token.id for token in added if token.special),
        hidden=frozenset(token.id for token in added if not any(model_pieces[token.id : token.id + 1])),
        template=_template(settings["post_processor"]),
        **fields,
    )
