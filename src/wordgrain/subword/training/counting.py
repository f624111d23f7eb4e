"""Counting the pretokens of a corpus, in memory that follows the number of distinct ones."""

from collections.abc import Iterable, Iterator

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.packed import Packed
from wordgrain.subword.encode.engine import Engine, Job, make_encoder
from wordgrain.subword.encode.planning import Planner
from wordgrain.subword.kernels.state import PART_FLAGS, PART_LENGTH, RECORD, TOKEN_SHIFT, Segmenter
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.text.pipeline import Pipeline

_BATCH_CHARACTERS = 1 << 22
# The kernel numbers a pretoken anew whenever its chunk misses the cache. Past this many, start again.
_RECORD_LIMIT = 1 << 21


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


class _Tally:
    def __init__(self, pipeline: Pipeline) -> None:
        self.engine = Engine(pipeline, make_encoder(pipeline, Segmenter(algorithm=RECORD)))
        self.work = self.engine.only_workspace().work
        self.work.update(record=np.empty(0, np.uint8), record_ends=np.zeros(1, np.int64))
        self.counts = np.zeros(0, np.int64)

    def add(self, numbers: np.ndarray) -> None:
        counts = np.bincount(numbers, minlength=self.work.recorded)
        counts[: len(self.counts)] += self.counts
        self.counts = counts

    def pour_into(self, totals: dict[bytes, int]) -> None:
        ends = self.work.record_ends[: self.work.recorded + 1]
        for pretoken, count in zip(
            Packed(self.work.record[: ends[-1]], ends).as_bytes(), self.counts.tolist(), strict=True
        ):
            totals[pretoken] = totals.get(pretoken, 0) + count


def count_pretokens(pipeline: Pipeline, added: list[AddedToken], texts: Iterable[str]) -> dict[bytes, int]:
    """Pretokens in order of first appearance, as bytes of the pipeline's alphabet. Added tokens are left out."""
    planner, tally, done = Planner(pipeline, added), _Tally(pipeline), 0
    totals: dict[bytes, int] = {}
    for batch in in_batches(texts):
        try:
            plan = planner.plan(batch, 0, False)
            is_token = plan.parts[:, PART_FLAGS] >> TOKEN_SHIFT != 0
            plan.parts[is_token, PART_LENGTH] = plan.parts[is_token, PART_FLAGS] = 0
            tally.add(tally.engine.encode(plan, batch, Job()).ids)
        except TextError as error:
            raise TextError(done + error.index, error.reason) from None
        done += len(batch)
        if tally.work.recorded > _RECORD_LIMIT or tally.work.record_ends[tally.work.recorded] > 64 * _RECORD_LIMIT:
            tally.pour_into(totals)
            tally = _Tally(pipeline)
    tally.pour_into(totals)
    return totals
