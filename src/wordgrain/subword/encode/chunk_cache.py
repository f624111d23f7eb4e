"""Making the cache of chunks that `kernels.cache` fills, and copying entries out of and into one."""

import numpy as np

from wordgrain.cache import Contents
from wordgrain.jit.memory import aligned_zeros
from wordgrain.subword.kernels.cache import ABSENT, ALIGNMENT, COUNT_AT, UNKNOWN_COUNT
from wordgrain.subword.kernels.state import Cache

# In slots of the index. The ceiling is 68 MB: four bytes a slot, and room for an entry of 64.
FULL_SIZE = 1 << 20
FIRST_SIZE = 1 << 10
_BYTES_PER_SLOT = 64


def new_cache(size: int, first_entries: Contents | None = None) -> Cache:
    """`first_entries` come from `entries_of` on a cache of the same size."""
    cache = Cache(
        index=aligned_zeros(size, np.uint32),
        entries=aligned_zeros(_BYTES_PER_SLOT * size, np.uint8),
        used=aligned_zeros(1, np.int64),
    )
    cache.entries[ABSENT + COUNT_AT], cache.used[0] = UNKNOWN_COUNT, ALIGNMENT
    if first_entries is not None:
        entries = first_entries["entries"]
        cache.index[first_entries["slots"]] = first_entries["words"]
        cache.entries[: len(entries)], cache.used[0] = entries, len(entries)
    return cache


def entries_of(cache: Cache) -> Contents:
    slots = np.flatnonzero(cache.index).astype(np.uint32)
    return {"slots": slots, "words": cache.index[slots], "entries": cache.entries[: cache.used[0]]}
