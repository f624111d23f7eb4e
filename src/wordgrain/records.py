"""Records of text from any input format, a batch at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordgrain.conllu import read_sentences
from wordgrain.errors import WordgrainError, shown
from wordgrain.files import PathLike, place
from wordgrain.reading import InputOptions, expand, line_blocks, numbered_lines
from wordgrain.tables import Table, open_table

BATCH_CHARACTERS = 1 << 20


@dataclass
class Records:
    """`kind` is text, jsonl, table, or words (a treebank), and says what the `originals` are:

    the texts themselves; pairs of a line and its object; lists of cells; or `conllu.Sentence`s.
    """

    path: Path
    kind: str
    lines: Sequence[int]
    texts: list[str]
    originals: Sequence[Any]
    table: Table | None = None

    def without(self, index: int) -> "Records":
        lines, texts, originals = (
            [*items[:index], *items[index + 1 :]] for items in (self.lines, self.texts, self.originals)
        )
        return Records(self.path, self.kind, lines, texts, originals, self.table)

    def as_json(self, index: int, added: dict[str, str]) -> str:
        """A line of JSON with the record's own fields as they were, and then these, whose values are JSON."""
        if self.kind == "jsonl":
            line, fields = self.originals[index]
        else:
            header = self.table.header if self.table else None
            fields = dict(zip(header, self.originals[index], strict=True)) if header else {"text": self.texts[index]}
            if header and len(fields) < len(header):
                raise WordgrainError(
                    f"{place(self.path)}: two columns have one name, which JSON cannot hold; rename one"
                )
            line = json.dumps(fields, ensure_ascii=False)
        if clash := fields.keys() & added:
            raise WordgrainError(
                f"{place(self.path, self.lines[index])}: the field {clash.pop()} would be replaced; rename it"
            )
        extension = ", ".join(f'"{name}": {value}' for name, value in added.items())
        return f"{line.strip()[:-1]}, {extension}}}\n"


def _batched(
    path: Path, kind: str, records: Iterable[tuple[int, str, Any]], table: Table | None = None
) -> Iterator[Records]:
    lines, texts, originals, size = [], [], [], 0
    for line, text, original in records:
        lines.append(line)
        texts.append(text)
        originals.append(original)
        size += len(text) + 32
        if size >= BATCH_CHARACTERS:
            yield Records(path, kind, lines, texts, originals, table)
            lines, texts, originals, size = [], [], [], 0
    yield Records(path, kind, lines, texts, originals, table)


def _passages(path: Path, options: InputOptions) -> Iterator[tuple[int, str, str]]:
    """Paragraphs with the blank lines after them, or the whole file."""
    first, has_text, has_ended = 1, False, False
    lines: list[str] = []
    for start, block in line_blocks(path, options):
        for number, line in enumerate(block, start):
            is_blank = line.isspace()
            if has_ended and not is_blank and options.unit == "paragraph":
                yield first, (text := "".join(lines)), text
                first, lines = number, []
            has_text |= not is_blank
            has_ended = has_text and is_blank
            lines.append(line)
    if lines or options.unit == "file":
        yield first, (text := "".join(lines)), text


def json_objects(path: Path, options: InputOptions) -> Iterator[tuple[int, str, dict[str, Any]]]:
    for number, line in numbered_lines(path, options):
        if line.isspace():
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            options.bad_record(
                path, number, f"{shown(line.strip())} is not JSON ({problem}); put one object on each line"
            )
            continue
        if isinstance(fields, dict):
            yield number, line, fields
        else:
            options.bad_record(path, number, f"{shown(line.strip())} is not an object; put one object on each line")


def _json_texts(path: Path, options: InputOptions) -> Iterator[tuple[int, str, Any]]:
    name = options.field or "text"
    for number, line, fields in json_objects(path, options):
        text = fields.get(name)
        if name not in fields:
            options.bad_record(
                path, number, f"there is no field {name}; choose one of {shown(list(fields))} with --field"
            )
        elif not isinstance(text, str):
            options.bad_record(path, number, f"the field {name} is not text; fix it, or use --on-error skip")
        elif not (text.isascii() or _is_unicode(text)):
            options.bad_record(path, number, "the text has a lone surrogate; remove it")
        else:
            yield number, text, (line, fields)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _cell_texts(path: Path, table: Table, options: InputOptions) -> Iterator[tuple[int, str, Any]]:
    width = len(table.header or ())
    for number, row in table.rows:
        if len(row) <= table.columns[0] or any(row[width:]):
            options.bad_record(path, number, f"the row has {len(row)} cells, but the header {width}; check the quoting")
        else:
            yield number, row[table.columns[0]], row[:width] + [""] * (width - len(row))


def read_records(path: Path, options: InputOptions) -> Iterator[Records]:
    kind = options.format_of(path)
    if options.field and kind in ("text", "conllu"):
        raise WordgrainError(
            f"{place(path)}: it is read as {kind}, which has no fields; use --input-format, or no --field"
        )
    if kind == "text" and options.unit == "line":
        for number, lines in line_blocks(path, options):
            yield Records(path, kind, range(number, number + len(lines)), lines, lines)
    elif kind == "text":
        yield from _batched(path, kind, _passages(path, options))
    elif kind == "jsonl":
        yield from _batched(path, kind, _json_texts(path, options))
    elif kind == "csv" or (kind == "tsv" and options.field):
        try:
            table = open_table(path, [options.field or "text"], options)
        except WordgrainError as error:
            raise WordgrainError(
                f"{error}; name the column with --field" if "no header" in str(error) else error
            ) from None
        yield from _batched(path, "table", _cell_texts(path, table, options), table)
    else:
        yield from _batched(path, "words", ((one.line, one.text, one) for one in read_sentences(path, options)))


def read_texts(paths: Iterable[PathLike], options: InputOptions) -> Iterator[str]:
    for path in expand(paths):
        for records in read_records(path, options):
            yield from records.texts
