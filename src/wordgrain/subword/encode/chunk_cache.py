"""Making the cache of chunks that `kernels.cache` fills, and copying entries out of and into one."""

import numpy as np

from wordgrain.cache import Contents
from wordgrain.jit.memory import aligned_zeros
from wordgrain.subword.kernels.state import Cache

# The ceiling is 64 MB: 32 bytes an entry, and as many again in the spill area.
FULL_SIZE = 1 << 20
FIRST_SIZE = 1 << 10
_ENTRY_WORDS, _SPILL_PER_ENTRY = 4, 8
_LENGTH_WORD = 1  # It is zero only in a free entry.


def new_cache(size: int, first_entries: Contents | None = None) -> Cache:
    """`first_entries` come from `entries_of` on a cache of the same size."""
    cache = Cache(
        entries=aligned_zeros(_ENTRY_WORDS * size, np.int64),
        spill=np.empty(_SPILL_PER_ENTRY * size, np.uint32),
        spill_used=aligned_zeros(1, np.int64),
    )
    if first_entries is not None:
        spill = first_entries["spill"]
        cache.entries.reshape(-1, _ENTRY_WORDS)[first_entries["places"]] = first_entries["entries"]
        cache.spill[: len(spill)], cache.spill_used[0] = spill, len(spill)
    return cache


def entries_of(cache: Cache) -> Contents:
    entries = cache.entries.reshape(-1, _ENTRY_WORDS)
    places = np.flatnonzero(entries[:, _LENGTH_WORD])
    return {"places": places, "entries": entries[places], "spill": cache.spill[: cache.spill_used[0]]}
