"""Decoding: writing the texts of tokens one after another."""

from wordgrain.io.kernels.strings import bytes_at
from wordgrain.jit import objects
from wordgrain.jit.dialect import entry, inline, kernel, locked_entry
from wordgrain.jit.hashing import LOW_HALF
from wordgrain.jit.machine import copy, copy_16_bytes, load_word, prefetch, shift_right
from wordgrain.jit.memory import I64, U32, Bytes, Object, Struct

# A token's text is a cell of 16 bytes: up to CELL_TEXT bytes of text, and last a byte with their number.
# Longer text stands in `Surfaces.overflow`, and the cell holds its start and its length instead.
CELL_TEXT, _CELL_SIZE, _LAST_BYTE_SHIFT = 15, 16, 56
OVERFLOWS, IRREGULAR, NO_TOKEN = 16, 17, 18
# The numbers in a list lie all over memory, so each is asked for this long before it is read.
_ITEMS_AHEAD = 16


class Surfaces(Struct):
    cells: I64
    first_cells: I64  # for the token that starts a text
    overflow: Bytes
    skipped: Bytes  # by token
    list_ids: U32  # Threads can share this scratch, because `decode_list` holds the interpreter's lock.
    list_text: Bytes


@inline
def _write_long(surfaces: Surfaces, cells: I64, token: int, text: Bytes, size: int) -> int:
    length = cells[2 * token + 1] & LOW_HALF
    if size + length + _CELL_SIZE <= len(text):
        copy(text, size, surfaces.overflow, cells[2 * token], length)
    return size + length


@kernel
def _join_document(surfaces: Surfaces, ids: U32, skip: bool, text: Bytes, size: int) -> tuple[int, bool]:
    """Write tokens from text[size] on. Return the size then, and whether all of them were regular.

    The size may be more than `text` has. It is -1 - i if ids[i] names no token.
    """
    cells, is_regular, tokens, limit = surfaces.first_cells, True, len(surfaces.skipped), len(text) - _CELL_SIZE
    for index in range(len(ids)):
        token = ids[index]
        if token >= tokens:
            return -1 - index, False
        if skip and surfaces.skipped[token]:
            continue
        length = shift_right(load_word(cells, 2 * token + 1), _LAST_BYTE_SHIFT)
        if length <= CELL_TEXT:
            copy_16_bytes(text, min(size, limit), cells, 2 * token)
            size += length
        elif length == OVERFLOWS:
            size = _write_long(surfaces, cells, token, text, size)
        elif length == NO_TOKEN:
            return -1 - index, False
        else:
            is_regular = False
        cells = surfaces.cells
    return size, is_regular


@entry
def join_tokens(surfaces: Surfaces, ids: U32, starts: I64, skip: bool, text: Bytes, ends: I64) -> int:
    """Write each document, and where it ends; an irregular document's end is written as -1 - end.

    Return the size needed, which may be more than `text` has; or -1 - i if ids[i] names no token.
    """
    size = 0
    for document in range(len(ends)):
        size, is_regular = _join_document(surfaces, ids[starts[document] : starts[document + 1]], skip, text, size)
        if size < 0:
            return size - starts[document]
        ends[document] = size if is_regular else -1 - size
    return size + _CELL_SIZE


@inline
def _read_list(row: int, ids: U32) -> int:
    """Copy a list's ids, and return their number. It is negative for anything but a list of ids that fits."""
    count = objects.list_size(row)
    if count > len(ids):
        return -1
    for index in range(min(count, _ITEMS_AHEAD)):
        prefetch(bytes_at(objects.list_item(row, index), 1), 0)
    for index in range(count):
        if index + _ITEMS_AHEAD < count:
            prefetch(bytes_at(objects.list_item(row, index + _ITEMS_AHEAD), 1), 0)
        ids[index] = token = objects.int_value(objects.list_item(row, index))
        if not 0 <= token <= LOW_HALF:
            return -1
    return count


@locked_entry
def decode_list(surfaces: Surfaces, row: Object, skip: bool) -> Object:
    """The text of a list of ids, in one call. It is None for all that needs more care, such as broken UTF-8."""
    count, text, made = _read_list(row, surfaces.list_ids), surfaces.list_text, 0
    if count >= 0:
        size, is_regular = _join_document(surfaces, surfaces.list_ids[:count], skip, text, 0)
        if is_regular and size + _CELL_SIZE <= len(text):
            made = objects.strictly_decoded_string(text[:size])
    if made == 0:
        objects.clear_error()
        objects.hold(objects.none())
        return objects.none()
    return made
