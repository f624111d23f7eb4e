"""Loading a tokenizer from a command's options."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordgrain import Tokenizer
    from wordgrain.io.options import InputOptions


def load_tokenizer(
    vocab: str, method: str | None, dropout: float | None, fit: Path | None, reader: InputOptions, **options: Any
) -> Tokenizer:
    from wordgrain import Tokenizer
    from wordgrain.io.arguments import Texts
    from wordgrain.io.extensions import format_by_extension
    from wordgrain.io.paths import extension
    from wordgrain.io.readers import read_texts
    from wordgrain.progress import note_unused

    if fit is None:
        return Tokenizer.load(vocab, method, dropout=dropout, **options)
    # The input's format and field hold for the corpus too, unless its extension says that they cannot.
    named = format_by_extension(fit) if extension(fit) else None
    is_plain = (named or (None if fit.is_dir() else reader.format) or "text") in ("text", "conllu")
    own = replace(
        reader, format=None if named or fit.is_dir() else reader.format, unit=reader.unit if is_plain else "line"
    )
    fitted = Tokenizer.load(vocab, **options).fit(
        Texts(read_texts([fit], replace(own, field=None) if is_plain else own))
    )
    tokenizer = fitted.with_method(method or fitted.method, dropout=dropout)
    if tokenizer.method != "likelihood":
        note_unused("--fit", f"on the method {tokenizer.method}; add --method likelihood")
    return tokenizer
