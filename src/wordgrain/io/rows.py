"""Cutting lines into rows of cells. Quoting is that of the `csv` module, wherever the file has any."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from wordgrain.io.options import MAX_RECORD_BYTES, InputOptions

type Lines = Iterator[tuple[int, str]]
type Rows = Iterator[tuple[int, list[str]]]

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


class QuotedRow(list[str]):
    """The cells of a row that had quoted ones. `text` is the row as it was written."""

    def __init__(self, cells: Iterable[str], text: str) -> None:
        super().__init__(cells)
        self.text = text


def without_missing(row: list[str], quotes_all: bool) -> list[str]:
    """R quotes all text, and writes a missing value as a bare NA. In such a table, that cell becomes empty."""
    text = row.text if isinstance(row, QuotedRow) else ""
    if "NA" in row and (quotes_all or text.startswith('"')) and '"NA"' not in text:
        return ["" if cell == "NA" else cell for cell in row]
    return row


def csv_rows(path: Path, lines: Lines, delimiter: str, is_spaced: bool, options: InputOptions) -> Rows:
    """Rows in which a quotation mark that does not close properly is an error.

    `is_spaced` says that a space follows each delimiter, as people type it, and so is no part of the cell.
    """
    taken: list[tuple[int, str]] = []

    def texts() -> Iterator[str]:
        for numbered in lines:
            taken.append(numbered)
            yield numbered[1]

    rows = csv.reader(texts(), delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    while True:
        taken.clear()
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            # Skipping is no help where an open quotation mark has swallowed further rows.
            (options if len(taken) == 1 else InputOptions()).bad_record(
                path, taken[0][0], f"{error}; check the quoting"
            )
            continue
        number, line = taken[0]
        yield number, QuotedRow(row, line) if '"' in line else row


def _plain_cells(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _opens_quote(line: str) -> bool:
    return line.startswith('"') or '\t"' in line


def _quoted_cells(lines: Iterable[str], has_backslashes: bool) -> list[str]:
    """The first row, or no cells if its quotes do not close properly. R's `write.table` escapes them by backslashes."""
    respelled = (line.replace('\\"', '""') for line in lines) if has_backslashes else lines
    try:
        return next(csv.reader(respelled, delimiter="\t", strict=True))
    except csv.Error:
        return []


def tab_cells(line: str, width: int) -> list[str]:
    """The cells of a row that cannot go on past its line, as in a treebank. There, `""` is a word and no empty cell."""
    plain = _plain_cells(line)
    if plain[0] == '""' and not any(cell.startswith('"') and cell != '""' for cell in plain):
        return plain
    for has_backslashes in (False, True) if _opens_quote(line) else ():
        cells = _quoted_cells([line], has_backslashes)
        if len(cells) == len(plain) == width and any(cells):
            return QuotedRow(cells, line)
    return plain


def _are_rows(lines: list[str], cells: list[str]) -> bool:
    """Whether the lines that a pair of quotation marks spans are rows as they stand. Those between may be ragged."""
    width = len(cells)
    if len(lines) == 1 or width == 1 or not any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in cells):
        return False
    first, *between, last = lines
    return first.count("\t") == last.count("\t") == width - 1 and all("\t" in one or one.isspace() for one in between)


def tab_rows(lines: Lines, width: int, quotes_all: bool) -> Rows:
    """Rows in which a cell counts as quoted only if it closes properly, and leaves its row `width` cells.

    Any other quotation mark is text. So is a pair of them in two lines that are both whole rows as they stand,
    unless the header has shown that the file `quotes_all`.
    """
    waiting: deque[tuple[int, str]] = deque()

    def upcoming() -> Lines:
        while (numbered := waiting.popleft() if waiting else next(lines, None)) is not None:
            yield numbered

    def recorded(taken: list[tuple[int, str]]) -> Iterator[str]:
        closed = 0
        for numbered in upcoming():
            taken.append(numbered)
            yield numbered[1]
            if (closed := closed + numbered[1].replace('""', "").count('"\t')) > width:
                return

    for number, line in upcoming():
        row = _plain_cells(line)
        for has_backslashes in (False, True) if _opens_quote(line) else ():
            taken: list[tuple[int, str]] = []
            cells = _quoted_cells(itertools.chain([line], recorded(taken)), has_backslashes)
            if len(cells) == width and (quotes_all or not _are_rows([line, *(text for _, text in taken)], cells)):
                row = QuotedRow(cells, line)
                break
            waiting.extendleft(reversed(taken))
        yield number, row
