"""Cutting text so that each piece, encoded on its own, stays within a number of tokens.

A piece's tokens are not always those that it has inside the text. So the text's offsets only suggest where to cut,
and each piece is then counted.
"""

import bisect
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.packed import code_points
from wordgrain.jit.memory import U32, Bytes
from wordgrain.subword.encode.surrogates import pair_starts, with_pairs_joined
from wordgrain.subword.kernels.boundaries import MARKS, best_boundary
from wordgrain.subword.text.unicode_tables import character_classes

# Cutting a text within a word changes the tokens near the cut. The count is taken to fall by fewer than this.
_SLACK = 8
# Within one token, only so many characters are tried as the end. An unknown token can cover any number.
_TRIES_IN_A_TOKEN = 128
# So many characters are encoded for each token that is wanted, at first; and so many more, for a word that is cut.
_CHARACTERS_A_TOKEN, _LONG_WORD = 6, 256
_WORD_END = re.compile(r"(?s).*[^\s] ")
_WORD_START = re.compile(r"(?<=\s)\S|(?<=[。！？，、])")


class Chunk(NamedTuple):
    """`text` is `original[start:end]`, and `tokens` the number of ids that it gives on its own."""

    text: str
    start: int
    end: int
    tokens: int


class Budget:
    """`count` and `token_starts` leave the template out, which has `template_size` tokens."""

    def __init__(
        self, count: Callable[[str], int], token_starts: Callable[[str], U32], size: int, template_size: int
    ) -> None:
        if not isinstance(size, int | np.integer) or size <= template_size:
            reason = ", as the template has so many tokens" * bool(template_size)
            raise WordgrainError(f"the budget is {shown(size)}; give a whole number above {template_size}{reason}")
        self.count, self._token_starts = count, token_starts
        self.size, self.template_size, self.room = int(size), template_size, int(size) - template_size

    def token_starts(self, text: str) -> Sequence[int]:
        """Where each token starts, and last where the text ends. A view gives plain numbers faster than an array."""
        return self._token_starts(text).data

    def too_small(self, character: str, at: int) -> WordgrainError:
        needed = self.count(character) + self.template_size
        return WordgrainError(
            f"the budget of {self.size} is too small for {shown(character)} at {at}, which needs {needed}; raise it"
        )


def _possible_ends(starts: Sequence[int], last: int) -> Iterator[int]:
    """The positions from the start of token `last`, or from the text's end, back to 1."""
    past = starts[min(last, len(starts) - 1)] + 1
    for token in range(min(last, len(starts) - 1) - 1, -2, -1):
        start = starts[token] + 1 if token >= 0 else 1
        if start < past:
            yield past - 1
            yield from range(min(past - 2, start + _TRIES_IN_A_TOKEN), start - 1, -1)
            past = start


def _longest_start(budget: Budget, text: str, start: int) -> int:
    """The end of the longest piece from `start` that fits. It is `start` if not one character does."""
    room, size = budget.room, _CHARACTERS_A_TOKEN * (budget.room + _SLACK)
    while start + size < len(text) and budget.count(text[start : start + size]) <= room + 2 * _SLACK:
        size *= 2
    window = text[start : start + size + _LONG_WORD]
    if start + len(window) == len(text) and budget.count(window) <= room:
        return len(text)
    starts = budget.token_starts(window)
    # The tokens before a word's end do not depend on what follows, so a try counts only from near there.
    near = starts[max(room - 2 * _SLACK, 0)]
    settled = (word_end.end() - 1) if (word_end := _WORD_END.match(window, 0, near)) else 0
    anchor = (word_end.end() - 1) if (word_end := _WORD_END.match(window, 0, settled)) else 0
    before = budget.count(window[:settled]) - budget.count(window[anchor:settled])
    for end in _possible_ends(starts, room + _SLACK):
        may_fit = end < settled or before + budget.count(window[anchor:end]) <= room
        if may_fit and budget.count(window[:end]) <= room:
            return start + end
    return start


def _readable(text: str) -> tuple[str, Callable[[int], int]]:
    """The text with each pair of surrogates as one character, and a map from its positions to the given text's."""
    if not isinstance(text, str):
        raise WordgrainError(f"{shown(text)} is not a string")
    try:
        if not text.isascii():
            text.encode("utf-32")
    except UnicodeEncodeError:
        joined_at = [start - earlier for earlier, start in enumerate(pair_starts(text))]
        try:
            return with_pairs_joined(0, text), lambda at: at + bisect.bisect_left(joined_at, at)
        except TextError as error:
            raise WordgrainError(error.reason) from None
    return text, int


def truncate(budget: Budget, given: str) -> str:
    text, position = _readable(given)
    if (end := _longest_start(budget, text, 0)) == 0 and text:
        raise budget.too_small(text[0], 0)
    return given[: position(end)]


@functools.cache
def _mark_table() -> Bytes:
    table = np.zeros(max(map(ord, "".join(MARKS.values()))) + 2, np.uint8)
    for mark, characters in MARKS.items():
        table[code_points(characters)] = mark
    return table


def _character_ends(text: str, start: int, stop: int) -> Iterator[int]:
    """A letter with its marks, or a sequence of emoji, is one character to the reader."""
    import regex

    return (found.end() for found in regex.finditer(r"\X", text, pos=start, endpos=stop))


class _Cutter:
    def __init__(self, budget: Budget, text: str, overlap: int) -> None:
        self._budget, self._text, self._overlap = budget, text, overlap
        self._starts = budget.token_starts(text)
        self._boundary = functools.partial(best_boundary.raw, character_classes(), _mark_table(), code_points(text))
        # A chunk has at least half of the budget, and at least half of what an overlap leaves is new.
        half, past_overlap = (budget.size + 1) // 2 - budget.template_size, (budget.room + overlap + 1) // 2
        self._least = max(half, past_overlap if overlap else 1)

    def _best_end(self, start: int, done: int) -> tuple[int, int]:
        """The end of a chunk that reaches past `done`, and its tokens. The end is `start` if none fits."""
        budget, text, starts, room = self._budget, self._text, self._starts, self._budget.room
        first, last = (bisect.bisect_right(starts, start) or 1) - 1, len(starts) - 1
        floor, limit = max(starts[min(first + self._least - 1, last)], done + 1), starts[min(first + room, last)]
        for _ in range(2 * _SLACK):
            end = limit if limit == len(text) else self._boundary(floor, limit)
            end = end or max((at for at in _character_ends(text, start, limit + 2) if at <= limit), default=0)
            if end < floor:
                break
            if (tokens := budget.count(text[start:end])) > room:
                limit = min(end - 1, starts[max(bisect.bisect_left(starts, end) - (tokens - room), 0)])
            elif tokens >= self._least or end == len(text):
                return end, tokens
            else:
                floor = end + 1
        end = _longest_start(budget, text, start)
        return end, budget.count(text[start:end])

    def _overlapping_start(self, start: int, end: int) -> int:
        """Where the chunk after this one starts: at a word if it can, or else at a character."""
        text, last = self._text, bisect.bisect_left(self._starts, end)
        at = max(self._starts[max(last - self._overlap, 0)], start + 1)
        while at < end:
            word = _WORD_START.search(text, at, end)
            at = word.start() if word else next(_character_ends(text, at - 1, end))
            if self._budget.count(text[at:end]) <= self._overlap:
                return at
            at += 1
        return end

    def chunks(self) -> Iterator[tuple[int, int, int]]:
        """The start, the end and the tokens of each."""
        start = done = 0
        while done < len(self._text):
            end, tokens = self._best_end(start, done)
            if end > done:
                yield start, end, tokens
                start, done = self._overlapping_start(start, end) if self._overlap else end, end
            elif start < done:  # The overlap leaves no room for the next character.
                start = done
            else:
                raise self._budget.too_small(self._text[start], start)


def chunks(budget: Budget, given: str, overlap: int) -> list[Chunk]:
    text, position = _readable(given)
    if not isinstance(overlap, int | np.integer) or not 0 <= overlap < budget.room:
        raise WordgrainError(f"the overlap is {shown(overlap)}; give a whole number from 0 to {budget.room - 1}")
    if len(text) <= _CHARACTERS_A_TOKEN * budget.room and (tokens := budget.count(text)) <= budget.room:
        return [Chunk(given, 0, len(given), tokens + budget.template_size)] if text else []
    found = _Cutter(budget, text, int(overlap)).chunks()
    if text is not given:
        found = ((position(start), position(end), tokens) for start, end, tokens in found)
    return [Chunk(given[start:end], start, end, tokens + budget.template_size) for start, end, tokens in found]
