"""Tables for the terminal, in which users' text is never markup."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wordgrain.io.extensions import output_format
from wordgrain.io.tables import as_text, format_rows
from wordgrain.io.writing import check_writable, print_text, to_json, write_bytes

_UNWRAPPED_WIDTH = 400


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
    console = Console(width=None if _is_terminal() else _UNWRAPPED_WIDTH, highlight=False)
    with console.capture() as captured:
        for index, item in enumerate(items):
            if index:
                console.print()
            console.print(item)
    print_text(captured.get())


def _is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def row_format(output: Path | None, chosen: str | None) -> str:
    """A table on a terminal and TSV elsewhere, unless the choice or the output's extension says otherwise."""
    check_writable(output)
    named = output_format(output, chosen, ("csv", "jsonl", "tsv"))
    return named or ("table" if output is None and _is_terminal() else "tsv")


def write_rows(
    output: Path | None, kind: str, columns: list[str], rows: Iterable[Sequence[object]], csv_mark: bytes = b""
) -> None:
    """`kind` comes from `row_format`. CSV starts with `csv_mark`."""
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
    write_bytes(output or "-", csv_mark * (kind == "csv") + text.encode(errors="backslashreplace"))
