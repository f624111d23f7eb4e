"""Running every metric over vocabularies and their methods."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain import __version__
from wordgrain.errors import TextError, WordgrainError, choose
from wordgrain.intrinsic import resources
from wordgrain.intrinsic.cognitive import Plausibility
from wordgrain.intrinsic.corpus import METRICS as CORPUS_METRICS
from wordgrain.intrinsic.corpus import Corpus
from wordgrain.intrinsic.morphology import MEANS, Alignment
from wordgrain.intrinsic.parity import Parity
from wordgrain.intrinsic.resampling import Estimates, add_means, undefined
from wordgrain.intrinsic.results import Example, Results, Row
from wordgrain.intrinsic.segmenters import FUNCTION, Segmenter, adopted, is_foreign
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

# The last stands for a `tokenizers.Tokenizer`.
type Source = PathLike | Tokenizer | Callable[[str], Iterable[str]] | Any
type Paths = PathLike | Sequence[PathLike]
_EXAMPLES, _EXAMPLE_TRIES = 6, 300


def _listed(items: Any) -> list[Any]:
    return (
        [items]
        if isinstance(items, str | os.PathLike | Tokenizer) or is_foreign(items)
        else as_list(() if items is None else items, "names", "")
    )


def _files(paths: Paths) -> list[Path]:
    return expand(_listed(paths)) if _listed(paths) else []


def _check_names(names: list[str]) -> list[str]:
    if len(set(taken := ["mean", *names])) < len(taken):
        raise WordgrainError(f"the resource name {max(taken, key=taken.count)} is taken; rename the file")
    return names


def _named(sources: list[Source]) -> dict[str, Source]:
    """Give each vocabulary a name for the tables. A path is shortened, and any other name stays whole."""
    names = {at: str(one) for at, one in enumerate(sources) if isinstance(one, str | os.PathLike)}
    paths = {at: Path(name) for at, name in names.items() if os.path.exists(name)}  # noqa: PTH110
    names |= zip(paths, resources.short_names(list(paths.values())), strict=True)
    return {names.get(at, f"tokenizer {at + 1}"): one for at, one in enumerate(sources)}


def _loaded(sources: Mapping[str, Source], patterns: list[str], revision: str | None) -> dict[str, Segmenter]:
    ours: dict[str, Any] = {name: one for name, one in sources.items() if not is_foreign(one)}
    loaded = load_several(ours, patterns, revision)
    return {name: loaded[name] if name in loaded else adopted(name, one) for name, one in sources.items()}


def _fitted(tokenizers: dict[str, Segmenter], corpus: PathLike, options: InputOptions) -> dict[str, Segmenter]:
    """Those that lack scores, with some."""
    unscored = {
        name: one for name, one in tokenizers.items() if isinstance(one, Tokenizer) and "likelihood" not in one.methods
    }
    if not unscored:
        warnings.warn("fitting has no effect: no vocabulary lacks scores for likelihood", stacklevel=3)
        return {}
    # The corpus may be a pipe, so it is held if several need it.
    texts = read_texts([corpus], options) if len(unscored) == 1 else list(read_texts([corpus], options))
    return {name: one.fit(Texts(texts)) for name, one in unscored.items()}


class Benchmark:
    """The data, read once, for scoring any number of vocabularies. With no data, the paper's is downloaded.

    `morphology` has words with all their boundaries, and `partial_morphology` with only some; a CoNLL-U
    treebank in either is partial. Each `corpus` gets results of its own; or with `by`, each value of that field.
    `parallel` has the fields `id`, `lang` and `text`, and its languages are compared with `reference`.
    `resamples=0` turns the intervals and tests off.
    """

    def __init__(
        self,
        *,
        morphology: Paths = (),
        partial_morphology: Paths = (),
        cognitive: PathLike | None = None,
        corpus: Paths | None = None,
        by: str | None = None,
        parallel: Paths = (),
        reference: str = "en",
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
        if by is not None and not corpus:
            raise WordgrainError(f"there is no corpus to divide by {by}; give one")
        if not (full or partial or cognitive or corpus or parallel):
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
        self._scorers: list[Alignment | Plausibility | Corpus | Parity] = [*self._alignments]
        _check_names([one.gold.name for one in self._alignments])
        averaged = dict.fromkeys(MEANS, [one.gold.name for one in self._alignments if not one.gold.is_partial])  # noqa: RUF024
        if cognitive is not None:
            self._scorers.append(Plausibility(resources.read_stimuli(Path(cognitive), options), resamples, seed))
        corpora = resources.read_corpora(list(map(Path, _listed(corpus))), by, self._options)
        self._scorers += (Corpus(name, documents, alpha, resamples, seed) for name, documents in corpora.items())
        if len(corpora) > 1:
            averaged |= dict.fromkeys(CORPUS_METRICS, _check_names(list(corpora)))
        if parallel:
            parity = Parity(resources.read_parallel(_files(parallel), self._options), reference, resamples, seed)
            self._scorers.append(parity)
            averaged["parity"] = _check_names([language for _, language in parity.metrics()])
        self._averaged = {metric: names for metric, names in averaged.items() if names}
        self._settings = {"alpha": alpha, "resamples": resamples, "seed": seed}

    def _estimates(self, subject: Subject, tokenizer: Segmenter) -> Estimates:
        estimates: Estimates = {}
        for scorer in self._scorers:
            try:
                estimates |= scorer.score(subject, tokenizer)
            except TextError as error:
                estimates |= dict.fromkeys(scorer.metrics(), undefined(error.reason))
        return estimates

    def _by_method(
        self, subject: Subject, methods: list[str], settings: dict[str, dict[str, float]]
    ) -> Iterator[tuple[str, Estimates]]:
        """The estimates under each method, and under the vocabulary's own, with which they are compared."""
        own = subject.tokenizer.method

        def under(method: str) -> tuple[str, Estimates]:
            tokenizer = subject.tokenizer
            if method != own and isinstance(tokenizer, Tokenizer):
                tokenizer = tokenizer.with_method(method, **settings.get(method, {}))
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
        if not isinstance(subject.tokenizer, Tokenizer):
            return []
        readable = subject.tokenizer.vocabulary.readable
        tokenizers = [subject.tokenizer.with_method(method) for method in methods if method not in PLAIN_METHOD_OF]
        golds, examples = [one.gold for one in self._alignments if one.gold.words], []
        generator = np.random.default_rng(self._seed)
        for attempt in range(_EXAMPLE_TRIES if golds else 0):
            gold = golds[attempt % len(golds)]
            at = generator.integers(len(gold.words))
            try:
                pieces = {
                    one.method: list(map(readable, one.encode(subject.lead + gold.words[at], add_special_tokens=False)))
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

        A mapping names the vocabularies. Any may be a `tokenizers.Tokenizer`, or a function from a word to its pieces.
        `fit` is a corpus on which those without scores get some.
        `pattern` has one for each tiktoken rank file, in their order.
        """
        wanted = [choose(method, METHODS, "method") for method in _listed(methods)] or METHODS
        sources = vocabularies if isinstance(vocabularies, Mapping) else _named(_listed(vocabularies))
        tokenizers, subjects = _loaded(sources, _listed(pattern), revision), {}
        options = replace(self._options, digests={})
        if fit is not None:
            tokenizers |= _fitted(tokenizers if set(SCORED_METHODS) & set(wanted) else {}, fit, options)
        for name, tokenizer in tokenizers.items():
            own = [method for method in tokenizer.methods if method in (*wanted, FUNCTION)]
            if not own:
                raise WordgrainError(
                    f"{name} supports none of these methods; use one of {', '.join(tokenizer.methods)}"
                )
            subjects[Subject(name, tokenizer, self._seed)] = own
        provenance = {
            "version": __version__,
            "settings": self._settings | {"dropout": dropout, "sampling_alpha": sampling_alpha},
            "data_sha256": self._hashes | (options.digests or {}),
            "vocabulary_sha256": {
                name: one.vocabulary_hash for name, one in tokenizers.items() if isinstance(one, Tokenizer)
            },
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
        for metric, names in self._averaged.items():
            add_means([estimates for by_method in found.values() for estimates in by_method.values()], metric, names)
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
