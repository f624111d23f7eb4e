"""The one cost that `grain` minimizes: something for each token, and more or less for each cut within a word."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordgrain.io.packed import Packed, bounds_from, concatenate, pack
from wordgrain.jit.memory import F32, F64
from wordgrain.subword.training.counting import Counts
from wordgrain.subword.training.grain.cuts import Stems

# A word's tokens cost its count to the first power, and its cuts to the second. So a rare word follows its morphs,
# and a common one is kept short.
_TOKEN_DAMPING, _CUT_DAMPING = 0.85, 0.25
# A cut costs nothing where morphs meet with this chance, and is a gain where they do so more surely.
_NEUTRAL_CHANCE = 0.25
_SHORTEST_CUT_WORD = 5  # in letters. Cuts in a shorter one are mostly wrong.
# A morph of so many letters that several words share also counts as a word, at this weight for each of the dial's
# points and each word that has it.
_SHORTEST_MORPH, _MORPH_WEIGHT, _MOST_SHARING = 3, 0.05, 30
_SURE, _TILT_CHANCE = 0.5, 0.4


class Costs(NamedTuple):
    words: Packed
    counts: F64
    word_costs: F64
    cut_costs: F32  # by position in `words.text`
    leanings: F32  # likewise: how much likelier than neutral a boundary is there, or zero outside a word's letters


def _shared_morphs(stems: Stems) -> tuple[Packed, F64]:
    """Each with and without a space before it, and the number of words that have it."""
    is_cut, text = stems.chances > _SURE, stems.words.text.tobytes()
    is_cut[stems.words.bounds] = True
    sharing = Counter(text[start:end] for start, end in pairwise(np.flatnonzero(is_cut).tolist()))
    morphs = [
        morph for morph, words in sharing.items() if words > 1 and len(morph.decode(errors="ignore")) >= _SHORTEST_MORPH
    ]
    counts = np.minimum([sharing[morph] for morph in morphs] * 2, _MOST_SHARING, dtype=np.float64)
    return pack([*morphs, *(b" " + morph for morph in morphs)]), counts


def make_costs(pretokens: Counts, stems: Stems, dial: float) -> Costs:
    words, counts = pretokens
    holders = np.flatnonzero(stems.owners >= 0)
    owners = stems.owners[holders]
    # The places between a word's bytes, counted back from its end: in the pretoken, and in the list of stems.
    places = stems.words.lengths[owners] - 1
    back = np.arange(places.sum()) - np.repeat(bounds_from(places)[:-1], places) + 1
    in_words, in_stems = (
        np.repeat(ends, places) - back for ends in (words.bounds[holders + 1], stems.words.bounds[owners + 1])
    )
    chances = stems.chances[in_stems]
    # The forms of a word share the weight of its cuts.
    weights = dial * counts[holders] * stems.counts[owners] ** (_CUT_DAMPING - 1)
    trusted = chances * np.repeat(stems.letters[owners] >= _SHORTEST_CUT_WORD, places)

    morphs, sharing = _shared_morphs(stems) if dial else (pack([]), np.zeros(0))
    morph_counts, everything = _MORPH_WEIGHT * dial * sharing, concatenate([words, morphs])
    cut_costs, leanings = np.zeros((2, everything.bounds[-1] + 1), np.float32)
    cut_costs[in_words] = np.repeat(weights, places) * (_NEUTRAL_CHANCE - trusted)
    leanings[in_words] = chances - _TILT_CHANCE
    word_costs = np.r_[counts**_TOKEN_DAMPING, morph_counts]
    return Costs(everything, np.r_[counts, morph_counts], word_costs, cut_costs, leanings)
