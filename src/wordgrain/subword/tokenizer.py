"""The public face of the subword half."""

import functools
import hashlib
import json
import os
import warnings
from array import array
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

import wordgrain
from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.arguments import Corpus, as_iterable, as_list, corpus_texts, refuse_table
from wordgrain.io.extensions import check_tokenizer_name
from wordgrain.io.options import InputOptions
from wordgrain.io.packed import Packed, bounds_of
from wordgrain.io.paths import PathLike
from wordgrain.io.writing import json_bytes, write_bytes
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.batch import Batch
from wordgrain.subword.encode.cut_choices import for_normalized_tokens
from wordgrain.subword.encode.engine import Engine
from wordgrain.subword.encode.marks import may_have_marks, with_marks_covered
from wordgrain.subword.encode.planning import Planner
from wordgrain.subword.encode.segmenters import make_engine
from wordgrain.subword.encode.token_tables import tables_of
from wordgrain.subword.formats import locating, storage
from wordgrain.subword.kernels.spans import find_spans
from wordgrain.subword.kernels.state import CLOSES, OPENS, WITH_SPANS, WITH_TEMPLATE
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method, choose_method, methods_of
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.pipeline import Pipeline
from wordgrain.threads import thread_count

type Ids = Sequence[int] | np.ndarray[Any, np.dtype[np.integer]]
type ParseSpecial = bool | Collection[str]
_BARE, _WITH_TEMPLATE = OPENS | CLOSES, OPENS | CLOSES | WITH_TEMPLATE


class Segmentation(list[str]):
    """A list of pieces, which a notebook shows in colour. `readable` gives the texts to show for them."""

    readable: Callable[[], Iterable[str]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        from wordgrain.display.notebooks import pieces_html

        return pieces_html(self if self.readable is None else self.readable())


class _Route(NamedTuple):
    planner: Planner
    engine: Engine
    # Says which texts the engine's `encode_small` cannot take. It is None if that takes all.
    needs_plan: Callable[[str], object] | None


class Tokenizer:
    """A vocabulary and an inference method. It never changes, so threads may share it. Get one from `load`.

    All encoding calls take these options:

    - `add_special_tokens`: apply the file's template, such as `[CLS]` and `[SEP]`.
    - `parse_special`: turn text that spells a special token, or one of a set, into it. By default it stays text.
    - `seed`: for dropout. The draws then depend only on it, the text's index and the position.
    """

    def __init__(self, vocabulary: Vocabulary, method: Method) -> None:
        self._vocabulary = vocabulary
        self._method = method
        self._routes: dict[object, _Route] = {}
        self._engines: dict[object, Engine] = {}
        self._usual_route = self._route(False)

    @classmethod
    def load(
        cls,
        source: PathLike,
        method: str | None = None,
        *,
        dropout: float | None = None,
        revision: str | None = None,
        pattern: str | None = None,
        special_tokens: dict[str, int] | None = None,
        lowercase: bool | None = None,
    ) -> Tokenizer:
        """Load a bundled name, a file, a folder or a hub name. With no method, the vocabulary's own is used.

        A tiktoken rank file needs `pattern`: a regular expression, or an encoding's name such as
        `cl100k_base`, which brings its special tokens. `lowercase` settles the casing of a bare `vocab.txt`.
        """
        options = storage.ReadOptions(pattern, special_tokens, lowercase)
        return cls._from_stored(locating.fetch(source, revision), options, method, dropout)

    @classmethod
    def _from_stored(
        cls,
        stored: locating.Stored,
        options: storage.ReadOptions,
        method: str | None = None,
        dropout: float | None = None,
    ) -> Tokenizer:
        vocabulary, own = storage.read(stored, options)
        with storage.loading(stored.path):
            if method is not None or dropout is not None:
                own = choose_method(vocabulary, own.name if method is None else method, dropout, own.fitted)
            return cls(vocabulary, own)

    @overload
    @classmethod
    def train(cls, texts: Corpus, algorithm: str = ..., size: int = ..., **options: Any) -> Tokenizer: ...

    @overload
    @classmethod
    def train(cls, texts: Corpus, algorithm: str, size: Sequence[int], **options: Any) -> list[Tokenizer]: ...

    @classmethod  # type: ignore[misc]
    def train(
        cls,
        texts: Corpus,
        algorithm: str = "grain",
        size: int | Sequence[int] = 32768,
        *,
        special_tokens: Sequence[str] = (),
        prefix_space: bool = False,
        seed: int = 0,
        sample_lines: int = 1_000_000,
        field: str | None = None,
        encoding: str = "utf-8",
        verbose: bool = False,
    ) -> Tokenizer | list[Tokenizer]:
        """Train a byte-level vocabulary on texts or files, by `grain`, `bpe`, `wordpiece`, `unigram` or `sage`.

        Several sizes give a list. `prefix_space` gives the tokenizer paper's pipeline; without it, any text
        round-trips exactly. `seed` and `sample_lines` concern `sage` alone.
        """
        from wordgrain.subword.training import trainers

        trained = trainers.train(
            texts,
            algorithm,
            np.atleast_1d(size).tolist(),
            special_tokens=special_tokens,
            prefix_space=prefix_space,
            seed=seed,
            sample_lines=sample_lines,
            options=InputOptions(field=field, encoding=encoding),
            verbose=verbose,
        )
        return [cls(*one) for one in trained] if np.ndim(size) else cls(*trained[0])

    def with_method(self, method: str, *, dropout: float | None = None) -> Tokenizer:
        """A new tokenizer that shares this vocabulary."""
        return type(self)(self._vocabulary, choose_method(self._vocabulary, method, dropout, self._method.fitted))

    def fit(self, texts: Corpus) -> Tokenizer:
        """A new tokenizer with scores estimated on texts or files by EM, so that `likelihood` works.

        It keeps this one's method: follow with `with_method("likelihood")`.
        """
        from wordgrain.subword.training.counting import count_pretokens
        from wordgrain.subword.training.estimating import fit_scores

        vocabulary, pipeline = self._vocabulary, self._vocabulary.pipeline
        counts = count_pretokens(pipeline, [], corpus_texts(texts, InputOptions()))
        scores = fit_scores(tables_of(vocabulary, pipeline.alphabet).lexicon, self.vocab_size, counts)
        return type(self)(vocabulary, replace(self._method, fitted=scores))

    def warm_up(self) -> None:
        """Set up the full cache of common words now. Otherwise a batch does, or the second text, or a long one."""
        for parse_special in (False, True):
            if not (engine := self._route(parse_special).engine).is_warm:
                engine.warm()

    def _with_written_scores(self) -> Tokenizer:
        """With a Unigram file's scores to their last digit. That changes only the order within runs like `=====`."""
        written = self._vocabulary.written_scores
        if written is None or self._method.fitted is not None:
            return self
        return type(self)(self._vocabulary, replace(self._method, fitted=written))

    def export(self, folder: PathLike) -> None:
        """Write a folder that `tokenizers` and `AutoTokenizer` load with the same ids, or refuse."""
        from wordgrain.subword.formats.exporting import export

        self._warn_of_unfetched()
        export(Path(folder), self._vocabulary, self._method)

    def save(self, path: PathLike) -> None:
        """Write our own format, which holds any method, with the roles of special tokens and any chat template."""
        check_tokenizer_name(path)
        self._warn_of_unfetched()
        write_bytes(path, storage.to_bytes(self._vocabulary, self._method))

    def _warn_of_unfetched(self) -> None:
        if unfetched := ", ".join(self._vocabulary.unfetched):
            message = f"the hub could not be asked for {unfetched}, so roles or a chat template may be missing"
            warnings.warn(message, stacklevel=3)

    def __reduce__(self) -> tuple[Callable[..., Tokenizer], tuple[Any, ...]]:
        saved = storage.to_bytes(self._vocabulary, self._method)
        return wordgrain.unpickle, ("Tokenizer", saved, self._vocabulary.origin)

    @classmethod
    def _from_pickle(cls, saved: bytes, origin: tuple[str, str | None] | None) -> Tokenizer:
        vocabulary, method = storage.from_bytes(saved)
        vocabulary.origin = origin
        return cls(vocabulary, method)

    def __repr__(self) -> str:
        return f"<Tokenizer: {self.vocab_size:,} tokens, {self.method}>"

    @property
    def vocabulary(self) -> Vocabulary:
        """For wordgrain's other parts. Its fields are not a public interface."""
        return self._vocabulary

    @property
    def inference(self) -> Method:
        """The method with its settings, for wordgrain's other parts. It is not a public interface either."""
        return self._method

    @property
    def method(self) -> str:
        return self._method.name

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that this vocabulary supports."""
        return methods_of(self._vocabulary, self._method.fitted)

    @property
    def dropout(self) -> float | None:
        return self._method.dropout

    @property
    def vocab_size(self) -> int:
        """One more than the highest id."""
        return len(self._vocabulary.tokens)

    @property
    def vocabulary_hash(self) -> str:
        """The SHA-256 of the tokens in order. It is the same under every method."""
        return hashlib.sha256(json.dumps(self._vocabulary.pieces).encode()).hexdigest()

    def token_to_id(self, token: str) -> int | None:
        return self._vocabulary.ids.get(token)

    def id_to_token(self, id: int) -> str | None:
        if not isinstance(id, int | np.integer):
            raise WordgrainError(f"{shown(id)} is not an id; use token_to_id for a token")
        return (self._vocabulary.pieces[id] or None) if 0 <= id < self.vocab_size else None

    def _route(self, parse_special: ParseSpecial) -> _Route:
        parsed = parse_special if parse_special is False else self._parsed_tokens(parse_special)
        if parsed not in self._routes:
            vocabulary = self._vocabulary
            added = [
                token
                for token in vocabulary.added
                if not token.special or (parsed if isinstance(parsed, bool) else token.content in parsed)
            ]
            pipeline, in_chunks = vocabulary.pipeline, tuple[AddedToken, ...]()
            if pipeline.steps.normalizes and (normalized := tuple(token for token in added if token.normalized)):
                pipeline = for_normalized_tokens(pipeline, normalized)
                if pipeline.family is not None:
                    in_chunks, added = normalized, [token for token in added if not token.normalized]
            planner = Planner(pipeline, added)
            needs_plan = (lambda _: True) if self.dropout else None if planner.is_trivial else planner.needs_parts
            self._routes[parsed] = _Route(planner, self._engine(pipeline, in_chunks), needs_plan)
        return self._routes[parsed]

    def _parsed_tokens(self, parse_special: ParseSpecial) -> bool | frozenset[str]:
        if parse_special is None or isinstance(parse_special, int | np.bool_):
            return bool(parse_special)
        names = as_list(parse_special, "special tokens", "give parse_special True, False or a set of them")
        if not all(isinstance(name, str) for name in names):
            raise WordgrainError(f"parse_special is {shown(parse_special)}; name the special tokens by their text")
        parsed = frozenset(names)
        if parsed not in self._routes and (others := parsed - {token.content for token in self._vocabulary.added}):
            raise WordgrainError(f"{shown(min(others))} is no special token that this vocabulary finds in text")
        return parsed

    def _engine(self, pipeline: Pipeline, in_chunks: tuple[AddedToken, ...] = ()) -> Engine:
        if (key := (pipeline.family is not None, in_chunks)) not in self._engines:
            self._engines[key] = make_engine(self._vocabulary, pipeline, self._method, in_chunks)
        return self._engines[key]

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
        threads: int | None = None,
        offsets: bool = False,
        first_index: int = 0,
    ) -> Batch:
        """Encode many texts, on all cores by default. With `offsets`, the batch has each token's span.

        `first_index` is the index that seeded dropout gives to the first text, for a corpus sent in batches.
        """
        texts = texts if isinstance(texts, Packed) else as_list(texts, "texts", "use encode for one text")
        if not (isinstance(texts, Packed) or (engine := self._route(parse_special).engine).is_warm):
            engine.warm()
        return self._encode(texts, add_special_tokens, parse_special, seed, threads, offsets, first_index)

    def _encode(
        self,
        texts: list[str] | Packed,
        add_special_tokens: bool,
        parse_special: ParseSpecial,
        seed: int | None,
        threads: int | None = 1,
        offsets: bool = False,
        first_index: int = 0,
        covers_marks: bool = True,
    ) -> Batch:
        """Without `covers_marks`, offsets are those of `tokenizers`, which can leave an accent in no span."""
        planner, engine, _ = self._route(parse_special)
        plan = planner.plan(texts, WITH_TEMPLATE if add_special_tokens else 0, offsets)
        sizes = self._token_sizes if offsets and plan.strings is texts else None
        if not isinstance(seed, Integral | None):
            raise WordgrainError(f"the seed {shown(seed)} is not a whole number")
        seed = int.from_bytes(os.urandom(8)) >> 1 if seed is None else int(seed) % 2**63
        tracking = offsets and sizes is None
        batch = engine.encode(
            plan, texts, tracking=tracking, seed=seed, first=first_index, threads=thread_count(threads)
        )
        if sizes is None:
            if batch.offsets is not None and covers_marks and self._vocabulary.pipeline.steps.normalizes:
                batch = with_marks_covered(batch, texts)
            return batch
        spans = np.zeros((len(batch.ids), 2), np.uint32)
        before, after = map(len, self._vocabulary.template if add_special_tokens else ((), ()))
        find_spans(sizes, batch.ids, batch.starts, before, after, spans)
        return replace(batch, offsets=spans)

    @functools.cached_property
    def _token_sizes(self) -> U32 | None:
        pipeline = self._vocabulary.pipeline
        is_verbatim = pipeline.family is not None and not (pipeline.family.prefix or pipeline.steps.normalizes)
        return tables_of(self._vocabulary, pipeline.alphabet).token_sizes() if is_verbatim else None

    def _encode_one(self, text: str, **options: Any) -> Batch:
        try:
            return self._encode([text], **options)
        except TextError as error:
            hint = "; use encode_batch for many texts" if isinstance(text, list | tuple) else ""
            raise WordgrainError(error.reason + hint) from None

    def encode(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> list[int]:
        _, engine, needs_plan = self._usual_route if parse_special is False else self._route(parse_special)
        is_plain = needs_plan is None or (isinstance(text, str) and not needs_plan(text))
        if is_plain and (ids := engine.encode_small(text, _WITH_TEMPLATE if add_special_tokens else _BARE)) is not None:
            return ids
        batch = self._encode_one(text, add_special_tokens=add_special_tokens, parse_special=parse_special, seed=seed)
        return batch.ids.tolist()

    def segment(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> list[str]:
        """The tokens, spelled as in the vocabulary."""
        ids = self.encode(text, add_special_tokens=add_special_tokens, parse_special=parse_special, seed=seed)
        pieces = Segmentation(map(self._vocabulary.pieces.__getitem__, ids))
        pieces.readable = functools.partial(map, self._vocabulary.readable, ids)
        return pieces

    def offsets(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> list[tuple[int, int]]:
        """Each token's span, in code points of the text as given. A token of the template has (0, 0)."""
        _, engine, needs_plan = self._usual_route if parse_special is False else self._route(parse_special)
        is_plain = needs_plan is None or (isinstance(text, str) and not needs_plan(text))
        flags = WITH_SPANS | (_WITH_TEMPLATE if add_special_tokens else _BARE)
        is_plain = is_plain and not (self._vocabulary.pipeline.steps.normalizes and may_have_marks(text))
        if is_plain and (triples := engine.encode_small(text, flags)) is not None:
            return list(zip(triples[1::3], triples[2::3], strict=True))
        spans = self._encode_one(
            text, add_special_tokens=add_special_tokens, parse_special=parse_special, seed=seed, offsets=True
        ).offsets
        assert spans is not None
        return list(zip(*spans.T.tolist(), strict=True))

    def encode_words(
        self,
        words: Iterable[str],
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> tuple[list[int], list[int | None]]:
        """The ids, and the index of the word that each came from: None for a token of the template."""
        words = as_list(words, "words", "use encode for one text")
        batch = self.encode_batch(words, add_special_tokens=False, parse_special=parse_special, seed=seed, threads=1)
        start, end = self._vocabulary.template if add_special_tokens else ((), ())
        owners = np.repeat(np.arange(len(words)), np.diff(batch.starts)).tolist()
        return [*start, *batch.ids.tolist(), *end], [None] * len(start) + owners + [None] * len(end)

    def _pretoken_sizes(self, text: str, parse_special: bool) -> I64:
        """The number of tokens in each of a text's pretokens and added tokens."""
        pipeline = Pipeline(self._vocabulary.pipeline.steps)
        added = [token for token in self._vocabulary.added if parse_special or not token.special]
        plan = Planner(pipeline, added).plan([text], 0, False)
        plan.first_parts = np.arange(len(plan.parts) + 1)
        batch = self._engine(pipeline).encode(plan, plan.strings, tracking=False, seed=0, first=0, threads=1)
        return np.diff(batch.starts)

    def _checked_ids(self, ids: Any) -> U32:
        if type(ids) is list:
            with suppress(TypeError, OverflowError):  # For a short list, NumPy's checks would cost the most.
                return np.frombuffer(array("I", ids), np.uint32)
        refuse_table(ids, "ids")
        try:
            given = np.asarray(ids if hasattr(ids, "__len__") else list(ids))
        except TypeError, ValueError:
            given = np.array(None)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise WordgrainError(
                f"{shown(ids)} is not a flat sequence of token ids; decode takes one, decode_batch a list"
            )
        if given.dtype != np.uint32 and given.size and (given.min() < 0 or given.max() >= self.vocab_size):
            raise self._vocabulary.decoder.unknown_id(given.min() if given.min() < 0 else given.max())
        return np.ascontiguousarray(given, np.uint32)

    def decode(self, ids: Ids, *, skip_special_tokens: bool = False) -> str:
        """Follow the file's decoder. Bytes that are no whole character become U+FFFD."""
        return self._vocabulary.decoder.decode_one(self._checked_ids(ids), skip_special_tokens)

    def decode_bytes(self, ids: Ids, *, skip_special_tokens: bool = False) -> bytes:
        return self._vocabulary.decoder.decode_bytes(self._checked_ids(ids), skip_special_tokens)

    def decode_batch(self, batch: Batch | Iterable[Ids], *, skip_special_tokens: bool = False) -> list[str]:
        if isinstance(batch, Batch):
            ids, starts = self._checked_ids(batch.ids), np.ascontiguousarray(batch.starts, np.int64)
            if not len(starts) or starts[0] < 0 or starts[-1] > len(ids) or (np.diff(starts) < 0).any():
                raise WordgrainError("the batch's starts must rise, and stay within its ids")
        else:
            rows = [self._checked_ids(row) for row in as_iterable(batch, "lists of ids", "use decode for one")]
            ids, starts = np.concatenate([np.empty(0, np.uint32), *rows]), bounds_of(rows)
        return self._vocabulary.decoder.decode(ids, starts, skip_special_tokens)


def _unpickle(document: dict[str, Any], origin: tuple[str, str | None] | None) -> Tokenizer:
    """Pickles of release 0.1.0 name this function."""
    return Tokenizer._from_pickle(json_bytes(document), origin)
