"""Results as CSV, JSON, Markdown and LaTeX. Names of files stay text in all of them."""

import json
from collections.abc import Callable

from wordgrain.display.markup import latex_table, latex_text, markdown_table, markdown_text
from wordgrain.intrinsic.results import Results, Row
from wordgrain.intrinsic.summary import LEGEND, provenance_lines, reasons, summaries
from wordgrain.io.tables import as_text, format_rows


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


def to_markdown(results: Results) -> str:
    notes = "".join(f"- {markdown_text(line)}\n" for line in [LEGEND, *reasons(results), *provenance_lines(results)])
    return "\n".join([*map(markdown_table, summaries(results, details=True)), notes])


def to_latex(results: Results) -> str:
    notes = "".join(f"% {latex_text(line)}\n" for line in [*provenance_lines(results), *reasons(results)])
    return "\n".join([notes, *(latex_table(sheet, LEGEND) for sheet in summaries(results, details=True))])


WRITERS: dict[str, Callable[[Results], str]] = {
    "csv": to_csv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
}
