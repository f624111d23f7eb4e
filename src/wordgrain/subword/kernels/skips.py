"""Dropout's draws. A chunk's ids depend only on its text and on which draws skip, so both together are a key."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.hashing import mix, uniform
from wordgrain.subword.kernels.state import Work

# A key has room for the draws in the last three of its fifteen bytes.
LONGEST_KEYED = 12


@inline
def chunk_seed(work: Work, start: int) -> int:
    return mix(mix(work.seed, work.document), work.consumed + start)


@inline
def is_skipped(seed: int, draw: int, rate: float) -> bool:
    """Draws count from 1."""
    return uniform(seed, draw) < rate


@inline
def keyed_draws(length: int) -> int:
    """Enough for most chunks of this length. Each further one would make repeats of a key rarer."""
    return 2 * length - 2


@inline
def skips_in_key(work: Work, start: int, length: int, rate: float) -> int:
    seed, skips = chunk_seed(work, start), 0
    for draw in range(keyed_draws(length) if length <= LONGEST_KEYED else 0):
        skips |= is_skipped(seed, draw + 1, rate) << draw
    return skips << 8 * (LONGEST_KEYED - 8)
