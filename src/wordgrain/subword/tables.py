"""Compiling a vocabulary into the trie that the kernels search."""

import functools
import weakref

import numpy as np

from wordgrain.jit.memory import I64, U32, aligned_zeros
from wordgrain.subword.alphabet import Alphabet, Packed, unspell
from wordgrain.subword.kernels import trie
from wordgrain.subword.kernels.state import MISSING, Lexicon
from wordgrain.subword.merge_tables import Merging
from wordgrain.subword.vocabulary import Vocabulary

_FIRST, _INNER, _FROZEN = range(3)
_LIKELY_CHUNKS = 100_000


class Tables:
    """What all methods share, for one vocabulary read in one alphabet."""

    def __init__(self, vocabulary: Vocabulary, alphabet: Alphabet) -> None:
        self._vocabulary = weakref.proxy(vocabulary)
        self.alphabet = alphabet
        self.spelled, unspellable = unspell(vocabulary.pieces, alphabet)
        self.usable = vocabulary.matchable & (np.diff(self.spelled.bounds) > 0)
        self.usable[unspellable] = False
        nodes, roots = _build_trie(self._trie_keys(np.flatnonzero(self.usable)))
        self.lexicon = Lexicon(
            trie=nodes,
            first_root=roots[_FIRST],
            inner_root=roots[_INNER if vocabulary.continuation else _FIRST],
            frozen_root=roots[_FROZEN],
            marks_end=bool(vocabulary.end_marker),
            by_character=alphabet is not Alphabet.BYTES,
            byte_tokens=np.array(vocabulary.byte_tokens, np.int32),
            plain_bytes=np.empty(0, np.int32),
            unknown=vocabulary.unknown,
            unknown_covers=vocabulary.unknown_covers,
        )
        if alphabet is Alphabet.BYTES and not (vocabulary.continuation or vocabulary.end_marker):
            single = np.flatnonzero(self.usable & (np.diff(self.spelled.bounds) == 1))
            self.lexicon.plain_bytes = np.full(256, MISSING, np.int32)
            self.lexicon.plain_bytes[self.spelled.text[self.spelled.bounds[single]]] = single

    def _marker_size(self, marker: str) -> int:
        return int(unspell([marker], self.alphabet)[0].bounds[1])

    def _trie_keys(self, tokens: I64) -> trie.TrieKeys:
        """A token's spelling is always a key. With a marker it is another key too, without the marker."""
        vocabulary, bounds = self._vocabulary, self.spelled.bounds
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
        if self.alphabet is Alphabet.SPACED:
            tokens = tokens[self.spelled.text[self.spelled.bounds[tokens]] == ord(" ")]
        spans = zip(self.spelled.bounds[tokens].tolist(), self.spelled.bounds[tokens + 1].tolist(), strict=True)
        chunks = [text[start:end].decode("utf-8", "ignore") for start, end in spans]
        if self.alphabet is Alphabet.TEXT:
            return [f" {chunk}" for chunk in chunks if chunk.isalnum()]
        return chunks

    def token_sizes(self) -> U32 | None:
        """For `find_spans`. None unless every byte is a token, and no token has a marker."""
        if len(self.lexicon.plain_bytes) == 0 or MISSING in self.lexicon.plain_bytes:
            return None
        text, bounds = self.spelled.text, self.spelled.bounds
        is_first = text & 0xC0 != 0x80
        return (2 * np.diff(np.r_[0, np.cumsum(is_first)][bounds]) + ~is_first[bounds[:-1]]).astype(np.uint32)

    def lexicon_of(self, tokens: I64) -> Lexicon:
        """A lexicon for exact lookups of just these tokens."""
        nodes, roots = _build_trie(self._trie_keys(tokens))
        return Lexicon(trie=nodes, first_root=roots[_FIRST])

    @functools.cached_property
    def merging(self) -> Merging:
        return Merging(self._vocabulary, self.lexicon, self.spelled, self.usable)


def byte_lexicon(tokens: Packed, kept: I64 | None = None) -> Lexicon:
    """A lexicon of bare byte strings, or of some of them. A token's id is its index."""
    ids = np.arange(len(tokens.bounds) - 1) if kept is None else kept
    keys = trie.TrieKeys(text=tokens.text, starts=tokens.bounds[ids], ends=tokens.bounds[ids + 1])
    keys.update(roots=np.zeros(len(ids), np.uint8), marked=np.zeros(len(ids), np.uint8), tokens=ids.astype(np.int32))
    nodes, roots = _build_trie(keys)
    return Lexicon(trie=nodes, first_root=roots[_FIRST], inner_root=roots[_FIRST])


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
            nodes = aligned_zeros(max(draft.top, trie.FIRST_BASE), np.int64)
            nodes[:] = draft.nodes[: len(nodes)]
            return nodes, [int(nodes[base + root]) * (nodes[base + root] & 511 == root) for root in range(3)]
        capacity *= 2


_TABLES: weakref.WeakKeyDictionary[Vocabulary, dict[Alphabet, Tables]] = weakref.WeakKeyDictionary()


def tables_of(vocabulary: Vocabulary, alphabet: Alphabet) -> Tables:
    built = _TABLES.setdefault(vocabulary, {})
    if alphabet not in built:
        built[alphabet] = Tables(vocabulary, alphabet)
    return built[alphabet]
