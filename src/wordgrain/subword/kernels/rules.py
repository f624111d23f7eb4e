"""The table of merge rules.

It is a perfect hash: a pair's bucket holds a shift that sends it to a slot of its own, so a lookup has no
branch. Merging waits mostly for memory, so the table is small. A slot is one word, with the pair above the
rule's number; and the bucket also holds a 16-bit filter that turns most pairs without a rule away.
"""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.hashing import SALT, SPREAD
from wordgrain.jit.machine import fold_product, pick, prefetch, shift_right, times
from wordgrain.jit.memory import I32, I64, U32, Bytes
from wordgrain.subword.kernels.state import Lexicon, MergeTable
from wordgrain.subword.kernels.trie import exact_match, step, token_of

TOKEN_BITS, RULE_BITS = 21, 22
NO_RULE = (1 << RULE_BITS) - 1
FREE_SLOT = -1
_TOKEN_MASK = (1 << TOKEN_BITS) - 1
_SHIFTS = 1 << 16


@inline
def _hash(pair: int) -> int:
    return fold_product(pair ^ SALT, SPREAD)


@inline
def _scaled(bits: int, size: int) -> int:
    """Map the low 32 bits onto range(size)."""
    return (bits & 0xFFFFFFFF) * size >> 32


@inline
def _filter_bits(code: int) -> int:
    return _SHIFTS << (code >> 32 & 15) | _SHIFTS << (code >> 36 & 15)


@inline
def _slot(code: int, shift: int, slots: I64) -> int:
    return _scaled(shift_right(times(code ^ shift, SPREAD), 32), len(slots))


@inline
def pair_of(left: int, right: int) -> int:
    """A token may be MISSING."""
    return (left & _TOKEN_MASK) << TOKEN_BITS | right & _TOKEN_MASK


@inline
def find_slot(buckets: U32, slots: I64, pair: int) -> int:
    """The only slot that could hold the pair. It is fetched meanwhile."""
    code = _hash(pair)
    bucket, bits = buckets[_scaled(code, len(buckets))], _filter_bits(code)
    slot = pick(bucket & bits == bits, _slot(code, bucket & _SHIFTS - 1, slots), 0)
    prefetch(slots, slot)
    return slot


@inline
def rule_in(slots: I64, slot: int, pair: int) -> int:
    return pick(shift_right(slots[slot], RULE_BITS) == pair, slots[slot] & NO_RULE, NO_RULE)


@entry
def assign_buckets(table: MergeTable, rules: I64, buckets: I64) -> None:
    """A rule is the word that its slot will hold."""
    for index in range(len(rules)):
        buckets[index] = _scaled(_hash(shift_right(rules[index], RULE_BITS)), len(table.buckets))


@inline
def _try_shift(slots: I64, rules: I64, shift: int) -> bool:
    for index in range(len(rules)):
        slot = _slot(_hash(shift_right(rules[index], RULE_BITS)), shift, slots)
        if slots[slot] != FREE_SLOT and (slots[slot] ^ rules[index]) >> RULE_BITS:
            for placed in range(index):
                slots[_slot(_hash(shift_right(rules[placed], RULE_BITS)), shift, slots)] = FREE_SLOT
            return False
        slots[slot] = rules[index]
    return True


@entry
def place_rules(table: MergeTable, rules: I64, buckets: I64) -> bool:
    """Rules come grouped by bucket, the fullest buckets first. Of two rules for a pair the later wins."""
    start = 0
    while start < len(rules):
        end, bucket = start, 0
        while end < len(rules) and buckets[end] == buckets[start]:
            bucket |= _filter_bits(_hash(shift_right(rules[end], RULE_BITS)))
            end += 1
        shift = 0
        while not _try_shift(table.slots, rules[start:end], shift):
            shift += 1
            if shift == _SHIFTS:
                return False
        table.buckets[buckets[start]] = bucket | shift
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
