"""The candidate tokens that Unigram training starts from: the common substrings of a corpus's words."""

from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed, gather
from wordgrain.jit.memory import F64, I64

LONGEST_TOKEN = 16
_MOST_CANDIDATES = 1_000_000


class _Level(NamedTuple):
    """The distinct substrings of one length."""

    starts: I64  # of the first occurrence
    occurrences: I64
    weights: np.ndarray
    is_wanted: np.ndarray


def _numbered(keys: I64) -> tuple[I64, I64]:
    """Each key's rank among the distinct keys, and where each of those occurs first."""
    bits = len(keys).bit_length()
    ordered = np.sort(keys << bits | np.arange(len(keys)))
    order, is_new = ordered & (1 << bits) - 1, np.diff(ordered >> bits, prepend=-1) != 0
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(is_new) - 1
    return numbers, order[is_new]


def _levels(words: Packed, weights: F64, repeats: np.ndarray) -> list[_Level]:
    """Each round extends by one byte the substrings that are still common."""
    lengths, places = words.lengths, np.arange(words.bounds[-1])
    owners, numbers = np.repeat(np.arange(len(lengths)), lengths), words.text[places].astype(np.int64)
    levels: list[_Level] = []
    for length in range(2, LONGEST_TOKEN + 1):
        number_at = np.empty(words.bounds[-1], np.int64)
        number_at[places] = numbers
        fits = places + length <= words.bounds[1:][owners]
        places, owners = places[fits], owners[fits]
        numbers, firsts = _numbered(numbers[fits] << 8 | words.text[places + length - 1])
        starts, occurrences = places[firsts], np.bincount(numbers)
        is_common = (occurrences > 1) | repeats[owners[firsts]]
        for shorter in (number_at[starts[is_common] + side] for side in (0, 1) if levels):
            levels[-1].is_wanted[shorter[levels[-1].occurrences[shorter] == occurrences[is_common]]] = False
        levels.append(_Level(starts, occurrences, np.bincount(numbers, weights[owners]), is_common.copy()))
        stays = is_common[numbers]
        places, owners, numbers = places[stays], owners[stays], numbers[stays]
    return levels


def common_substrings(words: Packed, weights: F64, repeats: np.ndarray) -> tuple[Packed, F64]:
    """All 256 bytes, then substrings that occur twice or more, with the summed weights of their occurrences.

    `repeats` says which words occur twice themselves. A substring is left out where a longer one has all its
    occurrences.
    """
    levels = _levels(words, weights, repeats)
    starts = np.concatenate([level.starts[level.is_wanted] for level in levels])
    totals = np.concatenate([level.weights[level.is_wanted] for level in levels])
    sizes = np.repeat(np.arange(2, LONGEST_TOKEN + 1), [level.is_wanted.sum() for level in levels])
    best = np.argsort(-totals * sizes, kind="stable")[:_MOST_CANDIDATES]
    singles = np.bincount(words.text[: words.bounds[-1]], np.repeat(weights, words.lengths), 256)
    text = np.concatenate([np.arange(256, dtype=np.uint8), words.text])
    tokens = gather(text, np.r_[np.arange(256), starts[best] + 256], np.r_[np.ones(256, np.int64), sizes[best]])
    return tokens, np.r_[singles, totals[best]]
