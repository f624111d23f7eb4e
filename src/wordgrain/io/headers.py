"""Finding a table's header, by the one set of names that all readers use."""

import csv
import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import place
from wordgrain.io.rows import tab_cells
from wordgrain.io.unicode import composed

# A column goes by any of some names. The first is its usual one, and wins where a header has several.
type Column = tuple[str, ...]

FORM = ("form", "word", "token", "wordform", "word_form", "word form", "surface", "orth", "text")
LEMMA = ("lemma", "lemma_", "lemmas")
SEGMENTS = ("segments", "segmentation", "morphs", "morphemes")

_ROW_IDS = ("id", "idx", "index")
_NUMERAL_TAGS = ("NUM", "CD")
_MOST_TITLES = 4
_SHARED_LETTERS = 3
_LIKENESS = 0.8  # `txt` and `text` have 0.86, and `norm` and `form` 0.75.
# What pandas and R call columns that have no names.
_STAND_INS = (["0", "1"], ["v1", "v2"], ["x1", "x2"])


class Layout(NamedTuple):
    header: list[str] | None
    columns: list[int]  # of those that were asked for
    width: int
    skipped: int  # lines above the first row
    quotes_all: bool = False  # whether even the header's plain names are quoted


def _name(cell: str) -> str:
    return composed(cell).strip().casefold()


def filled(row: list[str]) -> int:
    """How many cells of a row are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def _position(header: list[str], column: Column) -> int | None:
    plain = list(map(_name, header))
    found = (
        header.index(name) if name in header else plain.index(_name(name)) for name in column if _name(name) in plain
    )
    return next(found, None)


def _with_row_names(header: list[str], rows: list[list[str]], quotes_all: bool) -> list[str]:
    """R's `write.table` numbers the rows, and leaves that column out of the header."""
    rows = rows[:1] if quotes_all else rows[:-1] or rows  # The last row may be cut short.
    is_numbered = bool(rows) and all(len(row) == len(header) + 1 and row[0].isdigit() for row in rows)
    return ["", *header] if is_numbered and any(row[-1] for row in rows) else header


def named_layout(lines: Sequence[str], wanted: Sequence[Column], delimiter: str) -> Layout | None:
    """By the first row that names all these columns. Only titles, which are narrower, may stand above it."""
    rows = csv.reader(lines, delimiter=delimiter)
    titles: list[int] = []
    for row in rows:
        if all(_position(row, column) is not None for column in wanted):
            if not (max(titles, default=0) < filled(row) or (set(titles) == {1} and len(titles) <= 2)):
                return None
            skipped, below = rows.line_num, list(filter(filled, rows))
            quotes_all = lines[skipped - 1].startswith('"')
            header = _with_row_names(row, below, quotes_all)
            return Layout(
                header, [_position(header, column) or 0 for column in wanted], len(header), skipped, quotes_all
            )
        titles += [filled(row)] if filled(row) else []
    return None


def _are_alike(name: str, other: str) -> bool:
    """Whether a cell may be a form of the word `name`. One such as `word_id` names another column."""
    from difflib import SequenceMatcher

    share_start = name[:_SHARED_LETTERS] == other[:_SHARED_LETTERS]
    return "_" not in other and (share_start or SequenceMatcher(None, name, other).ratio() > _LIKENESS)


def names_a_column(row: list[str], wanted: Sequence[Column]) -> bool:
    """In a row such as `words word` or `txt text` the name is only a word, which shows in the like cell beside it."""
    names = [name for name in map(_name, row) if name not in ("", "_")]
    known = {name for column in wanted for name in column}
    return len(names) > 1 and any(
        name in known and not any(_are_alike(name, other) for other in names[:at] + names[at + 1 :])
        for at, name in enumerate(names)
    )


def cells_of(line: str, delimiter: str) -> list[str]:
    """The cells of one line, before the table's width is known."""
    return (
        tab_cells(line, line.count("\t") + 1)
        if delimiter == "\t"
        else next(csv.reader([line], delimiter=delimiter), [])
    )


def unnamed_layout(
    path: Path, lines: Sequence[str], wanted: Sequence[Column], delimiter: str, *, is_checked: bool = False
) -> Layout:
    """For a file with no header of ours, whose first columns are the wanted ones. It refuses what would be misread.

    `is_checked` says that the caller can tell a wrong column by its content, and so needs no more than a guess.
    """
    rows = [cells_of(line, delimiter) for line in lines]
    full = [row for row in rows if filled(row) >= len(wanted)]
    skipped = (
        len(list(itertools.takewhile(lambda row: _is_title(row, len(wanted)), rows[:_MOST_TITLES]))) if full else 0
    )
    if not is_checked:
        _check_titles(path, rows[: skipped if full else _MOST_TITLES], len(wanted), bool(full))
    first, names = rows[skipped] if rows[skipped:] else [], " and ".join(column[0] for column in wanted)
    is_last_named = len(first) == len(wanted) and _name(first[-1]) in wanted[-1]
    if list(map(_name, first)) in _STAND_INS or (is_last_named and names_a_column(first, wanted)):
        return Layout(first, list(range(len(wanted))), len(first), skipped + 1, lines[skipped].startswith('"'))
    has_ids = len(first) > len(wanted) and names_a_column(first[:2], [_ROW_IDS])
    if (names_a_column(first, wanted) or has_ids) and not is_checked:
        raise WordgrainError(f"{place(path, skipped + 1)}: the header must name the columns {names}; rename them")
    is_numbered = len(full) > 1 and all(len(row) > len(wanted) and (row[0] or "0").isdigit() for row in full)
    if is_numbered and not all(row[1].isdigit() or row[len(wanted)].strip() in _NUMERAL_TAGS for row in full):
        raise WordgrainError(f"{place(path)}: its first column numbers the rows; add a header that names {names}")
    widths = [len(row) for row in full] or [len(wanted)]
    return Layout(None, list(range(len(wanted))), max(widths, key=widths.count), skipped)


def _check_titles(path: Path, titles: list[list[str]], width: int, has_rows: bool) -> None:
    """A title with a word for each column might be a row with spaces for tabs, so it never goes without a word."""
    for number, row in enumerate(titles, 1):
        if len(row) != 1 or len(words := row[0].split()) != width or (has_rows and words[0] == "#"):
            continue
        where = f"{place(path, number)}: {shown(row[0])} is one cell"
        advice = "put a tab between the columns, or if it is a title, put a header row below it"
        # `My words` is likely a title, and `Geese goose` a row.
        if not (has_rows and number == 1 and words[0][0].isupper() and words[0][0].lower() != words[-1][0].lower()):
            raise WordgrainError(f"{where}; {advice}")
        warnings.warn(f"{where}, and is left out; {advice}", stacklevel=2)


def _is_title(row: list[str], width: int) -> bool:
    """A single word might be a row that lacks its other cells."""
    return filled(row) < width and len(" ".join(row).split()) != 1
