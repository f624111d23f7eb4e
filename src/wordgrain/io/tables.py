"""CSV and TSV as people save them, and cells that a spreadsheet will not run."""

import csv
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import MAX_RECORD_BYTES, InputOptions, format_by_extension, refuse_workbook
from wordgrain.io.paths import place

_DELIMITERS = ",;\t"
_LINES_TO_LOOK_AT = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip().casefold()


@dataclass
class Table:
    delimiter: str
    header: list[str] | None
    columns: list[int]  # of the names that were asked for
    rows: Iterator[tuple[int, list[str]]]  # with their line numbers; none is blank


def _rows(
    path: Path, lines: Iterable[tuple[int, str]], delimiter: str, quotes: bool, options: InputOptions
) -> Iterator[tuple[int, list[str]]]:
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line

    rows = csv.reader(
        texts(), delimiter=delimiter, strict=True, quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    )
    while True:
        numbers.clear()
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            # Skipping is no help where an open quotation mark has swallowed further rows.
            (options if len(numbers) == 1 else InputOptions()).bad_record(
                path, numbers[0], f"{error}; check the quoting"
            )
            continue
        if len(row) == 1 or _width(row):
            yield numbers[0], row


def _width(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_header(lines: list[str], names: Sequence[str], delimiter: str) -> tuple[list[str], int] | None:
    """The row with these names, and how many lines it takes with the titles above it, which are narrower."""
    rows = csv.reader(lines, delimiter=delimiter)
    titles: list[int] = []
    for row in rows:
        if set(map(_name, names)) <= set(map(_name, row)):
            are_titles = max(titles, default=0) < _width(row) or (set(titles) == {1} and len(titles) <= 2)
            return (row, rows.line_num) if are_titles else None
        titles += [_width(row)] if _width(row) else []
    return None


def open_table(path: Path, names: Sequence[str], options: InputOptions, *, needs_header: bool = True) -> Table:
    """Find the header row with these columns, below any title. Without one, they are the first columns.

    Tab-separated cells are taken as they stand, quotation marks included, unless the file is said to be CSV.
    """
    refuse_workbook(path)
    lines = numbered_lines(path, options)
    start = list(itertools.islice(lines, _LINES_TO_LOOK_AT))
    texts, is_csv = [line for _, line in start], (options.format or format_by_extension(path)) == "csv"
    delimiters = _DELIMITERS if is_csv else _DELIMITERS[::-1]

    def table(delimiter: str, header: list[str] | None, columns: list[int], skipped: int) -> Table:
        rest = itertools.chain(start[skipped:], lines)
        return Table(delimiter, header, columns, _rows(path, rest, delimiter, is_csv or delimiter != "\t", options))

    for delimiter in delimiters:
        if found := _find_header(texts, names, delimiter):
            header, plain = found[0], list(map(_name, found[0]))
            columns = [header.index(name) if name in header else plain.index(_name(name)) for name in names]
            return table(delimiter, header, columns, found[1])
    if needs_header and start:
        missing = " and ".join(map(shown, names))
        raise WordgrainError(f"{place(path)}: no header row names {missing}; the file starts {shown(texts[0].strip())}")

    def is_full(line: str, delimiter: str) -> bool:
        return _width(next(csv.reader([line], delimiter=delimiter), [])) >= len(names)

    def is_title(line: str) -> bool:
        """A single word might be a row that lacks its other cells."""
        return not is_full(line, delimiter) and len(line.replace(delimiter, " ").split()) != 1

    delimiter = max(delimiters, key=lambda delimiter: sum(is_full(line, delimiter) for line in texts))
    return table(delimiter, None, list(range(len(names))), len(list(itertools.takewhile(is_title, texts[:4]))))


def named_cells(path: Path, table: Table) -> Iterator[tuple[int, list[str]]]:
    """The wanted cells of each row, trimmed and in NFC."""
    needed = max(table.columns) + 1
    for number, row in table.rows:
        if not _width(row):
            continue
        if len(row) < needed:
            raise WordgrainError(f"{place(path, number)}: {shown(table.delimiter.join(row))} needs {needed} columns")
        yield number, [unicodedata.normalize("NFC", row[column].strip()) for column in table.columns]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading users' text as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and len(cell) > 1 else cell


def format_rows(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """Tab-separated cells are never quoted, so tabs and line ends inside them become spaces."""
    if delimiter == "\t":
        blanks = str.maketrans("\t\r\n", "   ")
        return "".join("\t".join(str(cell).translate(blanks) for cell in row) + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
