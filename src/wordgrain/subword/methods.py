"""The seven inference methods: which apply to a vocabulary, and how the kernels are set up for each."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.jit.memory import F64
from wordgrain.subword.kernels import state
from wordgrain.subword.tables import Tables
from wordgrain.subword.vocabulary import NO_WORD_LIMIT, Vocabulary

METHODS = ("longest_prefix", "longest_suffix", "longest_token", "merges", "dropout", "likelihood", "least_tokens")
DEFAULT_DROPOUT = 0.1
UNKNOWN_PENALTY = 10.0
# The score of every token under least_tokens. A power of two keeps sums exact, and one this small makes the
# usual penalty for an unknown symbol outweigh any number of tokens, in an exported file too.
TOKEN_COST = -(2.0**-20)


@dataclass(frozen=True, eq=False)
class Method:
    """A method with its settings. `fitted` holds scores that replace the vocabulary's own."""

    name: str
    dropout: float | None = None
    fitted: F64 | None = None


def methods_of(vocabulary: Vocabulary, fitted: F64 | None) -> tuple[str, ...]:
    lacking = set()
    if vocabulary.merges is None and vocabulary.merge_ranks is None:
        lacking |= {"merges", "dropout"}
    if vocabulary.scores is None and fitted is None:
        lacking.add("likelihood")
    return tuple(name for name in METHODS if name not in lacking)


def choose_method(vocabulary: Vocabulary, name: str, dropout: float | None, fitted: F64 | None) -> Method:
    name, supported = choose(name, METHODS, "method"), methods_of(vocabulary, fitted)
    if name not in supported:
        lack = "token scores (`fit`, or --fit, estimates them)" if name == "likelihood" else "merge rules"
        raise WordgrainError(f"{name} needs {lack}, which this vocabulary lacks; use one of {', '.join(supported)}")
    if name != "dropout":
        if dropout is not None:
            raise WordgrainError(f"a dropout rate goes with the method dropout, not {name}; change one of the two")
        return Method(name, None, fitted)
    if dropout is None:
        dropout = vocabulary.dropout or DEFAULT_DROPOUT
    if not isinstance(dropout, Real) or not 0 <= dropout <= 1:
        raise WordgrainError(f"the dropout rate is {shown(dropout)}; give a number from 0 to 1")
    return Method(name, float(dropout), fitted)


def path_scores(vocabulary: Vocabulary, method: Method) -> F64:
    """The scores under which the method is the best path: one a token, or one for all."""
    if method.name != "likelihood":
        return np.array([TOKEN_COST if method.name == "least_tokens" else 0.0])
    scores = vocabulary.scores if method.fitted is None else method.fitted
    assert scores is not None
    return scores


def make_segmenter(vocabulary: Vocabulary, tables: Tables, method: Method) -> state.Segmenter:
    segmenter = state.Segmenter(lexicon=tables.lexicon, word_limit=min(vocabulary.word_limit, NO_WORD_LIMIT))
    if method.dropout:
        segmenter.update(algorithm=state.MERGES, merges=tables.merging.with_dropout(), dropout=method.dropout)
    elif method.name in ("merges", "dropout"):
        table, unreached = tables.merging.without_dropout
        segmenter.update(algorithm=state.MERGES, merges=table)
        if vocabulary.whole_first and len(unreached):
            segmenter.update(whole_first=True, wholes=tables.lexicon_of(unreached))
    elif method.name in ("longest_prefix", "longest_token"):
        segmenter.algorithm = state.LONGEST_PREFIX if method.name == "longest_prefix" else state.LONGEST_TOKEN
    else:
        scores = path_scores(vocabulary, method)
        segmenter.update(algorithm=state.BEST_PATH, scores=np.r_[-np.inf, scores], score_cap=len(scores))
        # An unknown symbol that would cost a whole WordPiece word must be the last resort.
        penalty = 1e9 if vocabulary.unknown_covers == state.WHOLE_PRETOKEN else UNKNOWN_PENALTY
        segmenter.unknown_score = 0.0 if method.name == "longest_suffix" else float(scores.min()) - penalty
        if scores is vocabulary.scores and vocabulary.unknown_score is not None:
            segmenter.update(unknown_score=vocabulary.unknown_score, running_score=vocabulary.running_score)
    return segmenter
