"""Results as coloured HTML for notebooks. All text is escaped, and no style reaches outside its own element."""

from collections.abc import Iterable
from html import escape

from wordgrain.display.markup import Sheet

_COLOURS = ("#dbe9ff", "#ffe8cc")
_GREEN = "#e1f4e5"
_BOX = "display:inline-block;margin:1px;padding:1px 4px;border-radius:3px;color:#1c2330;white-space:pre"


def _text(text: str) -> str:
    """Escape text for HTML. Dollar signs are set apart, or Jupyter would typeset what stands between them."""
    return escape(text).replace("$", "<span>$</span>")


def pieces_html(pieces: Iterable[str]) -> str:
    boxes = (
        f'<span style="{_BOX};font-family:monospace;background:{_COLOURS[at % 2]}">{_text(piece)}</span>'
        for at, piece in enumerate(pieces)
    )
    return f"<div>{''.join(boxes)}</div>"


def words_html(sentences: Iterable[Iterable[tuple[str, str, float]]]) -> str:
    """Each form above its lemma. A lemma that differs is green, and a doubtful one orange."""

    def box(form: str, lemma: str, confidence: float) -> str:
        colour = _COLOURS[1] if confidence < 0.9 else _GREEN if form != lemma else "#f0f2f6"
        style = f"{_BOX};text-align:center;background:{colour}"
        return (
            f'<span style="{style}" title="confidence {confidence:.2f}">{_text(form)}<br><b>{_text(lemma)}</b></span>'
        )

    return "".join(f"<div>{''.join(box(*word) for word in words)}</div>" for words in sentences) or "<div></div>"


def sheet_html(sheet: Sheet) -> str:
    best = f' style="font-weight:bold;color:#1c2330;background:{_GREEN}"'
    rows = ["".join(f"<th>{_text(column)}</th>" for column in sheet.columns)]
    rows += ["".join(f"<td{best * cell.is_best}>{_text(cell.text)}</td>" for cell in row) for row in sheet.rows]
    return f"<table><caption>{_text(sheet.title)}</caption>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
