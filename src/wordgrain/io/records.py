"""A batch of records: their texts, and the other fields that pass through to the output."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError
from wordgrain.io.paths import place
from wordgrain.io.reading import parse_json
from wordgrain.io.tables import Table
from wordgrain.io.writing import to_json

BATCH_CHARACTERS = 1 << 20


@dataclass
class Records:
    """`kind` is text, jsonl, table, words (a treebank) or parquet, and says what the `originals` are:

    the texts themselves; lines of JSON; lists of cells; `conllu.Sentence`s; or see `parquet.ParquetRecords`.
    """

    path: Path
    kind: str
    lines: Sequence[int]
    texts: Sequence[str]
    originals: Any
    table: Table | None = None

    def without(self, indexes: Collection[int]) -> Records:
        kept, texts = [at for at in range(len(self.lines)) if at not in indexes], list(self.texts)
        lines = [self.lines[at] for at in kept]
        return replace(self, lines=lines, texts=[texts[at] for at in kept], originals=self._originals_at(kept))

    def _originals_at(self, kept: list[int]) -> Any:
        return list(map(list(self.originals).__getitem__, kept))

    def nulls(self) -> Any | None:
        """Which records have a null in place of a text, as Arrow's mask."""
        return None

    def fields(self) -> list[dict[str, Any]]:
        """Each record as an object."""
        if self.kind == "jsonl":
            return list(map(self._parse, self.lines, self.originals, strict=True))
        if not (header := self.table and self.table.header):
            return [{"text": text} for text in self.texts]
        rows = [[cell for cell in zip(header, row, strict=True) if any(cell)] for row in self.originals]
        objects = list(map(dict, rows))
        if sum(map(len, objects)) < sum(map(len, rows)):
            raise WordgrainError(
                f"{place(self.path)}: two columns have one name, which the output cannot hold; rename one"
            )
        return objects

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        return parse_json(line, place(self.path, number))

    def refuse_replacing(self, names: Collection[str], added: Iterable[str], index: int) -> None:
        if clash := next((name for name in added if name in names), None):
            where = place(self.path, self.lines[index] if self.lines else None)
            raise WordgrainError(f"{where}: the field {clash} would be replaced; rename it")

    def as_json(self, added: dict[str, Iterable[str]]) -> str:
        """JSON Lines with each record's own fields as they were, and then the added ones, whose values are JSON."""
        lines = list(self.originals if self.kind == "jsonl" else map(to_json, self.fields()))
        for name in added:
            for index, line in enumerate(lines):
                if f'"{name}"' in line or "\\u006" in line or "\\u007" in line:  # A key may have escaped letters.
                    self.refuse_replacing(self._parse(self.lines[index], line), [name], index)
        rows: Iterable[Sequence[str]] = zip(*added.values(), strict=True)
        if (nulls := self.nulls()) is not None:
            rows = (
                ["null"] * len(added) if is_null else row for row, is_null in zip(rows, nulls.tolist(), strict=True)
            )
        template = "%s" + "".join(f', "{name}": %s' for name in added) + "}\n"
        return "".join(template % (line.strip()[:-1], *row) for line, row in zip(lines, rows, strict=True))
