"""Loading a tokenizer from a command's options."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordgrain import Tokenizer
    from wordgrain.io.options import InputOptions


def load_tokenizer(
    vocab: str, method: str | None, dropout: float | None, fit: Path | None, reader: "InputOptions", **options: Any
) -> "Tokenizer":
    from wordgrain import Tokenizer
    from wordgrain.io.options import format_by_extension
    from wordgrain.io.readers import read_texts

    if fit is None:
        return Tokenizer.load(vocab, method, dropout=dropout, **options)
    field = None if format_by_extension(fit) in ("text", "conllu") else reader.field
    fitted = Tokenizer.load(vocab, **options).fit(read_texts([fit], replace(reader, format=None, field=field)))
    return fitted.with_method(method or fitted.method, dropout=dropout)
