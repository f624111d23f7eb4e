"""The spaCy component `wordgrain_lemmatizer`. spaCy imports this module as it starts, so it loads nothing heavy."""

import functools
import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wordgrain.errors import WordgrainError, import_extra

if TYPE_CHECKING:
    from wordgrain import Lemmatizer

spacy = import_extra("spacy", "spacy")
Language = import_extra("spacy.language", "spacy").Language  # The package itself may be only half imported.
_ENDS_SENTENCE = re.compile(r"[.!?…]+")


class Component:
    """Sets each token's lemma. It uses the sentences that the pipeline has found, or else ends them at `.!?`."""

    def __init__(self, model: str, dictionary: dict[str, str] | None, device: str | None, overwrite: bool) -> None:
        self._model, self._overwrite = model, overwrite
        self._options: dict[str, Any] = {"dictionary": dictionary, "device": device}

    @functools.cached_property
    def lemmatizer(self) -> "Lemmatizer":
        """Loaded on first use: a saved pipeline brings its own copy, and the first may be gone."""
        return self._load(self._model)

    def _load(self, source: str | Path) -> "Lemmatizer":
        from wordgrain import Lemmatizer

        return Lemmatizer.load(source, **self._options)

    def __call__(self, doc: Any) -> Any:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Any], *, batch_size: int = 256) -> Iterator[Any]:
        for batch in spacy.util.minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: list[Any]) -> None:
        """Whole arrays at a time: making a Token for each word would cost more than lemmatizing it."""
        strings = docs[0].vocab.strings
        spell, number = functools.cache(strings.__getitem__), functools.cache(strings.add)
        tables = [doc.to_array(["ORTH", "LEMMA", "SENT_START", "IS_SPACE"]).reshape(-1, 4) for doc in docs]
        sentences = [sentence for table in tables for sentence in _sentences(table, spell)]
        lemmas = map(number, itertools.chain.from_iterable(self.lemmatizer.lemmatize_batch(sentences)))
        for doc, table in zip(docs, tables, strict=True):
            column, is_word = table[:, 0].copy(), table[:, 3] == 0
            column[is_word] = np.fromiter(lemmas, np.uint64, int(is_word.sum()))
            doc.from_array(["LEMMA"], column if self._overwrite else np.where(table[:, 1], table[:, 1], column))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.lemmatizer.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        self.lemmatizer = self._load(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            return spacy.util.srsly.msgpack_dumps({file.name: file.read_bytes() for file in Path(folder).iterdir()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in spacy.util.srsly.msgpack_loads(data).items():
                if Path(name).name != name:
                    raise WordgrainError(f"{name}: not a file of a model; save the pipeline again")
                Path(folder, name).write_bytes(content)
            return self.from_disk(folder)


def _sentences(table: np.ndarray, spell: Any) -> list[list[str]]:
    """The words of a document's table, without its tokens of whitespace."""
    is_word, opens = table[:, 3] == 0, table[:, 2]
    words = list(map(spell, table[is_word, 0].tolist()))
    if opens[1:].any():
        starts = (np.cumsum(is_word) - is_word)[opens == 1].tolist()
    else:
        starts = [at for at, word in enumerate(words, 1) if word[-1] in ".!?…" and _ENDS_SENTENCE.fullmatch(word)]
    return [words[start:end] for start, end in itertools.pairwise([0, *starts, len(words)]) if start < end]


@Language.factory(  # type: ignore[untyped-decorator]
    "wordgrain_lemmatizer",
    assigns=["token.lemma"],
    default_config={"model": "en", "dictionary": None, "device": None, "overwrite": True},
)
def make_lemmatizer(
    nlp: Any, name: str, model: str, dictionary: dict[str, str] | None, device: str | None, overwrite: bool
) -> Component:
    return Component(model, dictionary, device, overwrite)
