"""The user's own lemmas, which win over the model's."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.options import InputOptions, format_by_extension
from wordgrain.io.paths import PathLike, place
from wordgrain.io.tables import named_cells, open_table

_NAMES = ("form", "word")


def _entries(source: Mapping[str, str] | PathLike, encoding: str) -> Iterator[tuple[str, object, object]]:
    if not isinstance(source, Mapping | str | os.PathLike):
        raise WordgrainError(f"the dictionary {shown(source)} must be a mapping from form to lemma, or a file")
    if isinstance(source, Mapping):
        yield from (("the dictionary", form, lemma) for form, lemma in source.items())
        return
    path = Path(source)
    if format_by_extension(path) == "jsonl":
        raise WordgrainError(f"{path}: a dictionary is a table; save it as CSV or TSV, with a form and its lemma a row")
    tables = [open_table(path, [name, "lemma"], InputOptions(encoding=encoding), needs_header=False) for name in _NAMES]
    table = next((table for table in tables if table.header), tables[0])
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
            form, lemma = unicodedata.normalize("NFC", form), unicodedata.normalize("NFC", lemma)
            if self._lemmas.setdefault(form, lemma) != lemma:
                both = f"{shown(self._lemmas[form])} and {shown(lemma)}"
                raise WordgrainError(f"{where}: {shown(form)} has two lemmas, {both}; keep one")

    @property
    def entries(self) -> dict[str, str]:
        return self._lemmas

    def get(self, form: str) -> str | None:
        form = unicodedata.normalize("NFC", form)
        return self._lemmas.get(form) or self._lemmas.get(form.lower())
