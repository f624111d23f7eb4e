"""The methods `merges` and `dropout`.

Symbols lie in `work.tokens`, linked by `work.before` and `work.after`. The rule for a symbol and its
successor is in `work.merged`, and its rank, above the symbol's place in its row, in `work.ranks`.
"""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.heap import pop, push
from wordgrain.jit.machine import least_of_32
from wordgrain.jit.memory import I32, I64, Bytes
from wordgrain.subword.kernels.rules import NO_RULE, find_slot, pair_of, rule_in
from wordgrain.subword.kernels.skips import is_skipped
from wordgrain.subword.kernels.state import MISSING, MergeTable, Segmenter, Work
from wordgrain.subword.kernels.trie import exact_match, longest_match, root_at, symbol_end

# Up to ROW_LIMIT symbols, scanning all ranks with vector instructions beats a heap.
_SCAN_BITS = 8
ROW_LIMIT = _PLACES = (1 << _SCAN_BITS) - 1
LANE = 32  # ranks that are scanned at once
# Rows are merged once they fill this many symbols, which keeps their arrays in the first-level cache.
SYMBOLS_AT_ONCE = 2048
_NO_MERGE = NO_RULE << _SCAN_BITS


@inline
def next_row(last: int) -> int:
    """Where a row may start after one that ends at `last`: one symbol into a lane of its own."""
    return (last | LANE - 1) + 2


@inline
def add_symbols(segmenter: Segmenter, work: Work, word: Bytes, at: int) -> int:
    """Lay a pretoken's symbols out from index `at`, between two MISSING ones. Return the index after the second."""
    lexicon, tokens, ends = segmenter.lexicon, work.tokens, work.ends
    tokens[at - 1] = MISSING
    tokens[at] = MISSING
    if segmenter.whole_first:
        tokens[at] = exact_match(segmenter.wholes, segmenter.wholes.first_root, word, 0, len(word))
    start = 0
    if tokens[at] != MISSING:
        ends[at] = start = len(word)
        at += 1
    elif len(lexicon.plain_bytes):
        for index in range(len(word)):
            tokens[at + index], ends[at + index] = lexicon.plain_bytes[word[index]], index + 1
        at, start = at + len(word), len(word)
    while start < len(word):
        token, end = MISSING, start
        if lexicon.frozen_root:
            token, end = longest_match(lexicon, lexicon.frozen_root, word, start, len(word))
        if token == MISSING:
            end = symbol_end(lexicon, word, start)
            token = exact_match(lexicon, root_at(lexicon, start), word, start, end)
        tokens[at], ends[at] = token, end
        at, start = at + 1, end
    tokens[at] = MISSING
    return at + 1


@inline
def _link(work: Work, first: int, last: int) -> None:
    """Link the symbols from `first` to the MISSING one at `last`, and clear their ranks, in whole lanes."""
    before, after, ranks = work.before, work.after, work.ranks
    for start in range(first - 1, last + 1, LANE):
        for at in range(start, start + LANE):
            before[at], after[at], ranks[at] = at - 1, at + 1, _NO_MERGE


@inline
def _note_rule(table: MergeTable, work: Work, left: int, place: int, rule: int) -> int:
    """Return the rule's rank. `place` breaks ties between equal ranks."""
    rank = table.tied_ranks[min(rule, len(table.tied_ranks) - 1)] if len(table.tied_ranks) else rule
    work.merged[left], work.ranks[left] = rule, rank << _SCAN_BITS | place
    return rank


@inline
def _rank_pairs(table: MergeTable, work: Work, pending: I64) -> None:
    """Look up many pairs, each given as left << _SCAN_BITS | place."""
    buckets, slots, tokens, after = table.buckets, table.slots, work.tokens, work.after
    found = work.heap[len(work.heap) - 2 * len(pending) :]
    for index in range(len(pending)):
        left = pending[index] >> _SCAN_BITS
        pair = pair_of(tokens[left], tokens[after[left]])
        found[2 * index], found[2 * index + 1] = find_slot(buckets, slots, pair), pair
    for index in range(len(pending)):
        rule = rule_in(slots, found[2 * index], found[2 * index + 1])
        _note_rule(table, work, pending[index] >> _SCAN_BITS, pending[index] & _PLACES, rule)


@inline
def _join(table: MergeTable, work: Work, left: int) -> None:
    right = work.after[left]
    following = work.after[right]
    work.tokens[left] = table.results[work.merged[left]] if len(table.results) else work.merged[left]
    work.ends[left], work.ranks[right] = work.ends[right], _NO_MERGE
    work.after[left], work.before[following] = following, left


@kernel
def merge_rows(table: MergeTable, work: Work, rows: I64) -> None:
    """Merge within rows of up to ROW_LIMIT symbols. A row is first << 32 | last; `rows` is used up.

    One word's merges depend on each other, and each waits for memory. So every row takes one step in turn,
    and then all the new pairs are looked up together. Neither loop has a branch that depends on the words.
    """
    ranks, pending, count, waiting = work.ranks, work.heap, len(rows), 0
    for row in range(count):
        first, last = rows[row] >> 32, rows[row] & 0xFFFFFFFF
        _link(work, first, last)
        for at in range(first, last - 1):
            pending[waiting + at - first] = at << _SCAN_BITS | at - first
        waiting += last - 1 - first
    while count:
        _rank_pairs(table, work, pending[:waiting])
        active = 0
        for row in range(count):
            first, last = rows[row] >> 32, rows[row] & 0xFFFFFFFF
            least = least_of_32(ranks, first - 1)
            for start in range(first - 1 + LANE, last, LANE):
                least = min(least, least_of_32(ranks, start))
            rows[active], pending[2 * active] = rows[row], first + (least & _PLACES)
            active += least < _NO_MERGE
        count, waiting = active, 2 * active
        for row in range(count):
            first, left = rows[row] >> 32, pending[2 * row]
            _join(table, work, left)
            previous = work.before[left]
            pending[2 * row] = previous << _SCAN_BITS | (previous - first) & _PLACES
            pending[2 * row + 1] = left << _SCAN_BITS | left - first


@inline
def _put(work: Work, is_short: bool, size: int, queued: int) -> int:
    if is_short:
        work.short_queue[queued & LANE - 1] = queued
        return size + 1
    return push(work.heap, size, queued)


@inline
def _take(work: Work, is_short: bool, size: int) -> int:
    if is_short:
        queued = least_of_32(work.short_queue, 0)
        work.short_queue[queued & LANE - 1] = -1
        return queued
    return pop(work.heap, size)


@inline
def _enqueue(table: MergeTable, work: Work, is_short: bool, size: int, left: int, lane: int) -> int:
    pair = pair_of(work.tokens[left], work.tokens[work.after[left]])
    rank = _note_rule(table, work, left, 0, rule_in(table.slots, find_slot(table.buckets, table.slots, pair), pair))
    if is_short:  # Without a branch: an entry with no rule sorts last, and is not counted.
        return _put(work, True, size, rank << 10 | left << 5 | lane) - (rank == NO_RULE)
    return size if rank == NO_RULE else _put(work, False, size, rank << 40 | left << 5)


@inline
def _run_queue(table: MergeTable, work: Work, is_short: bool, last: int, dropout: float) -> None:
    """Hugging Face's procedure: outdated entries stay queued and draw, and skipped ones get another chance."""
    aside, shift = work.heap, 10 if is_short else 40
    size = skipped = 0
    for at in range(1, last - 1):
        size = _enqueue(table, work, is_short, size, at, at)
    lane, draws, seed = last, work.draws, work.chunk_seed
    while size:
        queued = _take(work, is_short, size)
        size, draws = size - 1, draws + 1
        left = (queued & (1 << shift) - 1) >> 5
        is_current = work.ranks[left] >> _SCAN_BITS == queued >> shift
        if is_current or skipped:
            work.deciding_draws = draws
        if dropout and is_skipped(seed, draws, dropout):
            skipped += 1
            aside[len(aside) - skipped] = queued
            continue
        while skipped:
            size = _put(work, is_short, size, aside[len(aside) - skipped])
            skipped -= 1
        if is_current:
            _join(table, work, left)
            size = _enqueue(table, work, is_short, size, work.before[left], lane)
            size, lane = _enqueue(table, work, is_short, size, left, lane + 1), lane + 2
    work.draws = draws


@kernel
def _merge_by_queue(table: MergeTable, work: Work, last: int, dropout: float) -> None:
    """A short word's entries each get a lane of one vector, whose least is found at once. Others use a heap."""
    _link(work, 1, last)
    if 3 * last - 4 > LANE:
        _run_queue(table, work, False, last, dropout)
        return
    for lane in range(LANE):
        work.short_queue[lane] = -1
    _run_queue(table, work, True, last, dropout)


@kernel
def merge(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    last = add_symbols(segmenter, work, word, 1) - 1
    if last <= ROW_LIMIT and not segmenter.dropout:
        work.rows[0] = 1 << 32 | last
        merge_rows(segmenter.merges, work, work.rows[:1])
    else:
        _merge_by_queue(segmenter.merges, work, last, segmenter.dropout)
    count, at = 0, 1
    while at < last:
        work.tokens[count], work.ends[count] = work.tokens[at], work.ends[at]
        count += 1
        at = work.after[at]
    return count


@inline
def _last_joined(work: Work, first: int, last: int) -> int:
    """The token that a row's last merge took in, if the row has become one token; or else MISSING."""
    if work.after[first] != last:
        return MISSING
    for at in range(first + 1, last):
        if work.ends[at] == work.ends[first]:
            return work.tokens[at]
    return MISSING


@entry
def find_last_merges(segmenter: Segmenter, work: Work, text: Bytes, starts: I64, ends: I64, rights: I32) -> None:
    """Merge each word alone. If it becomes one token, note the right-hand token of its last merge."""
    done = 0
    while done < len(starts):
        rows, first = 0, 1
        while done + rows < len(starts) and first <= SYMBOLS_AT_ONCE:
            last = add_symbols(segmenter, work, text[starts[done + rows] : ends[done + rows]], first) - 1
            work.rows[rows] = work.row_chunks[rows] = first << 32 | last
            rows, first = rows + 1, next_row(last)
        merge_rows(segmenter.merges, work, work.rows[:rows])
        for row in range(rows):
            rights[done + row] = _last_joined(work, work.row_chunks[row] >> 32, work.row_chunks[row] & 0xFFFFFFFF)
        done += rows
