"""Adding tokens to a BPE vocabulary, so that the old ids stay and the merges reach every new token.

The corpus is first cut by the old merges, and the new ones come after them all.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import Packed
from wordgrain.subword.encode.engine import Job
from wordgrain.subword.encode.planning import Planner
from wordgrain.subword.encode.segmenters import make_engine
from wordgrain.subword.formats import exporting, storage
from wordgrain.subword.kernels.pairs import NOTHING
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import Vocabulary, ids_by_piece
from wordgrain.subword.text.alphabet import Alphabet
from wordgrain.subword.text.pipeline import Pipeline, Steps
from wordgrain.subword.training import merges
from wordgrain.subword.training.counting import Counts


def library_form(base: Vocabulary) -> dict[str, Any]:
    """The base as a `tokenizer.json` whose model lists every id, so that those of added tokens stay too."""
    if (base.merges is None and base.merge_ranks is None) or base.continuation or base.end_marker:
        raise WordgrainError("only a BPE vocabulary without markers can be extended; train a new one, with no base")
    file = exporting.library_file(base, Method("merges"))
    model = file["model"]
    rules = [rule.split(" ") if isinstance(rule, str) else rule for rule in model["merges"] if rule[:8] != "#version"]
    return file | {"model": model | {"vocab": ids_by_piece(exporting.named_pieces(base)), "merges": rules}}


def _new_characters(base: Vocabulary, counts: Counts, most: int) -> list[str]:
    """Where symbols are characters, the common ones outside ASCII that are no token yet."""
    found = Counter[str]()
    for word, count in zip(counts.words, counts.counts.tolist(), strict=True):
        for character in word if base.pipeline.alphabet is not Alphabet.BYTES and not word.isascii() else ():
            found[character] += count
    return [one for one, count in found.most_common() if count > 1 and not one.isascii() and one not in base.ids][:most]


def _cut(vocabulary: Vocabulary, counts: Counts) -> Packed:
    """Each pretoken's ids, with NOTHING for those that no merge may take in."""
    steps = Steps()
    steps.alphabet = vocabulary.pipeline.alphabet
    engine = make_engine(vocabulary, Pipeline(steps), Method("merges"), ())
    batch = engine.encode(Planner(vocabulary.pipeline, []).whole(counts.words, 0), counts.words, Job())
    may_merge = vocabulary.matchable[batch.ids] & (batch.ids != vocabulary.unknown)
    return Packed(np.where(may_merge, batch.ids.astype(np.int32), np.int32(NOTHING)), batch.starts)


def extend(
    file: dict[str, Any], counts: Counts, sizes: list[int], report: Callable[[float], None]
) -> list[dict[str, Any]]:
    """A model of each size, the largest first. `file` comes from `library_form`."""
    counts, model, base = counts.shortened(merges.LONGEST_WORD), file["model"], storage.from_library_file(file)[0]
    tokens = exporting.named_pieces(base)
    if characters := _new_characters(base, counts, (sizes[-1] - len(tokens)) // 2):
        tokens += characters
        base = storage.from_library_file(file | {"model": model | {"vocab": ids_by_piece(tokens)}})[0]
    first, rules = len(tokens), merges.learn(_cut(base, counts), counts.counts, tokens, sizes[0], report)
    return [
        model | {"vocab": ids_by_piece(tokens[:size]), "merges": model["merges"] + rules[: size - first]}
        for size in sizes
    ]
