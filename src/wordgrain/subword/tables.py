"""Compiling a vocabulary into the trie and the merge table that the kernels search."""

import functools
import weakref

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.jit.memory import I64, aligned_zeros
from wordgrain.subword.alphabet import Alphabet, unspell
from wordgrain.subword.kernels import merging, trie
from wordgrain.subword.kernels.state import Lexicon, MergeTable
from wordgrain.subword.vocabulary import MAX_MERGES, MergeRules, Vocabulary

_FIRST, _INNER, _FROZEN = range(3)
_RULES_PER_BUCKET = 2
_RULE_LOAD = 0.85
_LIKELY_CHUNKS = 100_000


class Tables:
    """What all methods share, for one vocabulary read in one alphabet."""

    def __init__(self, vocabulary: Vocabulary, alphabet: Alphabet) -> None:
        self._vocabulary = weakref.proxy(vocabulary)
        self.alphabet = alphabet
        self.spelled, unspellable = unspell(vocabulary.pieces, alphabet)
        self.usable = vocabulary.matchable & (np.diff(self.spelled.bounds) > 0)
        self.usable[unspellable] = False
        nodes, roots = _build_trie(self._trie_keys())
        self.lexicon = Lexicon(
            trie=nodes,
            first_root=roots[_FIRST],
            inner_root=roots[_INNER if vocabulary.continuation else _FIRST],
            frozen_root=roots[_FROZEN],
            marks_end=bool(vocabulary.end_marker),
            by_character=alphabet is not Alphabet.BYTES,
            byte_tokens=np.array(vocabulary.byte_tokens, np.int32),
            unknown=vocabulary.unknown,
            unknown_covers=vocabulary.unknown_covers,
            word_limit=2**62 if vocabulary.word_limit is None else min(vocabulary.word_limit, 2**62),
        )

    def _marker_size(self, marker: str) -> int:
        return int(unspell([marker], self.alphabet)[0].bounds[1])

    def _trie_keys(self) -> trie.TrieKeys:
        """A token's spelling is always a key. With a marker it is another key too, without the marker."""
        vocabulary, bounds = self._vocabulary, self.spelled.bounds
        tokens = np.flatnonzero(self.usable)
        # Columns: token, start, end, root, whether it ends a pretoken.
        keys = np.stack([tokens, bounds[tokens], bounds[tokens + 1], 0 * tokens, 0 * tokens], axis=1)
        if marker := vocabulary.continuation:
            inner = keys[[vocabulary.pieces[token].startswith(marker) for token in tokens.tolist()]]
            keys = np.concatenate([keys, inner + np.array([0, self._marker_size(marker), 0, _INNER, 0])])
        if marker := vocabulary.end_marker:
            last = keys[[vocabulary.pieces[token].endswith(marker) for token in keys[:, 0].tolist()]]
            keys = np.concatenate([keys, last + np.array([0, 0, -self._marker_size(marker), 0, 1])])
        if vocabulary.frozen:
            frozen = keys[np.isin(keys[:, 0], list(vocabulary.frozen))]
            keys = np.concatenate([keys, frozen + np.array([0, 0, 0, _FROZEN, 0])])
        tokens, starts, ends, roots, marked = keys[keys[:, 2] > keys[:, 1]].T.copy()
        return trie.TrieKeys(
            text=self.spelled.text,
            starts=starts,
            ends=ends,
            roots=roots.astype(np.uint8),
            marked=marked.astype(np.uint8),
            tokens=tokens.astype(np.int32),
        )

    @functools.cached_property
    def likely_chunks(self) -> list[str]:
        """The commonest tokens as they would stand in text."""
        vocabulary, tokens = self._vocabulary, np.flatnonzero(self.usable)
        if vocabulary.scores is not None:
            tokens = tokens[np.argsort(-vocabulary.scores[tokens], kind="stable")]
        tokens, text = tokens[:_LIKELY_CHUNKS], self.spelled.text.tobytes()
        spans = zip(self.spelled.bounds[tokens].tolist(), self.spelled.bounds[tokens + 1].tolist(), strict=True)
        chunks = [text[start:end].decode("utf-8", "ignore") for start, end in spans]
        if self.alphabet is Alphabet.TEXT:
            return [f" {chunk}" for chunk in chunks if chunk.isalnum()]
        return [chunk for chunk in chunks if chunk.startswith(" ")] if self.alphabet is Alphabet.SPACED else chunks

    def merge_rules(self) -> MergeRules:
        """The rules that may be applied: none that makes or uses a token which no method may match."""
        vocabulary = self._vocabulary
        rules = vocabulary.merges or self._implied_rules(vocabulary.merge_ranks)
        merges = self.usable.copy()
        merges[list(vocabulary.frozen)] = False
        kept = merges[rules.left] & merges[rules.right] & merges[rules.merged]
        return MergeRules(*(column[kept] for column in rules))

    def _implied_rules(self, ranks: I64) -> MergeRules:
        tokens = np.flatnonzero(self.usable)
        starts, ends = self.spelled.bounds[tokens], self.spelled.bounds[tokens + 1]
        splits = np.empty((int((ends - starts).sum()), 3), np.int32)
        count = merging.list_splits(self.lexicon, self.spelled.text, starts, ends, splits)
        if count > MAX_MERGES:
            raise WordgrainError(f"the vocabulary is past the limit of {MAX_MERGES:,} merges")
        left, right, keys = splits[:count].T.astype(np.int64)
        return MergeRules(left, right, tokens[keys], ranks[tokens[keys]])

    @functools.cached_property
    def merge_table(self) -> MergeTable:
        rules = self.merge_rules()
        pairs, values = rules.left << 32 | rules.right, rules.rank << 32 | rules.merged
        table = MergeTable(shifts=np.zeros(len(pairs) // _RULES_PER_BUCKET + 1, np.uint32))
        buckets = np.empty(len(pairs), np.int64)
        merging.assign_buckets(table, pairs, buckets)
        sizes = np.minimum(np.bincount(buckets, minlength=1), 255)[buckets]
        order = np.sort(-sizes << 48 | buckets << 24 | np.arange(len(pairs))) & 0xFFFFFF
        table.rules = aligned_zeros(2 * int(len(pairs) / _RULE_LOAD + 16), np.int64)
        table.rules[::2] = merging.NO_PAIR
        if not merging.place_rules(table, pairs[order], values[order], buckets[order]):
            raise WordgrainError("the merges cannot be hashed; please report this, with the vocabulary")
        return table


def _build_trie(keys: trie.TrieKeys) -> tuple[I64, list[int]]:
    """The nodes, and the three roots among them."""
    count, lengths = len(keys.tokens), keys.ends - keys.starts
    capacity = int(lengths.sum()) + 2 * count + 4096
    while True:
        draft = trie.TrieDraft(
            nodes=np.full(capacity, trie.EMPTY, np.int64),
            taken=np.zeros(capacity, np.uint8),
            order=np.arange(count, dtype=np.int64),
            spare=np.empty(count, np.int64),
            counts=np.empty(trie.END_LABEL + 3, np.int64),
            labels=np.empty(trie.END_LABEL + 1, np.int64),
            stack=np.empty(4 * (count + 2), np.int64),
        )
        base = trie.build_trie(keys, draft)
        if base >= 0:
            nodes = draft.nodes[: max(draft.top, trie.FIRST_BASE)]
            return nodes, [int(nodes[base + root]) * (nodes[base + root] & 511 == root) for root in range(3)]
        capacity *= 2


_TABLES: weakref.WeakKeyDictionary[Vocabulary, dict[Alphabet, Tables]] = weakref.WeakKeyDictionary()


def tables_of(vocabulary: Vocabulary, alphabet: Alphabet) -> Tables:
    built = _TABLES.setdefault(vocabulary, {})
    if alphabet not in built:
        built[alphabet] = Tables(vocabulary, alphabet)
    return built[alphabet]
