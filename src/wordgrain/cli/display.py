"""Tables for the terminal, in which users' text is never markup."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def new_table(*columns: str, title: str | None = None, numbers_from: int | None = None) -> Table:
    """Columns from `numbers_from` on are aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, title=None if title is None else plain(title, "bold"), title_justify="left")
    table.pad_edge = table.show_edge = False
    for index, column in enumerate(columns):
        is_number = numbers_from is not None and index >= numbers_from
        table.add_column(plain(column), justify="right" if is_number else "left", overflow="fold")
    return table


def show(*items: Table | Text) -> None:
    """Output that is not a terminal has no width to fit."""
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    for index, item in enumerate(items):
        if index:
            console.print()
        console.print(item)
