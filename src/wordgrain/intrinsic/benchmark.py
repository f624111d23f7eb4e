"""Running every metric over vocabularies and their methods."""

import hashlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from wordgrain import __version__
from wordgrain.errors import TextError, WordgrainError, choose
from wordgrain.intrinsic import resources
from wordgrain.intrinsic.cognitive import Plausibility
from wordgrain.intrinsic.corpus import Corpus
from wordgrain.intrinsic.morphology import Alignment, means
from wordgrain.intrinsic.resampling import Estimate, Estimates
from wordgrain.intrinsic.results import Example, Results, Row
from wordgrain.intrinsic.subject import Subject
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, expand
from wordgrain.io.readers import read_texts
from wordgrain.io.reading import reading
from wordgrain.progress import progress
from wordgrain.subword.model.methods import DEFAULT_DROPOUT, METHODS
from wordgrain.subword.tokenizer import Tokenizer
from wordgrain.threads import map_on_cores

Source: TypeAlias = PathLike | Tokenizer
Paths: TypeAlias = PathLike | Sequence[PathLike]
_EXAMPLES, _EXAMPLE_TRIES = 6, 300


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike | Tokenizer) else list(items or ())


def _files(paths: Paths) -> list[Path]:
    return expand(_listed(paths)) if _listed(paths) else []


def _sha256(path: Path) -> str:
    """Of the uncompressed content."""
    with reading(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def _named(sources: list[Source]) -> dict[str, Source]:
    """Give each vocabulary a name for the tables. A path is shortened, and any other name stays whole."""
    paths = {at: Path(one) for at, one in enumerate(sources) if not isinstance(one, Tokenizer) and os.path.exists(one)}  # noqa: PTH110
    names = dict(zip(paths, resources.short_names(list(paths.values())), strict=True))
    return {
        names.get(at) or (f"tokenizer {at + 1}" if isinstance(one, Tokenizer) else str(one)): one
        for at, one in enumerate(sources)
    }


class Benchmark:
    """The data, read once, for scoring any number of vocabularies. With no data, the paper's is downloaded.

    `morphology` has words with all their boundaries, and `partial_morphology` with only some; a CoNLL-U
    treebank in either is partial. `resamples=0` turns the intervals and tests off.
    """

    def __init__(
        self,
        *,
        morphology: Paths = (),
        partial_morphology: Paths = (),
        cognitive: PathLike | None = None,
        corpus: PathLike | None = None,
        alpha: float = 2.5,
        resamples: int = 1000,
        seed: int = 0,
        field: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        if not 0 < alpha < math.inf or resamples < 0 or seed < 0:
            raise WordgrainError(
                f"alpha ({alpha}) must be above 0, and resamples ({resamples}) and seed ({seed}) not below"
            )
        full, partial = _files(morphology), _files(partial_morphology)
        if not (full or partial or cognitive or corpus):
            segmentations, cognitive, corpus = resources.paper_files()
            full = [segmentations]
        self._options = options = InputOptions(field=field, encoding=encoding)
        self._seed, gold_files = seed, [*full, *partial]
        self._alignments = [
            Alignment(gold, resamples, seed)
            for path, name in zip(gold_files, resources.short_names(gold_files), strict=True)
            for gold in resources.read_gold(path, name, path in partial, options)
        ]
        names = ["mean", *(alignment.gold.name for alignment in self._alignments)]
        if len(set(names)) < len(names):
            raise WordgrainError(f"the resource name {max(names, key=names.count)} is taken; rename the file")
        self._scorers: list[Alignment | Plausibility | Corpus] = [*self._alignments]
        if cognitive is not None:
            self._scorers.append(Plausibility(resources.read_stimuli(Path(cognitive), options), resamples, seed))
        corpus_files = _files(corpus or ())
        if corpus is not None:
            documents = (lines for path in corpus_files for lines in resources.read_lines(path, options))
            self._scorers.append(Corpus(resources.short_names([Path(corpus)])[0], documents, alpha, resamples, seed))
        self._settings = {"alpha": alpha, "resamples": resamples, "seed": seed}
        self._hashes = {str(path): _sha256(path) for path in [*gold_files, *_files(cognitive or ()), *corpus_files]}

    def _estimates(self, subject: Subject, tokenizer: Tokenizer) -> Estimates:
        estimates: Estimates = {}
        for scorer in self._scorers:
            try:
                estimates |= scorer.score(subject, tokenizer)
            except TextError as error:
                estimates |= dict.fromkeys(scorer.metrics(), Estimate(np.full(1, np.nan), 0, error.reason))
        return estimates | means(estimates, [one.gold.name for one in self._alignments if not one.gold.is_partial])

    def _rows(self, subject: Subject, methods: list[str], dropout: float, advance: Callable[[], None]) -> Iterator[Row]:
        default = self._estimates(subject, subject.tokenizer)

        def under(method: str) -> Estimates:
            if method == subject.tokenizer.method:
                return default
            rate = dropout if method == "dropout" else None
            return self._estimates(subject, subject.tokenizer.with_method(method, dropout=rate))

        for method, estimates in zip(methods, map_on_cores(under, methods), strict=True):
            for key, estimate in estimates.items():
                value, reason = (float(estimate.samples[0]), None) if estimate.is_defined else (None, estimate.reason)
                p_value = None if estimates is default else estimate.p_value(default[key])
                (metric, resource), (low, high) = key, estimate.interval()
                yield Row(subject.name, method, metric, resource, value, estimate.n, low, high, p_value, reason)
            advance()

    def _examples(self, subject: Subject, methods: list[str]) -> list[Example]:
        tokenizers = [subject.tokenizer.with_method(method) for method in methods if method != "dropout"]
        golds, examples = [one.gold for one in self._alignments if one.gold.words], []
        generator = np.random.default_rng(self._seed)
        for attempt in range(_EXAMPLE_TRIES if golds else 0):
            gold = golds[attempt % len(golds)]
            at = generator.integers(len(gold.words))
            try:
                pieces = {
                    one.method: one.segment(subject.lead + gold.words[at], add_special_tokens=False)
                    for one in tokenizers
                }
            except WordgrainError:
                continue
            example = Example(subject.name, gold.words[at], gold.morphs[at], pieces)
            if len(set(map(tuple, pieces.values()))) > 1 and example not in examples:
                examples.append(example)
        return examples[:_EXAMPLES]

    def run(
        self,
        vocabularies: Source | Iterable[Source] | Mapping[str, Source],
        *,
        methods: str | Iterable[str] | None = None,
        dropout: float = DEFAULT_DROPOUT,
        fit: PathLike | None = None,
        pattern: str | None = None,
        revision: str | None = None,
        verbose: bool = False,
    ) -> Results:
        """Score each vocabulary under every one of `methods` that it supports; by default, under all.

        A mapping names the vocabularies. `fit` is a corpus on which those without scores get some.
        """
        wanted = [choose(method, METHODS, "method") for method in _listed(methods)] or METHODS
        sources = vocabularies if isinstance(vocabularies, Mapping) else _named(_listed(vocabularies))
        subjects = {}
        for name, source in sources.items():
            tokenizer = source if isinstance(source, Tokenizer) else _load(source, pattern, revision)
            if fit is not None and "likelihood" in wanted and "likelihood" not in tokenizer.methods:
                tokenizer = tokenizer.fit(read_texts([fit], self._options))
            own = [method for method in tokenizer.methods if method in wanted]
            if not own:
                raise WordgrainError(
                    f"{name} supports none of these methods; use one of {', '.join(tokenizer.methods)}"
                )
            subjects[Subject(name, tokenizer, self._seed)] = own
        provenance = {
            "version": __version__,
            "settings": self._settings | {"dropout": dropout},
            "data_sha256": self._hashes | {str(path): _sha256(path) for path in _files(fit or ())},
            "vocabulary_sha256": {subject.name: subject.tokenizer.vocabulary_hash for subject in subjects},
        }
        results = Results([], {subject.name: subject.tokenizer.method for subject in subjects}, provenance)
        total = sum(map(len, subjects.values()))
        steps = iter(range(1, total + 1))
        with progress("Benchmarking", verbose) as report:
            for subject, own in subjects.items():
                results.rows += self._rows(subject, own, dropout, lambda: report(next(steps) / total))
                results.examples += self._examples(subject, own)
        return results


def _load(source: PathLike, pattern: str | None, revision: str | None) -> Tokenizer:
    """The pattern is for the rank files among the vocabularies."""
    try:
        return Tokenizer.load(source, revision=revision)
    except WordgrainError:
        if pattern is None:
            raise
        return Tokenizer.load(source, revision=revision, pattern=pattern)


def benchmark(
    vocabularies: Source | Iterable[Source] | Mapping[str, Source],
    *,
    methods: str | Iterable[str] | None = None,
    dropout: float = DEFAULT_DROPOUT,
    fit: PathLike | None = None,
    **data: Any,
) -> Results:
    """`Benchmark(**data).run(...)` in one call. In a tuning loop, keep the `Benchmark`."""
    return Benchmark(**data).run(vocabularies, methods=methods, dropout=dropout, fit=fit)
