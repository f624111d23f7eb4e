"""Loading a tokenizer from a command's options."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordgrain import Tokenizer


def load_tokenizer(
    vocab: str, method: str | None, dropout: float | None, fit: Path | None, **options: Any
) -> "Tokenizer":
    from wordgrain import Tokenizer
    from wordgrain.reading import InputOptions
    from wordgrain.records import read_texts

    if fit is None:
        return Tokenizer.load(vocab, method, dropout=dropout, **options)
    fitted = Tokenizer.load(vocab, **options).fit(read_texts([fit], InputOptions()))
    return fitted.with_method(method or fitted.method, dropout=dropout)
