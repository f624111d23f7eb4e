"""Decoding: writing the texts of tokens one after another."""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.hashing import LOW_HALF
from wordgrain.jit.machine import copy, copy_16_bytes, load_word, shift_right
from wordgrain.jit.memory import I64, U32, Bytes, Struct

# A token's text is a cell of 16 bytes: up to CELL_TEXT bytes of text, and last a byte with their number.
# Longer text stands in `Surfaces.overflow`, and the cell holds its start and its length instead.
CELL_TEXT, _CELL_SIZE, _LAST_BYTE_SHIFT = 15, 16, 56
OVERFLOWS, IRREGULAR, NO_TOKEN = 16, 17, 18


class Surfaces(Struct):
    cells: I64
    first_cells: I64  # for the token that starts a text
    overflow: Bytes
    skipped: Bytes  # by token


@inline
def _write_long(surfaces: Surfaces, cells: I64, token: int, text: Bytes, size: int) -> int:
    length = cells[2 * token + 1] & LOW_HALF
    if size + length + _CELL_SIZE <= len(text):
        copy(text, size, surfaces.overflow, cells[2 * token], length)
    return size + length


@entry
def join_tokens(surfaces: Surfaces, ids: U32, starts: I64, skip: bool, text: Bytes, ends: I64) -> int:
    """Write each document, and where it ends; an irregular document's end is written as -1 - end.

    Return the size needed, which may be more than `text` has; or -1 - i if ids[i] names no token.
    """
    size, tokens, limit = 0, len(surfaces.skipped), len(text) - _CELL_SIZE
    for document in range(len(ends)):
        cells, is_regular = surfaces.first_cells, True
        for index in range(starts[document], starts[document + 1]):
            token = ids[index]
            if token >= tokens:
                return -1 - index
            if skip and surfaces.skipped[token]:
                continue
            length = shift_right(load_word(cells, 2 * token + 1), _LAST_BYTE_SHIFT)
            if length <= CELL_TEXT:
                copy_16_bytes(text, min(size, limit), cells, 2 * token)
                size += length
            elif length == OVERFLOWS:
                size = _write_long(surfaces, cells, token, text, size)
            elif length == NO_TOKEN:
                return -1 - index
            else:
                is_regular = False
            cells = surfaces.cells
        ends[document] = size if is_regular else -1 - size
    return size + _CELL_SIZE
