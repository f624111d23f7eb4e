"""Files with one word a row: CoNLL-U, and TSV with the form and then the lemma."""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.headers import FORM, LEMMA, Layout, cells_of, filled, named_layout, names_a_column, unnamed_layout
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import place
from wordgrain.io.rows import QuotedRow, tab_cells, without_missing
from wordgrain.io.tables import too_wide

MAX_SENTENCE_LINES = 1_000_000
_CONLLU = Layout(None, [1, 2], 10, 0)
_TAG_COLUMNS = 3, 5  # UPOS and FEATS
_TAGS_OF = operator.itemgetter(*_TAG_COLUMNS)
_PASSAGE_START = 500  # characters of a cell that are enough to tell a passage
_SPACED_ROW = re.compile(r"[^\W\d]\S* +[^\W\d]\S*")
_LINES_TO_HEADER = 5
_OTHER_ID = re.compile(r"[0-9]+(?:-([0-9]+)|\.[0-9]+)")
_COMMA_ROW = re.compile(r"[^\t,;]*[^\W\d][,;][^\W\d][^\t]*|\W[,;]\W")
_PASSAGE = re.compile(r"(?:\S*[^\W\d]\S* +){3}\S*[^\W\d]|(?:\S*[^\W\d]\S* +){2}\S*[^\W\d] ?[.!?]$")


@dataclass(slots=True)
class Sentence:
    """Its lines as they stand in the file, with any blank ones after it."""

    line: int
    format: str
    layout: Layout = _CONLLU  # Its columns are those of the form and the lemma.
    lines: list[str] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)  # indexes into `lines`
    forms: list[str] = field(default_factory=list)
    lemmas: list[str | None] = field(default_factory=list)  # None where a word is unlabelled
    contractions: list[tuple[str, int, int]] = field(default_factory=list)  # as written, first word, past the last
    given_tags: list[tuple[str, str]] = field(default_factory=list)  # of a sentence that is not from a file

    def tags(self) -> list[tuple[str, str]]:
        """Each word's columns UPOS and FEATS, with `_` where there are none."""
        if self.format != "conllu":
            return self.given_tags or [("_", "_")] * len(self.forms)
        return [_TAGS_OF(self.lines[index].split("\t")) for index in self.word_lines]

    def add_word(self, form: str, lemma: str) -> None:
        self.word_lines.append(len(self.lines))
        self.forms.append(form)
        self.lemmas.append(lemma if lemma and (lemma != "_" or form == "_") else None)

    def tokens(self) -> Iterator[tuple[str, int, int]]:
        """Each as it is written, with its first word and the one past its last."""
        contractions, at = {first: (written, past) for written, first, past in self.contractions}, 0
        while at < len(self.forms):
            written, past = contractions.get(at, (self.forms[at], at + 1))
            yield written, at, (at := min(max(past, at + 1), len(self.forms)))

    @property
    def stated_text(self) -> str | None:
        """That of its `# text` line."""
        stated = (line.partition("=")[2].strip() for line in self.lines if line.startswith("# text ="))
        return next(stated, None) if self.format == "conllu" else None

    @property
    def text(self) -> str:
        return self.stated_text or " ".join(self.forms)

    def with_lemmas(self, lemmas: Sequence[str], tags: Sequence[tuple[str, str]] = ()) -> str:
        """The sentence's lines with nothing changed but the lemmas. In CoNLL-U, `tags` fill empty UPOS and FEATS."""
        lines = self.lines.copy()
        for word, (index, lemma) in enumerate(zip(self.word_lines, lemmas, strict=True)):
            row = lines[index].rstrip("\r\n")
            cells, column = row.split("\t"), self.layout.columns[1]
            is_quoted = self.format == "tsv" and isinstance(tab_cells(row, self.layout.width), QuotedRow)
            cells += [""] * (column + 1 - len(cells))
            cells[column] = '"{}"'.format(lemma.replace('"', '""')) if is_quoted else lemma
            for at, tag in zip(_TAG_COLUMNS, tags[word], strict=True) if tags else ():
                cells[at] = tag if cells[at] in ("", "_") else cells[at]
            lines[index] = "\t".join(cells) + lines[index][len(row) :]
        return "".join(lines)


def _read_conllu_row(sentence: Sentence, row: str) -> str | None:
    """Return what is wrong with the row, if anything."""
    if row.startswith("#"):
        return None
    cells = row.split("\t")
    if len(cells) != _CONLLU.width:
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
    """Return what is wrong with the row, if anything."""
    layout = sentence.layout
    cells = without_missing(tab_cells(row, layout.width), layout.quotes_all)
    if layout.header and filled(cells[layout.width :]):
        return too_wide(cells, layout.header)
    form, lemma = (cells[column].strip(" ") if column < len(cells) else "" for column in layout.columns)
    if " " in row and (passage := next(filter(_PASSAGE.search, (form[:_PASSAGE_START], lemma[:_PASSAGE_START])), None)):
        return f"{shown(passage)} is a passage, not one word; name the column of passages with --field"
    if len(cells) == 1 and _SPACED_ROW.fullmatch(form):
        return f"{shown(form)} is one cell; put a tab between the form and the lemma, or after the form"
    if not form:
        return "the form is empty; fill it in"
    sentence.add_word(form, lemma)
    return None


def _is_empty_row(row: str, layout: Layout) -> bool:
    """pandas and R write the gap between two sentences as a row of empty cells, perhaps after its number."""
    if not layout.header:
        return False
    cells = without_missing(tab_cells(row, layout.width), layout.quotes_all)
    return set(cells[layout.header[0] == "" :]) <= {"", '""'}


def _tsv_layout(path: Path, lines: list[str]) -> Layout:
    if layout := named_layout(lines[:_LINES_TO_HEADER], [FORM, LEMMA], "\t"):
        return layout
    rows = [line.strip() for line in lines[:_LINES_TO_HEADER] if line.strip()]
    has_commas = len(rows) > 1 and all(map(_COMMA_ROW.fullmatch, rows[1:]))
    if has_commas or any(named_layout(rows, [FORM, LEMMA], delimiter) for delimiter in ",;"):
        raise WordgrainError(f"{place(path)}: the columns must be separated by tabs; save it so")
    if names_a_column(cells_of("".join(rows[:1]), "\t"), [("text",)]):
        raise WordgrainError(f"{place(path, 1)}: this table has passages; name their column with --field")
    return unnamed_layout(path, lines, [FORM, LEMMA], "\t")


def read_sentences(path: Path, options: InputOptions) -> Iterator[Sentence]:
    kind = options.format_of(path)
    if kind not in ("conllu", "tsv"):
        raise WordgrainError(
            f"{place(path)}: this needs a treebank, in .conllu or in .tsv with a form and a lemma a row"
        )
    lines = numbered_lines(path, options)
    start = list(itertools.islice(lines, _LINES_TO_HEADER))
    layout = _CONLLU if kind == "conllu" else _tsv_layout(path, [line for _, line in start])
    read_row = _read_conllu_row if kind == "conllu" else _read_tsv_row
    sentence, has_ended, is_bad = Sentence(1, kind, layout), False, False
    for number, line in itertools.chain(start, lines):
        row = line.rstrip("\r\n")
        if number <= layout.skipped or not row.strip(" \t") or (kind == "tsv" and _is_empty_row(row, layout)):
            has_ended = bool(sentence.forms) or is_bad
        else:
            if has_ended:
                if not is_bad:
                    yield sentence
                sentence, has_ended, is_bad = Sentence(number, kind, layout), False, False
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
