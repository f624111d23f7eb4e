"""What a run of the benchmark gives."""

import html

from wordgrain.display.notebooks import sheet_html
from wordgrain.intrinsic.scores import Example, Row, Scores
from wordgrain.intrinsic.summary import LEGEND, summaries

__all__ = ["Example", "Results", "Row"]


class Results(Scores):
    """Scores that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return "".join(map(sheet_html, summaries(self, details=False))) + f"<small>{html.escape(LEGEND)}</small>"
