"""Results as CSV, JSON, Markdown and LaTeX. Names of files stay text in all of them."""

import json
import re
from collections.abc import Callable

from wordgrain.intrinsic.results import Results, Row
from wordgrain.intrinsic.summary import LEGEND, Summary, provenance_lines, reasons, summaries
from wordgrain.tables import as_text, format_rows

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


def to_csv(results: Results) -> str:
    def number(row: Row, value: float | None) -> str:
        return "" if value is None else f"{value:.0f}" if row.metric == "token_count" else f"{value:.6f}"

    rows = (
        [*map(as_text, row[:4]), number(row, row.value), row.n, number(row, row.low), number(row, row.high)]
        for row in results
    )
    return format_rows([Row._fields[:8], *rows]).replace("\r\n", "\n")


def to_json(results: Results) -> str:
    content = {
        "defaults": results.defaults,
        "rows": [row._asdict() for row in results],
        "correlations": results.correlations(),
    }
    return json.dumps(results.provenance | content, indent=1, ensure_ascii=False) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*<>\[\]|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))


def markdown_table(summary: Summary) -> str:
    rows = [list(map(_markdown, summary.columns)), ["---"] * len(summary.columns)]
    rows += [
        [f"**{_markdown(cell.text)}**" if cell.is_best else _markdown(cell.text) for cell in row]
        for row in summary.rows
    ]
    return f"### {summary.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def to_markdown(results: Results) -> str:
    notes = "".join(f"- {_markdown(line)}\n" for line in [LEGEND, *reasons(results), *provenance_lines(results)])
    return "\n".join([*map(markdown_table, summaries(results, details=True)), notes])


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _latex_table(summary: Summary) -> str:
    rows = [
        [rf"\textbf{{{_latex(cell.text)}}}" if cell.is_best else _latex(cell.text) for cell in row]
        for row in summary.rows
    ]
    header, *body = (" & ".join(row) + r" \\" for row in [list(map(_latex, summary.columns)), *rows])
    lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{ll{'r' * (len(summary.columns) - 2)}}}", r"\hline"]
    lines += [header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([*lines, rf"\caption{{{summary.title}. {_latex(LEGEND)}.}}", r"\end{table*}", ""])


def to_latex(results: Results) -> str:
    notes = "".join(f"% {_latex(line)}\n" for line in [*provenance_lines(results), *reasons(results)])
    return "\n".join([notes, *map(_latex_table, summaries(results, details=True))])


WRITERS: dict[str, Callable[[Results], str]] = {
    "csv": to_csv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
}
