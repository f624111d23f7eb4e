"""Lemmatizing records, and writing them in any format."""

import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple

from wordgrain.errors import WordgrainError
from wordgrain.files import place
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.splitting import Token
from wordgrain.records import Records
from wordgrain.tables import as_text, format_rows

COLUMN = "lemmas"


class Lemmatized(NamedTuple):
    """One sentence. It has tokens if it was cut from raw text."""

    forms: list[str]
    lemmas: list[str]
    tokens: list[Token]


def split_records(lemmatizer: Lemmatizer, records: Records) -> list[list[tuple[list[str], list[Token]]]]:
    """For each record, the forms and the tokens of its sentences."""
    if records.kind == "words":
        return [[(sentence.forms, [])] for sentence in records.originals]
    return [[([token[0] for token in tokens], tokens) for tokens in lemmatizer.split(text)] for text in records.texts]


def _lemmatize(lemmatizer: Lemmatizer, records: Records) -> list[list[Lemmatized]]:
    split = split_records(lemmatizer, records)
    lemmas = iter(lemmatizer.lemmatize_batch([forms for record in split for forms, _ in record]))
    return [[Lemmatized(forms, next(lemmas), tokens) for forms, tokens in record] for record in split]


def _conllu_rows(text: str, sentence: Lemmatized) -> Iterator[str]:
    """A contraction whose words share a span gets a range line."""
    tokens = sentence.tokens or [Token(form, -at, -at) for at, form in enumerate(sentence.forms)]
    yield f"# text = {' '.join((text[tokens[0].start : tokens[-1].end] if sentence.tokens else text).split())}"
    number = 0
    for (start, end), group in itertools.groupby(tokens, lambda token: token[1:]):
        size = len(list(group))
        misc = "SpaceAfter=No" if sentence.tokens and text[end : end + 1].strip() else "_"
        if size > 1:
            yield "\t".join([f"{number + 1}-{number + size}", text[start:end], *"_" * 7, misc])
        for index in range(number, number + size):
            yield "\t".join(
                [str(index + 1), sentence.forms[index], sentence.lemmas[index], *"_" * 6, "_" if size > 1 else misc]
            )
        number += size


def _joined(record: list[Lemmatized], part: int) -> list[str]:
    return [word for sentence in record for word in sentence[part]]  # type: ignore[misc]


class Writer:
    """Turns batches of records into text. A table's header is written once."""

    def __init__(self, lemmatizer: Lemmatizer, kind: str) -> None:
        self._lemmatizer, self._kind = lemmatizer, kind
        self._header: list[str] | None = None
        self._open_sentence = ""

    def render(self, records: Records) -> str:
        lemmatized = _lemmatize(self._lemmatizer, records)
        if self._kind == "text":
            return "".join(" ".join(_joined(record, 1)) + "\n" for record in lemmatized)
        if self._kind == "jsonl":
            lists = (
                [json.dumps(_joined(record, part), ensure_ascii=False) for part in (0, 1)] for record in lemmatized
            )
            return "".join(
                records.as_json(at, {"forms": forms, COLUMN: lemmas}) for at, (forms, lemmas) in enumerate(lists)
            )
        if self._kind == "csv" or (self._kind == "tsv" and records.table):
            return self._table(records, lemmatized)
        return "".join(self._word_rows(records, lemmatized))

    def _word_rows(self, records: Records, lemmatized: list[list[Lemmatized]]) -> Iterator[str]:
        for original, text, record in zip(records.originals, records.texts, lemmatized, strict=True):
            yield self._open_sentence  # The last file's last sentence may lack its blank line.
            self._open_sentence = ""
            if records.kind == "words" and original.format == self._kind:
                last = original.lines[-1]
                self._open_sentence = "" if not last.strip() else "\n" if last.endswith("\n") else "\n\n"
                yield original.with_lemmas(record[0].lemmas)
            elif self._kind == "conllu":
                yield from ("\n".join(_conllu_rows(text, sentence)) + "\n\n" for sentence in record if sentence.forms)
            else:
                yield "\n".join(format_rows(zip(one.forms, one.lemmas, strict=True), "\t") for one in record) + "\n"

    def _table(self, records: Records, lemmatized: list[list[Lemmatized]]) -> str:
        """A table's own cells pass through. Those that we make must not run as formulas."""
        delimiter = "\t" if self._kind == "tsv" else ","
        if records.table:
            header, rows = records.table.header or [], records.originals
            delimiter = (
                records.table.delimiter if self._kind == "csv" and records.table.delimiter != "\t" else delimiter
            )
        elif records.kind == "jsonl":
            header = self._header or list(dict.fromkeys(name for _, fields in records.originals for name in fields))
            for line, (_, fields) in zip(records.lines, records.originals, strict=True):
                if extra := fields.keys() - set(header):
                    raise WordgrainError(
                        f"{place(records.path, line)}: the field {extra.pop()} has no column; write jsonl"
                    )
            rows = [[_cell(fields.get(name, "")) for name in header] for _, fields in records.originals]
        else:
            header, rows = ["text"], [[as_text(text.rstrip("\r\n"))] for text in records.texts]
        if not header:
            return ""
        if COLUMN in header or self._header not in (None, header):
            problem = (
                f"it already has a column {COLUMN}" if COLUMN in header else "its columns differ from the first file's"
            )
            raise WordgrainError(f"{place(records.path)}: {problem}; rename the columns")
        first = [] if self._header else [[*(header if records.table else map(as_text, header)), COLUMN]]
        self._header = header
        cells = (as_text(" ".join(_joined(record, 1))) for record in lemmatized)
        return format_rows([*first, *([*row, cell] for row, cell in zip(rows, cells, strict=True))], delimiter)


def _cell(value: object) -> str:
    return as_text(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
