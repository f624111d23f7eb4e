"""Files with one word a row: CoNLL-U, and TSV with the form and then the lemma."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import place

MAX_SENTENCE_LINES = 1_000_000
_FORM_NAMES = ("form", "word", "token")
_LINES_TO_HEADER = 5
_OTHER_ID = re.compile(r"[0-9]+(?:-([0-9]+)|\.[0-9]+)")
_COMMA_ROW = re.compile(r"[^\t,;]*[^\W\d][,;][^\W\d][^\t]*|\W[,;]\W")
_PASSAGE = re.compile(r"(?:\S*[^\W\d]\S* +){3}\S*[^\W\d]|(?:\S*[^\W\d]\S* +){2}\S*[^\W\d] ?[.!?]$")


@dataclass(slots=True)
class Sentence:
    """Its lines as they stand in the file, with any blank ones after it."""

    line: int
    format: str
    columns: tuple[int, int] = (0, 1)  # of the form and the lemma
    lines: list[str] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)  # indexes into `lines`
    forms: list[str] = field(default_factory=list)
    lemmas: list[str | None] = field(default_factory=list)  # None where a word is unlabelled
    contractions: list[tuple[str, int, int]] = field(default_factory=list)  # as written, first word, past the last

    def add_word(self, form: str, lemma: str) -> None:
        self.word_lines.append(len(self.lines))
        self.forms.append(form)
        self.lemmas.append(lemma if lemma and (lemma != "_" or form == "_") else None)

    @property
    def text(self) -> str:
        stated = (line.partition("=")[2].strip() for line in self.lines if line.startswith("# text ="))
        return (self.format == "conllu" and next(stated, None)) or " ".join(self.forms)

    def with_lemmas(self, lemmas: Sequence[str]) -> str:
        """The sentence's lines with nothing changed but the lemmas."""
        lines = self.lines.copy()
        for index, lemma in zip(self.word_lines, lemmas, strict=True):
            row = lines[index].rstrip("\r\n")
            cells = row.split("\t")
            cells += [""] * (self.columns[1] + 1 - len(cells))
            cells[self.columns[1]] = lemma
            lines[index] = "\t".join(cells) + lines[index][len(row) :]
        return "".join(lines)


def _read_conllu_row(sentence: Sentence, row: str) -> str | None:
    """Return what is wrong with the row, if anything."""
    if row.startswith("#"):
        return None
    cells = row.split("\t")
    if len(cells) != 10:
        return f"{shown(row)} has {len(cells)} tab-separated columns, but a CoNLL-U line needs 10"
    if not cells[1]:
        return "the FORM column is empty; fill it in"
    if cells[0].isascii() and cells[0].isdigit():
        sentence.add_word(cells[1], cells[2])
    elif not (other := _OTHER_ID.fullmatch(cells[0])):
        return f"the ID {shown(cells[0])} is not like 3, 3-4 or 3.1"
    elif other[1] and len(cells[0]) < 20:
        size = int(other[1]) - int(cells[0].partition("-")[0]) + 1
        sentence.contractions.append((cells[1], len(sentence.forms), len(sentence.forms) + size))
    return None


def _read_tsv_row(sentence: Sentence, row: str) -> str | None:
    cells = [*row.split("\t"), *[""] * max(sentence.columns)]
    form, lemma = cells[sentence.columns[0]].strip(" "), cells[sentence.columns[1]].strip(" ")
    if " " in row and (passage := next(filter(_PASSAGE.search, (form[:500], lemma[:500])), None)):
        return f"{shown(passage)} is a passage, not one word; name the column of passages with --field"
    if not form:
        return "the form is empty; fill it in"
    sentence.add_word(form, lemma)
    return None


def _tsv_layout(path: Path, start: list[tuple[int, str]]) -> tuple[tuple[int, int], int]:
    """The columns of the form and the lemma, and the line of the header or the title, or 0."""
    for number, line in start:
        names = [name.strip(' "').lower() for name in re.split("[\t,;]", line.rstrip("\r\n"))]
        form = next((names.index(name) for name in _FORM_NAMES if name in names), None)
        if form is not None and "lemma" in names:
            if "\t" not in line:
                raise WordgrainError(f"{place(path, number)}: the columns must be separated by tabs; save it so")
            return (form, names.index("lemma")), number
        is_header = number == 1 and "\t" in line and names[0] != names[1]
        if is_header and "text" in names:
            raise WordgrainError(f"{place(path, 1)}: this table has passages; name their column with --field")
        if is_header and form == 0 and names[1]:
            raise WordgrainError(f"{place(path, 1)}: the header has no column named lemma; add one, even if empty")
    rows = [(number, line) for number, line in start if line.strip()]
    if len(rows) > 1 and all(_COMMA_ROW.fullmatch(line.strip()) for _, line in rows[1:]):
        raise WordgrainError(f"{place(path, rows[1][0])}: the columns must be separated by tabs; save it so")
    has_title = (
        len(rows) > 1 and " " in rows[0][1].strip() and ["\t" in line.strip() for _, line in rows[:2]] == [False, True]
    )
    return (0, 1), rows[0][0] if has_title else 0


def read_sentences(path: Path, options: InputOptions) -> Iterator[Sentence]:
    kind = options.format_of(path)
    if kind not in ("conllu", "tsv"):
        raise WordgrainError(
            f"{place(path)}: this needs a treebank, in .conllu or in .tsv with a form and a lemma a row"
        )
    lines = numbered_lines(path, options)
    start = list(itertools.islice(lines, _LINES_TO_HEADER))
    columns, header = ((1, 2), 0) if kind == "conllu" else _tsv_layout(path, start)
    read_row = _read_conllu_row if kind == "conllu" else _read_tsv_row
    sentence, has_ended, is_bad = Sentence(1, kind, columns), False, False
    for number, line in itertools.chain(start, lines):
        row = line.rstrip("\r\n")
        if number <= header or not row.strip(" \t"):
            has_ended = bool(sentence.forms) or is_bad
        else:
            if has_ended:
                if not is_bad:
                    yield sentence
                sentence, has_ended, is_bad = Sentence(number, kind, columns), False, False
            if not is_bad and (problem := read_row(sentence, row)):
                options.bad_record(path, number, problem)
                is_bad = True
        sentence.lines.append(line)
        if len(sentence.lines) > MAX_SENTENCE_LINES:
            raise WordgrainError(
                f"{place(path, sentence.line)}: the sentence is past the limit of {MAX_SENTENCE_LINES:,} lines; "
                "put a blank line after each sentence"
            )
    if sentence.lines and not is_bad:
        yield sentence
