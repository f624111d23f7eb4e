"""The tables that the splitter's kernels search: a model's conventions, and the words that its engine knows."""

import base64
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed, pack_code_points
from wordgrain.jit.memory import I32, I64
from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.tags import NO_TAG
from wordgrain.lemma.text.kernels import knowledge, state
from wordgrain.lemma.text.kernels.deciding import WEIGHT_BITS

_MOST_PARTS, _LONGEST_PART = (1 << state.PART_COUNT_BITS) - 1, 100


class Counted(NamedTuple):
    """Words of training in code points, with their numbers of tokens, their tags, and whether they were names."""

    words: Packed
    counts: I32
    tags: I32
    are_names: I32

    @classmethod
    def once(cls, words: Collection[str]) -> Counted:
        zeros = np.zeros(len(words), np.int32)
        return cls(pack_code_points([word or " " for word in words]), zeros + 1, zeros + NO_TAG, zeros)


def _table_for(keys: int) -> I64:
    return np.zeros(4 << (keys * 2 // 3).bit_length(), np.int64)


def _scratch() -> np.ndarray:
    return np.empty(state.LONGEST_TOKEN, np.uint32)


def make_knowledge(characters: I64, lexicon: CompiledLexicon, *trained: Counted) -> state.Knowledge:
    table = _table_for(sum(len(own.words) for own in trained))
    for words, counts, tags, are_names in trained:
        given = knowledge.TrainedWords(text=words.text, bounds=words.bounds, codes=np.empty(len(words), np.int64))
        given.update(counts=counts, tags=tags, are_names=are_names)
        knowledge.add_trained_words(table, characters, given, _scratch())
    return state.Knowledge(characters=characters, trained=table, lexicon=lexicon.struct())


def _weights(conventions: Conventions) -> np.ndarray:
    stored = base64.b64decode(conventions.weights)
    return np.frombuffer(stored.ljust(1 << WEIGHT_BITS, b"\0"), np.int8)


def make_rules(conventions: Conventions, entries: Iterable[str], characters: I64) -> state.Rules:
    """`entries` are the forms of the user's dictionary."""
    parts: list[str] = []

    def listed(splits: dict[str, list[str]]) -> dict[str, int]:
        values = {}
        for written, words in splits.items():
            if len(words) <= _MOST_PARTS and max(map(len, words)) <= _LONGEST_PART:
                values[written] = len(parts) << state.PART_COUNT_BITS | len(words)
                parts.extend(words)
        return values

    plain = {
        state.HOST_ENDING: conventions.hosts,
        state.ELISION: conventions.elisions,
        state.ABBREVIATION: conventions.abbreviations,
        state.WHOLE_PART: conventions.whole_parts,
        state.AMBIGUOUS: conventions.ambiguous,
        state.EXACT_ENTRY: [*conventions.whole_forms, *entries],
    }
    kinds = {kind: dict.fromkeys(words, 1) for kind, words in plain.items()}
    kinds |= {state.CONTRACTION: listed(conventions.contractions), state.ENDING: listed(conventions.endings)}
    keys, packed = _table_for(2 * sum(map(len, kinds.values()))), pack_code_points(parts)
    for kind, values in kinds.items():
        words, numbers = pack_code_points(list(values)), np.array(list(values.values()), np.int64)
        knowledge.add_rules(keys, characters, kind, words.text, words.bounds, numbers, _scratch())
    switches = (
        "splits_hyphens",
        "attaches_stops",
        "attaches_ordinals",
        "joins_colons",
        "joins_compounds",
        "keeps_loose_hyphens",
    )
    return state.Rules(
        keys=keys,
        part_text=packed.text,
        part_bounds=packed.bounds,
        longest_ending=max(map(len, conventions.endings), default=0),
        has_entries=bool(kinds[state.EXACT_ENTRY]),
        weights=_weights(conventions),
        **{name: getattr(conventions, name) for name in switches},
    )
