"""Surrogates in a `str`. A pair is read as the character that it stands for in UTF-16, and a lone one is an error.

Pairs are rare, so they are looked for only once a text has been found not to be Unicode.
"""

import re

import numpy as np

from wordgrain.errors import TextError
from wordgrain.subword.batch import Batch

_PAIR = "[\ud800-\udbff][\udc00-\udfff]"


class SurrogateError(TextError):
    pass


def surrogate_error(index: int) -> SurrogateError:
    return SurrogateError(index, "it has a surrogate; decode the text with its right encoding")


def pair_starts(text: str) -> list[int]:
    return [pair.start() for pair in re.finditer(_PAIR, text)]


def with_pairs_joined(index: int, text: str) -> str:
    """`index` is the text's place in its batch, for the error."""
    try:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeDecodeError:
        at = next(found.start() for found in re.finditer(f"{_PAIR}|([\ud800-\udfff])", text) if found[1])
        reason = f"character {at} is the lone surrogate U+{ord(text[at]):04X}; decode the text with its right encoding"
        raise TextError(index, reason) from None


def count_pairs_twice(batch: Batch, given: list[str]) -> None:
    """Make the offsets of texts whose pairs were joined count the code points of the texts as they were given."""
    for index, text in enumerate(given if batch.offsets is not None else ()):
        if starts := pair_starts(text):
            assert batch.offsets is not None
            spans = batch.offsets[batch.starts[index] : batch.starts[index + 1]]
            spans += np.searchsorted(np.array(starts) - np.arange(len(starts)), spans).astype(spans.dtype)
