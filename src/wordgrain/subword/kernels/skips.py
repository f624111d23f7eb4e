"""Dropout's draws. A chunk's ids depend only on its text and on which draws skip, so both together are a key."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.hashing import mix, uniform

# A key has room for the draws in the last three of its sixteen bytes.
LONGEST_KEYED = 12


@inline
def chunk_seed(seed: int, document: int, position: int) -> int:
    return mix(mix(seed, document), position)


@inline
def is_skipped(seed: int, draw: int, rate: float) -> bool:
    """Draws count from 1."""
    return uniform(seed, draw) < rate


@inline
def keyed_draws(length: int) -> int:
    """Enough for most chunks of this length. Each further one would make repeats of a key rarer."""
    return 2 * length - 2


@inline
def skips_in_key(seed: int, length: int, rate: float) -> int:
    """A bit for each draw, in the three high bytes of a word."""
    skips = 0
    for draw in range(keyed_draws(length) if length <= LONGEST_KEYED else 0):
        skips |= is_skipped(seed, draw + 1, rate) << draw
    return skips << 40
