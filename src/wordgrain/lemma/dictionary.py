"""The user's own lemmas, which win over the model's."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.files import PathLike, place
from wordgrain.reading import InputOptions
from wordgrain.tables import named_cells, open_table


def _entries(source: Mapping[str, str] | PathLike, encoding: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(source, Mapping):
        yield from (("the dictionary", form, lemma) for form, lemma in source.items())
        return
    path = Path(source)
    table = open_table(path, ["form", "lemma"], InputOptions(encoding=encoding), needs_header=False)
    yield from ((place(path, line), form, lemma) for line, (form, lemma) in named_cells(path, table))


class Dictionary:
    """Forms match after NFC, in their exact case and then in lower case."""

    def __init__(self, source: Mapping[str, str] | PathLike, encoding: str = "utf-8") -> None:
        self._lemmas: dict[str, str] = {}
        for where, form, lemma in _entries(source, encoding):
            if not (isinstance(form, str) and isinstance(lemma, str) and form and lemma):
                raise WordgrainError(f"{where}: the form {shown(form)} and the lemma {shown(lemma)} must both be text")
            form, lemma = unicodedata.normalize("NFC", form), unicodedata.normalize("NFC", lemma)
            if self._lemmas.setdefault(form, lemma) != lemma:
                both = f"{shown(self._lemmas[form])} and {shown(lemma)}"
                raise WordgrainError(f"{where}: {shown(form)} has two lemmas, {both}; keep one")

    def get(self, form: str) -> str | None:
        form = unicodedata.normalize("NFC", form)
        return self._lemmas.get(form) or self._lemmas.get(form.lower())
