"""wordgrain: contextual lemmas and subword tokenization."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordgrain.errors import WordgrainError

if TYPE_CHECKING:
    from wordgrain.lemma.lemmatizer import Analysis, Lemmatizer, Word
    from wordgrain.lemma.schemes import apply_script, edit_script
    from wordgrain.subword.batch import Batch
    from wordgrain.subword.budgets import Chunk
    from wordgrain.subword.tokenizer import Tokenizer

__version__ = "0.2.0"
__all__ = [
    "Analysis",
    "Batch",
    "Chunk",
    "Lemmatizer",
    "Tokenizer",
    "Word",
    "WordgrainError",
    "apply_script",
    "edit_script",
    "unpickle",
]

# Imported on first use, so that `import wordgrain` and `--help` do not wait for NumPy.
_HOMES = {
    "Batch": "wordgrain.subword.batch",
    "Chunk": "wordgrain.subword.budgets",
    "Tokenizer": "wordgrain.subword.tokenizer",
    "Lemmatizer": "wordgrain.lemma.lemmatizer",
    "Analysis": "wordgrain.lemma.lemmatizer",
    "Word": "wordgrain.lemma.lemmatizer",
    "apply_script": "wordgrain.lemma.schemes",
    "edit_script": "wordgrain.lemma.schemes",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wordgrain' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def unpickle(kind: str, *saved: Any) -> Any:
    """Make an object again from what its pickle holds. It is the only name of ours in a pickle, and never moves."""
    home = {**_HOMES, "WordgrainTokenizer": "wordgrain.integrations.transformers"}[kind]
    return getattr(import_module(home), kind)._from_pickle(*saved)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
