"""The spaCy component `wordgrain_lemmatizer`. spaCy imports this module as it starts, so it loads nothing heavy."""

import functools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordgrain.errors import WordgrainError, import_extra

if TYPE_CHECKING:
    from wordgrain import Lemmatizer
    from wordgrain.integrations.spacy_tokens import Annotator

spacy = import_extra("spacy", "spacy")
Language = import_extra("spacy.language", "spacy").Language  # The package itself may be only half imported.

# By form; or pairs of a form and its lemma; or the path of a table. spaCy cannot validate a `type` alias.
Dictionary = dict[str, str] | list[tuple[str, str]] | str | None
_ESCAPED = "json:"  # starts a setting that holds one of those as JSON, which a config file cannot damage


class Component:
    """Sets each token's lemma, and its part of speech and features where they are empty.

    It uses the parts of speech and the sentences that the pipeline has found, or else ends sentences at `.!?`.
    """

    _name = "wordgrain_lemmatizer"
    _nlp: Any = None  # only until the pipeline has named the component
    _language: str | None = None
    _tags = True
    _annotator: Annotator | None = None

    def __init__(
        self, model: str | None, dictionary: Dictionary, device: str | None, overwrite: bool, tags: bool, nlp: Any
    ) -> None:
        self._model, self._overwrite, self._tags, self._nlp, self._language = model, overwrite, tags, nlp, nlp.lang
        if isinstance(dictionary, str) and dictionary.startswith(_ESCAPED):
            dictionary = json.loads(dictionary.removeprefix(_ESCAPED))
        entries = dict(dictionary) if isinstance(dictionary, list) else dictionary
        self._options: dict[str, Any] = {"dictionary": entries, "device": device}

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        """spaCy names a component once it has stored its settings, which is the only chance to see to them.

        Its config file cannot hold every dictionary. One that it would damage is stored there escaped.
        """
        nlp, self._nlp, self._name = self._nlp, None, name
        if nlp is not None and name in nlp.component_names and not _survives_config(own := self._options["dictionary"]):
            nlp.get_pipe_config(name)["dictionary"] = _ESCAPED + json.dumps(own).replace("$", r"\u0024")

    @functools.cached_property
    def lemmatizer(self) -> Lemmatizer:
        """Loaded on first use: a saved pipeline brings its own copy, and the first may be gone."""
        from wordgrain import Lemmatizer

        try:
            return Lemmatizer.load(self._model or str(self._language), **self._options)
        except WordgrainError as error:
            if self._model:
                raise
            raise WordgrainError(
                f"the pipeline's language is {self._language}, and it names no model: {error}"
            ) from None

    def __call__(self, doc: Any) -> Any:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Any], *, batch_size: int = 256) -> Iterator[Any]:
        for batch in spacy.util.minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: list[Any]) -> None:
        annotator = self._annotator
        if annotator is None or annotator.vocab is not docs[0].vocab or annotator.is_full:
            from wordgrain.integrations.spacy_tokens import Annotator

            self._annotator = annotator = Annotator(self.lemmatizer, docs[0].vocab, self._overwrite, self._tags)
        annotator.annotate(docs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_annotator"}

    def score(self, examples: Iterable[Any], **settings: Any) -> dict[str, Any]:
        """The scores that `nlp.evaluate` reports, under the names that spaCy's own components use."""
        listed, score = list(examples), spacy.scorer.Scorer.score_token_attr
        scores = score(listed, "lemma", **settings)
        if self._tags and self.lemmatizer.has_tags:
            scores |= score(listed, "pos", **settings)
            scores |= score(listed, "morph", getter=lambda token, _: token.morph.key, **settings)
        return scores

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.lemmatizer.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Component:
        from wordgrain import Lemmatizer

        # The saved model has all that a dictionary's file held, and the file may be gone.
        given: dict[str, Any] = {} if isinstance(self._options["dictionary"], dict) else {"dictionary": None}
        self.lemmatizer = Lemmatizer.load(Path(path), **self._options | given)
        self._annotator = None
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from wordgrain.lemma.storage import files_of

        return spacy.util.srsly.msgpack_dumps(files_of(self.to_disk))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Component:
        from wordgrain.lemma.storage import folder_of

        with folder_of(spacy.util.srsly.msgpack_loads(data)) as folder:
            return self.from_disk(folder)


def _survives_config(value: Any) -> bool:
    """Whether a setting comes back from a config file, where `#`, `:` and `$` have meanings of their own."""
    config, settings = spacy.util.Config, {"one": {"value": value}}
    try:  # These are the steps of `to_disk` and `spacy.load`.
        return config().from_str(config(settings).to_str(), interpolate=False).interpolate() == settings
    except Exception:  # Its class depends on what the file's parser stumbles over.
        return False


@Language.factory(  # type: ignore[untyped-decorator]
    "wordgrain_lemmatizer",
    assigns=["token.lemma", "token.pos", "token.morph"],
    default_score_weights={"lemma_acc": 1.0, "pos_acc": None, "morph_acc": None},
    default_config={"model": None, "dictionary": None, "device": None, "overwrite": True, "tags": True},
)
def make_lemmatizer(
    nlp: Any, name: str, model: str | None, dictionary: Dictionary, device: str | None, overwrite: bool, tags: bool
) -> Component:
    return Component(model, dictionary, device, overwrite, tags, nlp)
