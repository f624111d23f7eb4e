"""The table of merge rules, packed by row displacement.

Each left token has a row with a column for each right token. The rows are nearly empty, so they are laid over each
other, each from a *base* at which it hits no other's rule. The only slot that could hold a pair is then
`base + right`, and finding it takes no hash and no branch. A slot is one word: the left token, which shows whose
it is, then the rank, then the token that the rule makes.
"""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.machine import least_unsigned, load_word, shift_right, trailing_zeros
from wordgrain.jit.memory import I32, I64, U32, Bytes
from wordgrain.subword.kernels.state import Lexicon
from wordgrain.subword.kernels.trie import exact_match, step, token_of

TOKEN_BITS, RANK_BITS = 21, 22
NO_RULE = (1 << RANK_BITS) - 1
FREE_SLOT = -1  # It reads as no rule for the token MISSING, and as another's slot for all others.
FIRST_BASE = 1  # The right token may be MISSING too.
_BASES_AT_ONCE = 56  # A word that is loaded from a bitmap has at least this many bits from any bit on.
# The search for a row's base starts this far before that of the last row, if that was as full.
_LOOKING_BACK = 2000
_SHORT_ROW = 8


@inline
def slot_of(bases: U32, left: int, right: int) -> int:
    return bases[left + 1] + right


@inline
def rank_in(rule: int, left: int) -> int:
    """The rank in a slot's word, or NO_RULE if that is not the left token's."""
    return least_unsigned(shift_right(rule ^ left << RANK_BITS + TOKEN_BITS, TOKEN_BITS), NO_RULE)


@inline
def token_in(rule: int) -> int:
    return rule & (1 << TOKEN_BITS) - 1


@inline
def _first_fit(taken: Bytes, rights: I64, base: int, limit: int) -> int:
    """The first base from this one on at which all of a row's slots are free, or one past the limit."""
    while base < limit:
        free = (1 << _BASES_AT_ONCE) - 1
        for index in range(len(rights)):
            slot = base + rights[index]
            free &= ~(load_word(taken, slot >> 3) >> (slot & 7))
            if free == 0:
                break
        if free:
            return base + trailing_zeros(free)
        base += _BASES_AT_ONCE
    return base


@entry
def place_rows(lefts: I64, rights: I64, taken: Bytes, limit: int, is_tight: bool, bases: U32) -> bool:
    """Give each row a base below the limit, if that is possible. `taken` has a clear bit for each slot.

    Rules come grouped by their left token, the fullest rows first, and in a row by their right token.
    """
    start = cursor = last_size = 0
    while start < len(lefts):
        end = start
        while end < len(lefts) and lefts[end] == lefts[start]:
            end += 1
        # A shorter row may fit where the others did not. Starting afresh only then keeps the search quick.
        if end - start != last_size and (is_tight or end - start < _SHORT_ROW):
            cursor = 0
        elif end - start > 1:
            cursor -= _LOOKING_BACK
        base = _first_fit(taken, rights[start:end], max(cursor - rights[start], FIRST_BASE), limit)
        if base >= limit:
            return False
        for index in range(start, end):
            slot = base + rights[index]
            taken[slot >> 3] |= 1 << (slot & 7)
        bases[lefts[start] + 1] = base
        start, cursor, last_size = end, base + rights[start], end - start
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
