"""Where morphs meet: for each place in each word, the chance that it is such a boundary.

Two models are mixed. `affixes` is sure of few cuts. A Unigram model over the distinct words finds many more, once it
is kept from learning each word by heart, and is pulled towards those.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
import regex

from wordgrain.io.packed import Packed, pack
from wordgrain.jit.memory import F32, F64, I64
from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.kernels.chances import ROLES, Morphs, Sums, count_morphs
from wordgrain.subword.kernels.lattice import Lattice
from wordgrain.subword.training.counting import Counts
from wordgrain.subword.training.estimating import make_lattice
from wordgrain.subword.training.grain.affixes import MorphSplitter
from wordgrain.subword.training.substrings import character_substrings
from wordgrain.subword.training.unigram import BYTES

_WORD = regex.compile(r" ?[\p{L}\p{M}]{1,40}|[^\p{L}\p{M}\p{N}][\p{L}\p{M}]{1,40}")
_LONGEST_MORPH = 12  # in characters
_ROUNDS = 10
_PULL = 4.0  # A cut that the affixes give is e to this power times as likely.
_AFFIX_SHARE = 0.25
_DISCOUNT, _ANY_ROLE_SHARE = 2.0, 0.3
_CHARACTER_PRIOR = 1e-9


class Stems(NamedTuple):
    """The distinct words in lower case, and which of them each pretoken holds."""

    words: Packed
    counts: F64
    letters: I64
    owners: I64  # by pretoken: its word, or -1 if it is none
    chances: F32  # by position in `words.text`


def new_sums(lattice: Lattice) -> Sums:
    positions = int(np.diff(lattice.bounds).max(initial=0)) + 1
    sums = Sums(chances=np.empty(int(np.diff(lattice.edge_bounds).max(initial=0))))
    sums.update(**{name: np.empty(positions) for name in ("to_here", "from_here", "cost_to_here", "cost_from_here")})
    return sums


def _folded(pretoken: str) -> str | None:
    """The word in a pretoken, in lower case, if that leaves each letter its length."""
    if not _WORD.fullmatch(pretoken):
        return None
    word = pretoken if pretoken[0].isalpha() else pretoken[1:]
    lower = word.lower()
    return lower if lower == word or (len(lower), len(lower.encode())) == (len(word), len(word.encode())) else None


def _affix_cuts(counts: dict[str, float], size: int) -> F32:
    splitter, cuts, at = MorphSplitter(counts), np.zeros(size + 1, np.float32), 0
    for word in counts:
        for morph in splitter.split(word):
            cuts[at := at + len(morph.encode())] = 1
        cuts[at] = 0
    return cuts


def _unigram_cuts(words: Packed, affix_cuts: F32) -> F32:
    tokens, occurrences = character_substrings(words, np.ones(len(words)), _LONGEST_MORPH, 2)
    lattice = make_lattice(byte_lexicon(tokens), words, np.ones(len(words)))
    characters = np.add.reduceat(tokens.text[: tokens.bounds[-1]] & 0xC0 != 0x80, tokens.bounds[:-1], dtype=np.int64)
    is_single = (characters <= 1) | (np.arange(len(tokens)) < BYTES)
    morphs = Morphs(discount=_DISCOUNT, any_role_share=_ANY_ROLE_SHARE)
    morphs.priors = np.r_[0, _CHARACTER_PRIOR * is_single].astype(np.float32)
    morphs.own_shares = np.zeros(len(lattice.edges), np.float32)
    counts = np.repeat(np.r_[0, np.maximum(occurrences - 1, 0) / ROLES].astype(np.float32)[:, None], ROLES + 1, axis=1)
    sums, tilts = new_sums(lattice), np.exp(_PULL * affix_cuts)
    for _ in range(_ROUNDS):
        counts[:, ROLES] = counts[:, :ROLES].sum(axis=1)
        morphs.update(counts=counts, new_counts=np.zeros_like(counts), total=max(counts[:, ROLES].sum(dtype=float), 1))
        count_morphs(lattice, sums, morphs, tilts, cuts := np.zeros_like(tilts))
        counts = morphs.new_counts
    return cuts


def find_cuts(pretokens: Counts) -> Stems:
    folded, counts = list(map(_folded, pretokens.words)), Counter[str]()
    for word, count in zip(folded, pretokens.counts.tolist(), strict=True):
        if word:
            counts[word] += count
    numbers = {word: number for number, word in enumerate(counts)}
    words, letters = pack([word.encode() for word in counts]), np.array(list(map(len, counts)), np.int64)
    affix_cuts = _affix_cuts(dict(counts), int(words.bounds[-1]))
    chances = (1 - _AFFIX_SHARE) * _unigram_cuts(words, affix_cuts) + _AFFIX_SHARE * affix_cuts
    owners = np.array([numbers.get(word or "", -1) for word in folded], np.int64)
    return Stems(words, np.array(list(counts.values()), np.float64), letters, owners, chances)
