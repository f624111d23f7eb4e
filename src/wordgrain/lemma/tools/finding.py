"""A concordance: each form of a lemma, in its context."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordgrain.io.unicode import composed
from wordgrain.lemma.found import find_words
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.ranking import Tags
from wordgrain.lemma.reading import Depth
from wordgrain.lemma.tools.batches import Batch

_LONGEST_CHARACTER = 4  # bytes


class Hit(NamedTuple):
    file: str
    line: int
    left: str
    form: str
    right: str


@dataclass
class Finding:
    """Case is ignored. The context has at most `width` characters on each side, from the word's own paragraph."""

    lemmatizer: Lemmatizer
    lemma: str
    upos: Collection[str]
    width: int

    def _matches(self, lemmas: list[str], tags: Sequence[Tags]) -> list[int]:
        wanted = composed(self.lemma).lower()
        spellings = {lemma for lemma in set(lemmas) if lemma.lower() == wanted}
        found = itertools.compress(itertools.count(), map(spellings.__contains__, lemmas))
        return [at for at in found if not self.upos or tags[at][0] in self.upos]

    def _hit(self, batch: Batch, line: int, before: str, form: str, after: str) -> Hit:
        """A word that the width would cut is left out."""
        before, after = " ".join(before.split()), " ".join(after.split())
        if len(before) > self.width:
            before = before[-self.width - 1 :].partition(" ")[2]
        if len(after) > self.width:
            after = after[: self.width + 1].rpartition(" ")[0]
        return Hit(str(batch.records.path), line, before, form, after)

    def _in_treebank(self, batch: Batch) -> Iterator[Hit]:
        guesses, tags = self.lemmatizer.tag(batch.sentences(), batch.given_tags(self.lemmatizer))
        places = [(one, at) for one in batch.records.originals for at in range(len(one.forms))]
        for sentence, at in map(places.__getitem__, self._matches(guesses.lemmas, tags)):
            before, after = sentence.forms[max(at - self.width, 0) : at], sentence.forms[at + 1 : at + 1 + self.width]
            line = sentence.line + sentence.word_lines[at]
            yield self._hit(batch, line, " ".join(before), sentence.forms[at], " ".join(after))

    def hits(self, batch: Batch, threads: int | None) -> list[Hit]:
        """It may run on any thread."""
        if (texts := batch.texts) is None:
            return list(self._in_treebank(batch))
        found = find_words(self.lemmatizer._readers, texts, Depth.TAGS if self.upos else Depth.LEMMAS, threads)
        matches, utf8, reach = (
            self._matches(found.lemmas, found.tags),
            memoryview(texts.utf8),
            _LONGEST_CHARACTER * (self.width + 1),
        )
        starts, rows = found.starts[matches], found.row_numbers()[matches]
        lines = np.array([batch.records.lines[row] for row in rows.tolist()], np.int64)
        if batch.records.kind == "text":  # A record of plain text may have several lines.
            newlines = np.flatnonzero(np.frombuffer(utf8, np.uint8) == ord("\n"))
            lines += newlines.searchsorted(starts) - newlines.searchsorted(texts.rows[rows])
        hits = []
        for at, start, line in zip(matches, starts.tolist(), lines.tolist(), strict=True):
            end, text = int(found.ends[at]), int(texts.bounds.searchsorted(start, "right"))
            before = str(utf8[max(start - reach, texts.bounds[text - 1]) : start], "utf-8", "ignore")
            after = str(utf8[end : min(end + reach, texts.bounds[text])], "utf-8", "ignore")
            written = texts.decoded(start, end)  # of a contraction, all its words
            hits.append(self._hit(batch, line, before, found.forms[at] if "\n" in written else written, after))
        return hits
