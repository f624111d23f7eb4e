"""Loading a tokenizer from a command's options."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordgrain import Tokenizer
    from wordgrain.io.options import InputOptions


def load_tokenizer(
    vocab: str, method: str | None, settings: dict[str, Any], fit: Path | None, reader: InputOptions, **options: Any
) -> Tokenizer:
    """`settings` are the method's, and `options` say how to read the vocabulary."""
    from wordgrain import Tokenizer
    from wordgrain.io.arguments import Texts
    from wordgrain.io.extensions import format_by_extension
    from wordgrain.io.paths import extension
    from wordgrain.io.readers import read_texts
    from wordgrain.progress import note_unused
    from wordgrain.subword.model.methods import SCORED_METHODS

    if fit is None:
        return Tokenizer.load(vocab, method, **settings, **options)
    # The input's format and field hold for the corpus too, unless its extension says that they cannot.
    named = format_by_extension(fit) if extension(fit) else None
    is_plain = (named or (None if fit.is_dir() else reader.format) or "text") in ("text", "conllu")
    own = replace(
        reader, format=None if named or fit.is_dir() else reader.format, unit=reader.unit if is_plain else "line"
    )
    fitted = Tokenizer.load(vocab, **options).fit(
        Texts(read_texts([fit], replace(own, field=None) if is_plain else own))
    )
    tokenizer = fitted.with_method(method or fitted.method, **settings)
    if tokenizer.method not in SCORED_METHODS:
        note_unused("--fit", f"on the method {tokenizer.method}; add --method likelihood")
    return tokenizer
