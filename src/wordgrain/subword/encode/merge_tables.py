"""Compiling a vocabulary's merge rules for the kernels."""

import functools

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64, aligned_zeros
from wordgrain.subword.encode.workspace import new_work
from wordgrain.subword.kernels import merging, rules
from wordgrain.subword.kernels.state import MISSING, Lexicon, MergeTable, Segmenter
from wordgrain.subword.model.vocabulary import MAX_MERGES, MergeRules, Vocabulary

_RULES_PER_BUCKET = 2.5
_LOAD = 0.9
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
    def without_dropout(self) -> tuple[MergeTable, I64]:
        """A smaller table, and the tokens that merging their own text may fail to reach.

        Wherever a token comes about, no merge crossed its ends, so it came about just as it does alone.
        Of all the rules that make it, only the last one of that history is ever applied.
        """
        whole_table, tokens = self.with_dropout(), np.flatnonzero(self._usable)
        if self._has_markers or len(self.rules.rank) < _SPARE_RULES * len(tokens):
            return whole_table, tokens
        lengths = self._spelled.lengths
        tried = tokens[lengths[tokens] < merging.ROW_LIMIT]
        found = np.empty(len(tried), np.int32)
        segmenter = Segmenter(lexicon=self._lexicon, merges=whole_table)
        text, bounds = self._spelled.text, self._spelled.bounds
        merging.find_last_merges(segmenter, new_work(), text, bounds[tried], bounds[tried + 1], found)
        rights = np.full(len(lengths), MISSING)
        rights[tried] = found
        is_used = (rights[self.rules.merged] == self.rules.right) | (lengths[self.rules.merged] >= merging.ROW_LIMIT)
        return _hash_rules(_selected(self.rules, is_used)), tokens[(rights[tokens] == MISSING) & (lengths[tokens] > 1)]

    def with_dropout(self) -> MergeTable:
        return _hash_rules(self.rules)


def _selected(merges: MergeRules, kept: np.ndarray) -> MergeRules:
    return MergeRules(*(column[kept] for column in merges))


def _hash_rules(merges: MergeRules) -> MergeTable:
    """Build the perfect hash of the rules, which must come in order of rank."""
    count = len(merges.rank)
    table = MergeTable(buckets=aligned_zeros(int(count / _RULES_PER_BUCKET) + 1, np.uint32))
    numbers = merges.merged
    if not np.array_equal(np.sign(np.diff(merges.rank)), np.sign(np.diff(merges.merged))):
        numbers, table.results = np.arange(count), merges.merged.astype(np.int32)
        if (np.diff(merges.rank) == 0).any():
            table.tied_ranks = np.r_[merges.rank, rules.NO_RULE].astype(np.int32)
    words = (merges.left << rules.TOKEN_BITS | merges.right) << rules.RULE_BITS | numbers
    buckets = np.empty(count, np.int64)
    rules.assign_buckets(table, words, buckets)
    sizes = np.minimum(np.bincount(buckets, minlength=1), 255)[buckets]
    order = np.sort(-sizes << 48 | buckets << 24 | np.arange(count)) & 0xFFFFFF
    size = int(count / _LOAD) + 16
    while True:
        table.slots = aligned_zeros(size, np.int64)
        table.slots[:] = rules.FREE_SLOT
        if rules.place_rules(table, words[order], buckets[order]):
            return table
        size *= 2
