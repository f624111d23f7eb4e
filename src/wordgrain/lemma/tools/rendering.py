"""Lemmatized batches as text in each output format."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError
from wordgrain.io.conllu import Sentence
from wordgrain.io.paths import STANDARD_STREAM, place
from wordgrain.io.records import Records
from wordgrain.io.rows import QuotedRow
from wordgrain.io.tables import PlainRow, as_text, format_rows
from wordgrain.io.writing import to_json
from wordgrain.lemma.found import find_words
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.reading import Depth
from wordgrain.lemma.tools.batches import Batch
from wordgrain.lemma.tools.columns import FEATS, FORMS, LEMMAS, TERMS, UPOS, Columns, columns_of, json_list
from wordgrain.lemma.tools.sentences import Cut, as_conllu, sentences_of


def _tagged_line(lemmas: list[str], upos: list[str], features: list[str]) -> str:
    """Words such as `mouse/NOUN/Number=Plur`."""
    return " ".join([f"{lemma}/{tag}/{own or '_'}" for lemma, tag, own in zip(lemmas, upos, features, strict=True)])


def _cuts_of_treebank(columns: Columns) -> list[Cut]:
    cuts = []
    for row, (forms, lemmas) in enumerate(zip(columns[FORMS], columns[LEMMAS], strict=True)):
        sentence = Sentence(0, "words", forms=forms, lemmas=list(lemmas))
        if UPOS in columns:
            sentence.given_tags = list(
                zip(columns[UPOS][row], (own or "_" for own in columns[FEATS][row]), strict=True)
            )
        cuts.append(Cut(row, sentence, [False] * len(forms)))
    return cuts


def _word_rows(sentence: Sentence) -> str:
    rows = zip(sentence.forms, sentence.lemmas, *zip(*sentence.given_tags, strict=True), strict=True)
    return "\n".join([*map("\t".join, rows), "\n"]) if sentence.forms else "\n"


class Renderer:
    """`added` names the columns that it adds. `prepare` may run on any thread, and `render` takes batches in turn."""

    def __init__(self, lemmatizer: Lemmatizer, kind: str, added: list[str]) -> None:
        self._lemmatizer, self._kind, self._added = lemmatizer, kind, added
        self._header: list[str] | None = None
        self._open_sentence = ""
        self._document: tuple[Path, int] | None = None
        self._numbers = itertools.count(1)

    def is_by_word(self, records: Records) -> bool:
        return self._kind == "conllu" or (self._kind == "tsv" and not records.table and self._added != [TERMS])

    def prepare(self, batch: Batch, threads: int | None) -> tuple[Records, Any]:
        """The records, with their sentences for a format that has a word a row, or else with their columns."""
        is_by_word = self.is_by_word(batch.records)
        if is_by_word and batch.texts is not None:
            depth = Depth.TAGS if UPOS in self._added else Depth.LEMMAS
            return batch.records, sentences_of(find_words(self._lemmatizer._readers, batch.texts, depth, threads))
        has_forms = is_by_word or (self._kind in ("jsonl", "parquet") and self._added != [TERMS])
        names = [FORMS] * has_forms + self._added
        columns = columns_of(self._lemmatizer, batch, names, threads, is_for_json=self._kind == "jsonl")
        return batch.records, _cuts_of_treebank(columns) if is_by_word else columns

    def render(self, records: Records, prepared: Any) -> str:
        if self.is_by_word(records):
            return "".join(
                self._treebank(records, prepared) if records.kind == "words" else self._raw(records, prepared)
            )
        if self._kind == "text":
            return "\n".join(
                [*map(_tagged_line if UPOS in prepared else " ".join, *prepared.values(), strict=True), ""]
            )
        if self._kind == "jsonl":
            return records.as_json({name: map(json_list, rows) for name, rows in prepared.items()})
        return self._table(records, prepared)

    def _closing(self) -> str:
        """The last file's last sentence may lack its blank line."""
        closing, self._open_sentence = self._open_sentence, ""
        return closing

    def _new_document(self, records: Records, row: int) -> str:
        """A plain text is one document. In any other format, each record is."""
        document = records.path, 0 if records.kind == "text" else records.lines[row]
        if document == self._document:
            return ""
        self._document, name = document, "_".join(records.path.name.split()) + f":{document[1]}" * (document[1] > 0)
        return "# newdoc\n" if records.path == STANDARD_STREAM else f"# newdoc id = {name}\n"

    def _raw(self, records: Records, cuts: list[Cut]) -> Iterator[str]:
        yield self._closing() if cuts else ""
        for cut in cuts:
            if self._kind == "tsv":
                yield _word_rows(cut.sentence)
            else:
                yield self._new_document(records, cut.row) + as_conllu(cut, next(self._numbers))

    def _treebank(self, records: Records, cuts: list[Cut]) -> Iterator[str]:
        for original, cut in zip(records.originals, cuts, strict=True):
            yield self._closing()
            if original.format == self._kind and not (UPOS in self._added and self._kind == "tsv"):
                last = original.lines[-1]
                self._open_sentence = "" if not last.strip() else "\n" if last.endswith("\n") else "\n\n"
                yield original.with_lemmas(cut.sentence.lemmas, cut.sentence.given_tags)
            elif self._kind == "tsv":
                yield _word_rows(cut.sentence)
            elif original.forms:
                yield as_conllu(cut, next(self._numbers))

    def _table(self, records: Records, columns: Columns) -> str:
        """A table's own cells pass through. Those that we make must not run as formulas."""
        delimiter = "\t" if self._kind == "tsv" else ","
        if records.table:
            header, rows = records.table.header or [], records.originals
            delimiter = (
                records.table.delimiter if self._kind == "csv" and records.table.delimiter != "\t" else delimiter
            )
        elif records.kind in ("jsonl", "parquet"):
            objects = records.fields()
            header = self._header or list(dict.fromkeys(name for fields in objects for name in fields))
            for line, fields in zip(records.lines, objects, strict=True):
                if extra := fields.keys() - set(header):
                    raise WordgrainError(
                        f"{place(records.path, line)}: the field {extra.pop()} has no column; write jsonl"
                    )
            rows = [[_cell(fields.get(name, "")) for name in header] for fields in objects]
        else:
            header, rows = ["text"], [[as_text(text.rstrip("\r\n"))] for text in records.texts]
        if not header:
            return ""
        added = self._added
        if (taken := [name for name in added if name in header]) or self._header not in (None, header):
            problem = f"it already has a column {taken[0]}" if taken else "its columns differ from the first file's"
            raise WordgrainError(f"{place(records.path)}: {problem}; rename the columns")
        is_tab_separated = records.table is not None and records.table.delimiter == "\t"
        first = [] if self._header else [[*(header if records.table else map(as_text, header)), *added]]
        self._header = header
        cells = (
            [as_text(" ".join(words)), *(" ".join([tag or "_" for tag in own]) for own in tags)]
            for words, *tags in zip(*columns.values(), strict=True)
        )
        return format_rows(
            [*first, *map(_with_cells, rows, cells, [is_tab_separated] * len(rows), strict=True)], delimiter
        )


def _with_cells(row: list[str], cells: list[str], is_tab_separated: bool) -> list[str]:
    """A row of a TSV whose quotation marks were text is written as it was read."""
    return PlainRow([*row, *cells]) if is_tab_separated and not isinstance(row, QuotedRow) else [*row, *cells]


def _cell(value: object) -> str:
    return "" if value is None else as_text(value) if isinstance(value, str) else to_json(value)
