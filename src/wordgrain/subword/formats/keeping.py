"""A vocabulary and its method as an entry of the cache, so that its file is parsed only once."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from wordgrain.cache import Contents
from wordgrain.io.packed import Packed, pack
from wordgrain.subword.formats import huggingface, sentencepiece_model, tiktoken_ranks
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import MergeRules, Vocabulary
from wordgrain.subword.text.pipeline import Family, Pipeline

FORMATS = {module.FORMAT: module for module in (huggingface, sentencepiece_model, tiktoken_ranks)}
_SETS = ("special", "hidden", "frozen")
# The other fields are arrays or JSON as they stand.
_CONVERTED = (*_SETS, "tokens", "merges", "pipeline", "added", "template")
_NOT_KEPT = ("read_source", "make_decoding", "shelf", "origin", "unfetched")
_PLAIN = [field.name for field in fields(Vocabulary) if field.name not in (*_CONVERTED, *_NOT_KEPT)]


def to_entry(vocabulary: Vocabulary, method: Method) -> Contents:
    tokens = pack([piece.encode() for piece in vocabulary.pieces])
    return {
        **{name: getattr(vocabulary, name) for name in [*_PLAIN, "added", "template"]},
        **{name: sorted(getattr(vocabulary, name)) for name in _SETS},
        **{
            f"merges {name}": column
            for name, column in (vocabulary.merges._asdict() if vocabulary.merges else {}).items()
        },
        "token text": tokens.text,
        "token bounds": tokens.bounds,
        "family": vocabulary.pipeline.family,
        "own method": [method.name, method.dropout, method.alpha],
        "fitted": method.fitted,
    }


def from_entry(entry: Contents, read_source: Callable[[], dict[str, Any]]) -> tuple[Vocabulary, Method]:
    module, (start, end) = FORMATS[entry["format"]], entry["template"]
    method, dropout, alpha = entry["own method"]
    family = None if entry["family"] is None else Family(*entry["family"])
    vocabulary = Vocabulary(
        **{name: entry[name] for name in _PLAIN},
        **{name: frozenset(entry[name]) for name in _SETS},  # type: ignore[arg-type]
        read_source=read_source,
        make_decoding=module.make_decoding,
        tokens=Packed(entry["token text"], entry["token bounds"]),
        merges=MergeRules(*(entry[f"merges {name}"] for name in MergeRules._fields))
        if "merges rank" in entry
        else None,
        pipeline=Pipeline(module.make_steps(entry["settings"], read_source), family),
        added=[AddedToken(*token) for token in entry["added"]],
        template=(tuple(start), tuple(end)),
    )
    return vocabulary, Method(method, dropout, entry["fitted"], alpha)
