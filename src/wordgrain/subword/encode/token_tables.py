"""The tables that the kernels search for a vocabulary: the trie of its tokens, and its merge rules."""

import functools
import weakref
from collections.abc import Callable

import numpy as np

from wordgrain.cache import Contents
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64, U32, aligned_copy
from wordgrain.subword.encode.merge_tables import Merging
from wordgrain.subword.encode.symbol_tables import byte_symbols, character_symbols
from wordgrain.subword.kernels import trie
from wordgrain.subword.kernels.state import MISSING, Lexicon, MergeTable
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.alphabet import Alphabet, unspell

_ROOTS = _FIRST, _INNER, _FROZEN = range(3)
# The first columns of a key. Its root follows, and whether it ends a pretoken.
_TOKEN, _START, _END = range(3)
_LIKELY_CHUNKS = 100_000


class Tables:
    """What all methods share, for one vocabulary read in one alphabet. Each is built when first needed, and kept."""

    def __init__(self, vocabulary: Vocabulary, alphabet: Alphabet) -> None:
        self._vocabulary = weakref.proxy(vocabulary)
        self.alphabet = alphabet

    def kept(self, name: str, build: Callable[[], Contents]) -> Contents:
        return self._vocabulary.kept(f"{name} in {self.alphabet.name}", build)

    @functools.cached_property
    def _spelling(self) -> tuple[Packed, np.ndarray]:
        """The bytes of each token, and whether a method may match it."""
        spelled, unspellable = unspell(self._vocabulary.pieces, self.alphabet)
        usable = self._vocabulary.matchable & (spelled.lengths > 0)
        usable[unspellable] = False
        return spelled, usable

    @property
    def spelled(self) -> Packed:
        return self._spelling[0]

    @property
    def usable(self) -> np.ndarray:
        return self._spelling[1]

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(**_on_huge_pages(self.kept("lexicon", self._lexicon_fields)))

    def _lexicon_fields(self) -> Contents:
        vocabulary = self._vocabulary
        nodes, roots = _build_trie(self._trie_keys(np.flatnonzero(self.usable)))
        plain_bytes = np.empty(0, np.int32)
        if self.alphabet is Alphabet.BYTES and not (vocabulary.continuation or vocabulary.end_marker):
            single = np.flatnonzero(self.usable & (self.spelled.lengths == 1))
            plain_bytes = np.full(256, MISSING, np.int32)
            plain_bytes[self.spelled.text[self.spelled.bounds[single]]] = single
        return {
            "trie": nodes,
            "first_root": roots[_FIRST],
            "inner_root": roots[_INNER if vocabulary.continuation else _FIRST],
            "frozen_root": roots[_FROZEN],
            "marks_end": bool(vocabulary.end_marker),
            "by_character": self.alphabet is not Alphabet.BYTES,
            "byte_tokens": np.array(vocabulary.byte_tokens, np.int32),
            "plain_bytes": plain_bytes,
            "unknown": vocabulary.unknown,
            "unknown_covers": vocabulary.unknown_covers,
        }

    def _marker_size(self, marker: str) -> int:
        return int(unspell([marker], self.alphabet)[0].bounds[1])

    def _trie_keys(self, tokens: I64) -> trie.TrieKeys:
        """A token's spelling is always a key. With a marker it is another key too, without the marker."""
        vocabulary, bounds = self._vocabulary, self.spelled.bounds
        keys = np.stack([tokens, bounds[tokens], bounds[tokens + 1], 0 * tokens, 0 * tokens], axis=1)
        if marker := vocabulary.continuation:
            inner = keys[[vocabulary.pieces[token].startswith(marker) for token in tokens.tolist()]]
            keys = np.concatenate([keys, inner + np.array([0, self._marker_size(marker), 0, _INNER, 0])])
        if marker := vocabulary.end_marker:
            last = keys[[vocabulary.pieces[token].endswith(marker) for token in keys[:, _TOKEN].tolist()]]
            keys = np.concatenate([keys, last + np.array([0, 0, -self._marker_size(marker), 0, 1])])
        if vocabulary.frozen:
            frozen = keys[np.isin(keys[:, _TOKEN], list(vocabulary.frozen))]
            keys = np.concatenate([keys, frozen + np.array([0, 0, 0, _FROZEN, 0])])
        tokens, starts, ends, roots, marked = keys[keys[:, _END] > keys[:, _START]].T.copy()
        return trie.TrieKeys(
            text=self.spelled.text,
            starts=starts,
            ends=ends,
            roots=roots.astype(np.uint8),
            marked=marked.astype(np.uint8),
            tokens=tokens.astype(np.int32),
        )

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
        """For `find_spans`: twice the characters that start in each token, plus one if it starts inside a character.

        It is None unless every byte is a token, and no token has a marker.
        """
        if len(self.lexicon.plain_bytes) == 0 or MISSING in self.lexicon.plain_bytes:
            return None
        text, bounds = self.spelled.text, self.spelled.bounds
        is_first = text & 0xC0 != 0x80
        return (2 * np.diff(np.r_[0, np.cumsum(is_first)][bounds]) + ~is_first[bounds[:-1]]).astype(np.uint32)

    @functools.cached_property
    def merging(self) -> Merging:
        return Merging(self._vocabulary, self.lexicon, self.spelled, self.usable)

    def all_merges(self) -> MergeTable:
        return MergeTable(**self.kept("merges for dropout", lambda: self.merging.with_dropout().fields()))

    @functools.cached_property
    def plain_merges(self) -> MergeTable:
        """Only the rules that can apply when none is skipped."""
        return MergeTable(**_on_huge_pages(self.kept("merges", lambda: self.merging.without_dropout().fields())))

    @functools.cached_property
    def symbols(self) -> Contents:
        """The fields of a segmenter that `kernels.staging` reads. A vocabulary with markers has none."""
        if self._vocabulary.continuation or self._vocabulary.end_marker:
            return {}
        if self.alphabet is Alphabet.BYTES:
            return self.kept(
                "symbols", lambda: byte_symbols(self.spelled, self.lexicon.plain_bytes, self.merging.plain_rules)
            )
        return self.kept("symbols", lambda: character_symbols(self._vocabulary, self.usable, self.alphabet))

    @functools.cached_property
    def unreached(self) -> Lexicon | None:
        """For exact lookups: the tokens that merging their own text may fail to reach, if there are any."""

        def build() -> Contents:
            if not len(tokens := self.merging.unreached):
                return {}
            nodes, roots = _build_trie(self._trie_keys(tokens))
            return {"trie": nodes, "first_root": roots[_FIRST]}

        fields = self.kept("unreached", build)
        return Lexicon(**fields) if fields else None


def _on_huge_pages(fields: Contents) -> Contents:
    """Tables that are read at random are slower where they are mapped from a file."""
    return {name: aligned_copy(value) if isinstance(value, np.ndarray) else value for name, value in fields.items()}


def byte_lexicon(tokens: Packed, kept: I64 | None = None) -> Lexicon:
    """A lexicon of bare byte strings, or of some of them. A token's id is its index."""
    ids = np.arange(len(tokens)) if kept is None else kept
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
            nodes = aligned_copy(draft.nodes[: max(draft.top, trie.FIRST_BASE)])
            roots = nodes[base : base + len(_ROOTS)].tolist()
            return nodes, [node if node & trie.LABEL_MASK == root else 0 for root, node in enumerate(roots)]
        capacity *= 2


_TABLES: weakref.WeakKeyDictionary[Vocabulary, dict[Alphabet, Tables]] = weakref.WeakKeyDictionary()


def tables_of(vocabulary: Vocabulary, alphabet: Alphabet) -> Tables:
    built = _TABLES.setdefault(vocabulary, {})
    if alphabet not in built:
        built[alphabet] = Tables(vocabulary, alphabet)
    return built[alphabet]
