"""The public face of the subword half."""

import functools
import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import numpy as np

import wordgrain
from wordgrain.errors import TextError, WordgrainError, choose, shown
from wordgrain.io.arguments import Corpus, as_list, corpus_texts
from wordgrain.io.extensions import check_tokenizer_name
from wordgrain.io.options import InputOptions
from wordgrain.io.packed import Packed
from wordgrain.io.paths import PathLike
from wordgrain.io.writing import json_bytes, write_bytes
from wordgrain.subword import budgets
from wordgrain.subword.batch import Batch
from wordgrain.subword.budgets import Budget, Chunk
from wordgrain.subword.encode.marks import may_have_marks
from wordgrain.subword.encode.routes import ParseSpecial, Request, Routes, Strings
from wordgrain.subword.encode.token_tables import tables_of
from wordgrain.subword.formats import locating, storage
from wordgrain.subword.kernels.state import CLOSES, ONLY_COUNT, OPENS, WITH_SPANS, WITH_TEMPLATE
from wordgrain.subword.model.ids import Ids, checked_flat, checked_ids, decode_row, decode_rows
from wordgrain.subword.model.methods import Method, choose_method, methods_of
from wordgrain.subword.model.stream import DecodeStream
from wordgrain.subword.model.vocabulary import Vocabulary

type Corpora = Corpus | Mapping[Any, float]
_BARE, _WITH_TEMPLATE = OPENS | CLOSES, OPENS | CLOSES | WITH_TEMPLATE


class Segmentation(list[str]):
    """A list of pieces, which a notebook shows in colour. `readable` gives the texts to show for them."""

    readable: Callable[[], Iterable[str]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        from wordgrain.display.notebooks import pieces_html

        return pieces_html(self if self.readable is None else self.readable())


class Tokenizer:
    """A vocabulary and an inference method. It never changes, so threads may share it. Get one from `load`.

    All encoding calls take these options:

    - `add_special_tokens`: apply the file's template, such as `[CLS]` and `[SEP]`.
    - `parse_special`: turn text that spells a special token, or one of a set, into it. By default it stays text.
    - `seed`: for `dropout` and `sampling`. The draws then depend only on it, the text's index and the position.
    """

    def __init__(self, vocabulary: Vocabulary, method: Method) -> None:
        self._vocabulary = vocabulary
        self._method = method
        self._routes = Routes(vocabulary, method)
        self._usual = self._routes.route(False).shortcut

    @classmethod
    def load(
        cls,
        source: PathLike,
        method: str | None = None,
        *,
        dropout: float | None = None,
        alpha: float | None = None,
        revision: str | None = None,
        subfolder: str | None = None,
        pattern: str | None = None,
        special_tokens: dict[str, int] | None = None,
        lowercase: bool | None = None,
    ) -> Tokenizer:
        """Load a bundled name, an encoding of tiktoken, a file, a folder or a hub name.

        With no method, the vocabulary's own is used. A rank file that is not a published one needs `pattern`: a regular
        expression, or an encoding's name, which brings its special tokens. `lowercase` is for a bare `vocab.txt`.
        """
        options = storage.ReadOptions(pattern, special_tokens, lowercase)
        return cls._from_stored(locating.fetch(source, revision, subfolder), options, method, dropout, alpha)

    @classmethod
    def _from_stored(
        cls,
        stored: locating.Stored,
        options: storage.ReadOptions,
        method: str | None = None,
        dropout: float | None = None,
        alpha: float | None = None,
    ) -> Tokenizer:
        vocabulary, own = storage.read(stored, options)
        with storage.loading(stored.path):
            if (method, dropout, alpha) != (None, None, None):
                own = choose_method(vocabulary, own.name if method is None else method, dropout, own.fitted, alpha)
            return cls(vocabulary, own)

    @overload
    @classmethod
    def train(cls, texts: Corpora, algorithm: str | None = ..., size: int = ..., **options: Any) -> Tokenizer: ...

    @overload
    @classmethod
    def train(cls, texts: Corpora, algorithm: str | None, size: Sequence[int], **options: Any) -> list[Tokenizer]: ...

    @classmethod  # type: ignore[misc]
    def train(
        cls,
        texts: Corpora,
        algorithm: str | None = None,
        size: int | Sequence[int] = 32768,
        *,
        base: PathLike | Tokenizer | None = None,
        dial: float | None = None,
        pattern: str | None = None,
        normalize: str | None = None,
        digits: int | None = None,
        prefix_space: bool = False,
        special_tokens: Sequence[str] = (),
        reserved: int = 0,
        bos: str | None = None,
        eos: str | None = None,
        pad: str | None = None,
        seed: int = 0,
        sample_lines: int = 1_000_000,
        field: str | None = None,
        encoding: str = "utf-8",
        verbose: bool = False,
    ) -> Tokenizer | list[Tokenizer]:
        """Train a byte-level vocabulary on texts, on files, or on a mapping from files to their weights.

        - `algorithm`: `grain`, the default, `bpe`, `wordpiece`, `unigram` or `sage`. Several sizes give a list.
        - `base`: a BPE vocabulary to extend. Its ids and its way of splitting text stay.
        - `dial`: for `grain`, from 0 for the shortest output up to 100 for the cuts that best follow morphs.
        - `pattern`: what splits text into words, as an encoding's name or a regular expression. `digits` is the most
          digits in one token, `normalize` may be `NFC`, and `prefix_space` puts a space before each text.
        - `bos` and `eos` go around each text. They, `pad` and so many `reserved` tokens are special ones too.
        - `seed` and `sample_lines` concern `sage` alone.
        """
        from wordgrain.subword.training import trainers
        from wordgrain.subword.training.recipe import Recipe

        recipe = Recipe(pattern, normalize, digits, prefix_space, special_tokens, reserved, bos, eos, pad)
        start = None if base is None else (base if isinstance(base, Tokenizer) else cls.load(base)).vocabulary
        algorithm = ("bpe" if start else "grain") if algorithm is None else algorithm
        settings = trainers.Settings(algorithm, np.atleast_1d(size).tolist(), start, dial, seed, sample_lines)
        options = InputOptions(field=field, encoding=encoding)
        trained = [cls(*one) for one in trainers.train(texts, settings, recipe, options, verbose=verbose)]
        return trained if np.ndim(size) else trained[0]

    def with_method(self, method: str, *, dropout: float | None = None, alpha: float | None = None) -> Tokenizer:
        """A new tokenizer that shares this vocabulary. `dropout` is that method's rate; `alpha` is for `sampling`."""
        chosen = choose_method(self._vocabulary, method, dropout, self._method.fitted, alpha)
        return type(self)(self._vocabulary, chosen)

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
            self._warm(parse_special)

    def _warm(self, parse_special: ParseSpecial) -> None:
        if not (engine := self._routes.route(parse_special).engine).is_warm:
            engine.warm()

    def _with_written_scores(self) -> Tokenizer:
        """With a Unigram file's scores to their last digit. That changes only the order within runs like `=====`."""
        written = self._vocabulary.written_scores
        if written is None or self._method.fitted is not None:
            return self
        return type(self)(self._vocabulary, replace(self._method, fitted=written))

    def export(self, path: PathLike, format: str = "huggingface") -> None:
        """Write files from which another library gives the same ids, or refuse.

        `huggingface` is a folder for `tokenizers` and `AutoTokenizer`. With `tiktoken` the path names a rank file,
        and its pattern and special tokens go beside it, with `.json` added to the name.
        """
        from wordgrain.subword.formats import exporting, tiktoken_export

        is_ranks = choose(format, ("huggingface", "tiktoken"), "format") == "tiktoken"
        if not is_ranks:
            self._warn_of_unfetched()
        (tiktoken_export if is_ranks else exporting).export(Path(path), self._vocabulary, self._method)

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
    def routes(self) -> Routes:
        """The way to the kernels, for wordgrain's other parts. It is not a public interface either."""
        return self._routes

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
    def alpha(self) -> float | None:
        return self._method.alpha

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

    def _listed(self, texts: Iterable[str], parse_special: ParseSpecial, advice: str) -> Strings:
        if isinstance(texts, Packed):
            return texts
        listed = as_list(texts, "texts", advice)
        self._warm(parse_special)
        return listed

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

        `first_index` is the index that seeded draws give to the first text, for a corpus sent in batches.
        """
        request = Request(add_special_tokens, parse_special, seed, threads, first_index)
        return self._routes.encode(
            self._listed(texts, parse_special, "use encode for one text"), request, offsets=offsets
        )

    def encode(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> list[int]:
        shortcut = self._usual if parse_special is False else self._routes.route(parse_special).shortcut
        ids = shortcut.encode_small(text, _WITH_TEMPLATE if add_special_tokens else _BARE)
        if ids is None:
            return _for_one(text, self._routes.encode, Request(add_special_tokens, parse_special, seed)).ids.tolist()
        return ids

    def count(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
    ) -> int:
        """The length of what `encode` gives."""
        shortcut = self._usual if parse_special is False else self._routes.route(parse_special).shortcut
        count = shortcut.encode_small(text, (_WITH_TEMPLATE if add_special_tokens else _BARE) | ONLY_COUNT)
        if count is None:
            return int(_for_one(text, self._routes.count, Request(add_special_tokens, parse_special, seed))[0])
        return count

    def count_batch(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
        seed: int | None = None,
        threads: int | None = None,
        first_index: int = 0,
    ) -> list[int]:
        """The length of what `encode_batch` gives for each text."""
        request = Request(add_special_tokens, parse_special, seed, threads, first_index)
        return self._routes.count(self._listed(texts, parse_special, "use count for one text"), request).tolist()

    def truncate(
        self, text: str, budget: int, *, add_special_tokens: bool = True, parse_special: ParseSpecial = False
    ) -> str:
        """The longest start of the text that encodes to at most `budget` ids, those of the template included."""
        return budgets.truncate(self._budget(budget, add_special_tokens, parse_special), text)

    def chunks(
        self,
        text: str,
        budget: int,
        overlap: int = 0,
        *,
        add_special_tokens: bool = True,
        parse_special: ParseSpecial = False,
    ) -> list[Chunk]:
        """Cut a text into pieces that each encode to at most `budget` ids, and that share up to `overlap` tokens.

        Each ends at the best boundary in the second half of its budget: of a paragraph, a sentence, a line, a word or a
        character. Without overlap they join to the text exactly.
        """
        return budgets.chunks(self._budget(budget, add_special_tokens, parse_special), text, overlap)

    def _budget(self, size: int, add_special_tokens: bool, parse_special: ParseSpecial) -> Budget:
        if self._method.is_random:
            raise WordgrainError(
                f"{self.method} gives other tokens each time, so no budget would hold; use with_method"
            )
        self._warm(parse_special)
        return Budget(
            functools.partial(self.count, add_special_tokens=False, parse_special=parse_special),
            functools.partial(self._routes.token_starts, parse_special=parse_special),
            size,
            sum(map(len, self._vocabulary.template)) if add_special_tokens else 0,
        )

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
        if not (self._vocabulary.pipeline.steps.normalizes and may_have_marks(text)):
            flags = WITH_SPANS | (_WITH_TEMPLATE if add_special_tokens else _BARE)
            if (triples := self._routes.route(parse_special).shortcut.encode_small(text, flags)) is not None:
                return list(zip(triples[1::3], triples[2::3], strict=True))
        request = Request(add_special_tokens, parse_special, seed)
        spans = _for_one(text, self._routes.encode, request, offsets=True).offsets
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

    def decode(self, ids: Ids, *, skip_special_tokens: bool = False) -> str:
        """Follow the file's decoder. Bytes that are no whole character become U+FFFD."""
        return decode_row(self._vocabulary.decoder, ids, bool(skip_special_tokens))

    def decode_bytes(self, ids: Ids, *, skip_special_tokens: bool = False) -> bytes:
        decoder = self._vocabulary.decoder
        return decoder.decode_bytes(checked_ids(decoder, ids), skip_special_tokens)

    def decode_batch(self, batch: Batch | Iterable[Ids], *, skip_special_tokens: bool = False) -> list[str]:
        decoder = self._vocabulary.decoder
        if isinstance(batch, Batch):
            return decoder.decode(*checked_flat(decoder, batch.ids, batch.starts), skip_special_tokens)
        return decode_rows(decoder, batch, bool(skip_special_tokens))

    def stream(self, *, skip_special_tokens: bool = False) -> DecodeStream:
        """A decoder for one id at a time. Its `push` and `finish` give strings that join to what `decode` gives."""
        return DecodeStream(self._vocabulary.decoder, skip_special_tokens)


def _for_one(text: str, run: Callable[..., Any], request: Request, **options: bool) -> Any:
    """Run a call for many texts on one. An error then needs no index."""
    try:
        return run([text], request, **options)
    except TextError as error:
        hint = f"; use {run.__name__}_batch for many texts" if isinstance(text, list | tuple) else ""
        raise WordgrainError(error.reason + hint) from None


def _unpickle(document: dict[str, Any], origin: tuple[str, str | None] | None) -> Tokenizer:
    """Pickles of release 0.1.0 name this function."""
    return Tokenizer._from_pickle(json_bytes(document), origin)
