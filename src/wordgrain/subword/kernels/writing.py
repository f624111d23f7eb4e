"""Writing a window's output in order: each part's template or added token, and each chunk's entry of the cache.

A chunk that has no entry is resolved here. All progress is in `Work`, so writing can stop with a request and go on.
"""

from wordgrain.io.kernels.utf8 import count_characters
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import bytes_between, single_precision, sum_of_bytes, trailing_zeros
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.kernels.cache import (
    ABSENT,
    INLINE,
    MOST_NUMBERS,
    UNKNOWN_COUNT,
    chunk_key,
    find_entry,
    is_cacheable,
    recall_first,
    recall_rest,
    remember,
)
from wordgrain.subword.kernels.matching import SCORE_RESET
from wordgrain.subword.kernels.resolving import OUTPUT_RESERVE, lacks_output, resolve, write_token
from wordgrain.subword.kernels.skips import keyed_draws
from wordgrain.subword.kernels.state import (
    CLOSES,
    DONE,
    NEEDS_OUTPUT,
    OPENS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    TOKEN_SHIFT,
    TRACKED_SIZE,
    WITH_TEMPLATE,
    Encoder,
    Segmenter,
    Work,
)

# No cached chunk moves the running score this far, so none can cross SCORE_RESET unseen.
_SCORE_HEADROOM = 2_000.0
_COUNTED_AT_ONCE = 64


@inline
def _advance_score(segmenter: Segmenter, work: Work, first: int) -> None:
    for at in range(first, work.count, TRACKED_SIZE if work.tracking else 1):
        work.score = single_precision(work.score + segmenter.scores[work.out[at] + 1])


@inline
def _shift_spans(work: Work, first: int, start: int, end: int) -> None:
    """Make spans count from the document's start. An added space shares the first character's span."""
    out, base, floor = work.out, work.characters, work.first_character
    for at in range(first, work.count, TRACKED_SIZE):
        out[at + 1], out[at + 2] = max(out[at + 1] + base, floor), max(out[at + 2] + base, floor + 1)
    work.characters = base + count_characters(work.window.text, start, end)


@kernel
def _work_out(encoder: Encoder, work: Work, may_cache: bool, ends_text: bool) -> int:
    """Resolve the next chunk, and remember its output if its key alone decides that."""
    segmenter, window, chunk, first, score = encoder.segmenter, work.window, work.chunk, work.count, work.score
    start, end = window.cuts[chunk], window.cuts[chunk + 1]
    work.chunk_seed, work.draws, work.deciding_draws = window.seeds[chunk], 0, 0
    status = resolve(encoder, work, window.text[start:end], ends_text)
    if status != DONE:
        work.count, work.score = first, score
        return status
    work.fragile |= segmenter.dropout > 0 and work.deciding_draws > keyed_draws(end - start)
    fits = work.count - first <= MOST_NUMBERS
    if may_cache and fits and not work.fragile and abs(work.score - score) < _SCORE_HEADROOM:
        low, high = chunk_key(segmenter, work, chunk)
        remember(work, low, high, start, end, work.out[first:], work.count - first)
    return DONE


@inline
def _write_chunk(encoder: Encoder, work: Work, ends_text: bool) -> int:
    """Write the next chunk, whatever it needs. `ends_text` is set only if that matters to the splitter."""
    segmenter, window, entries, first = encoder.segmenter, work.window, work.cache.entries, work.count
    start, end, place = window.cuts[work.chunk], window.cuts[work.chunk + 1], window.places[work.chunk]
    if start == end:  # Its word has been rejoined.
        work.chunk += 1
        return DONE
    is_near_reset = abs(work.score) >= SCORE_RESET - _SCORE_HEADROOM
    may_cache = is_cacheable(segmenter, end - start) and not (ends_text or is_near_reset)
    if may_cache and place == ABSENT and not work.is_supplied:  # It may have come up earlier in this window.
        low, high = chunk_key(segmenter, work, work.chunk)
        place = find_entry(work.cache, low, high, window.text, start, end)
    if may_cache and place != ABSENT:
        size = recall_first(entries, place, work.out, first)
        recall_rest(entries, place, work.out, first, size)
        work.count += size
        if segmenter.running_score:
            _advance_score(segmenter, work, first)
    else:
        status = _work_out(encoder, work, may_cache, ends_text)
        if status != DONE:
            return status
    if work.tracking:
        _shift_spans(work, first, start, end)
    work.chunk += 1
    return DONE


@kernel
def _copy_hits(work: Work, past: int) -> None:
    """Write chunks up to `past`, to the first that has no entry, or to one that might leave no room for the rest."""
    places, entries, out, chunk, count = work.window.places, work.cache.entries, work.out, work.chunk, work.count
    sizes = work.window.sizes
    limit = len(out) - INLINE * (past - chunk) - OUTPUT_RESERVE
    while chunk < past:
        size = sizes[chunk]
        recall_first(entries, places[chunk], out, count)
        if size > INLINE:
            if size == UNKNOWN_COUNT or count > limit:
                break
            recall_rest(entries, places[chunk], out, count, size)
        chunk, count = chunk + 1, count + size
    work.chunk, work.count = chunk, count


@kernel
def _count_hits(work: Work, past: int) -> None:
    """Count chunks up to `past`, or to the first that has no entry. Each step becomes a few vector instructions."""
    sizes, chunk, counted, known = work.window.sizes, work.chunk, work.counted, _COUNTED_AT_ONCE
    while chunk < past and known == _COUNTED_AT_ONCE:
        unknown = bytes_between(sizes, chunk, UNKNOWN_COUNT, UNKNOWN_COUNT, 0)
        known = min(trailing_zeros(unknown), past - chunk)
        counted, chunk = counted + sum_of_bytes(sizes, chunk, known), chunk + known
    work.chunk, work.counted = chunk, counted


@inline
def _lacks_room(work: Work, size: int) -> bool:
    """Output that is only to be counted is dropped first."""
    if work.counting:
        work.counted, work.count = work.counted + work.count, 0
    return lacks_output(work, size)


@inline
def _write_chunks(encoder: Encoder, work: Work, past: int, ends_text: bool) -> int:
    only_copies = not (work.tracking or encoder.segmenter.running_score or encoder.segmenter.is_sampled)
    while work.chunk < past:
        if _lacks_room(work, INLINE * (past - work.chunk) + OUTPUT_RESERVE):
            return NEEDS_OUTPUT
        if only_copies and work.counting:
            _count_hits(work, past - ends_text)
        elif only_copies:
            _copy_hits(work, past - ends_text)
        if work.chunk < past:
            status = _write_chunk(encoder, work, ends_text and work.chunk + 1 == past)
            if status != DONE:
                return status
    return DONE


@inline
def _write_template(work: Work, tokens: U32, flags: int) -> None:
    if flags & WITH_TEMPLATE:
        for index in range(len(tokens)):
            write_token(work, tokens[index], 0, 0)


@inline
def _open_part(encoder: Encoder, work: Work, part: I64, has_prefix: int) -> None:
    length, flags = part[PART_LENGTH], part[PART_FLAGS]
    work.starts[work.part], work.is_open = work.counted + work.count, True
    if flags & OPENS:
        work.characters, work.score = 0, 0.0
        _write_template(work, encoder.template_start, flags)
    work.first_character = work.characters
    work.characters -= has_prefix
    if flags >> TOKEN_SHIFT:
        write_token(work, (flags >> TOKEN_SHIFT) - 1, work.characters, work.characters + length)
        work.characters, work.score = work.characters + length, 0.0


@kernel
def write_window(encoder: Encoder, work: Work) -> int:
    """Return DONE, a request or a fault. The window's last part may go on in the next window."""
    window, template_size = work.window, TRACKED_SIZE * (len(encoder.template_start) + len(encoder.template_end))
    while work.part < window.part + (window.loaded > 0):
        part, in_window = work.parts[PART_SIZE * work.part :], work.part - window.first_part
        ends_here = work.part < window.part
        if _lacks_room(work, template_size):
            return NEEDS_OUTPUT
        if not work.is_open:
            _open_part(encoder, work, part, window.has_prefix[in_window])
        ends_text = ends_here and encoder.splitter.anchored and not work.are_excerpts
        status = _write_chunks(encoder, work, window.part_ends[in_window], ends_text)
        if status != DONE or not ends_here:
            return status
        if lacks_output(work, template_size):
            return NEEDS_OUTPUT
        if part[PART_FLAGS] & CLOSES:
            _write_template(work, encoder.template_end, part[PART_FLAGS])
        work.part, work.is_open = work.part + 1, False
    return DONE
