"""Turning texts into the parts that the kernels encode: stretches of text, added tokens and pretokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.kernels.strings import UTF8
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.encode.surrogates import surrogate_error
from wordgrain.subword.kernels import driver
from wordgrain.subword.kernels.state import (
    CLOSES,
    CONTINUES,
    OPENS,
    PART_ADDRESS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    PART_STORAGE,
    TOKEN_SHIFT,
)
from wordgrain.subword.model.added import AddedToken, Finder
from wordgrain.subword.text.pipeline import Pipeline, Traced


@dataclass
class Plan:
    strings: Sequence[str]  # Kept alive: `parts` points into them.
    parts: I64
    first_parts: I64  # by text, and the number of parts last
    origins: dict[int, I64] = field(default_factory=dict)  # by text: the origin of each character of its parts

    @property
    def lengths(self) -> I64:
        return self.parts[:, PART_LENGTH]

    def restore_spans(self, spans: U32, starts: I64) -> None:
        """Make spans that count the parts' characters count those of the texts."""
        for index, origins in self.origins.items():
            own = spans[starts[index] : starts[index + 1]]
            real = own[:, 1] > 0
            own[real] = np.stack([origins[own[real, 0], 0], origins[own[real, 1] - 1, 1]], axis=1)


def describe(strings: list[str] | Packed, flags: int) -> I64:
    parts = np.empty((len(strings), PART_SIZE), np.int64)
    if isinstance(strings, Packed):
        starts, ends = strings.bounds[:-1], strings.bounds[1:]
        parts[:, PART_ADDRESS], parts[:, PART_LENGTH] = strings.text.ctypes.data + starts, ends - starts
        parts[:, PART_STORAGE], parts[:, PART_FLAGS] = UTF8, flags
        return parts
    index = driver.describe_strings(parts, id(strings), flags)
    if index >= 0:
        raise TextError(index, f"{shown(strings[index])} is not a string")
    return parts


class Planner:
    def __init__(self, pipeline: Pipeline, added: list[AddedToken]) -> None:
        self._steps = pipeline.steps
        self._is_general = pipeline.family is None
        self._raw = Finder([token for token in added if not token.normalized])
        self._normalized = Finder([token for token in added if token.normalized], self._steps.normalize_string)
        self._any = Finder(added)
        # Whether every text is one part, with no need to look at it.
        self.is_trivial = not (self._is_general or added)

    def needs_parts(self, text: str) -> bool:
        return self._is_general or self._any.occurs_in(text)

    def whole(self, texts: list[str] | Packed, flags: int) -> Plan:
        """The plan in which each text is one part."""
        return Plan(texts, describe(texts, OPENS | CLOSES | flags), np.arange(len(texts) + 1))

    def plan(self, texts: list[str] | Packed, flags: int, tracking: bool) -> Plan:
        whole = self.whole(texts, flags)
        others = set() if self.is_trivial else {index for index, text in enumerate(texts) if self.needs_parts(text)}
        if not others:
            return whole
        strings, part_flags, first_parts, origins = [], [], [0], {}
        for index, text in enumerate(texts):
            parts = self._checked_parts(index, text, tracking) if index in others else []
            if parts and tracking:
                origins[index] = np.concatenate([part.origins for part, _ in parts if part.origins is not None])
            strings += [part.text for part, _ in parts] or ["" if index in others else text]
            part_flags += [own for _, own in parts] or [0]
            part_flags[first_parts[-1]] |= OPENS
            part_flags[-1] |= CLOSES
            first_parts.append(len(strings))
        plan = Plan(strings, describe(strings, flags), np.array(first_parts), origins)
        plan.parts[:, PART_FLAGS] |= part_flags
        return plan

    def _checked_parts(self, index: int, text: str, tracking: bool) -> list[tuple[Traced, int]]:
        try:
            text.encode()
            return list(self._parts(Traced.original(text, tracking)))
        except UnicodeEncodeError:
            raise surrogate_error(index) from None
        except WordgrainError as error:
            raise TextError(index, str(error)) from None

    def _parts(self, text: Traced) -> Iterator[tuple[Traced, int]]:
        for start, end, token in self._raw.split(text.text):
            stretch = text.cut(start, end)
            if token is not None:
                yield stretch, token + 1 << TOKEN_SHIFT
            elif self._is_general:
                yield from self._normalized_parts(self._steps.normalize(stretch), start == 0 and self._opens(stretch))
            else:
                yield from self._normalized_parts(stretch, start == 0)

    def _opens(self, stretch: Traced) -> bool:
        """To the library, text is no longer the first once a normalizer has dropped its first character."""
        if not (self._steps.treats_first_apart and self._steps.normalizes):
            return True
        origins = self._steps.normalize(Traced.original(stretch.text, True)).origins
        return origins is not None and not origins[:1, 0].any()

    def _normalized_parts(self, text: Traced, is_first: bool) -> Iterator[tuple[Traced, int]]:
        for start, end, token in self._normalized.split(text.text):
            stretch, opens = text.cut(start, end), is_first and start == 0
            if token is not None:
                yield stretch, token + 1 << TOKEN_SHIFT
            elif self._is_general:
                yield from ((pretoken, 0) for pretoken in self._steps.pretokenize(stretch, opens))
            else:
                yield stretch, 0 if opens else CONTINUES
