"""The loop that every encoding call runs: fill a window with text, look its chunks up, and write them out.

All progress is in `Work`, so the loop can return with a request and go on from the same chunk.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, inspect_string
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.memory import I64
from wordgrain.subword.kernels.gathering import empty_window, fill_window
from wordgrain.subword.kernels.lookahead import work_ahead
from wordgrain.subword.kernels.lookup import look_up
from wordgrain.subword.kernels.matching import has_rounded_sums
from wordgrain.subword.kernels.rejoining import rejoin_words
from wordgrain.subword.kernels.state import (
    DONE,
    NEEDS_CACHE,
    NEEDS_SCRATCH,
    NOT_STARTED,
    PART_ADDRESS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    PART_STORAGE,
    RECORD,
    SMALL_TEXT,
    WITH_SPANS,
    WITHIN_WORDS,
    Encoder,
    Work,
)
from wordgrain.subword.kernels.writing import write_window

# The cache counts as full once it has refused a result for every so many slots of its index.
_SLOTS_PER_REFUSAL = 128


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
def _next_window(encoder: Encoder, work: Work) -> int:
    if work.refused * _SLOTS_PER_REFUSAL > len(work.cache.index):
        return NEEDS_CACHE
    status, segmenter = fill_window(encoder, work), encoder.segmenter
    if status == DONE:
        strays = look_up(segmenter, work)
        if strays and not (segmenter.dropout or segmenter.running_score or segmenter.algorithm == RECORD):
            work_ahead(encoder, work, strays)
        if work.window.cuts_at == WITHIN_WORDS and has_rounded_sums(segmenter):
            rejoin_words(work.window)
        work.chunk, work.has_window = 0, True
    return status


@kernel
def _encode_parts(encoder: Encoder, work: Work) -> int:
    if work.part == NOT_STARTED:
        work.part = work.count = 0
        work.is_open = work.has_window = work.is_supplied = False
        empty_window(encoder.splitter, work.window, work.tracking)
    while work.part < work.part_count:
        status = DONE if work.has_window else _next_window(encoder, work)
        status = write_window(encoder, work) if status == DONE else status
        if status != DONE:
            return status
        work.has_window = False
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
    work.part = NOT_STARTED
    work.tracking = flags & WITH_SPANS != 0
    count = _encode_parts(encoder, work)
    _list_ids(work, count, ids)
    return count
