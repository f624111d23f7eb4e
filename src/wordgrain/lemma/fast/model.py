"""A trained model's data, and the tables that are built from it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from wordgrain.io.kernels.utf8 import CODE_POINTS
from wordgrain.io.packed import Packed, bounds_from
from wordgrain.jit.memory import F32, I8, I32, I64, U32, aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import state
from wordgrain.lemma.fast.kernels.counts import NODE_SIZE, fill_evidence
from wordgrain.lemma.fast.kernels.network import FIRST_ROW
from wordgrain.lemma.fast.tagger import TaggerWeights
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.tags import NO_TAG
from wordgrain.lemma.text.characters import character_table, plain_spelling
from wordgrain.lemma.text.kernels.characters import FIELD_MASK, TABLE_SIZE
from wordgrain.lemma.text.rules import Counted

Script = tuple[int, ...]
Pair = tuple[str, str, int]  # a form, its lemma, and a tag or `state.SAMPLED`

_NODES_PER_PAIR, _NODES_PER_SAMPLED_PAIR = 14, 3


def new_analysis() -> state.Analysis:
    words, slots = state.MAX_WORD + 8, state.MAX_CANDIDATES + 1
    sizes = {
        np.uint32: {
            "word": words,
            "folded": words,
            "proposal_text": state.MAX_PROPOSALS * state.LEMMA_ROOM,
            "text": slots * state.LEMMA_ROOM,
            "features": slots * state.FEATURES,
            "form_features": state.FORM_FEATURES,
        },
        np.int64: {
            **dict.fromkeys(["prefixes", "suffixes", "keys", "tails", "order"], 2 * words),
            **dict.fromkeys(["lengths", "hashes"], slots),
            "proposals": state.MAX_PROPOSALS * state.PROPOSAL_SIZE,
            "notes": state.MAX_PROPOSALS * state.NOTE_SIZE,
            "traits": state.TRAITS,
            "tag_levels": NO_TAG + 1,
            "classes": slots * state.CLASSES,
        },
        np.float64: dict.fromkeys(["chances", "proposal_chances", "proposal_priors"], 2 * words),
        np.float32: {"priors": slots},
    }
    return state.Analysis(
        **{name: np.zeros(size, kind) for kind, group in sizes.items() for name, size in group.items()}
    )


@dataclass(kw_only=True)
class WordList:
    """The distinct (form, lemma) pairs of training, once for each tag, and their scripts. See `state.Pairs`."""

    form_text: U32
    form_lengths: I32
    lemma_text: U32
    lemma_lengths: I32
    steps: I32
    script_lengths: I32
    lemmas: I32
    heads: I32
    tails: I32
    counts: I32
    tags: I32
    lower_cases: U32  # rows of a capital and its small letter
    plain_forms: U32  # rows of a variant and its plain form

    def __setstate__(self, arrays: dict[str, Any]) -> None:
        """The pickles of 0.1.0 have no tags."""
        vars(self).update({"tags": np.full(arrays["counts"].size, NO_TAG, np.int32)} | arrays)

    def mappings(self) -> tuple[dict[str, str], dict[str, str]]:
        return _as_mapping(self.lower_cases), _as_mapping(self.plain_forms)

    def characters(self) -> I64:
        return character_table(*self.mappings())

    def plain_spelling(self) -> dict[int, str]:
        return plain_spelling(_as_mapping(self.plain_forms))

    def forms(self) -> Packed:
        """The form of each pair."""
        return Packed(self.form_text, bounds_from(self.form_lengths))

    def distinct_lemmas(self) -> Packed:
        return Packed(self.lemma_text, bounds_from(self.lemma_lengths))

    def commonest_forms(self, count: int) -> list[str]:
        return list(self.forms().select(np.argsort(-self.counts, kind="stable")[:count]))

    def for_splitter(self, characters: I64) -> tuple[Counted, Counted]:
        """The forms of the training sentences, and the lemmas, which count as no tokens."""
        lemmas, is_own = self.distinct_lemmas(), self.tags != state.SAMPLED
        initials = np.minimum(lemmas.text[lemmas.bounds[:-1]], TABLE_SIZE - 1)
        are_names = (characters[initials] & FIELD_MASK != initials).astype(np.int32)
        tags, lemma_tags = np.where(is_own, self.tags, np.int32(NO_TAG)), np.full(len(lemmas), NO_TAG, np.int32)
        lemma_tags[self.lemmas[is_own]] = tags[is_own]
        forms = Counted(self.forms(), np.where(is_own, self.counts, np.int32(-1)), tags, are_names[self.lemmas])
        return forms, Counted(lemmas, np.zeros(len(lemmas), np.int32), lemma_tags, are_names)

    def counted(self) -> dict[Pair, int]:
        lemmas = map(list(self.distinct_lemmas()).__getitem__, self.lemmas.tolist())
        return dict(zip(zip(self.forms(), lemmas, self.tags.tolist(), strict=True), self.counts.tolist(), strict=True))

    def scripts(self) -> list[Script]:
        return [tuple(steps.tolist()) for steps in np.split(self.steps, np.cumsum(self.script_lengths)[:-1])]

    def counted_tables(self, counts: I32 | None = None) -> dict[str, np.ndarray]:
        """Count the pairs into the table that the kernels search. Other `counts` give that of a part of the data."""
        evidence = state.Evidence(
            lemma_text=self.lemma_text,
            lemma_bounds=bounds_from(self.lemma_lengths),
            steps=self.steps,
            script_bounds=bounds_from(self.script_lengths),
            characters=self.characters(),
        )
        pairs = state.Pairs(
            text=self.form_text, bounds=bounds_from(self.form_lengths), lemmas=self.lemmas, tags=self.tags
        )
        pairs.update(heads=self.heads, tails=self.tails, counts=self.counts if counts is None else counts)
        nodes = int(np.where(self.tags == state.SAMPLED, _NODES_PER_SAMPLED_PAIR, _NODES_PER_PAIR).sum()) + 1024
        while True:
            evidence.nodes = aligned_zeros(NODE_SIZE * nodes, np.uint32)
            if fill_evidence(evidence, new_analysis(), pairs, np.zeros(len(self.lemma_lengths), np.uint32)) >= 0:
                return {name: value for name, value in evidence.fields().items() if isinstance(value, np.ndarray)}
            nodes += nodes // 2

    def is_sound(self) -> bool:
        pairs, scripts = len(self.counts), len(self.script_lengths)
        return (
            all(len(column) == pairs for column in (self.form_lengths, self.lemmas, self.heads, self.tails, self.tags))
            and _are_lengths(self.form_lengths, self.form_text, 1, state.MAX_WORD)
            and _are_lengths(self.lemma_lengths, self.lemma_text, 1, state.MAX_WORD)
            and _are_lengths(self.script_lengths, self.steps, 0, state.MAX_SCRIPT)
            and 0 < scripts < state.NO_SCRIPT
            and self.script_lengths[0] == 0
            and len(self.lemma_lengths) < state.NO_SCRIPT
            and _within(self.lemmas, 0, len(self.lemma_lengths) - 1)
            and _within(self.heads, 0, scripts - 1)
            and _within(self.tails[self.tails != state.NO_SCRIPT], 0, scripts - 1)
            and _within(self.tags, state.SAMPLED, NO_TAG)
            and _within(self.counts, 1, 2**31)
            and _within(self.steps, -CODE_POINTS, CODE_POINTS)
            and all(_within(text, 0, CODE_POINTS - 1) for text in (self.form_text, self.lemma_text))
            and all(
                rows.shape[1:] == (2,) and _within(rows, 0, TABLE_SIZE - 1)
                for rows in (self.lower_cases, self.plain_forms)
            )
        )


@dataclass(kw_only=True)
class Network:
    """The weights of the network that `kernels.network` describes. A byte times its scale gives a weight."""

    rows: I8
    fixed_rows: F32
    weights: I8
    scales: F32  # of the rows, of the weights, and the sharpness
    # For an unseen form and for a seen one: the chance that its lemma is among the candidates at all.
    trust: F32 = field(default_factory=lambda: np.ones(2, np.float32))

    def __setstate__(self, arrays: dict[str, Any]) -> None:
        vars(self).update(vars(Network(**arrays)))

    def is_sound(self) -> bool:
        return (
            len(self.rows) > FIRST_ROW * WIDTH
            and len(self.rows) % WIDTH == 0
            and len(self.weights) > 2 * WIDTH
            and self.trust.shape == (2,)
            and _within(self.trust, 0, 1)
            and (len(self.fixed_rows), len(self.scales)) == (FIRST_ROW * WIDTH, 3)
            and _within(self.fixed_rows, -1e6, 1e6)
            and _within(self.scales, 0, 1e6)
        )


def _as_mapping(rows: U32) -> dict[str, str]:
    return {chr(old): chr(new) for old, new in rows.tolist()}


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return values.size == 0 or bool(low <= values.min().item() and values.max().item() <= high)


def _are_lengths(lengths: I32, items: np.ndarray, low: int, high: int) -> bool:
    return _within(lengths, low, high) and lengths.sum(dtype=np.int64) == len(items)


def evidence_from(tables: dict[str, np.ndarray], lexicon: CompiledLexicon, has_tags: bool) -> state.Evidence:
    """`tables` are those of `WordList.counted_tables`."""
    return state.Evidence(**tables, lexicon=lexicon.struct(), has_tags=has_tags, is_extended=has_tags or bool(lexicon))


class Model(NamedTuple):
    words: WordList
    network: Network
    lexicon: CompiledLexicon
    tagger: TaggerWeights | None

    @property
    def is_extended(self) -> bool:
        """Whether it has a lexicon, frequencies or tags, which the first format cannot hold."""
        return self.tagger is not None or bool(self.lexicon)
