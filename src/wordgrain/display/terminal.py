"""Tables for the terminal, in which users' text is never markup."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wordgrain.io.options import format_by_extension
from wordgrain.io.tables import as_text, format_rows
from wordgrain.io.writing import to_json, write_bytes


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def new_table(*columns: str, title: str | None = None, numbers_from: int | None = None) -> Table:
    """An empty table in our style. Columns from `numbers_from` on are aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, title=None if title is None else plain(title, "bold"), title_justify="left")
    table.pad_edge = table.show_edge = False
    for index, column in enumerate(columns):
        is_number = numbers_from is not None and index >= numbers_from
        table.add_column(plain(column), justify="right" if is_number else "left", overflow="fold")
    return table


def show(*items: Table | Text) -> None:
    """Print tables and texts with a blank line between. Output that is not a terminal is not wrapped."""
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    for index, item in enumerate(items):
        if index:
            console.print()
        console.print(item)


def write_rows(output: Path | None, kind: str | None, columns: list[str], rows: Iterable[Sequence[object]]) -> None:
    """As a table on a terminal and as TSV elsewhere, unless `kind` or the output's extension says otherwise."""
    named = format_by_extension(output or "")
    kind = kind or (
        named if named in ("csv", "jsonl") else "table" if output is None and sys.stdout.isatty() else "tsv"
    )
    if kind == "jsonl":
        text = "".join(to_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
    else:
        cells = [[" ".join(cell) if isinstance(cell, list) else str(cell) for cell in row] for row in rows]
        if kind == "table" and output is None:
            table = new_table(*columns)
            for row in cells:
                table.add_row(*map(plain, row))
            show(table)
            return
        text = format_rows([columns, *(list(map(as_text, row)) for row in cells)], "," if kind == "csv" else "\t")
    write_bytes(output or "-", text.encode())
