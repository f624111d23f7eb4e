"""The seven inference methods: their settings, and which of them apply to a vocabulary."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.jit.memory import F64
from wordgrain.subword.model.vocabulary import Vocabulary

METHODS = ("longest_prefix", "longest_suffix", "longest_token", "merges", "dropout", "likelihood", "least_tokens")
DEFAULT_DROPOUT = 0.1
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
