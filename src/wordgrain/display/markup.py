"""Tables in Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"±": r"$\pm$", "†": r"$^\dagger$", "\n": " ", "\r": " "}


class Cell(NamedTuple):
    text: str
    is_best: bool = False


class Sheet(NamedTuple):
    """A table with a title. Its first `names` columns say what a row is, and the others hold numbers."""

    title: str
    columns: list[str]
    rows: Sequence[Sequence[Cell]]
    names: int = 2


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*<>\[\]|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))


def markdown_table(sheet: Sheet) -> str:
    rows = [list(map(markdown_text, sheet.columns)), ["---"] * len(sheet.columns)]
    rows += [
        [f"**{markdown_text(cell.text)}**" if cell.is_best else markdown_text(cell.text) for cell in row]
        for row in sheet.rows
    ]
    return f"### {markdown_text(sheet.title)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def latex_table(sheet: Sheet, legend: str) -> str:
    rows = [
        [rf"\textbf{{{latex_text(cell.text)}}}" if cell.is_best else latex_text(cell.text) for cell in row]
        for row in sheet.rows
    ]
    header, *body = (" & ".join(row) + r" \\" for row in [list(map(latex_text, sheet.columns)), *rows])
    alignment = ("l" * sheet.names).ljust(len(sheet.columns), "r")
    lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{{alignment}}}", r"\hline"]
    lines += [header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([*lines, rf"\caption{{{latex_text(f'{sheet.title}. {legend}')}.}}", r"\end{table*}", ""])
