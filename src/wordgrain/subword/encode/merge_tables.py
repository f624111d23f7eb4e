"""Compiling a vocabulary's merge rules for the kernels."""

import functools

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import SPARE_BYTES, Packed
from wordgrain.jit.memory import I64
from wordgrain.subword.encode.workspace import new_work
from wordgrain.subword.kernels import merging, rules
from wordgrain.subword.kernels.state import MISSING, Lexicon, MergeTable, Segmenter
from wordgrain.subword.model.vocabulary import MAX_MERGES, MergeRules, Vocabulary

# A real vocabulary needs a few slots for each rule.
_MOST_SLOTS = 1 << 27
# With fewer rules than this for each token, there are too few spare ones to be worth finding.
_SPARE_RULES = 1.2


class Merging:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon, spelled: Packed, usable: np.ndarray) -> None:
        self._lexicon, self._spelled, self._usable = lexicon, spelled, usable
        self._has_markers = bool(vocabulary.continuation or vocabulary.end_marker)
        stated = vocabulary.merges or self._implied_rules(vocabulary.merge_ranks)
        merges = usable.copy()
        merges[list(vocabulary.frozen)] = False
        # No rule may make or use a token that no method may match.
        self.rules = _selected(stated, merges[stated.left] & merges[stated.right] & merges[stated.merged])

    def _implied_rules(self, ranks: I64 | None) -> MergeRules:
        assert ranks is not None
        tokens = np.flatnonzero(self._usable)
        tokens = tokens[np.argsort(ranks[tokens], kind="stable")]
        starts, ends = self._spelled.bounds[tokens], self._spelled.bounds[tokens + 1]
        splits = np.empty((int((ends - starts).sum()), 3), np.int32)
        count = rules.list_splits(self._lexicon, self._spelled.text, starts, ends, splits)
        if count > MAX_MERGES:
            raise WordgrainError(f"the vocabulary is past the limit of {MAX_MERGES:,} merges")
        left, right, keys = splits[:count].T.astype(np.int64)
        return MergeRules(left, right, tokens[keys], ranks[tokens[keys]])

    @functools.cached_property
    def _last_rights(self) -> I64:
        """By token: the right-hand token of the last merge, if merging its own text makes it; or else MISSING."""
        tokens, (text, bounds) = np.flatnonzero(self._usable), (self._spelled.text, self._spelled.bounds)
        # This table is used once, so it is better quick to build than small.
        segmenter = Segmenter(lexicon=self._lexicon, merges=_pack_rules(self.rules, len(self._usable), is_tight=False))
        found, rights = np.empty(len(tokens), np.int32), np.full(len(self._usable), MISSING)
        work = new_work(int(self._spelled.lengths.max()))
        merging.find_last_merges(segmenter, work, text, bounds[tokens], bounds[tokens + 1], found)
        rights[tokens] = found
        return rights

    @property
    def unreached(self) -> I64:
        """The tokens that merging their own text may fail to reach."""
        if self._has_markers:
            return np.flatnonzero(self._usable)
        return np.flatnonzero(self._usable & (self._last_rights == MISSING) & (self._spelled.lengths > 1))

    @property
    def history_rules(self) -> MergeRules:
        """The rules without those that can apply only after another was skipped.

        Wherever a token comes about, no merge crossed its ends, so it came about just as it does alone.
        Of all the rules that make it, only the last one of that history is ever applied.
        """
        return _selected(self.rules, self._last_rights[self.rules.merged] == self.rules.right)

    @property
    def plain_rules(self) -> MergeRules:
        """All that `merges` needs, and perhaps a few more."""
        has_few_spare = len(self.rules.rank) < _SPARE_RULES * self._usable.sum()
        return self.rules if self._has_markers or has_few_spare else self.history_rules

    def without_dropout(self) -> MergeTable:
        return _pack_rules(self.plain_rules, len(self._usable))

    def with_dropout(self) -> MergeTable:
        return _pack_rules(self.rules, len(self._usable))


def _selected(merges: MergeRules, kept: np.ndarray) -> MergeRules:
    return MergeRules(*(column[kept] for column in merges))


def _pack_rules(merges: MergeRules, vocabulary_size: int, *, is_tight: bool = True) -> MergeTable:
    """The rules must come in order of rank. Of two rules for one pair, the later wins."""
    steps = np.sign(np.diff(merges.rank, prepend=-1))
    ranks_are_tokens = np.array_equal(steps, np.sign(np.diff(merges.merged, prepend=-1)))
    ranks = merges.merged if ranks_are_tokens else np.cumsum(steps)
    emptiness = vocabulary_size - np.bincount(merges.left, minlength=1)[merges.left]
    order = np.argsort((emptiness << rules.TOKEN_BITS | merges.left) << rules.TOKEN_BITS | merges.right, kind="stable")
    lefts, rights = merges.left[order], merges.right[order]
    bases = np.full(vocabulary_size + 1, rules.FIRST_BASE, np.uint32)
    taken = np.zeros((_MOST_SLOTS + vocabulary_size) // 8 + 2 * SPARE_BYTES, np.uint8)
    if not rules.place_rows(lefts, rights, taken, _MOST_SLOTS, is_tight, bases):
        raise WordgrainError(f"the merge rules do not fit into the limit of {_MOST_SLOTS:,} slots; use another method")
    slots = np.full(int(bases.max()) + vocabulary_size, rules.FREE_SLOT, np.int64)
    words = (lefts << rules.RANK_BITS | ranks[order]) << rules.TOKEN_BITS | merges.merged[order]
    slots[bases[lefts + 1] + rights] = words
    return MergeTable(bases=bases, slots=slots, ranks_are_tokens=ranks_are_tokens)
