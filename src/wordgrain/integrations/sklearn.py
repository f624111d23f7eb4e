"""An analyzer for scikit-learn's vectorizers."""

from typing import Any

from wordgrain.io.paths import PathLike
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.text.characters import is_word
from wordgrain.lemma.text.texts import one_text


def _words(lemmas: list[str]) -> list[str | None]:
    return [lemma if is_word(lemma) else None for lemma in lemmas]


def _small_words(lemmas: list[str]) -> list[str | None]:
    return [lemma.lower() if is_word(lemma) else None for lemma in lemmas]


class LemmaAnalyzer:
    """Turns a document into its lemmas, without punctuation: `TfidfVectorizer(analyzer=LemmaAnalyzer("en"))`.

    It also serves as a vectorizer's `tokenizer`, for n-grams and stop words. A pickle holds the whole model.
    """

    def __init__(self, model: PathLike | Lemmatizer = "en", *, lowercase: bool = True) -> None:
        self.lemmatizer = model if isinstance(model, Lemmatizer) else Lemmatizer.load(model)
        self.lowercase = lowercase

    def __call__(self, document: str) -> list[str]:
        return self.lemmatizer._readers.rows(one_text(document), 1, derive=_small_words if self.lowercase else _words)[
            0
        ]

    def __deepcopy__(self, _: Any) -> LemmaAnalyzer:
        """A search clones its estimator for each fit. The model never changes, so the clones share it."""
        return LemmaAnalyzer(self.lemmatizer, lowercase=self.lowercase)

    def __repr__(self) -> str:
        return f"LemmaAnalyzer({self.lemmatizer!r}, lowercase={self.lowercase})"
