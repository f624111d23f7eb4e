"""Training vocabularies, from a corpus to a file in the format of `tokenizers`."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.arguments import Corpus, corpus_texts
from wordgrain.io.options import InputOptions
from wordgrain.progress import progress
from wordgrain.subword.formats import storage
from wordgrain.subword.formats.token_lists import tokenizer_file
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import Vocabulary, check_size, ids_by_piece
from wordgrain.subword.text.alphabet import spell_bytes
from wordgrain.subword.text.families import library_family
from wordgrain.subword.text.pipeline import LibrarySteps, Pipeline
from wordgrain.subword.training import extending, grain, merges, sage, unigram
from wordgrain.subword.training.counting import Counts, Tally
from wordgrain.subword.training.estimating import rounded
from wordgrain.subword.training.recipe import Recipe

ALGORITHMS = ("bpe", "wordpiece", "unigram", "sage", "grain")
SAMPLE_LINES = 1_000_000
_LARGEST_DIAL = 100
_HEAVIEST = 16


@dataclass(frozen=True)
class Settings:
    """`Tokenizer.train` explains the fields."""

    algorithm: str
    sizes: Sequence[int]
    base: Vocabulary | None
    dial: float | None
    seed: int
    sample_lines: int

    def check(self, recipe: Recipe, special: int) -> None:
        choose(self.algorithm, ALGORITHMS, "algorithm")
        first = len(self.base.tokens) + 1 if self.base else unigram.BYTES * (2 if self.algorithm == "wordpiece" else 1)
        if not self.sizes or any(type(size) is not int or size < first + special for size in self.sizes):
            held = "the base's tokens and a new one" if self.base else "the bytes and special tokens"
            raise WordgrainError(f"cannot train sizes {shown(self.sizes)}; give at least {first + special}, for {held}")
        check_size(max(self.sizes))
        if self.seed < 0 or self.sample_lines < 1:
            raise WordgrainError(
                f"the seed is {self.seed} and the sample {self.sample_lines} lines; give 0 or more, and 1 or more"
            )
        if self.base and (self.algorithm != "bpe" or recipe.sets_splitting):
            raise WordgrainError("a base is extended by bpe, and splits text in its own way; leave other choices out")
        if self.dial is not None and self.algorithm != "grain":
            raise WordgrainError(f"the dial belongs to grain, not to {self.algorithm}; leave it out")
        if self.dial is not None and not (isinstance(self.dial, Real) and 0 <= self.dial <= _LARGEST_DIAL):
            raise WordgrainError(f"the dial is {shown(self.dial)}; give a number from 0 to {_LARGEST_DIAL}")
        if self.algorithm != "sage" and self.sample_lines != SAMPLE_LINES:
            message = f"the number of sample lines has no effect on {self.algorithm}, which reads all"
            warnings.warn(message, stacklevel=4)


def _weighted(corpus: Any, options: InputOptions) -> Iterator[tuple[Iterable[str], float]]:
    if not isinstance(corpus, Mapping):
        yield corpus_texts(corpus, options), 1.0
        return
    for source, weight in corpus.items():
        if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            raise WordgrainError(
                f"the weight of {shown(source)} is {shown(weight)}; map each file to a number above 0, "
                "or pass one column of a table"
            )
    # Only the ratios matter. The lightest becomes 1 if it can, as SaGe offers a line as often as its weight says.
    scale = min(_HEAVIEST / max(corpus.values(), default=1), 1 / min(corpus.values(), default=1))
    yield from ((corpus_texts(source, options), float(weight * scale)) for source, weight in corpus.items())


def _count(
    corpus: Any, options: InputOptions, pipeline: Pipeline, special: list[AddedToken], sampler: sage.LineSampler | None
) -> Counts:
    """The counts are scaled to add up to the number of pretokens."""
    tally = Tally(pipeline, special)
    for texts, weight in _weighted(corpus, options):
        tally.add(texts if sampler is None else sampler.passing(texts, weight), weight)
    words, counts = tally.result()
    if not len(words):
        raise WordgrainError("the corpus has no text; give some to train on")
    return Counts(words, counts / tally.mean_weight)


def _unigram_model(scored: unigram.Scored) -> dict[str, Any]:
    """The bytes, then the other tokens from the likeliest down."""
    entries = list(zip(map(spell_bytes, scored.tokens), rounded(scored.scores).tolist(), strict=True))
    entries[unigram.BYTES :] = sorted(entries[unigram.BYTES :], key=lambda entry: (-entry[1], entry[0]))
    return {"type": "Unigram", "unk_id": None, "vocab": entries}


def _models(
    settings: Settings,
    recipe: Recipe,
    counts: Counts,
    sampler: sage.LineSampler,
    sizes: list[int],
    report: Callable[[float], None],
) -> list[dict[str, Any]]:
    match settings.algorithm:
        case "bpe":
            return merges.train_bpe(counts, sizes, report)
        case "wordpiece":
            return merges.train_wordpiece(counts, sizes, recipe.continuation, report)
        case "sage":
            scored = sage.train(counts, sampler.shuffled(), sizes, settings.seed, report)
        case "unigram":
            scored = unigram.train(counts, sizes, report)
        case _:
            scored = grain.train(counts, sizes, grain.DIAL if settings.dial is None else settings.dial, report)
    return list(map(_unigram_model, scored))


def _finished(
    frame: dict[str, Any], model: dict[str, Any], recipe: Recipe, base: Vocabulary | None
) -> tuple[Vocabulary, Method]:
    """New special tokens get the last ids."""
    added = [*base.added] if base else []
    known = {token.content: token.id for token in added} | {
        name: base.ids[name] for name in recipe.special if base and name in base.ids
    }
    new = [name for name in recipe.special if name not in known]
    ids = known | {name: len(model["vocab"]) + index for name, index in ids_by_piece(new).items()}
    added += [AddedToken(ids[name], name) for name in recipe.special if all(name != one.content for one in added)]
    file = frame | tokenizer_file(model, added)
    file["post_processor"] = recipe.post_processor(ids) or frame.get("post_processor")
    vocabulary, method = storage.from_library_file(file)
    vocabulary.model_settings = (base.model_settings if base else {}) | recipe.roles
    return vocabulary, method


def train(
    corpus: Corpus | Mapping[Any, float], settings: Settings, recipe: Recipe, options: InputOptions, *, verbose: bool
) -> list[tuple[Vocabulary, Method]]:
    """Train a vocabulary of each size. A size counts the special tokens."""
    base, is_sage = settings.base, settings.algorithm == "sage"
    new_special = [name for name in recipe.special if not (base and name in base.ids)]
    settings.check(recipe, len(new_special))
    if base:
        frame = extending.library_form(base)
        pipeline = storage.from_library_file(frame)[0].pipeline
    else:
        frame = recipe.components(has_decoder=settings.algorithm != "wordpiece")
        parts = frame["normalizer"], frame["pre_tokenizer"]
        pipeline = Pipeline(LibrarySteps(*parts), library_family(*parts, {}, []))
    special = [token._replace(normalized=False) for token in (base.added if base else ())]
    special += [AddedToken(0, name) for name in new_special]
    sampler = sage.LineSampler(settings.sample_lines, settings.seed, pipeline.steps)
    with progress("Reading the corpus", verbose):
        counts = _count(corpus, options, pipeline, special, sampler if is_sage else None)
    if not base and pipeline.family is None:
        counts = counts.unspelled()
    falling = sorted(set(settings.sizes), reverse=True)
    plain = [size - len(new_special) for size in falling]
    with progress(f"Training {settings.algorithm}", verbose) as report:
        models = (
            extending.extend(frame, counts, plain, report)
            if base
            else _models(settings, recipe, counts, sampler, plain, report)
        )
    trained = {}
    for size, model in zip(falling, models, strict=True):
        vocabulary, method = _finished(frame, model, recipe, base)
        trained[size] = vocabulary, replace(method, name="longest_prefix") if is_sage else method
        if len(vocabulary.pieces) < size:
            message = f"the corpus is too small for {size:,} tokens; the vocabulary has {len(vocabulary.pieces):,}"
            warnings.warn(message, stacklevel=3)
    return [trained[size] for size in settings.sizes]
