"""The candidate tokens that training starts from: the common substrings of a corpus's words."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed, code_points, concatenate, gather, pack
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


def _parts_of_characters(tokens: Packed, totals: F64) -> dict[bytes, float]:
    """For tokens of one character, perhaps after a space: all but the last byte or two, and the last two."""
    parts = defaultdict[bytes, float](float)
    for token, total in zip(tokens.as_bytes(), totals.tolist(), strict=True):
        if not token.isascii() and len(token.decode().removeprefix(" ")) == 1:
            for part in dict.fromkeys([token[:-1], token[:-2], token[-2:]]):
                parts[part] += total
    return {part: total for part, total in parts.items() if len(part) > 1 and not _is_text(part)}


def _is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def character_substrings(
    words: Packed, weights: F64, longest: int, least: float, *, with_parts: bool = False
) -> tuple[Packed, F64]:
    """All 256 bytes, then every character, and the strings of up to `longest` whose occurrences weigh `least` or more.

    Also the weight of each. `with_parts` adds parts of characters, for those that will get no token of their own.
    """
    text = words.text[: words.bounds[-1]]
    starts = np.flatnonzero(np.r_[text & 0xC0 != 0x80, True])  # of each character
    owners = np.searchsorted(words.bounds, starts[:-1], "right") - 1
    left, own_weights = np.searchsorted(starts, words.bounds[1:])[owners] - np.arange(len(owners)), weights[owners]
    symbols = _numbered(code_points(str(text.data, "utf-8")).astype(np.int64))[0]
    places, numbers, kinds = np.arange(len(symbols)), np.zeros(len(symbols), np.int64), int(symbols.max(initial=0)) + 1
    levels: list[tuple[Packed, F64]] = []
    for length in range(1, longest + 1):
        fits = left[places] >= length
        places = places[fits]
        numbers, firsts = _numbered(numbers[fits] * kinds + symbols[places + length - 1])
        totals = np.bincount(numbers, own_weights[places])
        is_common = totals >= (least if length > 1 else 0)
        first, past = starts[places[firsts]], starts[places[firsts] + length]
        is_new = is_common & (past - first > 1)
        levels.append((gather(text, first[is_new], (past - first)[is_new]), totals[is_new]))
        stays = is_common[numbers]
        places, numbers = places[stays], (np.cumsum(is_common) - 1)[numbers[stays]]
    singles = np.bincount(text, np.repeat(weights, words.lengths), 256) * (np.arange(256) < 0x80)
    levels.insert(0, (pack([bytes([byte]) for byte in range(256)]), singles))
    if with_parts:
        parts = _parts_of_characters(concatenate([levels[1][0], levels[2][0]]), np.r_[levels[1][1], levels[2][1]])
        levels.append((pack(list(parts)), np.array(list(parts.values()), np.float64)))
    return concatenate([tokens for tokens, _ in levels]), np.concatenate([totals for _, totals in levels])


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
