"""One self-contained HTML page of results. It needs the `report` extra."""

import base64
import io
from pathlib import Path
from typing import Any

from wordgrain.errors import import_extra
from wordgrain.intrinsic.plots import alignment_figure, correlation_figure, parity_figure
from wordgrain.intrinsic.results import Results
from wordgrain.intrinsic.summary import LEGEND, provenance_lines, reasons, summaries


def check_extra() -> None:
    for module in ("jinja2", "matplotlib"):
        import_extra(module, "report")


def _image(figure: Any | None) -> str | None:
    """Embed a plot as an image, because an SVG that is shown that way can run no script."""
    if figure is None:
        return None
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()


def to_html(results: Results) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = import_extra("jinja2", "report").Template(source, autoescape=True, trim_blocks=True)
    return template.render(
        summaries=list(summaries(results, details=True)),
        legend=LEGEND,
        alignment=_image(alignment_figure(results)),
        parity=_image(parity_figure(results)),
        correlations=_image(correlation_figure(results)),
        examples=results.examples,
        reasons=reasons(results),
        provenance=provenance_lines(results),
    )
