"""A compiled lexicon with its frequency list: the arrays that a model stores, and ways to look into them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed, pack_code_points
from wordgrain.jit.memory import I32, I64, U16, U32
from wordgrain.lemma.lexicon.kernels import automaton, preparing, state, words
from wordgrain.lemma.tags import NO_TAG

MAX_ENTRIES = 50_000_000
LETTERS = 1 << 16  # A form with a character past these is left out.
# How much likelier a form is to be sampled with each level of frequency. Text has 3.2 times as many of it.
_SAMPLING_GROWTH = 1.9


class Reading(NamedTuple):
    lemma: str  # in lower case
    upos: int
    is_capital: bool
    tag: int  # stands for the source's own tags


@dataclass(kw_only=True)
class CompiledLexicon:
    """See `kernels.state.Lexicon`. By default it is empty."""

    letters: U16 = field(default_factory=lambda: np.zeros(0, np.uint16))
    arcs: I64 = field(default_factory=lambda: np.zeros(0, np.int64))
    readings: I32 = field(default_factory=lambda: np.zeros((0, state.READING_SIZE), np.int32))
    added: U32 = field(default_factory=lambda: np.zeros(0, np.uint32))
    tags: I64 = field(default_factory=lambda: np.zeros((0, state.TAG_SIZE), np.int64))
    words: U32 = field(default_factory=lambda: np.zeros(0, np.uint32))

    def __bool__(self) -> bool:
        return bool(len(self.arcs) or len(self.words))

    def struct(self) -> state.Lexicon:
        """The root is the state that was stored last."""
        ends = np.flatnonzero(self.arcs[-automaton.LABELS - 1 : -1] & automaton.LAST_ARC)
        root = max(len(self.arcs) - automaton.LABELS - 1, 0) + (int(ends[-1]) + 1 if len(ends) else 0)
        return state.Lexicon(**{name: getattr(self, name) for name in self.__dataclass_fields__}, root=root)

    def is_sound(self) -> bool:
        """Whether no kernel can go out of bounds, or run forever."""
        values, is_end = self.arcs >> automaton.VALUE_SHIFT, self.arcs & automaton.LABEL_MASK == automaton.END
        limits = np.where(is_end, len(self.readings) - 1, np.arange(len(values)))
        readings, shapes = self.readings.astype(np.int64), (self.readings.shape[1:], self.tags.shape[1:])
        return bool(
            shapes == ((state.READING_SIZE,), (state.TAG_SIZE,))
            and len(self.letters) == (LETTERS if len(self.arcs) else 0)
            and ((~is_end <= values) & (values <= limits)).all()
            and (self.arcs[-1:] & automaton.LAST_ARC).all()
            and (readings >= 0).all()
            and readings[-1:, state.IS_LAST].all()
            and (readings[:, state.ADDED_LENGTH] <= state.LONGEST_FORM).all()
            and (readings[:, state.ADDED_AT] + readings[:, state.ADDED_LENGTH] <= len(self.added)).all()
            and (readings[:, state.TAG] < len(self.tags)).all()
            and (self.tags[:, state.TAG_UPOS].astype(np.uint64) <= NO_TAG).all()
            and ((self.added < 0xD800) | ((self.added > 0xDFFF) & (self.added < LETTERS))).all()
            and (len(self.words) == 0 or not self.words.all())
        )

    @functools.cached_property
    def _added_text(self) -> str:
        return self.added.tobytes().decode("utf-32-le")

    def _readings_from(self, form: str, first: int) -> Iterator[Reading]:
        for start, end, added_at, length, tag, is_last in self.readings[first : first + state.MOST_READINGS].tolist():
            lemma = form[start : len(form) - end] + self._added_text[added_at : added_at + length]
            yield Reading(lemma, int(self.tags[tag, state.TAG_UPOS]), bool(self.tags[tag, state.TAG_IS_CAPITAL]), tag)
            if is_last:
                return

    def readings_of(self, forms: Sequence[str]) -> list[list[Reading]]:
        """The forms must be in lower case, with the model's plain spelling."""
        found, packed = np.full(len(forms), state.NOT_LISTED), pack_code_points(forms)
        if len(self.arcs):
            automaton.find_all_readings(self.struct(), packed.text, packed.bounds, found)
        return [
            [] if first == state.NOT_LISTED else list(self._readings_from(form, first))
            for form, first in zip(forms, found.tolist(), strict=True)
        ]

    def lemma_levels(self, lemmas: Sequence[str]) -> I64:
        """Twice the Zipf frequency of each lemma, over all its forms."""
        found, packed = np.zeros(len(lemmas), np.int64), pack_code_points(lemmas)
        words.find_all_facts(self.words, packed.text, packed.bounds, found)
        return found >> words.LEMMA_LEVEL_SHIFT & words.LEVELS - 1

    def sample(self, count: int, seed: int) -> list[str]:
        """About this many distinct forms. Common ones are likelier, though less so than in text."""
        if not len(self.arcs):
            return []
        depth = 3 * state.LONGEST_FORM + 2
        sample = preparing.Sample(
            chances=np.zeros(words.LEVELS),
            seen=np.zeros(words.LEVELS, np.int64),
            alphabet=np.r_[0, np.flatnonzero(self.letters)].astype(np.uint32),
            path=np.zeros(depth, np.int64),
            labels=np.zeros(depth, np.int64),
            form=np.zeros(depth, np.uint32),
            text=np.empty(2 * count * state.LONGEST_FORM, np.uint32),
            bounds=np.zeros(2 * count + 1, np.int64),
        )
        preparing.sample_forms(self.struct(), sample, seed, MAX_ENTRIES)
        tried = np.minimum(np.geomspace(1e-9, 1, 400)[:, None] * _SAMPLING_GROWTH ** np.arange(words.LEVELS), 1)
        sample.chances = tried[np.abs(tried @ sample.seen - count).argmin()]
        preparing.sample_forms(self.struct(), sample, seed, MAX_ENTRIES)
        return list(Packed(sample.text, sample.bounds[: sample.count + 1]))
