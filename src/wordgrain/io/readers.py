"""Reading any input format as batches of records."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.conllu import read_sentences
from wordgrain.io.kernels.json_lines import BLANK, read_field
from wordgrain.io.lines import line_blocks, rows_of
from wordgrain.io.options import MAX_RECORD_BYTES, InputOptions, too_long
from wordgrain.io.packed import Packed
from wordgrain.io.paths import PathLike, expand, place
from wordgrain.io.records import BATCH_CHARACTERS, Records
from wordgrain.io.rows import without_missing
from wordgrain.io.tables import NoHeader, Table, open_table, too_wide
from wordgrain.progress import note_unused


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
    first, size, has_text, has_ended = 1, 0, False, False
    lines: list[str] = []
    for start, block in line_blocks(path, options):
        for number, line in enumerate(block, start) if options.unit == "paragraph" else [(start, block.joined())]:
            is_blank = line.isspace()
            if has_ended and not is_blank and options.unit == "paragraph":
                yield first, (text := "".join(lines)), text
                first, size, lines = number, 0, []
            has_text |= not is_blank
            has_ended = has_text and is_blank
            lines.append(line)
            if (size := size + len(line)) > MAX_RECORD_BYTES:
                raise too_long(path, first, str(options.unit))
    if lines or options.unit == "file":
        yield first, (text := "".join(lines)), text


def _json_text(line: str, name: str) -> str:
    """The text in one field of a line of JSON. An error says what is wrong with the line."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "it is nested too deeply, or a number is too long")
        raise WordgrainError(f"{shown(line.strip())} is not JSON ({problem}); put one object on each line") from None
    if not isinstance(fields, dict):
        raise WordgrainError(f"{shown(line.strip())} is not an object; put one object on each line")
    if name not in fields:
        raise WordgrainError(f"there is no field {name}; choose one of {shown(list(fields))} with --field")
    if fields[name] is None:  # This is how pandas writes an empty cell.
        return ""
    if not isinstance(fields[name], str):
        raise WordgrainError(f"the field {name} is not text, but {shown(fields[name])}; fix it, or use --on-error skip")
    if not _is_unicode(fields[name]):
        raise WordgrainError("the text has a lone surrogate; remove it")
    return fields[name]


def _parsed_texts(path: Path, rows: Iterable[tuple[int, str]], options: InputOptions) -> Iterator[tuple[int, str, Any]]:
    for number, line in rows:
        try:
            if not line.isspace():
                yield number, _json_text(line, options.field or "text"), line
        except WordgrainError as error:
            options.bad_record(path, number, str(error))


def _json_records(path: Path, options: InputOptions) -> Iterator[Records]:
    name = np.frombuffer(bytearray((options.field or "text").encode(errors="surrogatepass") + bytes(8)), np.uint8)
    for first, lines in line_blocks(path, options):
        texts, ends = np.empty_like(lines.text), np.zeros(len(lines) + 1, np.int64)
        if read_field(lines.text, lines.bounds, name, texts, ends[1:]):
            kept = np.flatnonzero(ends[1:] != BLANK)
            originals = lines if len(kept) == len(lines) else [line for line in lines if not line.isspace()]
            yield Records(path, "jsonl", (first + kept).tolist(), Packed(texts, ends[ends != BLANK]), originals)
        else:
            yield from _batched(path, "jsonl", _parsed_texts(path, rows_of(first, lines), options))


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _cell_texts(path: Path, table: Table, options: InputOptions) -> Iterator[tuple[int, str, Any]]:
    header = table.header or []
    for number, row in table.rows:
        if len(row) <= table.columns[0] or any(row[len(header) :]):
            options.bad_record(path, number, too_wide(row, header))
        else:
            row[len(header) :] = [""] * (len(header) - len(row))
            cells = without_missing(row, quotes_all=True) if table.quotes_all else row
            yield number, cells[table.columns[0]], row


def read_records(path: Path, options: InputOptions) -> Iterator[Records]:
    """Read a file in batches. There is at least one batch, which may be empty."""
    kind = options.format_of(path)
    if options.field and kind in ("text", "conllu"):
        raise WordgrainError(
            f"{place(path)}: it is read as {kind}, which has no fields; use --input-format, or no --field"
        )
    if kind != "text" and options.unit not in (None, "line"):
        note_unused("--unit", f"on {place(path)}, which is read as {kind}")
    if kind == "text" and options.unit in (None, "line"):
        for number, lines in line_blocks(path, options):
            yield Records(path, kind, range(number, number + len(lines)), lines, lines)
        yield Records(path, kind, [], [], [])
    elif kind == "text":
        yield from _batched(path, kind, _passages(path, options))
    elif kind == "jsonl":
        yield from _json_records(path, options)
        yield Records(path, kind, [], [], [])
    elif kind == "parquet":
        from wordgrain.io.parquet import read_parquet

        yield from read_parquet(path, options)
    elif kind == "csv" or (kind == "tsv" and options.field):
        try:
            table = open_table(path, [(options.field or "text",)], options=options)
        except NoHeader as error:
            raise WordgrainError(f"{error}; name the column with --field") from None
        yield from _batched(path, "table", _cell_texts(path, table, options), table)
    else:
        yield from _batched(path, "words", ((one.line, one.text, one) for one in read_sentences(path, options)))


def read_texts(paths: Iterable[PathLike], options: InputOptions) -> Iterator[str]:
    for path in expand(paths):
        for records in read_records(path, options):
            yield from records.texts
