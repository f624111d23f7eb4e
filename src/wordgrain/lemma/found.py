"""All that was found in some raw texts, as columns with an entry for each word."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordgrain.jit.memory import F32, I8, I64, U16
from wordgrain.lemma.ranking import NOT_RECORDED, Tags
from wordgrain.lemma.reading import Depth, Reader, Readers
from wordgrain.lemma.text.kernels.state import STARTS_SENTENCE
from wordgrain.lemma.text.texts import Texts

_ARRAYS = "starts", "ends", "marks", "confidences", "seen", "bundles"


def _between[Item](column: list[Item], bounds: list[int]) -> list[list[Item]]:
    return [column[start:end] for start, end in itertools.pairwise(bounds)]


@dataclass
class Found:
    """Places count the bytes of `texts`. The columns from `lemmas` on hold only what the depth has asked for."""

    texts: Texts
    forms: list[str]
    starts: I64
    ends: I64
    marks: U16
    lemmas: list[str]
    confidences: F32
    seen: I8
    tags: list[Tags]

    def sentence_bounds(self) -> list[int]:
        """The first word of each sentence, and then the number of words."""
        return [*np.flatnonzero(self.marks & STARTS_SENTENCE).tolist(), len(self.forms)]

    def sentence_numbers(self) -> list[int]:
        return (np.cumsum(self.marks & STARTS_SENTENCE, dtype=np.int64) - 1).tolist()

    def row_numbers(self) -> I64:
        return np.searchsorted(self.texts.rows, self.starts, "right") - 1

    def by_sentence[Item](self, column: list[Item]) -> list[list[Item]]:
        return _between(column, self.sentence_bounds())

    def by_row[Item](self, column: list[Item]) -> list[list[Item]]:
        return _between(column, np.searchsorted(self.starts, self.texts.rows).tolist())

    def spans(self) -> tuple[list[int], list[int]]:
        """The starts and the ends in code points."""
        starts, ends = self.texts.in_characters(np.array([self.starts, self.ends])).tolist()
        return starts, ends

    def were_seen(self) -> Sequence[bool | None]:
        is_unknown = len(self.seen) and self.seen[0] == NOT_RECORDED
        return [None] * len(self.seen) if is_unknown else self.seen.astype(bool).tolist()


def find_words(readers: Readers, texts: Texts, depth: Depth, threads: int | None = 1) -> Found:
    def job(reader: Reader, share: Texts) -> list[tuple[list[str], list[str], list[np.ndarray]]]:
        parts = []
        for _ in reader.read(share, depth):
            spell = reader.words.strings().__getitem__
            forms = list(map(spell, reader.column("forms").tolist()))
            lemmas = list(map(spell, reader.column("lemmas").tolist())) if depth else []
            parts.append((forms, lemmas, [reader.column(name).copy() for name in _ARRAYS]))
        return parts

    parts = [part for share in readers.run_shared(job, texts, threads) for part in share]
    forms, lemmas, arrays = parts[0]
    if len(parts) > 1:
        forms, lemmas = [form for part in parts for form in part[0]], [lemma for part in parts for lemma in part[1]]
        arrays = list(map(np.concatenate, zip(*(part[2] for part in parts), strict=True)))
    starts, ends, marks, confidences, seen, bundles = arrays
    tags = list(map(readers.engine.bundles.__getitem__, bundles.tolist())) if depth == Depth.TAGS else []
    return Found(texts, forms, starts, ends, marks, lemmas, confidences, seen, tags)
