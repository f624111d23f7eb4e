"""Training the tagger."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordgrain.jit.memory import I64, aligned_copy, aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import tag_fitting, tagging
from wordgrain.lemma.fast.kernels.examples import Examples
from wordgrain.lemma.fast.labels import Sentence, is_exact
from wordgrain.lemma.fast.schedule import Schedule, quantized
from wordgrain.lemma.fast.tagger import MATRICES, Bundle, TaggerWeights, as_lines, atom_head_size, atoms_of
from wordgrain.lemma.tags import NUMBERS, UPOS

_FEWEST_ROWS, _MOST_ROWS = 1 << 12, 1 << 15
_RATE, _ROW_RATE, _FIRST_SQUARE = 0.01, 0.05, 1e-3
_DROPOUT, _HIDDEN_DROPOUT = 0.33, 0.1
_FIRST_BIAS = 0.1
# The spread of the first weights, by matrix.
_SPREADS = {"projections": 0.08, "biases": 0.0, "tag_head": 0.08, "form_head": 0.08}
# A base's weights move this much slower.
_ADAPTING_RATE = 0.07


def _inventory(sentences: Sequence[Sentence], base: TaggerWeights | None) -> tuple[list[str], list[Bundle]]:
    """The commonest atoms and bundles, after those of the base. Any part of speech may also have no features."""
    met = Counter(
        (UPOS[tag], features)
        for sentence in sentences
        for _, _, tag_set, features, tag in sentence
        if features and is_exact(tag_set)
    )
    atoms, bundles = dict.fromkeys(base.atoms if base else []), {upos: {"": None} for upos in UPOS}
    for upos, features in [*(base.bundles if base else []), *(bundle for bundle, _ in met.most_common())]:
        new = dict.fromkeys(atom for atom in atoms_of(features) if atom not in atoms)
        if len(atoms) + len(new) <= tagging.MOST_ATOMS and len(bundles[upos]) < tagging.MOST_BUNDLES:
            atoms |= new
            bundles[upos][features] = None
    return list(atoms), [(upos, features) for upos in NUMBERS for features in bundles[upos]]


def first_weights(
    sentences: Sequence[Sentence], base: TaggerWeights | None, generator: np.random.Generator
) -> TaggerWeights:
    atoms, bundles = _inventory(sentences, base)
    lines: dict[str, Any] = {"atom_lines": as_lines(atoms), "bundle_lines": as_lines(list(map("\t".join, bundles)))}
    atom_head = np.zeros(atom_head_size(len(atoms)), np.float32)
    if base is not None:
        atom_head[: len(base.atom_head)] = base.atom_head
        return replace(base, atom_head=atom_head, **lines)
    rows = min(_FEWEST_ROWS + sum(map(len, sentences)), _MOST_ROWS)
    matrices: dict[str, Any] = {
        name: generator.normal(0, _SPREADS[name], size).astype(np.float32) for name, size in MATRICES.items()
    }
    matrices["biases"] += _FIRST_BIAS
    return TaggerWeights(
        rows=np.zeros(rows * WIDTH, np.int8), row_scale=np.ones(1, np.float32), atom_head=atom_head, **matrices, **lines
    )


def fit_tagger(first: TaggerWeights, examples: Examples, lemma_tokens: I64, schedule: Schedule) -> TaggerWeights:
    """It also settles the tag of each of `lemma_tokens` that the data leaves open."""
    matrices = {name: aligned_copy(matrix) for name, matrix in first.matrices().items()}
    learner = tag_fitting.TagLearner(
        tagger=tagging.Tagger(**matrices, **first.tables()),
        rows=aligned_copy(first.rows * first.row_scale),
        row_squares=np.full(len(first.rows) // WIDTH, _FIRST_SQUARE, np.float32),
        dropout=_DROPOUT,
        hidden_dropout=_HIDDEN_DROPOUT,
        places=np.zeros(tag_fitting.PLACES, np.uint32),
        **{name: aligned_zeros(tagging.WINDOW * tagging.VECTOR, np.float32) for name in ("vectors", "vector_errors")},
        **{name: aligned_zeros(tagging.ATOM_INPUTS, np.float32) for name in ("inputs", "input_errors")},
        scores=aligned_zeros(tagging.MOST_ATOMS, np.float32),
        chances=np.zeros(tagging.MOST_BUNDLES),
    )
    pace = _ADAPTING_RATE if first.rows.any() else 1.0
    for tokens, seed, done in schedule.steps(np.flatnonzero(examples.token_tag_sets)):
        learner.update(rate=pace * _RATE * (1 - done), row_rate=pace * _ROW_RATE * (1 - done / 2))
        tag_fitting.learn_tags(learner, examples, tokens, seed)
    sets = examples.token_tag_sets[lemma_tokens]
    learner.update(dropout=0.0, hidden_dropout=0.0)
    tag_fitting.fill_tags(learner, examples, lemma_tokens[(sets & sets - 1 != 0) | (sets == 0)])
    rows, scale = quantized(learner.rows)
    # Half precision is as accurate, and its zeros compress away.
    rounded: dict[str, Any] = {name: matrix.astype(np.float16).astype(np.float32) for name, matrix in matrices.items()}
    return replace(first, rows=rows, row_scale=np.array([scale], np.float32), **rounded)
