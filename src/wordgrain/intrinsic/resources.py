"""Reading the benchmark's data: gold segmentations, reaction times and a corpus."""

import ast
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.conllu import read_sentences
from wordgrain.io.downloads import download
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.headers import FORM, SEGMENTS
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import expand, place, uncompressed
from wordgrain.io.readers import read_records, read_texts
from wordgrain.io.tables import named_cells, open_table
from wordgrain.io.unicode import composed
from wordgrain.jit.memory import F64
from wordgrain.lemma.schemes.alignment import longest_shared

_KNOWN_EXTENSIONS = {".json", ".vocab", ".model", ".tiktoken"}
_PAPER_COLUMNS = [("Word",), ("Gold_standard_segmentation",), ("Origin",)]
_PLAIN_LIST = re.compile(r"\['[^'\\]*'(?:, '[^'\\]*')*\]")
_SHORTEST_STEM = 3

_PAPER = "MeLeLBGU/tokenizers_intrinsic_benchmark", "ccc84ea9f5e37bb5c4e22982e391943c48d5cd85"
PAPER_FILES = {
    "Resources/en/ling/combined_resources.csv": "880aab0797ab026fca51cb77e6578b9ae9bd4f83",
    "Resources/en/cog/en.csv": "4a0af8ab1ba03d85704ebda278b835ce403de054",
    "Resources/en/Static/minipile_test/minipile.txt": "10a21047137faa0f95bebe11060c04fcd6923c66",
}
_PAPER_LICENCES = f"""\
wordgrain: using the data of Uzan, Schmidt, Tanner and Pinter, from {_PAPER[0]} (MIT).
The sets keep their own licences: LADEC CC BY-NC 4.0, MorphoLex CC BY-NC-SA 4.0, UnBlend GPL-3.0, MorphyNet and
UniMorph CC BY-SA 3.0, DagoBERT none stated. CompoundPiece, the British Lexicon Project and MiniPile have
their own terms."""


def paper_files() -> list[Path]:
    """The paper's gold segmentations, reaction times and corpus."""
    print(_PAPER_LICENCES, file=sys.stderr)
    return [download(*_PAPER, path, blob) for path, blob in PAPER_FILES.items()]


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name without its known extensions, with as many parent folders as tell it from the others."""

    def parts(path: Path) -> tuple[str, ...]:
        bare = uncompressed(path.absolute())
        is_known = bare.suffix.lower() in _KNOWN_EXTENSIONS or format_by_extension(bare)
        return (bare.with_suffix("") if is_known else bare).parts

    whole = list(map(parts, paths))
    names = []
    for index, own in enumerate(whole):
        others = whole[:index] + whole[index + 1 :]
        depths = (depth for depth in range(1, len(own)) if all(other[-depth:] != own[-depth:] for other in others))
        depth = next(depths, 0)
        names.append("/".join(own[-depth:]) if depth else str(paths[index]))
    if len(set(names)) < len(names):
        raise WordgrainError(f"{max(names, key=names.count)} is given twice; give it once")
    return names


@dataclass(eq=False)
class Gold:
    """Words and their morphs. Partial gold marks only some of a word's boundaries."""

    name: str
    words: list[str]
    morphs: list[list[str]]
    is_partial: bool = False


def _parse_list(text: str) -> list[str] | None:
    if _PLAIN_LIST.fullmatch(text):
        return text[2:-2].split("', '")
    try:
        morphs = ast.literal_eval(text[:2000])
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return None
    return morphs if isinstance(morphs, list) and morphs and all(type(morph) is str for morph in morphs) else None


def _read_paper_layout(path: Path, rows: Iterable[tuple[int, list[str]]], is_partial: bool) -> list[Gold]:
    golds: dict[str, Gold] = {}
    for line, (word, listed, origin) in rows:
        if (morphs := _parse_list(listed)) is None:
            raise WordgrainError(
                f"{place(path, line)}: {shown(listed)} is not a list of morphs like ['fly', 'swatter']"
            )
        if word:
            gold = golds.get(origin) or golds.setdefault(origin, Gold(origin, [], [], is_partial))
            gold.words.append(word)
            gold.morphs.append(morphs)
    return list(golds.values())


def _affix_cuts(form: str, lemma: str) -> list[str]:
    """The form cut on each side of the stem that its edit script keeps, where the script strips an affix."""
    small, lemma = form.lower(), lemma.lower()
    if not form.isalpha() or len(small) != len(form) or len(form) * len(lemma) > 10_000:
        return [form]
    start, in_lemma, length = longest_shared(small, lemma)
    if length < min(_SHORTEST_STEM, max(len(lemma), 2)) or 2 * length < len(lemma) or in_lemma:
        return [form]
    return list(filter(None, [form[:start], form[start : start + length], form[start + length :]]))


def _read_treebank(path: Path, name: str, options: InputOptions) -> Gold:
    sentences = read_sentences(path, options)
    pairs = dict.fromkeys(pair for one in sentences for pair in zip(one.forms, one.lemmas, strict=True))
    cut = dict.fromkeys(tuple(_affix_cuts(composed(form), composed(lemma))) for form, lemma in pairs if lemma)
    morphs = [list(parts) for parts in cut if len(parts) > 1]
    return Gold(name, list(map("".join, morphs)), morphs, is_partial=True)


def read_gold(path: Path, name: str, is_partial: bool, options: InputOptions) -> list[Gold]:
    if format_by_extension(path) == "conllu":
        return [_read_treebank(path, name, options)]
    table = open_table(path, _PAPER_COLUMNS, [FORM, SEGMENTS], options=options, needs_header=False, is_checked=True)
    if len(table.columns) == len(_PAPER_COLUMNS):
        return _read_paper_layout(path, named_cells(path, table), is_partial)
    gold, headings = Gold(name, [], [], is_partial), 0
    for line, (word, segments) in named_cells(path, table):
        morphs = segments.split()
        if word and "".join(morphs).lower() == word.lower():
            gold.words.append(word)
            gold.morphs.append(morphs)
        elif gold.words or (headings := headings + 1) > 1 or word.lower() not in FORM:
            raise WordgrainError(
                f"{place(path, line)}: the segments {shown(segments)} do not spell {shown(word)}; fix the row"
            )
    if not gold.words:
        raise WordgrainError(f"{place(path)}: it has no rows of a word and its segments")
    return [gold]


@dataclass(eq=False)
class Stimuli:
    """The words, or the nonwords, of a lexical decision study."""

    spellings: list[str]
    times: F64
    accuracies: F64


def _number(cell: str, where: str) -> float:
    if cell.lower() in ("", "na", "n/a", "nan"):
        return math.nan
    try:
        value = float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        value = math.inf
    if math.isinf(value):
        raise WordgrainError(f"{where}: {shown(cell)} is not a number; write it without grouping or units")
    return value


def read_stimuli(path: Path, options: InputOptions) -> dict[str, Stimuli]:
    """Read the words and the nonwords of a study. Rows that lack a value are dropped."""
    groups = defaultdict(list)
    table = open_table(path, [("spelling", *FORM), ("lexicality",), ("rt",), ("accuracy",)], options=options)
    for line, (spelling, kind, *cells) in named_cells(path, table):
        where = f"{path}, line {line}"
        if kind.upper() not in ("W", "N", ""):
            raise WordgrainError(f"{where}: the lexicality {shown(kind)} is neither W nor N")
        if re.fullmatch(r"[1-9],\d{3}", cells[0]):
            raise WordgrainError(f"{where}: the time {cells[0]} may have a decimal comma or grouping; write it without")
        time, accuracy = (_number(cell, where) for cell in cells)
        if spelling and not math.isnan(time + accuracy):
            groups[kind.upper()].append((spelling, time, accuracy))
    return {
        name: Stimuli([row[0] for row in groups[kind]], *(np.array([row[at] for row in groups[kind]]) for at in (1, 2)))
        for name, kind in (("words", "W"), ("nonwords", "N"))
    }


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")]


def _labelled(paths: list[Path], names: list[str], options: InputOptions) -> Iterator[tuple[str, str, list[str]]]:
    """Each record's place, its text, and its values of these fields."""
    for records in (records for path in paths for records in read_records(path, options)):
        for line, text, fields in zip(records.lines, records.texts, records.fields(), strict=True):
            where = place(records.path, line)
            loosely = {key.strip().lower(): value for key, value in fields.items()}  # as spreadsheets have headers
            values = [fields.get(name, loosely.get(name.lower())) for name in names]
            for name, value in zip(names, values, strict=True):
                if value in (None, "") or isinstance(value, list | dict):
                    raise WordgrainError(f"{where}: the record needs a name or a number in the field {name}")
            yield where, text, [str(value).strip() for value in values]


def read_corpora(corpora: list[Path], by: str | None, options: InputOptions) -> dict[str, list[list[str]]]:
    """For each corpus, or each value of the field `by`: its documents, as lines with their newlines.

    In plain text, each line is a document.
    """
    found = defaultdict[str, list[list[str]]](list)
    if by is not None:
        for _, text, (value,) in _labelled(expand(corpora), [by], options):
            found[value].append(_lines(text))
        return dict(sorted(found.items()))
    for name, corpus in zip(short_names(corpora), corpora, strict=True):
        for path in expand([corpus]):
            ending = "\n" if options.format_of(path) == "text" else ""
            found[name] += (_lines(text.removesuffix(ending)) for text in read_texts([path], options))
    return found


def read_parallel(paths: list[Path], options: InputOptions) -> dict[str, dict[str, str]]:
    """Each language's sentences by their ids. An empty one counts as untranslated."""
    found, spellings = defaultdict[str, dict[str, str]](dict), dict[str, str]()
    for where, text, (code, key) in _labelled(paths, ["lang", "id"], options):
        language = spellings.setdefault(code.casefold(), code)  # `EN` and `en` are one language.
        if key in found[language]:
            raise WordgrainError(
                f"{where}: {shown(language)} has the id {shown(key)} twice; give each sentence its own"
            )
        if text.strip():
            found[language][key] = text
    return dict(sorted(found.items()))
