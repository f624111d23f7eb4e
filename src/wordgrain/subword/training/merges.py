"""BPE and WordPiece. Both learn by merging the commonest pair, so a smaller vocabulary is the start of a larger one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wordgrain.io.packed import Packed
from wordgrain.jit.memory import F64
from wordgrain.subword.formats.token_lists import wordpiece_model
from wordgrain.subword.kernels.pairs import CELL_SIZE, NOTHING, TOKEN_SHIFT, Learning, next_pair, start_learning
from wordgrain.subword.model.vocabulary import ids_by_piece
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS
from wordgrain.subword.training.counting import Counts

LONGEST_WORD = 1024
# Weights are rounded to multiples of this, so that their sums are exact.
_WEIGHT_STEP = 2.0**-10
_MERGES_A_REPORT = 1024


def _start(words: Packed, weights: F64, size: int, symbols: int) -> Learning:
    """Each merge of two cells brings about two pairs at most. The pages that stay untouched cost nothing."""
    cells = int(words.bounds[-1]) + len(words) + 1
    pairs, steps = 3 * cells + 2, np.maximum(np.round(weights / _WEIGHT_STEP), 1)
    learning = Learning(cells=np.empty(CELL_SIZE * cells, np.int32), weights=steps)
    learning.update(with_right=np.zeros(size, np.int32), with_left=np.zeros(size, np.int32))
    learning.update(tokens=np.empty(pairs, np.int64), counts=np.empty(pairs), queued_counts=np.empty(pairs))
    learning.update(**{name: np.empty(pairs, np.int32) for name in ("list_ends", "listed", "notes", "heap")})
    slots = np.zeros(2 << min(cells, symbols**2).bit_length(), np.int32)
    start_learning(learning, words.text, words.bounds, slots)
    return learning


def learn(
    words: Packed,
    weights: F64,
    tokens: list[str],
    size: int,
    report: Callable[[float], None],
    *,
    marker: str = "",
) -> list[list[str]]:
    """Extend `tokens` to a size, and return the merges. `words` has indexes into it, or NOTHING where none may merge.

    No merge makes a token twice. The right one of a pair loses its `marker`.
    """
    learning, known, merges, token = _start(words, weights, size, len(tokens)), set(tokens), list[list[str]](), NOTHING
    step, address, first = next_pair.raw, learning.address, len(tokens)
    while len(tokens) < size and (pair := step(address, token)) != NOTHING:
        left, right = tokens[pair >> TOKEN_SHIFT], tokens[pair & (1 << TOKEN_SHIFT) - 1]
        joined, token = left + right.removeprefix(marker), NOTHING
        if joined not in known:
            token = len(tokens)
            known.add(joined)
            tokens.append(joined)
            merges.append([left, right])
            if token % _MERGES_A_REPORT == 0:
                report((token - first) / (size - first))
    return merges


def _as_symbols(counts: Counts, alphabet: list[str]) -> Packed:
    numbers = np.array(list(map(alphabet.index, BYTE_SYMBOLS)), np.int32)
    return Packed(numbers[counts.words.text[: counts.words.bounds[-1]]], counts.words.bounds)


def train_bpe(counts: Counts, sizes: list[int], report: Callable[[float], None]) -> list[dict[str, Any]]:
    """The bytes are numbered as `tokenizers` numbers them, which gives just the vocabulary that it learns."""
    counts, tokens = counts.shortened(LONGEST_WORD), sorted(BYTE_SYMBOLS)
    merges = learn(_as_symbols(counts, tokens), counts.counts, tokens, sizes[0], report)
    return [
        {"type": "BPE", "vocab": ids_by_piece(tokens[:size]), "merges": merges[: size - len(BYTE_SYMBOLS)]}
        for size in sizes
    ]


def train_wordpiece(
    counts: Counts, sizes: list[int], marker: str, report: Callable[[float], None]
) -> list[dict[str, Any]]:
    """Every byte is there with and without the marker, so that no text is unknown."""
    counts = counts.shortened(LONGEST_WORD)
    tokens = [before + symbol for before in ("", marker) for symbol in BYTE_SYMBOLS]
    words = _as_symbols(counts, tokens)
    words.text[:] += len(BYTE_SYMBOLS)
    words.text[words.bounds[:-1]] -= len(BYTE_SYMBOLS)
    learn(words, counts.counts, tokens, sizes[0], report, marker=marker)
    return [wordpiece_model(ids_by_piece(tokens[:size]), continuation=marker) for size in sizes]
