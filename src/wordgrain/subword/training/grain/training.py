"""The steps of `grain`, in order."""

from collections.abc import Callable

import numpy as np

from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.training.counting import Counts
from wordgrain.subword.training.estimating import make_lattice, restricted
from wordgrain.subword.training.grain.choosing import choose_tokens, token_costs
from wordgrain.subword.training.grain.costs import make_costs
from wordgrain.subword.training.grain.cuts import find_cuts
from wordgrain.subword.training.grain.scoring import find_scores
from wordgrain.subword.training.substrings import character_substrings
from wordgrain.subword.training.unigram import LONGEST_WORD, Scored

DIAL = 18.0
# A larger corpus is cut down to its commonest pretokens, which bounds the memory. Its counts are scaled down too,
# since the dial is set against them.
_MOST_BYTES, _MOST_PRETOKENS = 12_000_000, 12_000_000
_LONGEST_TOKEN = 20  # in characters
# A candidate must occur so often; or twice, where that would leave fewer than so many candidates for each token.
_LEAST_OCCURRENCES, _CANDIDATES_A_TOKEN = 3, 4
_SHARE_OF_CUTS = 0.4  # of the time


def train(counts: Counts, sizes: list[int], dial: float, report: Callable[[float], None]) -> list[Scored]:
    """Train a vocabulary of each size, the largest first."""

    def report_size(share: float) -> None:
        report(_SHARE_OF_CUTS + (1 - _SHARE_OF_CUTS) * (len(results) + share) / len(sizes))

    words, weights = counts.shortened(LONGEST_WORD).commonest(_MOST_BYTES)
    pretokens = Counts(words, weights * min(1, _MOST_PRETOKENS / weights.sum()))
    stems = find_cuts(pretokens)
    tokens, occurrences = character_substrings(*pretokens, _LONGEST_TOKEN, _LEAST_OCCURRENCES, with_parts=True)
    if len(tokens) < _CANDIDATES_A_TOKEN * sizes[0]:
        tokens, occurrences = character_substrings(*pretokens, _LONGEST_TOKEN, 2, with_parts=True)
    costs, all_costs, results = make_costs(pretokens, stems, dial), token_costs(occurrences), list[Scored]()
    candidates = make_lattice(byte_lexicon(tokens), costs.words, costs.counts)
    for size in sizes:
        chosen = choose_tokens(candidates, costs, all_costs, size, report_size)
        lattice = restricted(candidates, chosen, len(tokens))
        scores = find_scores(lattice, costs, all_costs[chosen], np.maximum(occurrences[chosen], 1))
        results.append(Scored(tokens.select(chosen).as_bytes(), scores))
    return results
