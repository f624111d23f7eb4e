"""The arrays behind `kernels.sentence.Details`, and reading the results off them."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wordgrain.lemma.fast.cache import Cache
from wordgrain.lemma.fast.kernels import caching
from wordgrain.lemma.fast.kernels.sentence import Details
from wordgrain.lemma.fast.kernels.state import MAX_CANDIDATES
from wordgrain.lemma.ranking import Ranking


class Wants(NamedTuple):
    """What a call needs besides confidences. `rivals` asks for the details of all contenders, not only the best."""

    given_tags: bool
    bundles: bool
    rivals: bool


class Sheet:
    """Room for the details of `room` words, for one call at a time. The kernel's last run has filled in `lemmas`."""

    def __init__(self, room: int, wants: Wants) -> None:
        self.room, self.lemmas = room, list[str]()
        self.given_tags = np.zeros(room * wants.given_tags, np.int32)
        self.confidences, self.seen = np.empty(room, np.float32), np.empty(room, bool)
        self.bundles = np.zeros(room, np.int32)
        self.bundle_rows = np.zeros((room * wants.rivals, MAX_CANDIDATES), np.int32)
        self._forms = np.empty(room * wants.rivals, np.int64)
        self._chances = np.empty((room * wants.rivals, MAX_CANDIDATES), np.float32)
        self.details = Details(given_tags=self.given_tags, confidences=self.confidences, seen=self.seen.view(np.int8))
        self.details.update(forms=self._forms, chances=self._chances)
        if wants.bundles:
            self.details.update(bundles=self.bundles, bundle_rows=self.bundle_rows)

    def contenders(self, cache: Cache) -> Iterator[list[str]]:
        """Each word's possible lemmas, in the order of its row of chances."""
        text, bounds, size = cache.struct.text, cache.struct.text_bounds, len(self.lemmas)

        @functools.cache
        def lemma(candidate: int) -> str:
            return text[bounds[candidate] : bounds[candidate + 1]].tobytes().decode("utf-32-le", "surrogatepass")

        firsts, counts = cache.records[self._forms[:size], caching.FIRST], (self._chances[:size] >= 0).sum(axis=1)
        for best, first, count in zip(self.lemmas, firsts.tolist(), counts.tolist(), strict=True):
            yield list(map(lemma, range(first, first + count))) if count > 1 else [best]

    def rankings(self, contenders: Iterable[list[str]]) -> Iterator[Ranking]:
        size = len(self.lemmas)
        for lemmas, row, seen in zip(contenders, self._chances[:size].tolist(), self.seen[:size].tolist(), strict=True):
            candidates = sorted(zip(lemmas, row, strict=False), key=lambda candidate: -candidate[1])
            yield Ranking([candidate for candidate in candidates if candidate[1] > 0], seen)
