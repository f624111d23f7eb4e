"""The loop that every encoding call runs: load a part of a document, cut it, and look its chunks up.

All progress is in `Work`, so the loop can return with a request and go on from the same chunk.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, inspect_string, utf8_bound, write_utf8
from wordgrain.io.kernels.utf8 import SPACE, count_characters
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.machine import load_word, single_precision, store_word
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.kernels.cache import ABSENT, copy_inline, find_entry, recall, remember
from wordgrain.subword.kernels.cutting import NEUTRAL_BYTE, find_cuts
from wordgrain.subword.kernels.lookahead import is_cacheable, look_up_block
from wordgrain.subword.kernels.matching import SCORE_RESET
from wordgrain.subword.kernels.resolving import lacks_output, resolve, write_token
from wordgrain.subword.kernels.skips import chunk_seed, keyed_draws
from wordgrain.subword.kernels.state import (
    ALWAYS,
    CLOSES,
    CONTINUES,
    DONE,
    FIRST_UNLESS_SPACED,
    IS_PRETOKEN,
    MARGIN,
    NEEDS_CACHE,
    NEEDS_OUTPUT,
    NEEDS_SCRATCH,
    NEVER,
    OPENS,
    PART_ADDRESS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    PART_STORAGE,
    SMALL_TEXT,
    SPACES,
    SURROGATE,
    TOKEN_SHIFT,
    TRACKED_SIZE,
    WITH_SPANS,
    WITH_TEMPLATE,
    Encoder,
    Segmenter,
    Splitter,
    Work,
)

_NEUTRAL_WORD = int.from_bytes(bytes([NEUTRAL_BYTE] * 8), "little", signed=True)
_SPACE_MARK = int.from_bytes("▁".encode(), "little")
# No cached chunk moves the running score this far, so none can cross SCORE_RESET unseen.
_SCORE_HEADROOM = 2_000.0
# The cache counts as full once it has refused as many results as a 32nd of its entries.
_FULL_SHIFT = 7
_LARGEST_ENTRY = 2048


@inline
def _describe(parts: I64, index: int, string: int, flags: int) -> bool:
    at = PART_SIZE * index
    parts[at + PART_ADDRESS], parts[at + PART_LENGTH], parts[at + PART_STORAGE] = inspect_string(string)
    parts[at + PART_FLAGS] = flags
    return parts[at + PART_STORAGE] != NOT_A_STRING


@locked_entry
def describe_strings(parts: I64, strings: int, flags: int) -> int:
    """Fill in the parts from a list. Return the index of an item that is no string, or -1."""
    for index in range(len(parts) // PART_SIZE):
        if not _describe(parts, index, objects.list_item(strings, index), flags):
            return index
    return -1


@inline
def _wants_prefix(splitter: Splitter, head: int, flags: int) -> bool:
    if splitter.prefix == NEVER or flags & IS_PRETOKEN:
        return False
    if splitter.prefix == FIRST_UNLESS_SPACED and flags & CONTINUES:
        return False
    is_spaced = head & 0xFF == SPACE or (splitter.kind == SPACES and head & 0xFFFFFF == _SPACE_MARK)
    return splitter.prefix == ALWAYS or not is_spaced


@inline
def _write_template(work: Work, tokens: U32, flags: int) -> None:
    if flags & WITH_TEMPLATE:
        for index in range(len(tokens)):
            write_token(work, tokens[index], 0, 0)


@inline
def _load_part(encoder: Encoder, work: Work, part: I64) -> int:
    address, length, storage, flags = part[PART_ADDRESS], part[PART_LENGTH], part[PART_STORAGE], part[PART_FLAGS]
    text = work.text
    work.needed = utf8_bound(length, storage) + 2 * MARGIN
    if work.needed > len(text):
        return NEEDS_SCRATCH
    end = write_utf8(text, MARGIN, address, length, storage)
    if end < 0:
        work.fault = -1 - end
        return SURROGATE
    store_word(text, MARGIN - 8, _NEUTRAL_WORD)
    store_word(text, end, _NEUTRAL_WORD)
    work.position, work.end, work.supplied_at = MARGIN, end, 0
    work.starts[work.part] = work.count
    if flags & OPENS:
        work.characters = work.consumed = 0
        work.score = 0.0
        _write_template(work, encoder.template_start, flags)
    work.first_character = work.characters
    if flags >> TOKEN_SHIFT:
        write_token(work, (flags >> TOKEN_SHIFT) - 1, work.characters, work.characters + length)
        work.position, work.characters, work.score = end, work.characters + length, 0.0
    elif length and _wants_prefix(encoder.splitter, load_word(text, MARGIN), flags):
        text[MARGIN - 1] = SPACE
        work.position, work.characters = MARGIN - 1, work.characters - 1
    return DONE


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
    work.characters = base + count_characters(work.text, start, end)


@kernel
def _work_out(encoder: Encoder, work: Work, index: int, is_pretoken: bool, may_cache: bool) -> int:
    start, end, first, score = work.cuts[index], work.cuts[index + 1], work.count, work.score
    work.chunk_seed, work.draws, work.deciding_draws = chunk_seed(work, start), 0, 0
    work.chunk_end, work.fragile = end, False
    status = resolve(encoder, work, work.text[start:end], is_pretoken, end == work.end)
    size = work.count - first
    work.fragile |= encoder.segmenter.dropout > 0 and work.deciding_draws > keyed_draws(end - start)
    if status != DONE:
        work.count, work.score = first, score
    elif may_cache and not work.fragile and size <= _LARGEST_ENTRY and abs(work.score - score) < _SCORE_HEADROOM:
        remember(work, start, end, work.keys[3 * index], work.keys[3 * index + 1], work.out[first:], size)
    return status


@inline
def _encode_stray(encoder: Encoder, work: Work, index: int, is_pretoken: bool) -> int:
    start, end, first, size = work.cuts[index], work.cuts[index + 1], work.count, ABSENT
    work.position = start
    if lacks_output(work, _LARGEST_ENTRY):
        return NEEDS_OUTPUT
    may_cache = is_cacheable(encoder, work, start, end) and abs(work.score) < SCORE_RESET - _SCORE_HEADROOM
    if may_cache:
        slot = work.keys[3 * index + 2]
        if slot == ABSENT:  # It may have come up earlier in this block.
            slot = find_entry(work.cache, work.keys[3 * index], work.keys[3 * index + 1])
        if slot != ABSENT:
            size = recall(work.cache, slot, work.text, start, end, work.out, first)
    if size == ABSENT:
        status = _work_out(encoder, work, index, is_pretoken, may_cache)
        if status != DONE:
            return status
    else:
        work.count += size
        if encoder.segmenter.running_score:
            _advance_score(encoder.segmenter, work, first)
    if work.tracking:
        _shift_spans(work, first, start, end)
    return DONE


@inline
def _copy_hits(work: Work, first: int, past: int) -> None:
    keys, entries, out, count = work.keys, work.cache.entries, work.out, work.count
    for index in range(first, past):
        count += copy_inline(entries, keys[3 * index + 2], out, count)
    work.count = count


@kernel
def _encode_block(encoder: Encoder, work: Work, is_pretoken: bool) -> int:
    cuts = work.cuts
    if lacks_output(work, 0):
        return NEEDS_OUTPUT
    if is_pretoken:
        chunks, cuts[0], cuts[1] = 1, work.position, work.end
    else:
        chunks = find_cuts(encoder.splitter, work.text, work.position, work.end, cuts)
    done = 0
    for stray in range(look_up_block(encoder, work, chunks, is_pretoken)):
        index = work.strays[stray]
        _copy_hits(work, done, index)
        status = _encode_stray(encoder, work, index, is_pretoken)
        if status != DONE:
            return status
        done = index + 1
    _copy_hits(work, done, chunks)
    work.position = cuts[chunks]
    return DONE


@kernel
def _encode_parts(encoder: Encoder, work: Work) -> int:
    while work.part < work.part_count:
        part = work.parts[PART_SIZE * work.part :]
        flags = part[PART_FLAGS]
        if lacks_output(work, TRACKED_SIZE * len(encoder.template_start)):
            return NEEDS_OUTPUT
        if work.refused > len(work.cache.entries) >> _FULL_SHIFT:
            return NEEDS_CACHE
        status = _load_part(encoder, work, part) if work.position == 0 else DONE
        while status == DONE and work.position < work.end:
            status = _encode_block(encoder, work, flags & IS_PRETOKEN != 0)
        if status != DONE:
            return status
        if lacks_output(work, TRACKED_SIZE * len(encoder.template_end)):
            return NEEDS_OUTPUT
        if flags & CLOSES:
            _write_template(work, encoder.template_end, flags)
            work.document += 1
        work.consumed += work.end
        work.part, work.position = work.part + 1, 0
    return work.count


@inline
def _list_ids(work: Work, count: int, ids: int) -> None:
    """Lists share one object for each id, which spares an allocation for each token."""
    numbers, out = work.numbers, work.out
    for index in range(count):
        token = out[index]
        if numbers[token] == 0:
            numbers[token] = objects.kept_in(work.number_list, objects.new_int(token))
        if numbers[token] == 0 or objects.append(ids, numbers[token]) < 0:
            return


@locked_entry
def encode(encoder: Encoder, work: Work, string: int, flags: int, ids: int) -> int:
    """Return the length of the output, or a request or a fault. One entry serves two uses, to be compiled once.

    With no `string`, it encodes the parts in `work` and lets other threads run. With a small one, it appends
    that string's output to the list `ids`, and keeps the lock: threads can then share one `work`.
    """
    if string == 0:
        thread = objects.unlock()
        count = _encode_parts(encoder, work)
        objects.lock(thread)
        return count
    if not _describe(work.parts, 0, string, flags) or work.parts[PART_LENGTH] > SMALL_TEXT:
        return NEEDS_SCRATCH
    work.part = work.position = work.count = 0
    work.tracking = flags & WITH_SPANS != 0
    count = _encode_parts(encoder, work)
    _list_ids(work, count, ids)
    return count
