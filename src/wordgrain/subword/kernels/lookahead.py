"""Working out a window's misses together and putting them into the cache, before any output is written.

Each stray has a *fate*, and the strays that share one are listed and dealt with in one loop. Under `merges` a miss is
staged, and then merged side by side with others of its width. A miss that needs Python, or that fails, is left for
`writing` to resolve when its turn comes.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import LOW_HALF
from wordgrain.jit.machine import copy_64_bytes, leading_zeros, pick
from wordgrain.jit.memory import U32, AnySpan
from wordgrain.subword.kernels.cache import LONGEST, MOST_NUMBERS, hash_key, remember
from wordgrain.subword.kernels.lookup import MISS, find_stray, list_equal, note_place
from wordgrain.subword.kernels.resolving import resolve
from wordgrain.subword.kernels.rows import LANES, NARROWEST, WIDTHS, merge_rows
from wordgrain.subword.kernels.staging import UNUSUAL, stage
from wordgrain.subword.kernels.state import DONE, MISSING, Encoder, Rows, Window, Work

RECENT_MISSES = 4096
# A miss gets one of the WIDTHS of a row as its fate, counted from zero, or one of these.
_ALONE, _REPEAT = WIDTHS, WIDTHS + 1


@inline
def _with_fate(work: Work, strays: int, fate: int, given: int) -> U32:
    """List the strays that have a fate. `given` has a bit for each fate that any has."""
    chosen = work.rows.chosen
    return chosen[: list_equal(work.window.fates, strays, fate, chosen) if given >> fate & 1 else 0]


@kernel
def _set_repeats_aside(window: Window, misses: U32) -> int:
    """A repeat is a chunk that probably missed a moment ago. A mistake costs only time. Return the fates as bits."""
    keys, seen, fates, given = window.keys, window.seen, window.fates, 0
    for miss in range(len(misses)):
        stray = misses[miss]
        code = hash_key(keys[2 * stray], keys[2 * stray + 1])
        slot, tag = code & RECENT_MISSES - 1, code >> 32 & LOW_HALF
        fate = fates[stray] = pick(seen[slot] == tag, _REPEAT, _ALONE)
        seen[slot], given = tag, given | 1 << fate
    return given


@kernel
def _stage_all(encoder: Encoder, work: Work, strays: U32) -> int:
    """Give each stray the narrowest rows that have more lanes than it has symbols. Return the fates as bits."""
    window, stretches, at, given = work.window, work.rows.stretches, 0, 0
    for index in range(len(strays)):
        stray = strays[index]
        size = stage(encoder, work, window.cuts[window.strays[stray]], window.cuts[window.strays[stray] + 1], at)
        width = leading_zeros(NARROWEST - 1) - leading_zeros(size | NARROWEST - 1)
        fate = window.fates[stray] = _ALONE if size == UNUSUAL else width
        stretches[2 * stray], stretches[2 * stray + 1] = at, size
        at, given = at + max(size, 0), given | 1 << fate
    return given


@kernel
def _lay_out(rows: Rows, strays: U32, width: int) -> None:
    tokens, staged, stretches = rows.tokens, rows.staged, rows.stretches
    for index in range(len(strays)):
        row, start, size = tokens[index * width :], stretches[2 * strays[index]], stretches[2 * strays[index] + 1]
        row[0] = MISSING
        for first in range(0, width, NARROWEST):
            copy_64_bytes(row, first + 1, staged, start + first)
        # A row is over half full, but for the narrowest. What is written past its end is overwritten by the next.
        for first in range(size + 1, size + 1 + max(width // 2, NARROWEST), NARROWEST):
            for lane in range(first, first + NARROWEST):
                row[lane] = MISSING


@inline
def _remember_stray(work: Work, stray: int, output: AnySpan, size: int) -> None:
    window = work.window
    chunk, low, high = window.strays[stray], window.keys[2 * stray], window.keys[2 * stray + 1]
    place = remember(work, low, high, window.cuts[chunk], window.cuts[chunk + 1], output, size)
    note_place(work.cache, window, chunk, place)


@kernel
def _merge_and_remember(encoder: Encoder, work: Work, strays: U32, width: int) -> None:
    _lay_out(work.rows, strays, width)
    merge_rows(encoder.segmenter.merges, work.rows, len(strays), width)
    for index in range(len(strays)):
        _remember_stray(work, strays[index], work.rows.tokens[index * width :], width)


@kernel
def _resolve_and_remember(encoder: Encoder, work: Work, strays: U32) -> None:
    """The free end of the output serves as scratch."""
    window, first = work.window, work.count
    for index in range(len(strays)):
        start, end = window.cuts[window.strays[strays[index]]], window.cuts[window.strays[strays[index]] + 1]
        is_done = end - start <= LONGEST and resolve(encoder, work, window.text[start:end], False) == DONE
        if is_done and not work.fragile and work.count - first <= MOST_NUMBERS:
            _remember_stray(work, strays[index], work.out[first:], work.count - first)
        work.count = first


@kernel
def work_ahead(encoder: Encoder, work: Work, strays: int) -> None:
    """For the methods under which a chunk's text alone decides its output."""
    given = _set_repeats_aside(work.window, _with_fate(work, strays, MISS, 1 << MISS))
    if len(encoder.segmenter.symbols) and not work.tracking:
        given = given & 1 << _REPEAT | _stage_all(encoder, work, _with_fate(work, strays, _ALONE, given))
    for fate in range(WIDTHS):
        chosen, width = _with_fate(work, strays, fate, given), NARROWEST << fate
        for first in range(0, len(chosen), LANES // width):
            _merge_and_remember(encoder, work, chosen[first : min(first + LANES // width, len(chosen))], width)
    _resolve_and_remember(encoder, work, _with_fate(work, strays, _ALONE, given))
    chosen = _with_fate(work, strays, _REPEAT, given)
    for index in range(len(chosen)):
        find_stray(work.cache, work.window, chosen[index])
