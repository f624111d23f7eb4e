"""The method `merges` for many short words side by side.

One word's merges depend on each other, and each waits for memory. So every word takes one step in turn, in three loops
that have no branch that depends on the words: find each one's least rank; join there, and ask for the rules of the two
new pairs; read those rules.

A word lies in a *row* of 16 to 256 lanes, with a symbol in each. The first lane and those left over are MISSING, and
so is a lane whose symbol has been joined to the one before. `before` and `after` say how far off a lane's living
neighbours are. `ranks` has the rank of the rule for a lane and its successor, above the lane's number in its row.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import least_of_16, least_of_32, prefetch
from wordgrain.subword.kernels.rules import NO_RULE, rank_in, slot_of, token_in
from wordgrain.subword.kernels.state import MISSING, MergeTable, Rows

NARROWEST, WIDTHS = 16, 5  # Each width is twice the one before.
_LANE_BITS = 8
WIDEST = 1 << _LANE_BITS
_LANE_MASK = WIDEST - 1
_NO_MERGE = NO_RULE << _LANE_BITS
# So many lanes are merged together, which keeps them near the processor.
LANES = 2048
# What a row notes of its step, for the third loop: a lane, and the slot of its new pair; for two lanes.
PENDING_SIZE = 4


@inline
def _start(table: MergeTable, rows: Rows, count: int, width: int) -> None:
    bases, slots = table.bases, table.slots
    tokens, ranks, before, after = rows.tokens, rows.ranks, rows.before, rows.after
    tokens[count * width] = MISSING  # The last row ends as the others do, at the next one's first lane.
    for lane in range(count * width):
        before[lane] = after[lane] = 1
    for row in range(count):
        rows.active[row] = row * width
    for lane in range(count * width):
        rule = slots[slot_of(bases, tokens[lane], tokens[lane + 1])]
        ranks[lane] = rank_in(rule, tokens[lane]) << _LANE_BITS | lane & width - 1


@kernel
def _find_least(table: MergeTable, rows: Rows, count: int, width: int) -> int:
    """Note each active row's least rank. Keep the rows that have a rule left, and return their number."""
    bases, ranks, active, leasts, kept = table.bases, rows.ranks, rows.active, rows.least, 0
    for index in range(count):
        row = active[index]
        least = least_of_16(ranks, row) if width == NARROWEST else least_of_32(ranks, row)
        for lane in range(32, width, 32):
            least = min(least, least_of_32(ranks, row + lane))
        prefetch(bases, (least >> _LANE_BITS) + 1 & NO_RULE)  # the base of the new token, if ranks are tokens
        active[kept], leasts[kept] = row, least
        kept += least < _NO_MERGE
    return kept


@kernel
def _join(table: MergeTable, rows: Rows, count: int) -> None:
    bases, slots = table.bases, table.slots
    tokens, ranks, before, after = rows.tokens, rows.ranks, rows.before, rows.after
    active, leasts, pending, ranks_are_tokens = rows.active, rows.least, rows.pending, table.ranks_are_tokens
    for index in range(count):
        left, token = active[index] + (leasts[index] & _LANE_MASK), leasts[index] >> _LANE_BITS
        right = left + after[left]
        previous, following = left - before[left], right + after[right]
        if not ranks_are_tokens:
            token = token_in(slots[slot_of(bases, tokens[left], tokens[right])])
        first_slot, second_slot = slot_of(bases, tokens[previous], token), slot_of(bases, token, tokens[following])
        prefetch(slots, first_slot)
        prefetch(slots, second_slot)
        tokens[left], tokens[right], ranks[right] = token, MISSING, _NO_MERGE
        after[left] = before[following] = following - left
        at = PENDING_SIZE * index
        pending[at], pending[at + 1], pending[at + 2], pending[at + 3] = previous, first_slot, left, second_slot


@kernel
def _rank_new_pairs(table: MergeTable, rows: Rows, count: int, width: int) -> None:
    slots, tokens, ranks, pending = table.slots, rows.tokens, rows.ranks, rows.pending
    for pair in range(2 * count):
        lane, slot = pending[2 * pair], pending[2 * pair + 1]
        ranks[lane] = rank_in(slots[slot], tokens[lane]) << _LANE_BITS | lane & width - 1


@kernel
def merge_rows(table: MergeTable, rows: Rows, count: int, width: int) -> None:
    """Merge the first rows of `rows.tokens` in place."""
    _start(table, rows, count, width)
    while count:
        count = _find_least(table, rows, count, width)
        _join(table, rows, count)
        _rank_new_pairs(table, rows, count, width)
