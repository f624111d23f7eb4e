"""Making each span cover all the parts of its characters.

A normalizer composes `e` and U+0301 into one character, or drops the accent, and reports only the `e` as its origin.
"""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from wordgrain.io.packed import Packed
from wordgrain.subword.batch import Batch
from wordgrain.subword.encode.planning import describe
from wordgrain.subword.kernels.spans import JOINING_LETTERS, cover_marks
from wordgrain.subword.text.unicode_tables import character_classes


@functools.cache
def _mark_pattern() -> Any:
    import regex

    return regex.compile(rf"[\p{{M}}{''.join(f'{chr(first)}-{chr(last)}' for first, last in JOINING_LETTERS)}]")


def may_have_marks(text: object) -> bool:
    return isinstance(text, str) and not text.isascii() and _mark_pattern().search(text) is not None


def with_marks_covered(batch: Batch, texts: list[str] | Packed) -> Batch:
    strings, spans = list(texts), np.ascontiguousarray(batch.offsets)
    cover_marks(describe(strings, 0), character_classes(), batch.starts, spans)
    return replace(batch, offsets=spans)
