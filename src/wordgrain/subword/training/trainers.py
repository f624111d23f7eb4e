"""Training vocabularies: byte level, with GPT-2's split."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.arguments import Corpus, corpus_texts
from wordgrain.io.options import InputOptions
from wordgrain.progress import progress
from wordgrain.subword.formats import storage
from wordgrain.subword.formats.token_lists import byte_level, tokenizer_file
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import Vocabulary, check_size
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS, spell_bytes
from wordgrain.subword.text.families import library_family
from wordgrain.subword.text.pipeline import LibrarySteps, Pipeline
from wordgrain.subword.training import grain, library, sage, unigram
from wordgrain.subword.training.counting import count_pretokens
from wordgrain.subword.training.estimating import rounded

ALGORITHMS = ("bpe", "wordpiece", "unigram", "sage", "grain")
SAMPLE_LINES = 1_000_000


def _unigram_model(scored: unigram.Scored) -> dict[str, Any]:
    """The bytes, then the other tokens from the likeliest down."""
    entries = list(zip(map(spell_bytes, scored.tokens), rounded(scored.scores).tolist(), strict=True))
    entries[unigram.BYTES :] = sorted(entries[unigram.BYTES :], key=lambda entry: (-entry[1], entry[0]))
    return {"type": "Unigram", "unk_id": None, "vocab": entries}


def _models(
    algorithm: str,
    counts: dict[bytes, int],
    sampler: sage.LineSampler,
    sizes: list[int],
    seed: int,
    report: Callable[[float], None],
) -> list[dict[str, Any]]:
    if algorithm in ("bpe", "wordpiece"):
        return (library.train_bpe if algorithm == "bpe" else library.train_wordpiece)(counts, sizes)
    if algorithm == "sage":
        return list(map(_unigram_model, sage.train(counts, sampler.shuffled(), sizes, seed, report)))
    return list(map(_unigram_model, (grain if algorithm == "grain" else unigram).train(counts, sizes, report)))


def _check(algorithm: str, sizes: Sequence[int], special_tokens: Sequence[str], seed: int, sample_lines: int) -> None:
    least = unigram.BYTES * (2 if algorithm == "wordpiece" else 1) + len(special_tokens)
    if not sizes or any(type(size) is not int or size < least for size in sizes):
        raise WordgrainError(
            f"cannot train sizes {shown(sizes)}; give at least {least}, for the bytes and special tokens"
        )
    check_size(max(sizes))
    if isinstance(special_tokens, str | Mapping) or len(set(special_tokens)) < len(special_tokens):
        raise WordgrainError(f"the special tokens {shown(special_tokens)} must be a list without repeats")
    for token in special_tokens:
        # Such a token would be taken for a byte, or be decoded as other bytes.
        if len(token) < 2 or (set(token) <= set(BYTE_SYMBOLS) and not token.isascii()):
            raise WordgrainError(
                f"{shown(token)} cannot be a special token; use two or more ASCII characters, such as <|endoftext|>"
            )
    if seed < 0 or sample_lines < 1:
        raise WordgrainError(f"the seed is {seed} and the sample {sample_lines} lines; give 0 or more, and 1 or more")


def train(
    corpus: Corpus,
    algorithm: str,
    sizes: Sequence[int],
    *,
    special_tokens: Sequence[str],
    prefix_space: bool,
    seed: int,
    sample_lines: int,
    options: InputOptions,
    verbose: bool,
) -> list[tuple[Vocabulary, Method]]:
    """Train a vocabulary of each size. A size counts the special tokens, which get the last ids."""
    _check(choose(algorithm, ALGORITHMS, "algorithm"), sizes, special_tokens, seed, sample_lines)
    if algorithm != "sage" and sample_lines != SAMPLE_LINES:
        warnings.warn(f"the number of sample lines has no effect on {algorithm}, which reads all", stacklevel=3)
    split, sampler = byte_level(prefix_space=prefix_space), sage.LineSampler(sample_lines, seed)
    pipeline = Pipeline(LibrarySteps(None, split), library_family(None, split, {}, []))
    texts, special = corpus_texts(corpus, options), [AddedToken(0, token) for token in special_tokens]
    with progress("Reading the corpus", verbose):
        counts = count_pretokens(pipeline, special, sampler.passing(texts) if algorithm == "sage" else texts)
    if not counts:
        raise WordgrainError("the corpus has no text; give some to train on")
    falling = sorted(set(sizes), reverse=True)
    with progress(f"Training {algorithm}", verbose) as report:
        models = _models(algorithm, counts, sampler, [size - len(special) for size in falling], seed, report)
    trained = {}
    for size, model in zip(falling, models, strict=True):
        added = [token._replace(id=len(model["vocab"]) + index) for index, token in enumerate(special)]
        decoder = None if algorithm == "wordpiece" else byte_level(prefix_space=False)
        vocabulary, method = storage.from_library_file(
            tokenizer_file(model, added, pre_tokenizer=split, decoder=decoder)
        )
        trained[size] = vocabulary, replace(method, name="longest_prefix") if algorithm == "sage" else method
        if len(vocabulary.pieces) < size:
            warnings.warn(
                f"the corpus is too small for {size:,} tokens; the vocabulary has {len(vocabulary.pieces):,}",
                stacklevel=3,
            )
    return [trained[size] for size in sizes]
