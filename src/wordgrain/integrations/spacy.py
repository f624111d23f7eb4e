"""The spaCy component `wordgrain_lemmatizer`. spaCy imports this module as it starts, so it loads nothing heavy."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordgrain.errors import import_extra

if TYPE_CHECKING:
    from wordgrain import Lemmatizer

spacy = import_extra("spacy", "spacy")
Language = import_extra("spacy.language", "spacy").Language  # The package itself may be only half imported.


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
        strings = docs[0].vocab.strings
        spell, number = functools.cache(strings.__getitem__), functools.cache(strings.add)
        sentences = [sentence for doc in docs for sentence in _sentences(doc)]
        lemmas = self.lemmatizer.lemmatize_batch([[spell(token.orth) for token in tokens] for tokens in sentences])
        for token, lemma in zip(*map(itertools.chain.from_iterable, (sentences, lemmas)), strict=True):
            if self._overwrite or not token.lemma:
                token.lemma = number(lemma)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.lemmatizer.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        self.lemmatizer = self._load(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from wordgrain.lemma.storage import files_of

        return spacy.util.srsly.msgpack_dumps(files_of(self.to_disk))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        from wordgrain.lemma.storage import folder_of

        with folder_of(spacy.util.srsly.msgpack_loads(data)) as folder:
            return self.from_disk(folder)


def _sentences(doc: Any) -> Iterator[list[Any]]:
    """A document's tokens. Whitespace is no word's context, so each such token stands alone."""
    is_marked, sentence = doc.has_annotation("SENT_START"), list[Any]()
    for token in doc:
        if is_marked and sentence and token.is_sent_start:
            yield sentence
            sentence = []
        if token.is_space:
            yield [token]
            continue
        sentence.append(token)
        if not is_marked and token.is_punct and not token.text.strip(".!?…"):
            yield sentence
            sentence = []
    yield sentence


@Language.factory(  # type: ignore[untyped-decorator]
    "wordgrain_lemmatizer",
    assigns=["token.lemma"],
    default_config={"model": "en", "dictionary": None, "device": None, "overwrite": True},
)
def make_lemmatizer(
    nlp: Any, name: str, model: str, dictionary: dict[str, str] | None, device: str | None, overwrite: bool
) -> Component:
    return Component(model, dictionary, device, overwrite)
