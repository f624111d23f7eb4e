"""The methods `merges` and `dropout`, and the table of rules that they read.

The table is a perfect hash: a pair's bucket holds a shift that sends it to a slot of its own. A lookup
therefore has no branch, and those of a word overlap. A slot is two words: the pair, and rank << 32 | token.
"""

from wordgrain.jit.compiling import entry, inline, kernel
from wordgrain.jit.hashing import SALT, SPREAD, uniform
from wordgrain.jit.heap import pop, push
from wordgrain.jit.machine import fold_product, least_of_16, pick, shift_right, times
from wordgrain.jit.memory import I32, I64, Bytes
from wordgrain.subword.kernels.state import MISSING, Lexicon, MergeTable, Segmenter, Work
from wordgrain.subword.kernels.trie import exact_match, longest_match, root_at, step, symbol_end, token_of

NO_RANK = (1 << 24) - 1
NO_PAIR = 1 << 62
# Up to this many symbols, scanning all ranks with vector instructions beats a heap.
_SCAN_BITS = 7
_SCAN_LIMIT = (1 << _SCAN_BITS) - 2
_NO_MERGE = NO_RANK << _SCAN_BITS
RANK_PADDING = 32  # readable ranks past the last symbol


@inline
def _hash(pair: int) -> int:
    return fold_product(pair ^ SALT, SPREAD)


@inline
def _scaled(bits: int, size: int) -> int:
    """Map the low 32 bits onto range(size)."""
    return (bits & 0xFFFFFFFF) * size >> 32


@inline
def _slot(code: int, shift: int, rules: I64) -> int:
    return 2 * _scaled(shift_right(times(code ^ shift, SPREAD), 32), len(rules) >> 1)


@inline
def find_rule(table: MergeTable, left: int, right: int) -> int:
    """rank << 32 | token, with NO_RANK if the pair has no rule."""
    pair = (left << 32) + right
    code = _hash(pair)
    slot = _slot(code, table.shifts[_scaled(code, len(table.shifts))], table.rules)
    return pick(table.rules[slot] == pair, table.rules[slot + 1], NO_RANK << 32)


@entry
def assign_buckets(table: MergeTable, pairs: I64, buckets: I64) -> None:
    for index in range(len(pairs)):
        buckets[index] = _scaled(_hash(pairs[index]), len(table.shifts))


@inline
def _try_shift(table: MergeTable, pairs: I64, values: I64, shift: int) -> bool:
    rules = table.rules
    for index in range(len(pairs)):
        slot = _slot(_hash(pairs[index]), shift, rules)
        if rules[slot] != NO_PAIR and rules[slot] != pairs[index]:
            for placed in range(index):
                rules[_slot(_hash(pairs[placed]), shift, rules)] = NO_PAIR
            return False
        rules[slot], rules[slot + 1] = pairs[index], values[index]
    return True


@entry
def place_rules(table: MergeTable, pairs: I64, values: I64, buckets: I64) -> bool:
    """Rules come grouped by bucket, the fullest buckets first. Of two rules for a pair the later wins."""
    start = 0
    while start < len(pairs):
        end = start + 1
        while end < len(pairs) and buckets[end] == buckets[start]:
            end += 1
        shift = 0
        while not _try_shift(table, pairs[start:end], values[start:end], shift):
            shift += 1
            if shift > 1 << 20:
                return False
        table.shifts[buckets[start]] = shift
        start = end
    return True


@entry
def list_splits(lexicon: Lexicon, text: Bytes, starts: I64, ends: I64, splits: I32) -> int:
    """Write (left, right, key) for each way in which two tokens make up a key. Return their number."""
    count = 0
    for key in range(len(starts)):
        word, node = text[starts[key] : ends[key]], lexicon.first_root
        for cut in range(1, len(word)):
            node = step(lexicon.trie, node, word[cut - 1])
            if token_of(node) >= 0:
                right = exact_match(lexicon, lexicon.first_root, word, cut, len(word))
                if right >= 0:
                    splits[3 * count], splits[3 * count + 1], splits[3 * count + 2] = token_of(node), right, key
                    count += 1
    return count


@inline
def _split_symbols(lexicon: Lexicon, work: Work, word: Bytes) -> int:
    """List the symbols from index 1, linked both ways, between two MISSING ones. Return their number."""
    tokens, ends, before, after = work.tokens, work.ends, work.before, work.after
    count = start = 0
    while start < len(word):
        token, end = MISSING, start
        if lexicon.frozen_root:
            token, end = longest_match(lexicon, lexicon.frozen_root, word, start, len(word))
        if token == MISSING:
            end = symbol_end(lexicon, word, start)
            token = exact_match(lexicon, root_at(lexicon, start), word, start, end)
        count += 1
        tokens[count], ends[count], before[count], after[count] = token, end, count - 1, count + 1
        start = end
    tokens[0], tokens[count + 1], after[0] = MISSING, MISSING, 1
    return count


@inline
def _rank_pair(table: MergeTable, work: Work, at: int, left: int, right: int) -> int:
    rule = find_rule(table, left, right)
    work.merged[at] = rule
    work.ranks[at] = (rule >> 32) << _SCAN_BITS | at & (1 << _SCAN_BITS) - 1
    return rule >> 32


@inline
def _join(table: MergeTable, work: Work, left: int) -> tuple[int, int, int]:
    """Join a symbol and its successor. Return its predecessor, and the ranks of its two new pairs."""
    tokens, before, after = work.tokens, work.before, work.after
    previous, right, token = before[left], after[left], work.merged[left]
    following = after[right]
    tokens[left], work.ends[left], work.ranks[right] = token, work.ends[right], _NO_MERGE
    after[left], before[following] = following, left
    left_rank = _rank_pair(table, work, previous, tokens[previous], token)
    return previous, left_rank, _rank_pair(table, work, left, token, tokens[following])


@inline
def _merge_by_scanning(table: MergeTable, work: Work, count: int) -> None:
    ranks = work.ranks
    for at in range(16):
        ranks[count + at] = _NO_MERGE
    while True:
        least = least_of_16(ranks, 1)
        for start in range(17, count, 16):
            least = min(least, least_of_16(ranks, start))
        if least >= _NO_MERGE:
            return
        _join(table, work, least & (1 << _SCAN_BITS) - 1)


@inline
def _enqueue(heap: I64, size: int, rank: int, at: int) -> int:
    return size if rank == NO_RANK else push(heap, size, rank << 32 | at)


@kernel
def _merge_by_queue(table: MergeTable, work: Work, count: int, dropout: float) -> None:
    """Hugging Face's procedure: outdated entries stay queued and draw, and skipped ones get another chance."""
    heap, ranks = work.heap, work.ranks
    ranks[count] = _NO_MERGE
    size = skipped = 0
    for at in range(1, count):
        size = _enqueue(heap, size, ranks[at] >> _SCAN_BITS, at)
    while size:
        queued = pop(heap, size)
        size -= 1
        work.draws += 1
        if dropout and uniform(work.chunk_seed, work.draws) < dropout:
            skipped += 1
            heap[len(heap) - skipped] = queued
            continue
        while skipped:
            size = push(heap, size, heap[len(heap) - skipped])
            skipped -= 1
        left = queued & 0xFFFFFFFF
        if ranks[left] >> _SCAN_BITS == queued >> 32:
            previous, left_rank, right_rank = _join(table, work, left)
            size = _enqueue(heap, _enqueue(heap, size, left_rank, previous), right_rank, left)


@kernel
def merge(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    lexicon, table, tokens, ends = segmenter.lexicon, segmenter.merges, work.tokens, work.ends
    if segmenter.whole_first:
        tokens[0], ends[0] = exact_match(lexicon, lexicon.first_root, word, 0, len(word)), len(word)
        if tokens[0] >= 0:
            return 1
    symbols = _split_symbols(lexicon, work, word)
    for at in range(1, symbols):
        _rank_pair(table, work, at, tokens[at], tokens[at + 1])
    if symbols <= _SCAN_LIMIT and not segmenter.dropout:
        _merge_by_scanning(table, work, symbols)
    else:
        _merge_by_queue(table, work, symbols, segmenter.dropout)
    count, at = 0, 1
    while at <= symbols:
        tokens[count], ends[count] = tokens[at], ends[at]
        count += 1
        at = work.after[at]
    return count
