"""Learning merges: always join the commonest pair of neighbouring tokens in a list of weighted words.

The words lie end to end, a *cell* for each of their first symbols, with a cell that has no token between two words.
Each pair of tokens has a number, a count and a list of the cells at which it once started, and each cell knows the pair
that starts at it now. All pairs that a merge brings about hold its new token, so none needs to be looked up.
"""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import mix
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import F64, I32, I64, Struct

# A cell: its token, the pair that starts at it, how far off the cells before and after it are, and its word.
_TOKEN, _PAIR, _BEFORE, _AFTER, _WORD, CELL_SIZE = range(6)
NOTHING = -1  # in place of a token or a pair
TOKEN_SHIFT = 32  # A pair's two tokens are one word.
_AHEAD = 8  # occurrences whose cells are fetched early


class Learning(Struct):
    cells: I32
    weights: F64  # by word

    pair_count: int
    tokens: I64  # by pair
    counts: F64
    list_ends: I32  # by pair: where its cells end in `listed`. They start where those of the pair before end.
    listed: I32

    # By token: its pair with the newest token on its right, and on its left. An older number is out of date.
    with_right: I32
    with_left: I32
    notes: I32  # each pair and cell that has come about since the lists were last extended
    note_count: int

    heap: I32  # pairs, by the counts that they had when they were queued
    queued_counts: F64
    heap_size: int
    chosen: int  # the pair that was last taken from the heap


@inline
def _goes_before(learning: Learning, count: float, pair: int, at: int) -> bool:
    """Of two equally common pairs the one with the lower tokens wins, as in `tokenizers`."""
    other = learning.queued_counts[at]
    return count > other or (count == other and learning.tokens[pair] < learning.tokens[learning.heap[at]])


@inline
def _rise(learning: Learning, at: int, count: float, pair: int) -> None:
    heap, counts = learning.heap, learning.queued_counts
    while at > 0 and _goes_before(learning, count, pair, (at - 1) >> 1):
        heap[at], counts[at] = heap[(at - 1) >> 1], counts[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at], counts[at] = pair, count


@inline
def _queue(learning: Learning, pair: int) -> None:
    learning.heap_size += 1
    _rise(learning, learning.heap_size - 1, learning.counts[pair], pair)


@inline
def _drop_first(learning: Learning) -> None:
    """The hole sinks to a leaf, and the last pair rises from there."""
    heap, counts, size, at = learning.heap, learning.queued_counts, learning.heap_size - 1, 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += _goes_before(learning, counts[child + 1], heap[child + 1], child)
        heap[at], counts[at], at = heap[child], counts[child], child
    learning.heap_size = size
    _rise(learning, at, counts[size], heap[size])


@inline
def _new_pair(learning: Learning, left: int, right: int) -> int:
    pair = learning.pair_count
    learning.tokens[pair], learning.counts[pair], learning.list_ends[pair] = left << TOKEN_SHIFT | right, 0.0, 0
    learning.pair_count = pair + 1
    return pair


@inline
def _note(learning: Learning, pair: int, cell: int, weight: float) -> None:
    """`list_ends` counts a new pair's cells until they are listed."""
    at = 2 * learning.note_count
    learning.notes[at], learning.notes[at + 1], learning.cells[CELL_SIZE * cell + _PAIR] = pair, cell, pair
    learning.counts[pair] += weight
    learning.list_ends[pair] += 1
    learning.note_count += 1


@kernel
def _list_new_pairs(learning: Learning, first: int) -> None:
    """Sort the notes into a list for each pair from `first` on, and queue those that still occur."""
    ends, notes, listed = learning.list_ends, learning.notes, learning.listed
    start = ends[first - 1]
    for pair in range(first, learning.pair_count):
        ends[pair], start = start, start + ends[pair]
        if learning.counts[pair] > 0:
            _queue(learning, pair)
    for note in range(learning.note_count):
        listed[ends[notes[2 * note]]] = notes[2 * note + 1]
        ends[notes[2 * note]] += 1
    learning.note_count = 0


@entry
def start_learning(learning: Learning, symbols: I32, bounds: I64, slots: I32) -> None:
    """Lay the words out and count their pairs. `slots` is a hash table of zeros, with more than twice their number."""
    cells, cell, mask = learning.cells, 0, len(slots) - 1
    _new_pair(learning, NOTHING, NOTHING)  # No pair has the number zero.
    cells[_TOKEN] = NOTHING
    for word in range(len(bounds) - 1):
        for at in range(bounds[word], bounds[word + 1] + 1):
            cell += 1
            own, token = cells[CELL_SIZE * cell :], symbols[at] if at < bounds[word + 1] else NOTHING
            own[_TOKEN], own[_PAIR], own[_BEFORE], own[_AFTER], own[_WORD] = token, NOTHING, 1, 1, word
            left = cells[CELL_SIZE * (cell - 1) + _TOKEN]
            if left != NOTHING and token != NOTHING:
                slot = mix(left, token) & mask
                while slots[slot] and learning.tokens[slots[slot]] != left << TOKEN_SHIFT | token:
                    slot = slot + 1 & mask
                if slots[slot] == 0:
                    slots[slot] = _new_pair(learning, left, token)
                _note(learning, slots[slot], cell - 1, learning.weights[word])
    _list_new_pairs(learning, 1)


@inline
def _merge_at(learning: Learning, cell: int, token: int, first_new: int) -> None:
    cells, counts = learning.cells, learning.counts
    own = cells[CELL_SIZE * cell :]
    right, previous_cell = own[CELL_SIZE * own[_AFTER] :], cell - own[_BEFORE]
    previous, following = cells[CELL_SIZE * previous_cell :], right[CELL_SIZE * right[_AFTER] :]
    weight, before, after = learning.weights[own[_WORD]], previous[_TOKEN], following[_TOKEN]
    own[_TOKEN], own[_PAIR] = token, NOTHING
    own[_AFTER] = following[_BEFORE] = own[_AFTER] + right[_AFTER]
    if before != NOTHING:
        counts[previous[_PAIR]] -= weight
        if learning.with_right[before] < first_new:
            learning.with_right[before] = _new_pair(learning, before, token)
        _note(learning, learning.with_right[before], previous_cell, weight)
    if after != NOTHING:
        counts[right[_PAIR]] -= weight
        if learning.with_left[after] < first_new:
            learning.with_left[after] = _new_pair(learning, token, after)
        _note(learning, learning.with_left[after], cell, weight)
    right[_PAIR] = NOTHING


@kernel
def _merge(learning: Learning, pair: int, token: int) -> None:
    """The cells are listed in order, so of two occurrences that overlap the first is merged."""
    cells, listed, first_new, past = learning.cells, learning.listed, learning.pair_count, learning.list_ends[pair]
    for at in range(learning.list_ends[pair - 1], past):
        prefetch(cells, CELL_SIZE * listed[min(at + _AHEAD, past - 1)])
        if cells[CELL_SIZE * listed[at] + _PAIR] == pair:
            _merge_at(learning, listed[at], token, first_new)
    _list_new_pairs(learning, first_new)


@entry
def next_pair(learning: Learning, token: int) -> int:
    """Merge the last pair into `token`, unless that is NOTHING. Return the next pair's tokens, or NOTHING."""
    if token != NOTHING:
        _merge(learning, learning.chosen, token)
    while learning.heap_size:
        pair, queued_count = learning.heap[0], learning.queued_counts[0]
        _drop_first(learning)
        if learning.counts[pair] == queued_count:
            learning.chosen = pair
            return learning.tokens[pair]
        if learning.counts[pair] > 0:
            _queue(learning, pair)
    return NOTHING
