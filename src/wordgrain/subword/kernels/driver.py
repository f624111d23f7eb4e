"""The loop that every encoding call runs: fill a window with text, look its chunks up, and write them out.

All progress is in `Work`, so the loop can return with a request and go on from the same chunk.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, bytes_at, inspect_string
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.machine import address_of, prefetch
from wordgrain.jit.memory import I64, Object
from wordgrain.subword.kernels.gathering import empty_window, fill_window
from wordgrain.subword.kernels.lookahead import work_ahead
from wordgrain.subword.kernels.lookup import look_up
from wordgrain.subword.kernels.matching import has_rounded_sums
from wordgrain.subword.kernels.rejoining import rejoin_words
from wordgrain.subword.kernels.state import (
    ALL_PARTS,
    AS_BYTES,
    DONE,
    NEEDS_CACHE,
    NOT_STARTED,
    ONLY_COUNT,
    PART_ADDRESS,
    PART_FLAGS,
    PART_LENGTH,
    PART_SIZE,
    PART_STORAGE,
    SMALL_TEXT,
    WITH_SPANS,
    WITHIN_WORDS,
    Encoder,
    Work,
)
from wordgrain.subword.kernels.writing import write_window

# The cache counts as full once it has refused a result for every so many slots of its index.
_SLOTS_PER_REFUSAL = 128
_ID_BYTES = 4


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
        if strays and not (segmenter.is_random or segmenter.running_score):
            work_ahead(encoder, work, strays)
        if work.window.cuts_at == WITHIN_WORDS and has_rounded_sums(segmenter):
            rejoin_words(work.window)
        work.chunk, work.has_window = 0, True
    return status


@kernel
def _encode_parts(encoder: Encoder, work: Work) -> int:
    if work.part == NOT_STARTED:
        work.part = work.count = work.counted = 0
        work.is_open = work.has_window = work.is_supplied = False
        empty_window(encoder.splitter, work.window, work.tracking)
    while work.part < work.part_count:
        status = DONE if work.has_window else _next_window(encoder, work)
        status = write_window(encoder, work) if status == DONE else status
        if status != DONE:
            return status
        work.has_window = False
    return DONE


@inline
def _list_of_output(work: Work) -> int:
    """Lists share one object for each number, which spares an allocation for each token."""
    numbers, out = work.numbers, work.out
    for index in range(work.count):
        if numbers[out[index]] == 0:
            numbers[out[index]] = objects.kept_in(work.number_list, objects.new_int(out[index]))
            if numbers[out[index]] == 0:
                return 0
        prefetch(bytes_at(numbers[out[index]], 1), 0)
    made = objects.new_list(work.count)
    for index in range(work.count if made else 0):
        objects.hold(numbers[out[index]])
        objects.give_to_list(made, index, numbers[out[index]])
    return made


@locked_entry
def encode(encoder: Encoder, work: Work, text: Object, flags: int) -> Object:
    """One entry serves two uses, to be compiled once.

    With ALL_PARTS, it encodes the parts in `work` and lets other threads run. It returns DONE, a request or a fault.
    Otherwise it encodes a small text and keeps the lock, so that threads can share one `work`. It then returns the
    output: as a list, AS_BYTES, or ONLY_COUNT. It returns None if that text needs more than this.
    """
    if flags == ALL_PARTS:
        thread = objects.unlock()
        status = _encode_parts(encoder, work)
        objects.lock(thread)
        return objects.new_int(status)
    work.part, work.tracking, work.counting = NOT_STARTED, flags & WITH_SPANS != 0, flags & ONLY_COUNT != 0
    is_small = _describe(work.parts, 0, text, flags) and work.parts[PART_LENGTH] <= SMALL_TEXT
    if not is_small or _encode_parts(encoder, work) != DONE:
        objects.hold(objects.none())
        return objects.none()
    if flags & AS_BYTES:
        return objects.new_bytes(address_of(work.out, 0), _ID_BYTES * work.count)
    return objects.new_int(work.counted + work.count) if work.counting else _list_of_output(work)
