"""Training a fast model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wordgrain.io.packed import pack_code_points
from wordgrain.io.unicode import composed
from wordgrain.jit.memory import F32, I8, I64, aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.characters import learn_dropped_accents, learn_lower_cases, learn_plain_forms, plain_spelling
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.fast.kernels import fitting, state
from wordgrain.lemma.fast.kernels.network import BIAS_ROW, FIRST_ROW, GATE_ROW
from wordgrain.lemma.fast.model import Network, WordList, new_analysis
from wordgrain.lemma.fast.word_list import make_word_list

Sentence = Sequence[tuple[str, str | None]]

EPOCHS = 10
# Each part of the data is described with the lexicon of the other parts. Otherwise every training lemma
# would be known, and the network would never learn what to do with a new word.
_PARTS = 8
# Every so many sentences come again in lower case or in capitals, as queries and headlines do.
_RECASE_EVERY = 12
_ROW_RATE, _WEIGHT_RATE, _FIRST_SQUARE = 0.03, 0.05, 0.1
_DROPOUT, _CONTEXT_DROPOUT = 0.2, 0.15
_MOST_ROWS, _MOST_WEIGHTS = 1 << 16, 1 << 20
_STEPS_AT_ONCE = 20_000
_SHARPNESS = 0.9
_FEWEST_DEV_WORDS = 1000
_FEWEST_ROWS, _FEWEST_WEIGHTS, _WEIGHTS_PER_TOKEN = 1 << 12, 1 << 16, 16


def _is_learnable(form: str, lemma: str | None) -> bool:
    return lemma is not None and 0 < len(form) <= state.MAX_WORD and 0 < len(lemma) <= state.MAX_WORD


def _count_pairs(sentences: Sequence[Sentence]) -> Counter[tuple[str, str]]:
    counts = Counter(pair for sentence in sentences for pair in sentence)
    return Counter(
        {(form, lemma): count for (form, lemma), count in counts.items() if lemma and _is_learnable(form, lemma)}
    )


def _rewritten(sentences: Sequence[Sentence], rewrite: Callable[[str, str], tuple[str, str]]) -> list[Sentence]:
    new = {}
    for form, lemma in {pair for sentence in sentences for pair in sentence}:
        new_form, new_lemma = rewrite(form, lemma or "")
        new[form, lemma] = new_form, lemma and new_lemma
    return [[new[pair] for pair in sentence] for sentence in sentences]


def _with_recased(sentences: Sequence[Sentence], lower_cases: dict[str, str]) -> list[Sentence]:
    to_small = str.maketrans(lower_cases)
    to_capital = str.maketrans({small: capital for capital, small in lower_cases.items()})
    small = [[(form.translate(to_small).lower(), lemma) for form, lemma in one] for one in sentences[3::_RECASE_EVERY]]
    capital = [
        [(form.translate(to_capital).upper(), lemma) for form, lemma in one] for one in sentences[7::_RECASE_EVERY]
    ]
    # Nothing in a lower-cased word shows that its lemma has a capital, so there the lemma is left open.
    small = [[(form, lemma if lemma and lemma == lemma.lower() else None) for form, lemma in one] for one in small]
    return [*sentences, *small, *capital]


def _make_examples(
    parts: list[list[Sentence]], words: WordList, pairs: list[tuple[str, str]], lower_cases: dict[str, str]
) -> tuple[fitting.Examples, I64]:
    """The examples, and the indexes of their labelled tokens."""
    shown = [_with_recased(part, lower_cases) for part in parts]
    distinct = [dict.fromkeys(form[: state.MAX_WORD] or " " for one in part for form, _ in one) for part in shown]
    forms = 1 + sum(map(len, distinct))
    room = forms * state.MAX_CANDIDATES  # Only the pages that get used take memory.
    examples = fitting.Examples(
        forms=1,
        traits=np.zeros(forms * state.TRAITS, np.int64),
        first_candidates=np.zeros(forms + 1, np.int64),
        features=np.empty(room * state.FEATURES, np.uint32),
        priors=np.empty(room, np.float32),
        classes=np.empty(room * state.CLASSES, np.int64),
        hashes=np.empty(room, np.int64),
    )
    token_forms, lemmas = [0, 0], ["", ""]
    for part, sentences, part_forms in zip(parts, shown, distinct, strict=True):
        numbers = {form: examples.forms + index for index, form in enumerate(part_forms)}
        own = _count_pairs(part)
        lexicon = words.lexicon(words.counts - np.array([own.get(pair, 0) for pair in pairs], np.int32))
        packed = pack_code_points(list(part_forms))
        fitting.add_forms(lexicon, new_analysis(), examples, packed.text, packed.bounds)
        for sentence in sentences:
            token_forms += [numbers[form[: state.MAX_WORD] or " "] for form, _ in sentence] + [0, 0]
            lemmas += [lemma or "" for _, lemma in sentence] + ["", ""]
    examples.update(token_forms=np.array(token_forms), token_lemmas=np.empty(len(lemmas), np.int64))
    packed = pack_code_points(lemmas)
    fitting.hash_texts(packed.text, packed.bounds, examples.token_lemmas)
    examples.token_styles = np.zeros(len(lemmas), np.int64)
    fitting.find_styles(examples)
    return examples, np.flatnonzero(packed.lengths)


def _new_learner(tokens: int, generator: np.random.Generator) -> fitting.Learner:
    rows, weights = (
        min(_FEWEST_ROWS + tokens, _MOST_ROWS),
        min(_FEWEST_WEIGHTS + _WEIGHTS_PER_TOKEN * tokens, _MOST_WEIGHTS),
    )
    learner = fitting.Learner(
        rows=aligned_zeros(rows * WIDTH, np.float32),
        row_squares=np.full(rows, _FIRST_SQUARE / WIDTH, np.float32),
        weights=aligned_zeros(weights, np.float32),
        weight_squares=np.full(weights, _FIRST_SQUARE, np.float32),
        row_rate=_ROW_RATE,
        weight_rate=_WEIGHT_RATE,
        dropout=_DROPOUT,
        context_dropout=_CONTEXT_DROPOUT,
        places=np.empty(state.MAX_CANDIDATES * (state.FEATURES + state.WIDE_CONTEXT), np.uint32),
        context=np.empty(state.DEEP_CONTEXT, np.uint32),
        hidden=aligned_zeros(state.MAX_CANDIDATES * WIDTH, np.float32),
        gate=aligned_zeros(3 * WIDTH, np.float32),
        scores=np.empty(state.MAX_CANDIDATES),
    )
    # Features' rows start at zero, so one that training never meets says nothing.
    table = learner.rows.reshape(-1, WIDTH)
    table[BIAS_ROW], table[GATE_ROW] = generator.uniform(0, 0.3, WIDTH), generator.normal(0, 0.2, WIDTH)
    return learner


def _quantized(values: F32) -> tuple[I8, float]:
    scale = float(np.abs(values).max()) / np.iinfo(np.int8).max or 1.0
    return np.round(values / scale).astype(np.int8), scale


def _fit(examples: fitting.Examples, tokens: I64, epochs: int, seed: int, report: Callable[[float], None]) -> Network:
    generator = np.random.default_rng(seed)
    learner = _new_learner(len(tokens), generator)
    rows, weights, averaged = np.zeros_like(learner.rows), np.zeros_like(learner.weights), math.ceil(epochs / 2)
    for epoch in range(epochs):
        order, epoch_seed = generator.permutation(tokens), int(generator.integers(2**62))
        for start in range(0, len(order), _STEPS_AT_ONCE):
            fitting.learn(learner, examples, order[start : start + _STEPS_AT_ONCE], epoch_seed)
            report((epoch + start / len(order)) / epochs)
        if epoch >= epochs - averaged:
            rows += learner.rows / averaged
            weights += learner.weights / averaged
    fixed_rows = rows[: FIRST_ROW * WIDTH].copy()
    rows[: FIRST_ROW * WIDTH] = 0
    (row_bytes, row_scale), (weight_bytes, weight_scale) = _quantized(rows), _quantized(weights)
    scales = np.array([row_scale, weight_scale, _SHARPNESS], np.float32)
    return Network(rows=row_bytes, fixed_rows=fixed_rows, weights=weight_bytes, scales=scales)


def _calibrated(engine: FastEngine, dev: Sequence[Sentence]) -> FastEngine:
    """Choose the sharpness at which the mean confidence on dev is the accuracy."""
    rankings = engine.rank([[form for form, _ in sentence] for sentence in dev])
    gold = (lemma for sentence in dev for _, lemma in sentence)
    scored = [(ranking.candidates, lemma) for ranking, lemma in zip(rankings, gold, strict=True) if lemma is not None]
    if len(scored) < _FEWEST_DEV_WORDS:
        return engine
    accuracy = np.mean([candidates[0][0] == lemma for candidates, lemma in scored])
    chances = np.zeros((len(scored), state.MAX_CANDIDATES))
    for row, (candidates, _) in zip(chances, scored, strict=True):
        row[: len(candidates)] = [chance for _, chance in candidates]
    powers = np.geomspace(0.4, 1.6, 41)
    gaps = [abs(np.mean(chances[:, 0] ** power / (chances**power).sum(axis=1)) - accuracy) for power in powers]
    scales = engine.network.scales * np.array([1, 1, powers[np.argmin(gaps)]], np.float32)
    return FastEngine(engine.words, replace(engine.network, scales=scales))


def train(
    sentences: Sequence[Sentence], dev: Sequence[Sentence], epochs: int, seed: int, report: Callable[[float], None]
) -> FastEngine:
    """`report` is told the share that is done. A lemma of None leaves its word unlabelled."""
    sentences = _rewritten(sentences, lambda form, lemma: (composed(form), composed(lemma)))
    pairs = _count_pairs(sentences)
    lower_cases, plain_forms = learn_lower_cases(pairs), learn_plain_forms(pairs)
    in_lemmas = plain_spelling(plain_forms)
    plain_forms |= learn_dropped_accents(pairs)
    in_forms = plain_spelling(plain_forms)
    sentences = _rewritten(
        sentences, lambda form, lemma: (form.translate(in_forms) or form, lemma.translate(in_lemmas))
    )
    words, ordered = make_word_list(_count_pairs(sentences), lower_cases, plain_forms)
    cuts = [len(sentences) * part // _PARTS for part in range(_PARTS + 1)]
    parts = [sentences[start:end] for start, end in pairwise(cuts) if end > start]
    examples, tokens = _make_examples(parts, words, ordered, lower_cases)
    return _calibrated(FastEngine(words, _fit(examples, tokens, epochs, seed, report)), dev)
