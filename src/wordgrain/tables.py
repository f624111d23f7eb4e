"""CSV and TSV as people save them, and cells that a spreadsheet will not run."""

import csv
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.files import extension, place
from wordgrain.reading import InputOptions, numbered_lines, refuse_workbook

_DELIMITERS = ",;\t"
_LINES_TO_LOOK_AT = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip().casefold()


@dataclass
class Table:
    delimiter: str
    header: list[str] | None
    columns: list[int]  # of the names that were asked for
    rows: Iterator[tuple[int, list[str]]]  # with their line numbers; none is blank


def _rows(
    path: Path, lines: Iterable[tuple[int, str]], delimiter: str, *, quotes: bool
) -> Iterator[tuple[int, list[str]]]:
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line

    try:
        for row in csv.reader(texts(), delimiter=delimiter, strict=True, quoting=0 if quotes else csv.QUOTE_NONE):
            if row == [""] or any(cell.strip() for cell in row):
                yield numbers[0], row
            numbers.clear()
    except csv.Error as error:
        raise WordgrainError(f"{place(path, numbers[0])}: {error}; check the quotation marks") from None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter), [])


def open_table(path: Path, names: Sequence[str], options: InputOptions, *, needs_header: bool = True) -> Table:
    """Find the header row with these columns, below any title. Without one, they are the first columns.

    Tab-separated cells are taken as they stand, quotation marks included, unless the file is named `.csv`.
    """
    refuse_workbook(path)
    lines = numbered_lines(path, options)
    start = list(itertools.islice(lines, _LINES_TO_LOOK_AT))
    delimiters = _DELIMITERS if extension(path) == ".csv" else _DELIMITERS[::-1]

    def table(delimiter: str, header: list[str] | None, columns: list[int], skipped: int) -> Table:
        quotes = delimiter != "\t" or extension(path) == ".csv"
        rows = _rows(path, itertools.chain(start[skipped:], lines), delimiter, quotes=quotes)
        return Table(delimiter, header, columns, rows)

    wanted = list(map(_name, names))
    for index, (_, line) in enumerate(start):
        for delimiter in delimiters:
            header = _cells(line, delimiter)
            found = list(map(_name, header))
            if set(wanted) <= set(found):
                columns = [header.index(name) if name in header else found.index(_name(name)) for name in names]
                return table(delimiter, header, columns, index + 1)
    if needs_header and start:
        missing = " and ".join(map(shown, names))
        raise WordgrainError(
            f"{place(path)}: no header row names {missing}; the file starts {shown(start[0][1].strip())}"
        )

    def is_full(line: str, delimiter: str) -> bool:
        return sum(bool(cell.strip()) for cell in _cells(line, delimiter)) >= len(names)

    delimiter = max(delimiters, key=lambda delimiter: sum(is_full(line, delimiter) for _, line in start))
    titles = next((index for index, (_, line) in enumerate(start[:4]) if is_full(line, delimiter)), 0)
    return table(delimiter, None, list(range(len(names))), titles)


def named_cells(path: Path, table: Table) -> Iterator[tuple[int, list[str]]]:
    """The wanted cells of each row, trimmed and in NFC."""
    needed = max(table.columns) + 1
    for number, row in table.rows:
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
