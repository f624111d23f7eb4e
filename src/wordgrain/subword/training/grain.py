"""`grain`: a vocabulary that follows morphology and is still compact.

1. Words are cut into morphs, and Unigram is trained on those, so that no token crosses a boundary.
2. Counts are dampened, so that a stem counts for the many words it makes more than for one common word.
3. Each morph also counts in lower case, with and without a space, so that any stem can follow a prefix or another stem.
4. The last tokens go to the whole words that save the most. Each scores barely more than its pieces together,
   so it does not draw the cuts of other words towards itself.
"""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import regex

from wordgrain.io.packed import pack
from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.training import unigram
from wordgrain.subword.training.estimating import best_scores, make_lattice
from wordgrain.subword.training.morphs import MorphSplitter
from wordgrain.subword.training.unigram import BYTES, Model, Scored

_WORD = regex.compile(r"( ?)(\p{L}{1,40})")
_DAMPING = 0.5
# How much a morph's lower-case variants, with and without a space, count beside the morph as it is written.
_BARE_WEIGHT, _SPACED_WEIGHT = 0.8, 1.2
_SHORTEST_VARIANT = 3
_WHOLE_WORD_SHARE = 0.04
_LONGEST_WHOLE_WORD = 32
_WHOLE_WORD_BONUS = 0.05


def _morph_weights(counts: dict[bytes, int]) -> dict[bytes, float]:
    matches = {pretoken: _WORD.fullmatch(pretoken.decode()) for pretoken in counts}
    words = {
        pretoken: match.groups()
        for pretoken, match in matches.items()
        if match and len(match[2].lower()) == len(match[2])
    }
    folded = Counter[str]()
    for pretoken, (_, word) in words.items():
        folded[word.lower()] += counts[pretoken]
    splitter, weights = MorphSplitter(folded), defaultdict[bytes, float](float)
    for pretoken, count in counts.items():
        weight = count**_DAMPING
        if pretoken not in words:
            weights[pretoken] += weight
            continue
        space, rest = words[pretoken]
        for morph in splitter.split(rest.lower()):
            weights[(space + rest[: len(morph)]).encode()] += weight
            space, rest = "", rest[len(morph) :]
            if len(morph) >= _SHORTEST_VARIANT:
                weights[morph.encode()] += _BARE_WEIGHT * weight
                weights[f" {morph}".encode()] += _SPACED_WEIGHT * weight
    return weights


def _with_whole_words(pieces: Scored, counts: dict[bytes, int], size: int) -> Scored:
    words = [word for word, count in counts.items() if count > 1 and len(word) <= _LONGEST_WHOLE_WORD]
    known, occurrences = set(pieces.tokens), np.array([counts[word] for word in words], np.float64)
    lattice = make_lattice(byte_lexicon(pack(pieces.tokens)), pack(words), occurrences)
    scores, lengths = best_scores(lattice, pieces.scores)
    by_saving = np.argsort(-occurrences * (lengths - 1), kind="stable").tolist()
    chosen = [index for index in by_saving if words[index] not in known][: size - len(known)]
    tokens = pieces.tokens + [words[index] for index in chosen]
    return Scored(tokens, np.r_[pieces.scores, scores[chosen] + _WHOLE_WORD_BONUS])


def train(counts: dict[bytes, int], sizes: list[int], report: Callable[[float], None]) -> list[Scored]:
    """Train a vocabulary of each size. The sizes must come in order, the largest first."""
    morphs = _morph_weights(counts)
    weights = np.array(list(morphs.values()))
    model = Model.from_substrings(list(morphs), weights, weights > 1)
    piece_sizes = [size - int(_WHOLE_WORD_SHARE * (size - BYTES)) for size in sizes]
    shrunk = unigram.shrink(model, piece_sizes, report)
    return [_with_whole_words(pieces, counts, size) for pieces, size in zip(shrunk, sizes, strict=True)]
