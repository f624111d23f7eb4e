"""Cutting raw text into sentences and words, by a model's conventions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordgrain.lemma.text.kernels import driver, state
from wordgrain.lemma.text.kernels.runs import LONG_RUN
from wordgrain.lemma.text.texts import Texts
from wordgrain.lemma.text.words import WordTable, longer

WORDS_AT_ONCE = 1 << 18  # Between passages a thread waits for the interpreter's lock, so they are long.
# Past either of these, the table of words starts afresh.
MOST_WORDS, _MOST_BYTES = 300_000, 1 << 24
_FIRST_PIECES, _RUNS_AHEAD = 1 << 14, 32
THE_END = 1 << 62
_COLUMNS = {"starts": np.int64, "ends": np.int64, "marks": np.uint16, "confidences": np.float32, "seen": np.int8}
_COLUMNS |= dict.fromkeys(["forms", "lemmas", "bundles"], np.int32)


class Token(NamedTuple):
    form: str
    start: int
    end: int


class Splitter:
    """For one thread at a time. It remembers how it has cut each run of text."""

    def __init__(self, knowledge: state.Knowledge, rules: state.Rules, *, finds_sentences: bool = True) -> None:
        self.passage = state.Passage(**{name: np.empty(WORDS_AT_ONCE, kind) for name, kind in _COLUMNS.items()})
        room = state.LONGEST_TOKEN + 2
        self.struct = state.Splitter(
            knowledge=knowledge,
            rules=rules,
            passage=self.passage,
            finds_sentences=finds_sentences,
            runs_ahead=np.empty(2 * _RUNS_AHEAD, np.int64),
            folded=np.empty(room, np.uint32),
            places=np.empty(room, np.int64),
            other=np.empty(room, np.uint32),
            draft=np.empty(4 * room + state.PADDING, np.uint8),
            joined=np.empty(2 * LONG_RUN + state.PADDING, np.uint8),
            features=np.empty(state.FEATURES, np.int32),
        )
        self._kernel = driver.split_texts.raw
        self._forget()

    def _forget(self) -> None:
        self.words = WordTable(self.struct.knowledge.characters)
        self.struct.update(words=self.words.struct, pieces=np.zeros(_FIRST_PIECES, np.int32), pieces_used=0)

    def _make_room(self) -> None:
        own = self.struct
        if self.words.struct.is_short and 2 * own.pieces_used > len(own.pieces):
            own.pieces, self.words.struct.is_short = longer(own.pieces, 4 * len(own.pieces)), False
        if self.words.struct.is_short:
            self.words.make_room()

    @property
    def is_large(self) -> bool:
        words = self.words.struct
        return words.keys_used > 2 * MOST_WORDS or words.count > MOST_WORDS or words.bounds[words.count] > _MOST_BYTES

    def passages(self, texts: Texts) -> Iterator[int]:
        """Fill `passage` with whole sentences again and again, and give the place up to which the texts are done."""
        own = self.struct
        own.text_number = own.at = 0
        while not self._kernel(own.address, texts.utf8, texts.bounds):
            self._make_room()
            if self.passage.count:
                yield own.at
                if self.is_large:
                    self._forget()
        yield THE_END
        if self.is_large:
            self._forget()
