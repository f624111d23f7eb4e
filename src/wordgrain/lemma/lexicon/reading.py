"""Reading lexicons and frequency lists, in the formats that people have them in."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.headers import FORM, LEMMA, filled
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, expand, place
from wordgrain.io.readers import read_texts
from wordgrain.io.tables import LINES_TO_LOOK_AT, Table, cells_of_any, table_of_lines
from wordgrain.io.unicode import composed
from wordgrain.lemma.lexicon.lexicon import MAX_ENTRIES
from wordgrain.lemma.tags import NO_TAG, NUMBERS, from_unimorph

_COUNT = ("count", "frequency", "freq", "zipf", "n")
_TAG_NAMES = ("upos", "pos", "tag", "tags", "xpos", "feats", "features", "msd")
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")
_COUNT_CELL = re.compile(r"^(?:n=)?([0-9]+)(?:\.[0-9]+)?$")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_HIGHEST_ZIPF = 9  # a word that is all of a billion
_SHORT_TABLE = 20  # rows


class Tag(NamedTuple):
    source: int  # Lexicons differ in their conventions, so the engine learns to trust each apart.
    upos: int
    text: str


@dataclass
class Entries:
    """Entry i is `forms[i]`, `lemmas[i]` and `tags[i]`. Equal lemmas and equal tags are one object."""

    forms: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)


def _tag(source: int, cells: tuple[str, ...]) -> Tag:
    """A universal part of speech is taken as such, and UniMorph's tags imply one. Any other tag is only a name.

    Of a count, such as `324` or `n=324`, only the number of digits is kept.
    """
    names = [
        _COUNT_CELL.sub(lambda count: f"n{len(count[1])}", cell.strip())
        for cell in cells
        if cell.strip() not in ("", "_")
    ]
    implied = (NUMBERS.get(name.upper(), next(iter(from_unimorph(name)), NO_TAG)) for name in names)
    return Tag(source, next((upos for upos in implied if upos != NO_TAG), NO_TAG), " ".join(names))


def _tag_columns(table: Table) -> list[int] | slice:
    if table.header is None:
        return slice(2, None)
    return [at for at, name in enumerate(table.header) if name.strip().lower() in _TAG_NAMES]


def _read_table(path: Path, table: Table, source: int) -> Entries:
    entries, (form_at, lemma_at), tag_columns = Entries(), table.columns, _tag_columns(table)
    tags: dict[tuple[str, ...], Tag] = {}
    shared: dict[str, str] = {}
    for number, row in table.rows:
        if len(row) <= max(form_at, lemma_at):
            raise WordgrainError(f"{place(path, number)}: {shown(row[0])} needs a form and a lemma")
        if len(entries.forms) == MAX_ENTRIES:
            raise WordgrainError(f"{place(path)}: it is past the limit of {MAX_ENTRIES:,} entries")
        cells = tuple(
            row[tag_columns] if isinstance(tag_columns, slice) else (row[at] for at in tag_columns if at < len(row))
        )
        entries.forms.append(row[form_at])
        entries.lemmas.append(shared.setdefault(row[lemma_at], row[lemma_at]))
        entries.tags.append(tags.get(cells) or tags.setdefault(cells, _tag(source, cells)))
    if (
        table.header is None
        and entries.forms
        and any(all(map(NUMBERS.__contains__, own)) for own in (entries.forms, shared))
    ):
        raise WordgrainError(
            f"{place(path)}: its first columns must be the form and the lemma; add a header that names them"
        )
    # UniMorph puts the lemma first. Its tags tell such a file, and its lemmas repeat more than its forms.
    is_unimorph = (
        table.header is None
        and all(len(cells) == 1 for cells in tags)
        and any(";" in one.text for one in tags.values())
    )
    if is_unimorph and len(set(entries.forms)) <= len(shared):
        entries.forms, entries.lemmas = entries.lemmas, entries.forms
    return entries


def _peeked(path: Path, options: InputOptions) -> tuple[list[str], Iterator[tuple[int, str]]]:
    """The first lines that are not blank, and all the lines."""
    lines = numbered_lines(path, options)
    start = list(islice(lines, LINES_TO_LOOK_AT))
    return [line for _, line in start if line.strip()], chain(start, lines)


def _read_lexicon(path: Path, source: int, options: InputOptions) -> Entries:
    if format_by_extension(path) in ("jsonl", "conllu", "parquet"):
        raise WordgrainError(f"{path}: a lexicon is a table; save it as TSV or CSV, with a form and its lemma a row")
    start, lines = _peeked(path, options)
    if 2 * sum(filled(cells_of_any(line)) > 1 for line in start) > len(start):
        return _read_table(
            path, table_of_lines(path, lines, [FORM, LEMMA], options=options, needs_header=False), source
        )
    lemmas = [line.strip().strip('"') for _, line in lines if line.strip()]
    if 2 * sum(" " in lemma for lemma in lemmas) > len(lemmas):
        raise WordgrainError(f"{place(path)}: its rows are one cell with spaces; put a tab between the columns")
    return Entries(lemmas, lemmas, [Tag(source, NO_TAG, "")] * len(lemmas))


def read_lexicons(paths: Iterable[PathLike], encoding: str) -> Entries:
    """Each is a table of form, lemma and perhaps tags; or a UniMorph file; or a list of lemmas."""
    entries = Entries()
    for source, path in enumerate(expand(paths)):
        own = _read_lexicon(path, source, InputOptions(encoding=encoding))
        if not own.forms:
            raise WordgrainError(f"{place(path)}: the lexicon has no entries")
        entries.forms += own.forms
        entries.lemmas += own.lemmas
        entries.tags += own.tags
    return entries


def _is_counted(line: str) -> bool:
    cells = cells_of_any(line) if filled(cells_of_any(line)) > 1 else line.split()
    return (
        len(cells) > 1
        and any(_NUMBER.fullmatch(cell.strip()) for cell in cells)
        and len(line.split()) <= len(cells) + 1
        and len(cells) < 8
    )


def _ends_in_total(values: list[tuple[str, float]]) -> bool:
    """Whether the last row is a spreadsheet's total. In a short table a word's count may equal the sum by chance."""
    if len(values) < 3 or not math.isclose(values[-1][1], sum(value for _, value in values[:-1]), rel_tol=1e-6):
        return False
    return len(values) > _SHORT_TABLE or not values[-1][0].islower() or values[-1][0] in ("total", "sum")


def _table_counts(
    path: Path, start: list[str], lines: Iterator[tuple[int, str]], options: InputOptions
) -> dict[str, float]:
    if all(filled(cells_of_any(line)) == 1 for line in start):  # Lists of counts often have just a space.
        lines = ((number, "\t".join(line.split())) for number, line in lines)
    table = table_of_lines(path, lines, [FORM, _COUNT], options=options, needs_header=False, is_checked=True)
    rows = [(number, [row[at].strip() for at in table.columns if at < len(row)]) for number, row in table.rows]
    if table.header is None and sum(bool(_NUMBER.fullmatch(cells[0])) for _, cells in rows) == len(rows):
        rows = [(number, cells[::-1]) for number, cells in rows]  # as `uniq -c` writes them
    # Beside whole numbers, `91.200` is as likely to be grouped as `91,200` is anywhere.
    has_counts = any(cells[-1].isdecimal() and int(cells[-1][:9]) > _HIGHEST_ZIPF for _, cells in rows)
    grouped = re.compile(r"\d+[,.]\d{3}" if has_counts else r"\d+,\d{3}")
    values: list[tuple[str, float]] = []
    for number, cells in rows:
        if len(cells) < 2 or not _NUMBER.fullmatch(cells[1]) or grouped.fullmatch(cells[1]):
            raise WordgrainError(
                f"{place(path, number)}: it needs a word and a count or a Zipf value, without grouping"
            )
        values.append((cells[0], float(cells[1].replace(",", "."))))
    if _ends_in_total(values):
        del values[-1], rows[-1]
    names = [name.strip().lower() for name in table.header or ()]
    is_zipf = "zipf" in names[table.columns[1] :][:1] or (
        1 < max((value for _, value in values), default=0) <= _HIGHEST_ZIPF
        and not all(cells[1].isdigit() for _, cells in rows)
    )
    counts: dict[str, float] = {}
    scale = 1 if is_zipf else 10**_HIGHEST_ZIPF / (sum(value for _, value in values) or math.inf)
    for word, value in values:
        counts[word] = counts.get(word, 0) + (10 ** min(value, _HIGHEST_ZIPF) if is_zipf else value * scale)
    return counts


def _text_counts(texts: Iterable[str]) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(_WORD.findall(" ".join(map(composed, text.split()))))
    scale = 10**_HIGHEST_ZIPF / (counts.total() or 1)
    return {word: count * scale for word, count in counts.items()}


def read_frequencies(source: PathLike, encoding: str) -> dict[str, float]:
    """How often each word occurs in a billion, from a table of counts or Zipf values, or from raw text."""
    options, path = InputOptions(encoding=encoding), Path(source)
    if path.is_dir() or format_by_extension(path) in ("jsonl", "conllu", "parquet"):
        counts = _text_counts(read_texts([path], options))
    else:
        start, lines = _peeked(expand([path])[0], options)
        is_table = 2 * sum(map(_is_counted, start)) > len(start) - 1
        counts = _table_counts(path, start, lines, options) if is_table else _text_counts(line for _, line in lines)
    if not any(counts.values()):
        raise WordgrainError(f"{place(path)}: it has no words with their frequencies, and no text to count")
    return counts
