"""A user's own segmenter, in a form that the benchmark can score."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.packed import bounds_of
from wordgrain.subword.batch import Batch
from wordgrain.subword.formats import storage
from wordgrain.subword.model.methods import Method
from wordgrain.subword.tokenizer import Tokenizer

FUNCTION = "function"  # in place of a method's name
NO_VOCABULARY = "a function has no vocabulary"
_WORD = re.compile(r"\S+")


class WordSegmenter:
    """A function from a word to its pieces. It is called once for each distinct run of text between spaces."""

    method, methods, inference = FUNCTION, (FUNCTION,), Method(FUNCTION)

    def __init__(self, function: Callable[[str], Iterable[str]]) -> None:
        self._function = function
        self._ids: dict[str, int] = {}
        self._known: dict[str, list[int]] = {}

    def _ids_of(self, word: str) -> list[int]:
        if word not in self._known:
            result = self._function(word)
            pieces = list(result) if isinstance(result, Iterable) and not isinstance(result, str) else [None]
            spelled = "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else ""  # type: ignore[arg-type]
            if (len(spelled), spelled.lower()) != (len(word), word.lower()):
                raise WordgrainError(
                    f"the function gives {shown(result)} for {shown(word)}; "
                    "return a list of strings that spell the word, without markers such as ## or ▁"
                )
            self._known[word] = [self._ids.setdefault(piece, len(self._ids)) for piece in pieces if piece]
        return self._known[word]

    def _spans(self, texts: list[str]) -> Iterable[tuple[int, int]]:
        lengths = list(map(len, self._ids))
        for word in (word for text in texts for word in _WORD.finditer(text)):
            at = word.start()
            for token in self._known[word[0]]:
                yield at, (at := at + lengths[token])

    def encode_batch(self, texts: list[str], *, offsets: bool = False, **_: Any) -> Batch:
        rows = [[token for word in _WORD.findall(text) for token in self._ids_of(word)] for text in texts]
        spans = np.array(list(self._spans(texts)), np.uint32).reshape(-1, 2) if offsets else None
        return Batch(np.array([token for row in rows for token in row], np.uint32), bounds_of(rows), spans)


type Segmenter = Tokenizer | WordSegmenter


def is_foreign(source: object) -> bool:
    return callable(source) or hasattr(source, "to_str")


def adopted(name: str, source: Any) -> Segmenter:
    """A tokenizer of `tokenizers` is read as its file would be, so that it too runs under every method."""
    library = getattr(source, "backend_tokenizer", source)  # Transformers keeps one inside its own.
    if not hasattr(library, "to_str"):
        return WordSegmenter(source)
    try:
        return Tokenizer(*storage.from_library_file(json.loads(library.to_str())))
    except Exception as error:  # The library raises no finer class for a part that is written in Python.
        raise WordgrainError(f"{name}: {error}; pass a function from a word to its pieces instead") from error
