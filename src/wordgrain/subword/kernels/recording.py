"""Numbering the distinct pretokens of a corpus, so that they can be counted."""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import LOW_HALF, hash_bytes, same_bytes
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import F64, I64, U32, Bytes
from wordgrain.subword.kernels.state import Record

NO_ROOM = -1
SPARE = 8  # bytes that hashing reads past a text's end


@inline
def _first_slot(slots: I64, code: int) -> int:
    return code & len(slots) - 1


@kernel
def number_of(record: Record, word: Bytes) -> int:
    """A pretoken's number, which is new if the pretoken is; or NO_ROOM.

    A slot of the hash table has half of the hash above the number plus one.
    """
    text, ends, slots, start = record.text, record.ends, record.slots, record.ends[record.count]
    if record.count + 2 > len(ends) or 2 * record.count >= len(slots) or start + len(word) + SPARE > len(text):
        return NO_ROOM
    copy(text, start, word, 0, len(word))
    code = hash_bytes(text, start, start + len(word)) & LOW_HALF >> 1
    slot = _first_slot(slots, code)
    while slots[slot]:
        number = (slots[slot] & LOW_HALF) - 1
        is_alike = slots[slot] >> 32 == code and ends[number + 1] - ends[number] == len(word)
        if is_alike and same_bytes(text, ends[number], text, start, len(word)):
            return number
        slot = _first_slot(slots, slot + 1)
    record.count += 1
    slots[slot], ends[record.count] = code << 32 | record.count, start + len(word)
    return record.count - 1


@entry
def record_all(record: Record, text: Bytes, bounds: I64) -> None:
    """Fill a record that has the room with these pretokens."""
    for index in range(len(bounds) - 1):
        number_of(record, text[bounds[index] : bounds[index + 1]])


@entry
def add_counts(numbers: U32, weight: float, counts: F64) -> None:
    for index in range(len(numbers)):
        counts[numbers[index]] += weight
