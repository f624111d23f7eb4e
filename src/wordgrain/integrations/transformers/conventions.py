"""What Transformers keeps beside a vocabulary: the roles of special tokens, the length limit, and templates."""

import json
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import transformers

from wordgrain.errors import WordgrainError
from wordgrain.subword.formats import huggingface, locating, model_settings, storage
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method, choose_method
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.pipeline import library_parts

_SETTINGS = [*model_settings.PLAIN_NAMES, "extra_special_tokens", "name_or_path"]


class Slot(NamedTuple):
    """A place in a template: the first or the second text, or with `sequence` None a special token."""

    sequence: int | None
    token: int
    type_id: int


def library_components(vocabulary: Vocabulary) -> dict[str, Any]:
    """The parts of a tokenizer.json around its model. Other formats have words between spaces, and no template."""
    if vocabulary.format != huggingface.FORMAT:
        return {"pre_tokenizer": {"type": "WhitespaceSplit"}}
    return vocabulary.settings


def template(components: dict[str, Any], is_pair: bool, add_special_tokens: bool) -> list[Slot]:
    """Read off the library's own post-processor, by giving it texts of one token."""
    probe = library_parts({"post_processor": components.get("post_processor")})
    encoding = probe.encode("a", "b" if is_pair else None, add_special_tokens=add_special_tokens)
    texts = iter(range(2))
    columns = zip(encoding.special_tokens_mask, encoding.ids, encoding.type_ids, strict=True)
    return [Slot(None if is_special else next(texts), token, kind) for is_special, token, kind in columns]


def rebuilt(file: dict[str, Any], method: Method, like: Vocabulary) -> tuple[Vocabulary, Method]:
    """The same method and settings on a file that may have gained tokens."""
    vocabulary, _ = storage.from_library_file(file)
    vocabulary.model_settings = like.model_settings
    fitted = None if method.fitted is None else np.pad(method.fitted, (0, len(vocabulary.pieces) - len(method.fitted)))
    return vocabulary, choose_method(vocabulary, method.name, method.dropout, fitted, method.alpha)


def template_around(start: list[tuple[str, int]], end: list[tuple[str, int]]) -> dict[str, Any]:
    """The post-processor that puts these tokens, each with its id, around a text and around each text of a pair."""

    def steps(text: str, kind: int) -> list[Any]:
        names = [*(name for name, _ in start), None, *(name for name, _ in end)]
        return [{"SpecialToken" if name else "Sequence": {"id": name or text, "type_id": kind}} for name in names]

    special = {name: {"id": name, "ids": [token], "tokens": [name]} for name, token in start + end}
    single = steps("A", 0)
    return {"type": "TemplateProcessing", "single": single, "pair": single + steps("B", 1), "special_tokens": special}


def with_control_tokens(vocabulary: Vocabulary) -> Vocabulary:
    """SentencePiece never finds its control tokens in text, and Transformers does."""
    missing = sorted(vocabulary.special - {token.id for token in vocabulary.added})
    added = [AddedToken(token, vocabulary.pieces[token]) for token in missing]
    return replace(vocabulary, added=[*vocabulary.added, *added]) if added else vocabulary


def _by_names(vocabulary: Vocabulary, given: dict[str, Any]) -> dict[str, Any]:
    if others := [
        name for name in given if name not in _SETTINGS and (name.startswith("add_") or "_token" not in name)
    ]:
        raise WordgrainError(f"{others[0]} needs a model's own settings; load its folder or hub name, or leave it out")
    special = {vocabulary.pieces[token] for token in vocabulary.special}
    return vocabulary.model_settings or model_settings.usual_settings(special)


def look_up(vocabulary: Vocabulary, method: Method, given: dict[str, Any]) -> tuple[Vocabulary, Method, dict[str, Any]]:
    """Follow `AutoTokenizer` where the vocabulary has an origin. Else take its saved settings, or roles by names."""
    if vocabulary.origin is None:
        return vocabulary, method, _by_names(vocabulary, given)
    source, revision = vocabulary.origin
    try:
        if storage.read(locating.fetch(source, revision), storage.ReadOptions())[0].source != vocabulary.source:
            raise WordgrainError("it now holds another tokenizer")
        theirs = transformers.AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False, **given)
    except Exception as error:  # Its class depends on what the folder lacks.
        warnings.warn(
            f"AutoTokenizer cannot load this one from {source} ({error}), so its settings are ours to guess",
            stacklevel=3,
        )
        return vocabulary, method, _by_names(vocabulary, given)
    settings = {name: getattr(theirs, name) for name in _SETTINGS} | theirs.special_tokens_map
    is_same_format = vocabulary.format == huggingface.FORMAT
    if hasattr(theirs, "backend_tokenizer") and (is_same_format or method.fitted is None):
        # It rebuilds some pipelines in its own way, adds tokens that only its settings list, and keeps every digit.
        file = json.loads(theirs.backend_tokenizer.to_str())
        if method.fitted is None and file["model"]["type"] == "Unigram":
            method = replace(method, fitted=np.array([score for _, score in file["model"]["vocab"]]))
        vocabulary, method = rebuilt(file, method, vocabulary)
    return vocabulary, method, settings
