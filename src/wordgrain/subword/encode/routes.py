"""The way from texts to ids, for one vocabulary and one method. It depends on which special tokens are parsed."""

import functools
import os
from array import array
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import as_list
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.batch import Batch
from wordgrain.subword.encode.cut_choices import for_normalized_tokens
from wordgrain.subword.encode.engine import Engine, Job
from wordgrain.subword.encode.marks import with_marks_covered
from wordgrain.subword.encode.planning import Planner
from wordgrain.subword.encode.segmenters import make_engine
from wordgrain.subword.encode.surrogates import SurrogateError, count_pairs_twice, with_pairs_joined
from wordgrain.subword.encode.token_tables import tables_of
from wordgrain.subword.kernels.spans import find_spans
from wordgrain.subword.kernels.state import AS_BYTES, CLOSES, OPENS, TRACKED_SIZE, WITH_SPANS, WITH_TEMPLATE
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.pipeline import Pipeline
from wordgrain.threads import thread_count

type ParseSpecial = bool | Collection[str]
type Strings = list[str] | Packed


@dataclass(frozen=True)
class Request:
    """The options of an encoding call, which `Tokenizer` explains."""

    add_special_tokens: bool = True
    parse_special: ParseSpecial = False
    seed: int | None = None
    threads: int | None = 1
    first_index: int = 0

    def job(self) -> Job:
        if not isinstance(self.seed, Integral | None):
            raise WordgrainError(f"the seed {shown(self.seed)} is not a whole number")
        seed = int.from_bytes(os.urandom(8)) >> 1 if self.seed is None else int(self.seed) % 2**63
        return Job(seed, self.first_index, thread_count(self.threads))

    @property
    def flags(self) -> int:
        return WITH_TEMPLATE if self.add_special_tokens else 0


class Route:
    """`shortcut.encode_small` is the engine's, but also gives None for a text that needs a plan or a seed."""

    def __init__(self, planner: Planner, engine: Engine, is_random: bool) -> None:
        self.planner, self.engine = planner, engine
        self.shortcut: Engine | _Guard = (
            engine if planner.is_trivial and not is_random else _Guard(planner, engine, is_random)
        )


@dataclass
class _Guard:
    planner: Planner
    engine: Engine
    is_random: bool

    def encode_small(self, text: str, flags: int) -> Any:
        is_plain = not self.is_random and isinstance(text, str) and not self.planner.needs_parts(text)
        return self.engine.encode_small(text, flags) if is_plain else None


class Routes:
    def __init__(self, vocabulary: Vocabulary, method: Method) -> None:
        self._vocabulary, self._method = vocabulary, method
        self._routes: dict[object, Route] = {}
        self._engines: dict[object, Engine] = {}

    def route(self, parse_special: ParseSpecial) -> Route:
        parsed = parse_special if isinstance(parse_special, bool) else self._parsed_tokens(parse_special)
        if parsed not in self._routes:
            added, pipeline, in_chunks = self._added(parsed), self._vocabulary.pipeline, tuple[AddedToken, ...]()
            if pipeline.steps.normalizes and (normalized := tuple(token for token in added if token.normalized)):
                pipeline = for_normalized_tokens(pipeline, normalized)
                if pipeline.family is not None:
                    in_chunks, added = normalized, [token for token in added if not token.normalized]
            engine = self._engine(pipeline, in_chunks)
            self._routes[parsed] = Route(Planner(pipeline, added), engine, self._method.is_random)
        return self._routes[parsed]

    def _added(self, parsed: bool | frozenset[str]) -> list[AddedToken]:
        return [
            token
            for token in self._vocabulary.added
            if not token.special or (parsed if isinstance(parsed, bool) else token.content in parsed)
        ]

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

    @functools.cached_property
    def _token_sizes(self) -> U32 | None:
        pipeline = self._vocabulary.pipeline
        is_verbatim = pipeline.family is not None and not (pipeline.family.prefix or pipeline.steps.normalizes)
        return tables_of(self._vocabulary, pipeline.alphabet).token_sizes() if is_verbatim else None

    def encode(self, texts: Strings, request: Request, *, offsets: bool = False, covers_marks: bool = True) -> Batch:
        """Without `covers_marks`, offsets are those of `tokenizers`, which can leave an accent in no span."""
        return _reading_pairs(texts, lambda given: self._encode(given, request, offsets, covers_marks))

    def _encode(self, texts: Strings, request: Request, offsets: bool, covers_marks: bool) -> Batch:
        route = self.route(request.parse_special)
        plan = route.planner.plan(texts, request.flags, offsets)
        sizes = self._token_sizes if offsets and plan.strings is texts else None
        batch = route.engine.encode(plan, texts, request.job(), tracking=offsets and sizes is None)
        if sizes is None:
            if batch.offsets is not None and covers_marks and self._vocabulary.pipeline.steps.normalizes:
                batch = with_marks_covered(batch, texts)
            return batch
        spans = np.zeros((len(batch.ids), 2), np.uint32)
        before, after = map(len, self._vocabulary.template if request.add_special_tokens else ((), ()))
        find_spans(sizes, batch.ids, batch.starts, before, after, spans)
        return replace(batch, offsets=spans)

    def token_starts(self, text: str, parse_special: ParseSpecial) -> U32:
        """Where each token of one text starts, with no template, and last where the text ends.

        The numbers never fall, even if a normalizer has moved marks. For a small text, a batch would cost the most.
        """
        sizes = self._token_sizes
        flags = OPENS | CLOSES | AS_BYTES | (WITH_SPANS if sizes is None else 0)
        output = self.route(parse_special).shortcut.encode_small(text, flags)
        if output is None:
            spans = self.encode([text], Request(False, parse_special), offsets=True, covers_marks=False).offsets
            assert spans is not None
            return _rising(spans[:, 0], len(text))
        numbers = np.frombuffer(output, np.uint32)
        if sizes is None:
            return _rising(numbers[1::TRACKED_SIZE], len(text))
        spans = np.empty(2 * len(numbers) + 1, np.uint32)
        find_spans.raw(sizes, numbers, array("q", (0, len(numbers))), 0, 0, spans)
        spans[-1] = len(text)
        return spans[::2]

    def count(self, texts: Strings, request: Request) -> I64:
        route = self.route(request.parse_special)
        return _reading_pairs(
            texts,
            lambda given: route.engine.count(route.planner.plan(given, request.flags, False), given, request.job()),
        )

    def pretoken_sizes(self, text: str, parse_special: bool) -> I64:
        """The number of tokens in each of a text's pretokens and added tokens."""
        pipeline = Pipeline(self._vocabulary.pipeline.steps)
        plan = Planner(pipeline, self._added(parse_special)).plan([with_pairs_joined(0, text)], 0, False)
        plan.first_parts = np.arange(len(plan.parts) + 1)
        return self._engine(pipeline).count(plan, plan.strings, Job())


def _rising(starts: U32, end: int) -> U32:
    rising = np.empty(len(starts) + 1, np.uint32)
    np.maximum.accumulate(starts, out=rising[:-1])
    rising[-1] = end
    return rising


def _reading_pairs[Result](texts: Strings, run: Callable[[Strings], Result]) -> Result:
    try:
        return run(texts)
    except SurrogateError:
        pass
    result = run([with_pairs_joined(index, text) for index, text in enumerate(texts)])
    if isinstance(result, Batch):
        count_pairs_twice(result, list(texts))
    return result
