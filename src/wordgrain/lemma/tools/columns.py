"""The forms, lemmas and tags of a batch of records, as a list for each record."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.ranking import Tags
from wordgrain.lemma.reading import Depth, Reader
from wordgrain.lemma.text.texts import Texts
from wordgrain.lemma.tools.batches import Batch

FORMS, LEMMAS, UPOS, FEATS, TERMS = "forms", "lemmas", "upos", "feats", "terms"
type Columns = dict[str, list[list[str]]]


def _in_json(words: Sequence[Any]) -> list[str | None]:
    """Each word as it stands between the quotation marks of JSON."""
    return [word if word.isalnum() else json.encoder.encode_basestring(word)[1:-1] for word in words]


def json_list(escaped: list[str]) -> str:
    return '["%s"]' % '", "'.join(escaped) if escaped else "[]"  # noqa: UP031 (one copy fewer)


def _tag_values(tags: Sequence[Tags], name: str, is_for_json: bool) -> list[Any]:
    values = [own[name == FEATS] for own in tags]
    return _in_json(values) if is_for_json else values


def _of_texts(
    lemmatizer: Lemmatizer, texts: Texts, names: list[str], is_for_json: bool, threads: int | None
) -> Columns:
    readers = lemmatizer._readers
    tags = {name: _tag_values(readers.engine.bundles, name, is_for_json) for name in names if name in (UPOS, FEATS)}

    def job(reader: Reader, share: Texts) -> Columns:
        columns: Columns = {name: [] for name in names}
        for _ in reader.read(share, Depth.TAGS if tags else Depth.LEMMAS):
            for name, rows in columns.items():
                values = tags.get(name) or reader.strings(_in_json if is_for_json else None)
                reader.extend_rows(rows, values, getattr(reader.passage, "bundles" if name in tags else name))
        return columns

    shares = readers.run_shared(job, texts, threads)
    return {name: [row for columns in shares for row in columns[name]] for name in names}


def _of_sentences(lemmatizer: Lemmatizer, batch: Batch, names: list[str]) -> Columns:
    sentences, given = batch.sentences(), batch.given_tags(lemmatizer)
    if UPOS not in names:
        return {FORMS: sentences, LEMMAS: lemmatizer.lemmatize_batch(sentences, given)}
    guesses, tags = lemmatizer.tag(sentences, given)
    flat = {LEMMAS: iter(guesses.lemmas)} | {name: iter(_tag_values(tags, name, False)) for name in (UPOS, FEATS)}
    return {FORMS: sentences} | {
        name: [list(itertools.islice(values, len(forms))) for forms in sentences] for name, values in flat.items()
    }


def columns_of(
    lemmatizer: Lemmatizer, batch: Batch, names: list[str], threads: int | None, *, is_for_json: bool = False
) -> Columns:
    """With `is_for_json`, each value is escaped for `json_list`."""
    if names == [TERMS]:
        columns = {TERMS: lemmatizer._terms.of_texts(batch.texts or list(batch.records.texts), threads)}
    elif batch.texts is None:
        columns = _of_sentences(lemmatizer, batch, names)
    else:
        return _of_texts(lemmatizer, batch.texts, names, is_for_json, threads)
    return {name: list(map(_in_json, columns[name])) if is_for_json else columns[name] for name in names}  # type: ignore[arg-type]
