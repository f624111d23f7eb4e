"""Turning the training sentences into the examples that the kernels learn from."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from wordgrain.io.packed import pack_code_points
from wordgrain.jit.memory import I64
from wordgrain.lemma.fast.kernels import examples as kernels
from wordgrain.lemma.fast.kernels import state
from wordgrain.lemma.fast.labels import HIDDEN, Sentence, Token, is_exact
from wordgrain.lemma.fast.model import new_analysis
from wordgrain.lemma.fast.tagger import Bundle
from wordgrain.lemma.tags import IMPLIED, NO_TAG, UPOS

_GAP = [0, 0]  # between two sentences


def make_examples(
    parts: Sequence[Sequence[Sentence]], evidence_of: Callable[[int], state.Evidence], bundles: Mapping[Bundle, int]
) -> tuple[kernels.Examples, I64]:
    """The examples, and the indexes of the tokens that have a lemma. Each part is described with its own evidence."""
    distinct = [dict.fromkeys(itertools.chain.from_iterable(part)) for part in parts]
    forms = 1 + sum(map(len, distinct))
    room = forms * state.MAX_CANDIDATES  # Only the pages that get used take memory.
    examples = kernels.Examples(
        forms=1,
        traits=np.zeros(forms * state.TRAITS, np.int64),
        form_features=np.zeros(forms * state.FORM_FEATURES, np.uint32),
        first_candidates=np.zeros(forms + 1, np.int64),
        features=np.empty(room * state.FEATURES, np.uint32),
        priors=np.empty(room, np.float32),
        classes=np.empty(room * state.CLASSES, np.int64),
        hashes=np.empty(room, np.int64),
    )
    kinds: list[Token] = [("", None, 0, None, NO_TAG)]
    kind_forms, order = [0], _GAP.copy()
    for index, (part, tokens) in enumerate(zip(parts, distinct, strict=True)):
        numbers: dict[tuple[str, int], int] = {}
        keys = ((token[0][: state.MAX_WORD] or " ", token[2] & HIDDEN) for token in tokens)
        kind_forms += (numbers.setdefault(key, examples.forms + len(numbers)) for key in keys)
        packed, are_hidden = (
            pack_code_points([form for form, _ in numbers]),
            np.array([bit for _, bit in numbers], np.int64),
        )
        kernels.add_forms(evidence_of(index), new_analysis(), examples, packed.text, packed.bounds, are_hidden)
        kind_of = dict(zip(tokens, itertools.count(len(kinds))))
        kinds += tokens
        for sentence in part:
            order += [*map(kind_of.__getitem__, sentence), *_GAP]
    lemmas, hashes = pack_code_points([token[1] or "" for token in kinds]), np.empty(len(kinds), np.int64)
    kernels.hash_texts(lemmas.text, lemmas.bounds, hashes)
    columns = {
        "token_forms": kind_forms,
        "token_lemmas": hashes,
        "token_tag_sets": [tag_set & IMPLIED - 1 for _, _, tag_set, _, _ in kinds],
        "token_tags": [token[4] for token in kinds],
        "token_bundles": [
            bundles.get((UPOS[tag], features), -1) if is_exact(tag_set) and features is not None else -1
            for _, _, tag_set, features, tag in kinds
        ],
    }
    rows = np.array(order)
    examples.update(**{name: np.array(column, np.int64)[rows] for name, column in columns.items()})
    examples.token_styles = np.zeros(len(rows), np.int64)
    kernels.find_styles(examples)
    return examples, np.flatnonzero(lemmas.lengths[rows])
