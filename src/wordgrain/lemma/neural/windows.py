"""Sentences as the encoder's input: rows of pieces, and the places in them that stand for words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordgrain.jit.memory import I64
from wordgrain.lemma.fast.kernels.state import MAX_WORD
from wordgrain.subword.batch import Batch
from wordgrain.subword.tokenizer import Tokenizer

_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """`words` are those that this row labels, numbered through all the sentences.

    `ends` has a row for each: the places of its first and last piece in `ids`.
    """

    ids: I64
    words: I64
    ends: I64


def encode(tokenizer: Tokenizer, words: Sequence[str], seed: int = 0) -> Batch:
    """Each word's pieces. A huge word is context for the others, and its start will do."""
    clean = [_SURROGATE.sub("\ufffd", word[:MAX_WORD]) for word in words]
    return tokenizer.encode_batch(clean, add_special_tokens=False, seed=seed, threads=1)


def cut(tokenizer: Tokenizer, sentences: Sequence[Sequence[str]], width: int, seed: int = 0) -> list[Window]:
    """Rows of at most `width` ids. Each word is labelled by exactly one, unless it has no pieces at all."""
    batch = encode(tokenizer, [word for sentence in sentences for word in sentence], seed)
    before, after = (np.array(side, np.int64) for side in tokenizer.vocabulary.template)
    windows, first = [], 0
    for sentence in sentences:
        starts = batch.starts[first : first + len(sentence) + 1]
        spelled = np.flatnonzero(np.diff(starts))
        firsts, lasts = starts[spelled], starts[spelled + 1] - 1
        for low, high, core in _spans(int(starts[0]), int(starts[-1]), width - len(before) - len(after)):
            own = slice(*np.searchsorted(firsts, core))
            if own.start < own.stop:
                ends = np.stack([firsts[own], np.minimum(lasts[own], high - 1)], axis=1) - low + len(before)
                windows.append(Window(np.concatenate([before, batch.ids[low:high], after]), first + spelled[own], ends))
        first += len(sentence)
    return windows


def _spans(start: int, end: int, room: int) -> Iterator[tuple[int, int, tuple[int, int]]]:
    """Overlapping spans of pieces, each with a core that has context on both sides. The cores tile the whole."""
    margin, done = room // 4, start
    while done < end:
        low = max(start, min(done - margin, end - room))
        high = min(end, low + room)
        core = done, end if high == end else high - margin
        yield low, high, core
        done = core[1]


def by_length(windows: Sequence[Window], pieces: int) -> Iterator[list[Window]]:
    """Batches of like lengths, of about `pieces` ids each when padded."""
    batch: list[Window] = []
    for window in sorted(windows, key=lambda window: len(window.ids)):
        if batch and (len(batch) + 1) * len(window.ids) > pieces:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch
