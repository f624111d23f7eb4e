"""The methods `merges` and `dropout`, one pretoken at a time. `rows` merges many at once, and is faster.

Symbols lie in `work.tokens`, linked by `work.before` and `work.after`. The rank of the rule for a symbol and its
successor is in `work.ranks`, and the token that it makes in `work.merged`.
"""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.heap import pop, push
from wordgrain.jit.machine import least_of_32
from wordgrain.jit.memory import I32, I64, Bytes
from wordgrain.subword.kernels.rules import NO_RULE, rank_in, slot_of, token_in
from wordgrain.subword.kernels.skips import is_skipped
from wordgrain.subword.kernels.state import MISSING, MergeTable, Segmenter, Work
from wordgrain.subword.kernels.trie import exact_match, longest_match, root_at, symbol_end

SHORT_QUEUE = 32
# An entry of the queue is a rank, a symbol's place and a lane of the short queue. In that queue, it has 32 bits.
_LANE_BITS, _SHORT_RANK_SHIFT, _RANK_SHIFT = 5, 10, 40


@inline
def whole_token(segmenter: Segmenter, word: Bytes) -> int:
    """The token that a pretoken is taken for without merging, or MISSING."""
    if not segmenter.whole_first:
        return MISSING
    return exact_match(segmenter.wholes, segmenter.wholes.first_root, word, 0, len(word))


@inline
def add_symbols(segmenter: Segmenter, word: Bytes, tokens: I32, ends: I32, at: int) -> int:
    """Write a pretoken's symbols, and where each ends, from index `at` on. Return the index after the last."""
    lexicon = segmenter.lexicon
    tokens[at], ends[at] = whole_token(segmenter, word), len(word)
    if tokens[at] != MISSING:
        return at + 1
    plain_bytes, start = lexicon.plain_bytes, 0
    if len(plain_bytes):
        for index in range(len(word)):
            tokens[at + index], ends[at + index] = plain_bytes[word[index]], index + 1
        return at + len(word)
    while start < len(word):
        token, end = MISSING, start
        if lexicon.frozen_root:
            token, end = longest_match(lexicon, lexicon.frozen_root, word, start, len(word))
        if token == MISSING:
            end = symbol_end(lexicon, word, start)
            token = exact_match(lexicon, root_at(lexicon, start), word, start, end)
        tokens[at], ends[at] = token, end
        at, start = at + 1, end
    return at


@inline
def _join(work: Work, left: int) -> None:
    right = work.after[left]
    following = work.after[right]
    work.tokens[left], work.ends[left], work.ranks[right] = work.merged[left], work.ends[right], NO_RULE
    work.after[left], work.before[following] = following, left


@inline
def _put(work: Work, is_short: bool, size: int, queued: int) -> int:
    if is_short:
        work.short_queue[queued & SHORT_QUEUE - 1] = queued
        return size + 1
    return push(work.heap, size, queued)


@inline
def _take(work: Work, is_short: bool, size: int) -> int:
    if is_short:
        queued = least_of_32(work.short_queue, 0)
        work.short_queue[queued & SHORT_QUEUE - 1] = -1
        return queued
    return pop(work.heap, size)


@inline
def _enqueue(table: MergeTable, work: Work, is_short: bool, size: int, left: int, lane: int) -> int:
    token = work.tokens[left]
    rule = table.slots[slot_of(table.bases, token, work.tokens[work.after[left]])]
    rank = rank_in(rule, token)
    work.ranks[left], work.merged[left] = rank, token_in(rule)
    if is_short:  # Without a branch: an entry with no rule sorts last, and is not counted.
        return _put(work, True, size, rank << _SHORT_RANK_SHIFT | left << _LANE_BITS | lane) - (rank == NO_RULE)
    return size if rank == NO_RULE else _put(work, False, size, rank << _RANK_SHIFT | left << _LANE_BITS)


@inline
def _run_queue(table: MergeTable, work: Work, is_short: bool, last: int, dropout: float) -> None:
    """Hugging Face's procedure: outdated entries stay queued and draw, and skipped ones get another chance."""
    aside, shift = work.heap, _SHORT_RANK_SHIFT if is_short else _RANK_SHIFT
    size = skipped = 0
    for at in range(1, last - 1):
        size = _enqueue(table, work, is_short, size, at, at)
    lane, draws, seed = last, work.draws, work.chunk_seed
    while size:
        queued = _take(work, is_short, size)
        size, draws = size - 1, draws + 1
        left = (queued & (1 << shift) - 1) >> _LANE_BITS
        is_current = work.ranks[left] == queued >> shift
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
            _join(work, left)
            size = _enqueue(table, work, is_short, size, work.before[left], lane)
            size, lane = _enqueue(table, work, is_short, size, left, lane + 1), lane + 2
    work.draws = draws


@kernel
def _merge_symbols(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    """Merge a pretoken between two MISSING symbols, and return the index of the second.

    A short word's entries each get a lane of one vector, whose least is found at once. Others use a heap.
    """
    tokens, before, after = work.tokens, work.before, work.after
    last = add_symbols(segmenter, word, tokens, work.ends, 1)
    tokens[0] = tokens[last] = MISSING
    for start in range(0, last + 1, SHORT_QUEUE):
        for at in range(start, start + SHORT_QUEUE):
            before[at], after[at] = at - 1, at + 1
    if 3 * last - 4 > SHORT_QUEUE:
        _run_queue(segmenter.merges, work, False, last, segmenter.dropout)
        return last
    for lane in range(SHORT_QUEUE):
        work.short_queue[lane] = -1
    _run_queue(segmenter.merges, work, True, last, segmenter.dropout)
    return last


@inline
def merge(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    """Write a pretoken's pieces to `work.tokens` and `work.ends`, and return their number."""
    last = _merge_symbols(segmenter, work, word)
    count, at = 0, 1
    while at < last:
        work.tokens[count], work.ends[count] = work.tokens[at], work.ends[at]
        count += 1
        at = work.after[at]
    return count


@inline
def _last_joined(work: Work, last: int) -> int:
    """The token that a word's last merge took in, if the word has become one token; or else MISSING."""
    if work.after[1] != last:
        return MISSING
    for at in range(2, last):
        if work.ends[at] == work.ends[1]:
            return work.tokens[at]
    return MISSING


@entry
def find_last_merges(segmenter: Segmenter, work: Work, text: Bytes, starts: I64, ends: I64, rights: I32) -> None:
    """Merge each word alone. If it becomes one token, note the right-hand token of its last merge."""
    for index in range(len(starts)):
        rights[index] = _last_joined(work, _merge_symbols(segmenter, work, text[starts[index] : ends[index]]))
