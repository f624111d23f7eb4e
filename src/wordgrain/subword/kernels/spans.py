"""Offsets from ids alone, for a vocabulary whose tokens spell the text byte for byte."""

from wordgrain.jit.dialect import entry
from wordgrain.jit.memory import I64, U32


@entry
def find_spans(sizes: U32, ids: U32, starts: I64, before: int, after: int, spans: U32) -> None:
    """Write each token's start and end.

    `sizes` has twice the characters that start in a token, plus one if it starts inside a character.
    Each text has `before` and `after` tokens of a template, whose spans stay as they are.
    """
    for text in range(len(starts) - 1):
        end = 0
        for at in range(starts[text] + before, starts[text + 1] - after):
            size = sizes[ids[at]]
            spans[2 * at], spans[2 * at + 1] = end - (size & 1), end + (size >> 1)
            end += size >> 1
