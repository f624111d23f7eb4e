"""CSV and TSV as people save them, and cells that a spreadsheet will not run."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.extensions import format_by_extension, refuse_workbook
from wordgrain.io.headers import Column, Layout, cells_of, filled, named_layout, unnamed_layout
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import place
from wordgrain.io.rows import Lines, QuotedRow, Rows, csv_rows, tab_rows, without_missing
from wordgrain.io.unicode import composed

LINES_TO_LOOK_AT = 50
_DELIMITERS = ",;\t"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class NoHeader(WordgrainError):
    """No row of a table names the columns that are needed."""


@dataclass
class Table:
    delimiter: str
    header: list[str] | None
    columns: list[int]  # of the names that were asked for
    rows: Rows  # with their line numbers; none is blank
    quotes_all: bool


def _is_record(row: list[str], width: int) -> bool:
    """Empty rows are not. In a table of one column, blanks or an empty pair of quotes are a text."""
    return filled(row) > 0 or (len(row) == width == 1 and (row[0] != "" or isinstance(row, QuotedRow)))


def _is_data(lines: list[str], delimiter: str, layout: Layout) -> bool:
    """Whether a seeming header is a row of a table that starts above it and has another delimiter."""
    *above, line = lines[: layout.skipped]
    others = _DELIMITERS.replace(delimiter, "")
    return any(1 < len(cells_of(line, other)) == len(cells_of(title, other)) for title in above for other in others)


def open_table(
    path: Path, *choices: Sequence[Column], options: InputOptions, needs_header: bool = True, is_checked: bool = False
) -> Table:
    """Open a table once, and find the header of the first of `choices` that it has, below any title.

    If it may have no header, its first columns are those of the last choice. See `unnamed_layout` for `is_checked`.
    """
    lines = numbered_lines(path, options)
    return table_of_lines(path, lines, *choices, options=options, needs_header=needs_header, is_checked=is_checked)


def cells_of_any(line: str) -> list[str]:
    """The cells of one line by the delimiter that gives the most, for a look at a file that may be no table."""
    return max((cells_of(line, delimiter) for delimiter in _DELIMITERS[::-1]), key=len)


def table_of_lines(
    path: Path,
    lines: Lines,
    *choices: Sequence[Column],
    options: InputOptions,
    needs_header: bool,
    is_checked: bool = False,
) -> Table:
    """As `open_table`, for a file that is open already."""
    refuse_workbook(path)
    start = list(itertools.islice(lines, LINES_TO_LOOK_AT))
    texts, is_csv = [line for _, line in start], (options.format or format_by_extension(path)) == "csv"
    delimiters = _DELIMITERS if is_csv else _DELIMITERS[::-1]

    def table(delimiter: str, layout: Layout) -> Table:
        rest = itertools.chain(start[layout.skipped :], lines)
        is_spaced = layout.width > 1 and all(name.startswith(" ") for name in (layout.header or ["", ""])[1:])
        if is_csv or delimiter != "\t":
            rows = csv_rows(path, rest, delimiter, is_spaced, options)
        else:
            rows = tab_rows(rest, layout.width, layout.quotes_all)
        records = (numbered for numbered in rows if _is_record(numbered[1], layout.width))
        return Table(delimiter, layout.header, layout.columns, records, layout.quotes_all)

    for wanted in choices:
        layouts = {delimiter: named_layout(texts, wanted, delimiter) for delimiter in delimiters}
        found = [(own, layout) for own, layout in layouts.items() if layout and not _is_data(texts, own, layout)]
        if found:
            return table(*min(found, key=lambda pair: pair[1].skipped))
    if needs_header and start:
        missing = " and ".join(shown(column[0]) for column in choices[-1])
        raise NoHeader(f"{place(path)}: no header row names {missing}; the file starts {shown(texts[0].strip())}")

    def full_rows(delimiter: str) -> int:
        return sum(filled(cells_of(line, delimiter)) >= len(choices[-1]) for line in texts)

    delimiter = max(delimiters, key=full_rows)
    return table(delimiter, unnamed_layout(path, texts, choices[-1], delimiter, is_checked=is_checked))


def named_cells(path: Path, table: Table) -> Iterator[tuple[int, list[str]]]:
    """The wanted cells of each row, trimmed and in NFC."""
    needed = max(table.columns) + 1
    for number, row in table.rows:
        if not filled(row):
            continue
        if len(row) < needed:
            raise WordgrainError(f"{place(path, number)}: {shown(table.delimiter.join(row))} needs {needed} columns")
        if table.header and filled(row[len(table.header) :]):
            raise WordgrainError(f"{place(path, number)}: {too_wide(row, table.header)}")
        row = without_missing(row, table.quotes_all)
        yield number, [composed(row[column].strip()) for column in table.columns]


def too_wide(row: Sequence[str], header: Sequence[str]) -> str:
    return f"the row has {len(row)} cells, but the header {len(header)}; check the quoting"


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading users' text as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and len(cell) > 1 else cell


def format_rows(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """Quote the cells that need it. With tabs, a `PlainRow` is written as it was read, and lines end in LF."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    if delimiter != "\t":
        writer.writerows(rows)
        return text.getvalue()
    lines = []
    for row in rows:
        if isinstance(row, PlainRow):
            lines.append("\t".join(row) + "\n")
        else:
            text.seek(0)
            text.truncate()
            writer.writerow(row)
            lines.append(text.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


class PlainRow(list[str]):
    """Cells with no tab or line end, in which quotation marks are text."""
