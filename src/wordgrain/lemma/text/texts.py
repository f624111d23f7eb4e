"""Raw texts as the splitter reads them: UTF-8, end to end."""

import bisect
from collections.abc import Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.packed import Packed, bounds_of
from wordgrain.jit.memory import I64
from wordgrain.lemma.text.kernels.state import PADDING

_ZEROS = bytes(PADDING)


class Texts(NamedTuple):
    """No sentence crosses one of the `bounds`. Results come by `rows`, which are the same or finer, such as lines."""

    utf8: Any  # `bytes` or an array of them, with PADDING more after the last text
    bounds: I64
    rows: I64

    def shares(self, size: int) -> Iterator[Texts]:
        """Whole texts, of about this many bytes together."""
        first, last = 0, len(self.bounds) - 1
        while first < last:
            past = min(bisect.bisect_left(self.bounds, self.bounds[first] + size, first + 1), last)
            bounds = rows = self.bounds[first : past + 1]
            if self.rows is not self.bounds:  # Then no row is empty, so a place names one bound.
                rows = self.rows[np.searchsorted(self.rows, bounds[0]) : np.searchsorted(self.rows, bounds[-1]) + 1]
            yield Texts(self.utf8, bounds, rows)
            first = past

    def decoded(self, start: int, end: int) -> str:
        return str(memoryview(self.utf8)[start:end], "utf-8", "surrogatepass")

    def in_characters(self, places: I64) -> I64:
        """Places in bytes as places in code points, from the start of the first text."""
        first, past = self.bounds[0], self.bounds[-1]
        continuations = np.flatnonzero(np.frombuffer(self.utf8, np.int8)[first:past] < -64)
        return places - first - np.searchsorted(continuations, places - first)


def _encoded(text: Any) -> bytes:
    if not isinstance(text, str):
        advice = "use lemmatize for a list of words" if isinstance(text, Sized) else 'give "" for a missing text'
        raise WordgrainError(f"{shown(text)} is not a string; {advice}")
    return str.encode(text, "utf-8", "surrogatepass")


def one_text(text: str) -> Texts:
    utf8 = _encoded(text)
    bounds = np.array((0, len(utf8)))
    return Texts(utf8 + _ZEROS, bounds, bounds)


def texts_from(strings: Sequence[str]) -> Texts:
    if isinstance(strings, Packed):
        text, bounds = strings.text, strings.bounds
        if len(text) < bounds[-1] + PADDING:
            text, bounds = (
                np.concatenate([text[bounds[0] : bounds[-1]], np.zeros(PADDING, np.uint8)]),
                bounds - bounds[0],
            )
        return Texts(text, bounds, bounds)
    if len(strings) == 1:
        return one_text(strings[0])
    try:
        encoded = list(map(_encoded, strings))
    except WordgrainError as error:
        raise TextError(next(at for at, text in enumerate(strings) if not isinstance(text, str)), str(error)) from None
    bounds = bounds_of(encoded)
    return Texts(b"".join([*encoded, _ZEROS]), bounds, bounds)
