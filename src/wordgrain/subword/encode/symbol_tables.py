"""Building the table that `kernels.staging` describes: the symbol that each character starts merging as."""

import functools

import numpy as np

from wordgrain.cache import Contents
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I32, I64
from wordgrain.subword.kernels.normalizing import SPACE_MARK
from wordgrain.subword.kernels.rules import NO_RULE, TOKEN_BITS
from wordgrain.subword.kernels.staging import AFTER_BITS, BEFORE_BITS, CHARACTERS, NO_SYMBOL, TOKEN_SHIFT
from wordgrain.subword.kernels.state import MISSING
from wordgrain.subword.model.vocabulary import MergeRules, Vocabulary
from wordgrain.subword.text.alphabet import Alphabet

_LONGEST_CHARACTER = 3  # in bytes, in the table


def _table(tokens: I64, befores: I64 | int, afters: I64 | int, bytes_: I32) -> Contents:
    symbols = np.empty((CHARACTERS + 1, 2), np.int64)
    symbols[:, 0], symbols[:, 1] = befores, tokens << TOKEN_SHIFT | afters
    return {"symbols": symbols, "byte_symbols": bytes_}


def character_symbols(vocabulary: Vocabulary, usable: np.ndarray, alphabet: Alphabet) -> Contents:
    """For a vocabulary whose symbols are characters."""
    tokens = np.full(CHARACTERS + 1, MISSING)
    for token, piece in enumerate(vocabulary.pieces):
        if len(piece) == 1 and usable[token]:
            tokens[min(ord(piece), CHARACTERS)] = token
    for token in vocabulary.frozen:
        tokens[[min(ord(first), CHARACTERS) for first in vocabulary.pieces[token][:1]]] = NO_SYMBOL
    if tokens[CHARACTERS] != MISSING:  # Some later characters are tokens, and the table cannot tell which.
        tokens[CHARACTERS] = NO_SYMBOL
    if alphabet is Alphabet.SPACED:
        tokens[ord(" ")] = tokens[SPACE_MARK]
    return _table(tokens, 0, 0, np.array(vocabulary.byte_tokens, np.int32))


class _Crossings:
    """For one side of a character: which neighbouring bytes could take a part of it away before it is whole."""

    def __init__(self, parts: I64, neighbours: I64, ranks: I64, is_short: np.ndarray, bits: int) -> None:
        """Rule i joins the token `parts[i]` to one that touches it with the byte `neighbours[i]`."""
        self._rows = np.cumsum(is_short) * is_short
        self._earliest = np.full((self._rows.max() + 1, bits), NO_RULE)
        np.minimum.at(self._earliest, (self._rows[parts], neighbours % bits), ranks)

    def mask(self, parts: I64, until: I64) -> I64:
        """A bit for each byte, modulo the number of bits, next to which a rule takes the part by this rank."""
        is_taken = self._earliest[self._rows[parts]] <= until[:, None]
        return (is_taken << np.arange(is_taken.shape[1])).sum(axis=1)


def _find_rules(rules: MergeRules, lefts: I64, rights: I64) -> tuple[I64, I64]:
    """The rank and the token of each pair's rule; or NO_RULE and MISSING."""
    pairs, wanted = rules.left << TOKEN_BITS | rules.right, lefts << TOKEN_BITS | rights
    order = np.argsort(pairs, kind="stable")
    first, past = (np.searchsorted(pairs[order], wanted, side) for side in ("left", "right"))
    found = np.where(past > first, past - 1, len(pairs))  # Of two rules for one pair, the later wins.
    return np.r_[rules.rank[order], NO_RULE][found], np.r_[rules.merged[order], MISSING][found]


def byte_symbols(spelled: Packed, plain_bytes: I32, rules: MergeRules) -> Contents:
    """For a vocabulary whose symbols are bytes. Each character is merged alone, in one step or two."""
    text, bounds, is_short = spelled.text, spelled.bounds, spelled.lengths < _LONGEST_CHARACTER
    before = _Crossings(rules.right, text[bounds[rules.left + 1] - 1], rules.rank, is_short, BEFORE_BITS)
    after = _Crossings(rules.left, text[bounds[rules.right]], rules.rank, is_short, AFTER_BITS)
    encoded = np.array([chr(point).encode(errors="surrogatepass") for point in range(CHARACTERS)], "S3")
    points, within = np.arange(CHARACTERS), spelled.lengths[rules.merged] <= _LONGEST_CHARACTER
    find = functools.partial(_find_rules, MergeRules(*(column[within] for column in rules)))
    first, second, third = plain_bytes[encoded.view(np.uint8).reshape(-1, _LONGEST_CHARACTER).T].astype(np.int64)
    has_one, has_three = points < 0x80, points >= 0x800
    third[~has_three] = MISSING

    (front_rank, front), (back_rank, back) = find(first, second), find(second, third)
    goes_front = front_rank <= back_rank
    first_rank = np.minimum(front_rank, back_rank)
    left, right = np.where(goes_front, front, first), np.where(goes_front, third, back)
    second_rank, whole = find(left, right)
    tokens = np.r_[np.select([has_one, has_three], [first, whole], front), MISSING]
    second_rank[~has_three] = -1

    # A rule that uses the whole character must not come so early that it would overtake the character's own.
    earliest_use = np.full(len(spelled), NO_RULE)
    np.minimum.at(earliest_use, np.r_[rules.left, rules.right], np.r_[rules.rank, rules.rank])
    tokens[:-1][~has_one & (earliest_use[tokens[:-1]] <= np.maximum(first_rank, second_rank))] = MISSING

    made = np.flatnonzero((tokens[:-1] != MISSING) & ~has_one)
    befores, afters, last = np.zeros_like(tokens), np.zeros_like(tokens), np.where(has_three, third, second)
    befores[made] = before.mask(first[made], first_rank[made]) | before.mask(left[made], second_rank[made])
    afters[made] = after.mask(last[made], first_rank[made]) | after.mask(right[made], second_rank[made])
    return _table(tokens, befores, afters, plain_bytes)
