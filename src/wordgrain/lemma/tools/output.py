"""Lemmatizing records, and writing them in any format."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.options import InputOptions, Style
from wordgrain.io.paths import place
from wordgrain.io.readers import read_records
from wordgrain.io.records import Records
from wordgrain.io.rows import QuotedRow
from wordgrain.io.tables import PlainRow, as_text, format_rows
from wordgrain.io.writing import is_stream, to_json, writing
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.tags import NUMBERS
from wordgrain.lemma.text.splitting import Token

COLUMN, _TAG_COLUMNS = "lemmas", ["upos", "feats"]


class Lemmatized(NamedTuple):
    """One sentence."""

    forms: list[str]
    lemmas: list[str]
    tags: Sequence[tuple[str, str]] = ()  # if they are wanted: UPOS, and features or `_`


@dataclass
class Lemmatizing:
    """Files of text to one file of the format `kind`, which by default is that of the input."""

    lemmatizer: Lemmatizer
    kind: str | None
    is_in_place: bool = False  # The output replaces the one input, and is saved as that was.
    with_tags: bool = False

    def __post_init__(self) -> None:
        if self.with_tags and not self.lemmatizer.has_tags:
            raise WordgrainError(
                "this model has no parts of speech; leave --tags out, or train it on CoNLL-U with UPOS"
            )

    def format_for(self, path: Path, options: InputOptions) -> str:
        return self.kind or options.format_of(path)

    def files(self, output: Path) -> list[Path]:
        return [output]

    def can_update(self, paths: Sequence[Path], output: Path, options: InputOptions) -> bool:
        """Whether the output is the one input, in a format that keeps all that the input has."""
        if len(paths) > 1 or not (paths[0].is_file() and output.is_file()) or is_stream(output):
            return False
        kind = options.format_of(paths[0])
        keeps_all = (
            kind in ("conllu", "jsonl") and kind == self.format_for(paths[0], options) and not options.skip_errors
        )
        return keeps_all and output.samefile(paths[0])

    def write(self, paths: Sequence[Path], output: Path | None, options: InputOptions) -> None:
        kinds = sorted({self.format_for(path, options) for path in paths})
        if len(kinds) > 1:
            raise WordgrainError(f"the inputs are {' and '.join(kinds)}; choose one output format with --format")
        batches = (records for path in paths for records in read_records(path, options))
        if kinds == ["parquet"]:
            self._write_parquet(batches, output)
            return
        writer, is_first = _Writer(self.lemmatizer, kinds[0], self.with_tags), True
        with writing(output) as stream:
            for records in batches:
                text, style = writer.render(records), options.style
                if self.is_in_place and style is not None:
                    stream.write(style.mark * is_first + _as_saved(text, style, records))
                else:
                    is_table = kinds[0] == "csv" or (kinds[0] == "tsv" and records.table is not None)
                    stream.write(options.csv_mark * (is_first and is_table) + text.encode(errors="backslashreplace"))
                is_first = False
                stream.flush()

    def _write_parquet(self, batches: Iterator[Records], output: Path | None) -> None:
        from wordgrain.io.columns import word_column
        from wordgrain.io.parquet import writing_parquet

        with writing_parquet(output) as append:
            for records in batches:
                lists = _word_lists(_lemmatize(self.lemmatizer, records, self.with_tags), self.with_tags)
                append(records, {name: word_column(rows, records.nulls()) for name, rows in lists.items()})


def _as_saved(text: str, style: Style, records: Records) -> bytes:
    """Text in the encoding of the file that it updates. CoNLL-U has kept its own line ends."""
    try:
        return (text.replace("\n", "\r\n") if style.has_crlf and records.kind == "jsonl" else text).encode(
            style.encoding
        )
    except UnicodeEncodeError as error:
        character = shown(error.object[error.start])
        raise WordgrainError(
            f"{records.path}: {style.encoding} has no {character} for a lemma; write elsewhere"
        ) from None


def split_records(lemmatizer: Lemmatizer, records: Records) -> list[list[list[str]]]:
    """For each record, the forms of its sentences."""
    if records.kind == "words":
        return [[sentence.forms] for sentence in records.originals]
    return list(map(lemmatizer.split_words, records.texts))


def _given_tags(lemmatizer: Lemmatizer, records: Records) -> list[list[str | None]] | None:
    """The parts of speech that a CoNLL-U file has already."""
    if (
        records.kind != "words"
        or not lemmatizer.has_tags
        or not any(one.format == "conllu" for one in records.originals)
    ):
        return None
    given = [[upos if upos in NUMBERS else None for upos, _ in sentence.tags()] for sentence in records.originals]
    return given if any(map(any, given)) else None


def _lemmatize(lemmatizer: Lemmatizer, records: Records, with_tags: bool) -> list[list[Lemmatized]]:
    split, given = split_records(lemmatizer, records), _given_tags(lemmatizer, records)
    sentences = [forms for record in split for forms in record]
    if not with_tags:
        lemmas = iter(lemmatizer.lemmatize_batch(sentences, given))
        return [list(map(Lemmatized, record, lemmas)) for record in split]
    guesses, tags = lemmatizer.tag(sentences, given)
    written = {pair: (str(pair[0]), pair[1] or "_") for pair in set(tags)}
    columns: list[Iterator[Any]] = [iter(guesses.lemmas), map(written.__getitem__, tags)]
    return [
        [Lemmatized(forms, *(list(itertools.islice(column, len(forms))) for column in columns)) for forms in record]
        for record in split
    ]


def _word_lists(lemmatized: list[list[Lemmatized]], with_tags: bool) -> dict[str, list[list[str]]]:
    lists = {
        "forms": [[form for sentence in record for form in sentence.forms] for record in lemmatized],
        COLUMN: [[lemma for sentence in record for lemma in sentence.lemmas] for record in lemmatized],
    }
    for at, name in enumerate(_TAG_COLUMNS * with_tags):
        lists[name] = [[tags[at].removeprefix("_") for one in record for tags in one.tags] for record in lemmatized]
    return lists


def _conllu_rows(text: str, sentence: Lemmatized, spans: list[Token] | None) -> Iterator[str]:
    """A sentence that was cut from raw text has `spans`. A contraction whose words share one gets a range line."""
    tokens = spans or [Token(form, -at, -at) for at, form in enumerate(sentence.forms)]
    yield f"# text = {' '.join((text[tokens[0].start : tokens[-1].end] if spans else text).split())}"
    number = 0
    for (start, end), group in itertools.groupby(tokens, lambda token: token[1:]):
        size = len(list(group))
        misc = "SpaceAfter=No" if spans and text[end : end + 1].strip() else "_"
        if size > 1:
            yield "\t".join([f"{number + 1}-{number + size}", text[start:end], *"_" * 7, misc])
        for index in range(number, number + size):
            upos, features = sentence.tags[index] if sentence.tags else ("_", "_")
            yield "\t".join(
                [
                    str(index + 1),
                    sentence.forms[index],
                    sentence.lemmas[index],
                    upos,
                    "_",
                    features,
                    *"_" * 3,
                    "_" if size > 1 else misc,
                ]
            )
        number += size


def _lemma_line(record: list[Lemmatized]) -> str:
    return " ".join([" ".join(sentence.lemmas) for sentence in record])


def _tag_line(record: list[Lemmatized], column: int) -> str:
    return " ".join([tags[column] for sentence in record for tags in sentence.tags])


def _tagged_line(record: list[Lemmatized]) -> str:
    """Words such as `mouse/NOUN/Number=Plur`."""
    words = (zip(sentence.lemmas, sentence.tags, strict=True) for sentence in record)
    return " ".join([f"{lemma}/{upos}/{features}" for lemma, (upos, features) in itertools.chain(*words)])


class _Writer:
    """Turns batches of records into text. A table's header is written once."""

    def __init__(self, lemmatizer: Lemmatizer, kind: str, with_tags: bool) -> None:
        self._lemmatizer, self._kind, self._with_tags = lemmatizer, kind, with_tags
        self._header: list[str] | None = None
        self._open_sentence = ""

    def render(self, records: Records) -> str:
        lemmatized = _lemmatize(self._lemmatizer, records, self._with_tags)
        if self._kind == "text":
            return "\n".join([*map(_tagged_line if self._with_tags else _lemma_line, lemmatized), ""])
        if self._kind == "jsonl":
            lists = _word_lists(lemmatized, self._with_tags)
            return records.as_json({name: map(to_json, rows) for name, rows in lists.items()})
        if self._kind == "csv" or (self._kind == "tsv" and records.table):
            return self._table(records, lemmatized)
        return "".join(self._word_rows(records, lemmatized))

    def _word_rows(self, records: Records, lemmatized: list[list[Lemmatized]]) -> Iterator[str]:
        for at, (text, record) in enumerate(zip(records.texts, lemmatized, strict=True)):
            yield self._open_sentence  # The last file's last sentence may lack its blank line.
            self._open_sentence = ""
            keeps_lines = records.kind == "words" and not (self._with_tags and self._kind == "tsv")
            if keeps_lines and (original := records.originals[at]).format == self._kind:
                last = original.lines[-1]
                self._open_sentence = "" if not last.strip() else "\n" if last.endswith("\n") else "\n\n"
                yield original.with_lemmas(record[0].lemmas, record[0].tags)
            elif self._kind == "conllu":
                spans = [None] if records.kind == "words" else self._lemmatizer.split(text)
                sentences = zip(record, spans, strict=True)
                yield from ("\n".join(_conllu_rows(text, *one)) + "\n\n" for one in sentences if one[0].forms)
            else:
                yield (
                    "\n".join(
                        format_rows(
                            map(PlainRow, zip(one.forms, one.lemmas, *zip(*one.tags, strict=True), strict=True)), "\t"
                        )
                        for one in record
                    )
                    + "\n"
                )

    def _table(self, records: Records, lemmatized: list[list[Lemmatized]]) -> str:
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
        added = [COLUMN, *_TAG_COLUMNS * self._with_tags]
        if (taken := [name for name in added if name in header]) or self._header not in (None, header):
            problem = f"it already has a column {taken[0]}" if taken else "its columns differ from the first file's"
            raise WordgrainError(f"{place(records.path)}: {problem}; rename the columns")
        is_tab_separated = records.table is not None and records.table.delimiter == "\t"
        first = [] if self._header else [[*(header if records.table else map(as_text, header)), *added]]
        self._header = header
        cells = (
            [as_text(_lemma_line(record)), *(_tag_line(record, at) for at in range(len(added) - 1))]
            for record in lemmatized
        )
        return format_rows([*first, *map(_with_cells, rows, cells, [is_tab_separated] * len(rows))], delimiter)


def _with_cells(row: list[str], cells: list[str], is_tab_separated: bool) -> list[str]:
    """A row of a TSV whose quotation marks were text is written as it was read."""
    return PlainRow([*row, *cells]) if is_tab_separated and not isinstance(row, QuotedRow) else [*row, *cells]


def _cell(value: object) -> str:
    return "" if value is None else as_text(value) if isinstance(value, str) else to_json(value)
