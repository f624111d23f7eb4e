"""Counting the pretokens of a corpus, in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.packed import Packed, gather, pack
from wordgrain.jit.memory import F64, I64
from wordgrain.subword.encode.engine import Engine, Job, make_encoder
from wordgrain.subword.encode.planning import Planner
from wordgrain.subword.encode.surrogates import SurrogateError, with_pairs_joined
from wordgrain.subword.encode.workspace import new_record
from wordgrain.subword.kernels.recording import add_counts
from wordgrain.subword.kernels.state import PART_FLAGS, PART_LENGTH, RECORD, TOKEN_SHIFT, Segmenter
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.text.alphabet import Alphabet, unspell
from wordgrain.subword.text.pipeline import Pipeline

_BATCH_CHARACTERS = 1 << 20
# Once the distinct pretokens have this many bytes, the rarest are forgotten, down to half of it.
_MOST_BYTES = 1 << 26
_OVERHEAD = 8  # bytes that each pretoken counts for beside its own, so that very short ones are bounded too


class Counts(NamedTuple):
    """Distinct pretokens, as bytes of the pipeline's alphabet, and how often each occurs."""

    words: Packed
    counts: F64

    def select(self, indexes: I64) -> Counts:
        return Counts(self.words.select(indexes), self.counts[indexes])

    def unspelled(self) -> Counts:
        """As bytes, where the library's pretokenizer has written a symbol for each."""
        return Counts(unspell(list(self.words), Alphabet.BYTES)[0], self.counts)

    def commonest(self, size: int) -> Counts:
        """As many as have so many bytes. Among equally common ones, no part of the corpus is favoured."""
        sizes = self.words.lengths + _OVERHEAD
        if sizes.sum() <= size:
            return self
        shuffled = np.random.default_rng(0).permutation(len(sizes))
        order = shuffled[np.argsort(-self.counts[shuffled], kind="stable")]
        order = order[sizes[order] <= size // 8]
        return self.select(np.sort(order[np.cumsum(sizes[order]) <= size]))

    def shortened(self, longest: int) -> Counts:
        """A longer pretoken is noise, such as base 64, and only its start is learned from. No character is cut."""
        starts, lengths = self.words.bounds[:-1], self.words.lengths
        if lengths.max(initial=0) <= longest:
            return self
        cut = np.minimum(lengths, longest)
        while (is_inside := (cut < lengths) & (self.words.text[starts + cut] & 0xC0 == 0x80)).any():
            cut -= is_inside
        return Counts(gather(self.words.text, starts, cut), self.counts)


def in_batches(texts: Iterable[str], characters: int = _BATCH_CHARACTERS) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        if not isinstance(text, str):
            raise WordgrainError(f"{shown(text)} is not a string")
        batch.append(text)
        size += len(text) + 16
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Tally:
    """Added tokens are left out."""

    def __init__(self, pipeline: Pipeline, added: list[AddedToken]) -> None:
        self._pipeline, self._planner = pipeline, Planner(pipeline, added)
        self._pretokens, self._weight = 0, 0.0
        self._start_with(Counts(pack([]), np.zeros(0)))

    def _start_with(self, known: Counts) -> None:
        """The engine's cache holds numbers, so it must start afresh whenever they change."""
        self._engine = Engine(self._pipeline, make_encoder(self._pipeline, Segmenter(algorithm=RECORD)))
        self._work = self._engine.only_workspace().work
        self._work.record, self._counts = new_record(known.words, 0), known.counts.copy()

    def _add_batch(self, texts: list[str], weight: float) -> None:
        plan = self._planner.plan(texts, 0, False)
        is_token = plan.parts[:, PART_FLAGS] >> TOKEN_SHIFT != 0
        plan.parts[is_token, PART_LENGTH] = plan.parts[is_token, PART_FLAGS] = 0
        numbers, record = self._engine.encode(plan, texts, Job()).ids, self._work.record
        if record.count > len(self._counts):
            self._counts = np.r_[self._counts, np.zeros(2 * record.count - len(self._counts))]
        add_counts(numbers, weight, self._counts)
        self._pretokens, self._weight = self._pretokens + len(numbers), self._weight + weight * len(numbers)
        if record.ends[record.count] + _OVERHEAD * record.count > _MOST_BYTES:
            self._start_with(self.result().commonest(_MOST_BYTES // 2))

    def add(self, texts: Iterable[str], weight: float = 1.0) -> None:
        done = 0
        for batch in in_batches(texts):
            try:
                try:
                    self._add_batch(batch, weight)
                except SurrogateError:
                    self._start_with(self.result())
                    self._add_batch([with_pairs_joined(index, text) for index, text in enumerate(batch)], weight)
            except TextError as error:
                raise TextError(done + error.index, error.reason) from None
            done += len(batch)

    @property
    def mean_weight(self) -> float:
        return self._weight / self._pretokens

    def result(self) -> Counts:
        record = self._work.record
        counted = min(record.count, len(self._counts))
        found = Counts(Packed(record.text, record.ends[: counted + 1]), self._counts[:counted])
        return found if found.counts.all() else found.select(np.flatnonzero(found.counts))


def count_pretokens(pipeline: Pipeline, added: list[AddedToken], texts: Iterable[str]) -> Counts:
    tally = Tally(pipeline, added)
    tally.add(texts)
    return tally.result()
