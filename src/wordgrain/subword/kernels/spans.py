"""The spans of tokens: from their ids alone where they spell the text byte for byte, and extended over marks."""

from wordgrain.io.kernels.strings import LATIN1, character_at
from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.memory import I64, U32, Bytes
from wordgrain.subword.kernels.splitting import LETTER, UPPER
from wordgrain.subword.kernels.state import PART_ADDRESS, PART_LENGTH, PART_SIZE, PART_STORAGE

# Letters that can compose with the one before: Hangul's vowels and tails in three forms, and half-width voicing.
JOINING_LETTERS = ((0x1160, 0x11FF), (0x3131, 0x318E), (0xFF9E, 0xFFDC))


@inline
def _joins(classes: Bytes, point: int) -> bool:
    joins = classes[point] & (UPPER | LETTER) == UPPER  # Of all that is no letter, UPPER has just the marks.
    for first, last in JOINING_LETTERS:
        joins |= first <= point <= last
    return joins


@entry
def cover_marks(parts: I64, classes: Bytes, starts: I64, spans: U32) -> None:
    """Extend each span over the marks after it that lie in no span. Part i describes the Python string of text i."""
    for text in range(len(starts) - 1):
        part = parts[text * PART_SIZE :]
        address, length, storage = part[PART_ADDRESS], part[PART_LENGTH], part[PART_STORAGE]
        later_start, last_end, extended = length, 0, 0
        for at in range(starts[text + 1] - 1, starts[text] - 1 if storage > LATIN1 else starts[text + 1], -1):
            start, end = spans[2 * at], spans[2 * at + 1]
            if end > 0:  # A token of the template has no span.
                if end != last_end:  # Tokens that end together are extended together.
                    last_end = extended = end
                    while extended < later_start and _joins(classes, character_at(address, length, storage, extended)):
                        extended += 1
                spans[2 * at + 1], later_start = extended, min(later_start, start)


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
