"""A vocabulary as all file formats describe it."""

import functools
import json
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from wordgrain import cache
from wordgrain.errors import WordgrainError, shown
from wordgrain.jit.memory import F64, I64
from wordgrain.subword.kernels.state import EACH_RUN, MISSING
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.decoding import Decoder, Decoding, decoding_table
from wordgrain.subword.text.alphabet import Alphabet, readable_bytes
from wordgrain.subword.text.pipeline import Pipeline

MAX_TOKENS = 2_000_000
MAX_MERGES = 4_000_000
MAX_TOKEN_LENGTH = 4096
NO_WORD_LIMIT = 2**31 - 1


class MergeRules(NamedTuple):
    left: I64
    right: I64
    merged: I64
    rank: I64


class Shelf(NamedTuple):
    """Where a vocabulary's tables are kept in the cache. The tables of a file that others cannot read are private."""

    key: object
    is_private: bool


@dataclass(eq=False, kw_only=True)
class Vocabulary:
    """Immutable once read, so tokenizers share it and the tables that are compiled from it."""

    format: str
    read_source: Callable[[], dict[str, Any]]
    settings: dict[str, Any]  # what its format needs to know, beside the tokens, to split text and to decode
    tokens: Sequence[str]  # by id; "" where an id names no token. `pieces` has them as a list.
    shelf: Shelf | None = None
    pipeline: Pipeline
    make_decoding: Callable[[Vocabulary], Decoding]
    method: str
    dropout: float | None = None
    origin: tuple[str, str | None] | None = None  # where Transformers finds its settings, and the revision
    model_settings: dict[str, Any] = field(default_factory=dict)  # such as roles and a chat template, for Transformers
    unfetched: Sequence[str] = ()  # files of such settings that the hub could not be asked for

    added: list[AddedToken] = field(default_factory=list)  # found in the text before anything else
    special: frozenset[int] = frozenset()
    hidden: frozenset[int] = frozenset()  # besides the special and the byte tokens, never matched by a method
    template: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())

    continuation: str = ""
    end_marker: str = ""
    byte_fallback: bool = False
    empty: int = MISSING  # a token with no text, which Whisper has
    unknown: int = MISSING
    unknown_covers: int = EACH_RUN
    word_limit: int = NO_WORD_LIMIT  # WordPiece's, which belongs to its method, longest prefix

    scores: F64 | None = None
    written_scores: F64 | None = None  # where the file's library reads them with less precision
    unknown_score: float | None = None  # by default, 10 below the lowest score
    running_score: bool = False
    merges: MergeRules | None = None
    # In place of rules: any two tokens merge if they make a token, and this is its rank.
    merge_ranks: I64 | None = None
    whole_first: bool = False
    frozen: frozenset[int] = frozenset()  # found before merging starts, and never merged

    def check(self) -> None:
        """Refuse what is past a limit, or what would make a kernel go out of bounds."""
        check_size(len(self.pieces))
        "".join([*self.pieces, self.continuation, self.end_marker]).encode()  # Raises unless all are valid text.
        longest = max(self.pieces, key=len, default="")
        if not longest:
            raise WordgrainError("the vocabulary has no tokens")
        if len(longest) > MAX_TOKEN_LENGTH:
            raise WordgrainError(f"the token {shown(longest)} is past the limit of {MAX_TOKEN_LENGTH} symbols")
        if self.merges is not None and len(self.merges.rank) > MAX_MERGES:
            raise WordgrainError(f"the vocabulary is past the limit of {MAX_MERGES:,} merges")
        for token in (*self.template[0], *self.template[1], *self.special, max(self.unknown, 0)):
            if not isinstance(token, int) or not 0 <= token < len(self.pieces):
                raise WordgrainError(f"the id {shown(token)} names no token of the vocabulary")
        if self.scores is not None:
            check_scores(self.scores, len(self.pieces))

    def kept(self, name: str, build: Callable[[], cache.Contents]) -> cache.Contents:
        """A table that depends on nothing but this vocabulary and its name, from the cache if it is there."""
        if self.shelf is None:
            return build()
        key = self.shelf.key, name, cache.source_digest(build.__module__)
        return cache.kept(name.partition(" ")[0], key, build, is_private=self.shelf.is_private)

    @functools.cached_property
    def source(self) -> dict[str, Any]:
        """The file's content as JSON, from which `storage.from_source` makes this vocabulary again."""
        return self.read_source()

    @functools.cached_property
    def pieces(self) -> list[str]:
        return list(self.tokens)

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        ids = ids_by_piece(self.pieces)
        ids.pop("", None)
        return ids

    @functools.cached_property
    def byte_tokens(self) -> list[int]:
        """For each byte, the id of its `<0xNN>` entry."""
        return [self.ids.get(f"<0x{byte:02X}>", MISSING) if self.byte_fallback else MISSING for byte in range(256)]

    @functools.cached_property
    def matchable(self) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """Which tokens a method may find in text."""
        matchable = np.ones(len(self.pieces), bool)
        matchable[[*self.special, *self.hidden, *(token for token in self.byte_tokens if token != MISSING)]] = False
        return matchable

    def readable(self, token: int) -> str:
        """A token for people to read. A byte-level one is decoded, as far as it has whole characters."""
        piece = self.tokens[token]
        is_byte_level = self.pipeline.alphabet is Alphabet.BYTES or '"ByteLevel"' in json.dumps(
            self.settings.get("pre_tokenizer")
        )
        return readable_bytes(piece) if is_byte_level and token not in {one.id for one in self.added} else piece

    @functools.cached_property
    def decoder(self) -> Decoder:
        return self.decoder_for("decoding", self.make_decoding)

    def _gaps(self) -> np.ndarray:
        """Which ids name no token."""
        return np.array([not piece and token != self.empty for token, piece in enumerate(self.pieces)])

    def decoder_for(self, name: str, make_decoding: Callable[[Vocabulary], Decoding]) -> Decoder:
        """A decoder that writes the tokens in some way, under a name for that way."""
        decoding = functools.cache(functools.partial(make_decoding, weakref.proxy(self)))
        name = f"{name} {cache.source_digest(getattr(make_decoding, 'func', make_decoding).__module__)}"
        table = self.kept(name, lambda: decoding_table(decoding(), self._gaps(), self.special))
        return Decoder(table, decoding)


def check_size(size: int) -> None:
    if size > MAX_TOKENS:
        raise WordgrainError(f"the ids go up to {size - 1:,}, past the limit of {MAX_TOKENS:,} tokens")


def check_scores(scores: F64, size: int) -> None:
    if scores.shape != (size,) or not (np.abs(scores) < 1e30).all():
        raise WordgrainError("each token needs one score, which is a finite number")


def ids_by_piece(pieces: list[str]) -> dict[str, int]:
    return dict(zip(pieces, range(len(pieces)), strict=True))


def pieces_by_id(ids: dict[str, int]) -> list[str]:
    values = np.array(list(ids.values()) or [0])
    if values.dtype.kind != "i" or values.ndim != 1 or values.min() < 0:
        raise WordgrainError("token ids must be whole numbers from 0")
    check_size(int(values.max()) + 1)
    if (counts := np.bincount(values)).max() > 1:
        raise WordgrainError(f"several tokens have the id {counts.argmax()}")
    pieces = [""] * len(counts)
    for piece, token in ids.items():
        pieces[token] = piece
    return pieces
