"""Running every metric over vocabularies and their methods."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain import __version__
from wordgrain.errors import TextError, WordgrainError, choose
from wordgrain.intrinsic import resources
from wordgrain.intrinsic.cognitive import Plausibility
from wordgrain.intrinsic.corpus import Corpus
from wordgrain.intrinsic.morphology import Alignment, add_means
from wordgrain.intrinsic.resampling import Estimate, Estimates
from wordgrain.intrinsic.results import Example, Results, Row
from wordgrain.intrinsic.subject import Subject
from wordgrain.io.arguments import Texts, as_list
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, expand
from wordgrain.io.readers import read_texts
from wordgrain.progress import progress
from wordgrain.subword.loading import load_several
from wordgrain.subword.model.methods import DEFAULT_ALPHA, DEFAULT_DROPOUT, METHODS, PLAIN_METHOD_OF, SCORED_METHODS
from wordgrain.subword.tokenizer import Tokenizer
from wordgrain.threads import map_on_cores

type Source = PathLike | Tokenizer
type Paths = PathLike | Sequence[PathLike]
_EXAMPLES, _EXAMPLE_TRIES = 6, 300


def _listed(items: Any) -> list[Any]:
    return (
        [items]
        if isinstance(items, str | os.PathLike | Tokenizer)
        else as_list(() if items is None else items, "names", "")
    )


def _files(paths: Paths) -> list[Path]:
    return expand(_listed(paths)) if _listed(paths) else []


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
        input_format: str | None = None,
    ) -> None:
        if not 0 < alpha < math.inf or resamples < 0 or seed < 0:
            raise WordgrainError(
                f"alpha ({alpha}) must be above 0, and resamples ({resamples}) and seed ({seed}) not below"
            )
        full, partial = _files(morphology), _files(partial_morphology)
        if not (full or partial or cognitive or corpus):
            segmentations, cognitive, corpus = resources.paper_files()
            full = [segmentations]
        self._hashes: dict[str, str] = {}
        self._options = InputOptions(input_format, field, encoding=encoding, digests=self._hashes)
        options = InputOptions(
            encoding=encoding, digests=self._hashes
        )  # The format and the field are for running text.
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
            documents = (lines for path in corpus_files for lines in resources.read_lines(path, self._options))
            self._scorers.append(Corpus(resources.short_names([Path(corpus)])[0], documents, alpha, resamples, seed))
        self._settings = {"alpha": alpha, "resamples": resamples, "seed": seed}

    def _estimates(self, subject: Subject, tokenizer: Tokenizer) -> Estimates:
        estimates: Estimates = {}
        for scorer in self._scorers:
            try:
                estimates |= scorer.score(subject, tokenizer)
            except TextError as error:
                estimates |= dict.fromkeys(scorer.metrics(), Estimate(np.full(1, np.nan), 0, error.reason))
        return estimates

    def _by_method(
        self, subject: Subject, methods: list[str], settings: dict[str, dict[str, float]]
    ) -> Iterator[tuple[str, Estimates]]:
        """The estimates under each method, and under the vocabulary's own, with which they are compared."""
        own = subject.tokenizer.method

        def under(method: str) -> tuple[str, Estimates]:
            tokenizer = (
                subject.tokenizer
                if method == own
                else subject.tokenizer.with_method(method, **settings.get(method, {}))
            )
            return method, self._estimates(subject, tokenizer)

        return map_on_cores(under, list(dict.fromkeys([own, *methods])))

    def _rows(self, subject: Subject, methods: list[str], by_method: dict[str, Estimates]) -> Iterator[Row]:
        default = by_method[subject.tokenizer.method]
        for method, estimates in ((method, by_method[method]) for method in methods):
            for key, estimate in estimates.items():
                value, reason = (float(estimate.samples[0]), None) if estimate.is_defined else (None, estimate.reason)
                p_value = None if estimates is default else estimate.p_value(default[key])
                (metric, resource), (low, high) = key, estimate.interval()
                yield Row(subject.name, method, metric, resource, value, estimate.n, low, high, p_value, reason)

    def _examples(self, subject: Subject, methods: list[str]) -> list[Example]:
        tokenizers = [subject.tokenizer.with_method(method) for method in methods if method not in PLAIN_METHOD_OF]
        golds, examples = [one.gold for one in self._alignments if one.gold.words], []
        generator = np.random.default_rng(self._seed)
        for attempt in range(_EXAMPLE_TRIES if golds else 0):
            gold = golds[attempt % len(golds)]
            at = generator.integers(len(gold.words))
            try:
                pieces = {
                    one.method: list(
                        map(
                            subject.vocabulary.readable,
                            one.encode(subject.lead + gold.words[at], add_special_tokens=False),
                        )
                    )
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
        sampling_alpha: float = DEFAULT_ALPHA,
        fit: PathLike | None = None,
        pattern: str | Sequence[str] | None = None,
        revision: str | None = None,
        verbose: bool = False,
    ) -> Results:
        """Score each vocabulary under every one of `methods` that it supports; by default, under all.

        A mapping names the vocabularies. `fit` is a corpus on which those without scores get some.
        `pattern` has one for each tiktoken rank file, in their order.
        """
        wanted = [choose(method, METHODS, "method") for method in _listed(methods)] or METHODS
        sources = vocabularies if isinstance(vocabularies, Mapping) else _named(_listed(vocabularies))
        tokenizers, subjects = load_several(sources, _listed(pattern), revision), {}
        options = replace(self._options, digests={})
        unscored = [
            name
            for name, one in tokenizers.items()
            if set(SCORED_METHODS) & set(wanted) and "likelihood" not in one.methods
        ]
        if fit is not None and not unscored:
            warnings.warn("fitting has no effect: no vocabulary lacks scores for likelihood", stacklevel=2)
        elif fit is not None:  # The corpus may be a pipe, so it is held if several need it.
            texts = read_texts([fit], options) if len(unscored) == 1 else list(read_texts([fit], options))
            tokenizers |= {name: tokenizers[name].fit(Texts(texts)) for name in unscored}
        for name, tokenizer in tokenizers.items():
            own = [method for method in tokenizer.methods if method in wanted]
            if not own:
                raise WordgrainError(
                    f"{name} supports none of these methods; use one of {', '.join(tokenizer.methods)}"
                )
            subjects[Subject(name, tokenizer, self._seed)] = own
        provenance = {
            "version": __version__,
            "settings": self._settings | {"dropout": dropout, "sampling_alpha": sampling_alpha},
            "data_sha256": self._hashes | (options.digests or {}),
            "vocabulary_sha256": {subject.name: subject.tokenizer.vocabulary_hash for subject in subjects},
        }
        results = Results([], {subject.name: subject.tokenizer.method for subject in subjects}, provenance)
        settings = {"dropout": {"dropout": dropout}, "sampling": {"alpha": sampling_alpha}}
        found: dict[Subject, dict[str, Estimates]] = {subject: {} for subject in subjects}
        with progress("Benchmarking", verbose) as report:
            for subject, own in subjects.items():
                for method, estimates in self._by_method(subject, own, settings):
                    found[subject][method] = estimates
                    report(min(1, sum(map(len, found.values())) / sum(map(len, subjects.values()))))
                results.examples += self._examples(subject, own)
        full = [one.gold.name for one in self._alignments if not one.gold.is_partial]
        add_means([estimates for by_method in found.values() for estimates in by_method.values()], full)
        results.rows += [row for subject, own in subjects.items() for row in self._rows(subject, own, found[subject])]
        return results


def benchmark(
    vocabularies: Source | Iterable[Source] | Mapping[str, Source],
    *,
    methods: str | Iterable[str] | None = None,
    dropout: float = DEFAULT_DROPOUT,
    sampling_alpha: float = DEFAULT_ALPHA,
    fit: PathLike | None = None,
    pattern: str | Sequence[str] | None = None,
    **data: Any,
) -> Results:
    """`Benchmark(**data).run(...)` in one call. In a tuning loop, keep the `Benchmark`."""
    return Benchmark(**data).run(
        vocabularies, methods=methods, dropout=dropout, sampling_alpha=sampling_alpha, fit=fit, pattern=pattern
    )
