"""The user's own lemmas, which win over the model's."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.headers import FORM, LEMMA
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, place
from wordgrain.io.tables import named_cells, open_table
from wordgrain.io.unicode import composed


def _entries(source: Mapping[str, str] | PathLike, encoding: str) -> Iterator[tuple[str, object, object]]:
    if not isinstance(source, Mapping | str | os.PathLike):
        raise WordgrainError(f"the dictionary {shown(source)} must be a mapping from form to lemma, or a file")
    if isinstance(source, Mapping):
        yield from (("the dictionary", form, lemma) for form, lemma in source.items())
        return
    path = Path(source)
    if format_by_extension(path) in ("jsonl", "conllu", "parquet"):
        raise WordgrainError(f"{path}: a dictionary is a table; save it as CSV or TSV, with a form and its lemma a row")
    table = open_table(path, [FORM, LEMMA], options=InputOptions(encoding=encoding), needs_header=False)
    yield from ((place(path, line), form, lemma) for line, (form, lemma) in named_cells(path, table))


class Dictionary:
    """Forms match after NFC, in their exact case and then in lower case."""

    def __init__(self, source: Mapping[str, str] | PathLike, encoding: str = "utf-8") -> None:
        self._lemmas: dict[str, str] = {}
        for where, form, lemma in _entries(source, encoding):
            if not (isinstance(form, str) and isinstance(lemma, str) and form and lemma):
                raise WordgrainError(
                    f"{where}: the form {shown(form)} and the lemma {shown(lemma)} must be text, and not empty"
                )
            if any(mark in lemma for mark in "\t\r\n"):
                raise WordgrainError(f"{where}: the lemma {shown(lemma)} has a tab or a line end; remove it")
            form, lemma = composed(form), composed(lemma)
            if self._lemmas.setdefault(form, lemma) != lemma:
                both = f"{shown(self._lemmas[form])} and {shown(lemma)}"
                raise WordgrainError(f"{where}: {shown(form)} has two lemmas, {both}; keep one")

    @property
    def entries(self) -> dict[str, str]:
        return self._lemmas

    def get(self, form: str) -> str | None:
        form = composed(form)
        return self._lemmas.get(form) or self._lemmas.get(form.lower())
