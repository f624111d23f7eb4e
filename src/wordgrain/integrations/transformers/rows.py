"""Truncating, joining and padding a batch by the rules of `tokenizers`, on whole arrays at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.integrations.transformers.conventions import Slot
from wordgrain.jit.memory import I64


def kept_lengths(lengths: I64, room: int, strategy: str) -> I64:
    """How many tokens of each text fit. `lengths` has a row for each sample, and a column for each of its texts."""
    excess = np.maximum(lengths.sum(axis=1) - room, 0)
    if room <= 0:
        return np.zeros_like(lengths)
    if strategy == "longest_first" and lengths.shape[1] == 2:
        shorter = np.minimum(lengths.min(axis=1), room // 2)
        shares = np.stack([shorter, room - shorter], axis=1)
        shares = np.where((lengths[:, 0] > lengths[:, 1])[:, None], shares[:, ::-1], shares)
        return np.where(excess[:, None] > 0, np.minimum(shares, lengths), lengths)
    cut, kept = int(strategy == "only_second"), lengths.copy()
    if excess.any() and (cut >= lengths.shape[1] or (excess >= lengths[:, cut])[excess > 0].any()):
        raise WordgrainError(f"{strategy} cannot make the input fit; raise max_length, or use truncation=True")
    kept[:, min(cut, lengths.shape[1] - 1)] -= excess
    return kept


def _windows(length: int, kept: int, stride: int) -> list[tuple[int, int]]:
    """The tokens that each window skips, and how many it has."""
    if kept == length or not kept:
        return [(0, kept), (0, length)][: 1 + (kept < length)]
    if stride >= kept:
        raise WordgrainError(f"the stride {stride} leaves no step in windows of {kept} tokens; lower it")
    return [(start, min(kept, length - start)) for start in range(0, length - stride, kept - stride)]


def overflowing(lengths: I64, kept: I64, stride: int) -> tuple[I64, I64, I64]:
    """For each row of windows: its sample, and for each text the tokens skipped and kept."""
    rows = []
    for sample, texts in enumerate(np.stack([lengths, kept], axis=2).tolist()):
        first, *others = (_windows(length, size, stride) for length, size in texts)
        own = list(itertools.product(first, *others))
        beside_first = len(own) // len(first)  # The library lists the second text's own overflow last.
        rows += [(sample, row) for row in [own[0], *own[beside_first:], *own[1:beside_first]]]
    spans = np.array([row for _, row in rows], np.int64).reshape(len(rows), -1, 2)
    return np.array([sample for sample, _ in rows]), spans[:, :, 0], spans[:, :, 1]


@dataclass
class Rows:
    """Where each token of the output comes from. `starts` and `sizes` have a column for each text of a row."""

    slots: Sequence[Slot]
    starts: I64
    sizes: I64

    def __post_init__(self) -> None:
        texts = [at for at, slot in enumerate(self.slots) if slot.sequence is not None]
        sizes = np.ones((len(self.sizes), len(self.slots)), np.int64)
        starts = np.zeros_like(sizes)
        sizes[:, texts], starts[:, texts] = self.sizes, self.starts
        self._counts, self.lengths = sizes.ravel(), sizes.sum(axis=1)
        self.widths, self._on_left = self.lengths, False
        self._sources = np.repeat(starts.ravel() - np.cumsum(sizes) + self._counts, self._counts)
        self._sources += np.arange(len(self._sources))
        self._is_special = self.by_slot([slot.sequence is None for slot in self.slots])

    def pad(self, width: int | None, multiple: int | None, on_left: bool) -> None:
        """Pad the rows to a width, or with None to that of the longest, rounded up to a multiple."""
        width = int(self.lengths.max(initial=0)) if width is None else width
        self.widths, self._on_left = np.maximum(self.lengths, width + -width % (multiple or 1)), on_left

    def by_slot(self, values: Sequence[Any]) -> np.ndarray:
        return np.repeat(np.tile(values, len(self.lengths)), self._counts)

    def by_token(self, values: np.ndarray, special: Sequence[Any]) -> np.ndarray:
        """`values` are those of the texts' tokens, and `special` has one for each slot."""
        gathered = values[self._sources] if len(values) else np.zeros((len(self._sources), *values.shape[1:]), int)
        own = [value for value, slot in zip(special, self.slots, strict=True) if slot.sequence is None]
        if own:
            gathered[self._is_special] = np.array(own * len(self.lengths))
        return gathered

    def padded(self, values: np.ndarray, filler: int) -> np.ndarray:
        """All rows end to end, each of its width."""
        if self.widths is self.lengths:
            return values.astype(np.int64, copy=False)
        runs = np.stack([self.lengths, self.widths - self.lengths], axis=1)
        order = slice(None, None, -1 if self._on_left else 1)
        is_token = np.repeat(np.tile([True, False][order], len(runs)), runs[:, order].ravel())
        filled = np.full((len(is_token), *values.shape[1:]), filler, np.int64)
        filled[is_token] = values
        return filled

    def split(self, flat: np.ndarray, as_array: bool) -> Any:
        """One array if that is wanted and the rows are even, or else lists."""
        if len(self.widths) and (self.widths == self.widths[0]).all():
            table = flat.reshape(len(self.widths), self.widths[0], *flat.shape[1:])
            if as_array or flat.ndim == 1:
                return table if as_array else table.tolist()
        items = flat.tolist() if flat.ndim == 1 else list(zip(*flat.T.tolist(), strict=True))
        return [items[start:end] for start, end in itertools.pairwise([0, *np.cumsum(self.widths).tolist()])]
