"""The inference methods: their settings, and which of them apply to a vocabulary."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.jit.memory import F64
from wordgrain.subword.model.vocabulary import Vocabulary

# The tokenizer paper's seven, and Unigram's subword regularization.
METHODS = (
    *("longest_prefix", "longest_suffix", "longest_token", "merges", "dropout", "likelihood", "least_tokens"),
    "sampling",
)
SCORED_METHODS = ("likelihood", "sampling")
# For each method that draws at random: the one whose result it varies.
PLAIN_METHOD_OF = {"dropout": "merges", "sampling": "likelihood"}
DEFAULT_DROPOUT = DEFAULT_ALPHA = 0.1
_LARGEST_ALPHA = 1e6
# The score of every token under least_tokens. A power of two keeps sums exact, and one this small makes the
# usual penalty for an unknown symbol outweigh any number of tokens, in an exported file too.
TOKEN_COST = -(2.0**-20)


@dataclass(frozen=True, eq=False)
class Method:
    """A method with its settings. `fitted` holds scores that replace the vocabulary's own."""

    name: str
    dropout: float | None = None
    fitted: F64 | None = None
    alpha: float | None = None

    @property
    def is_random(self) -> bool:
        return bool(self.dropout) or self.name == "sampling"


def methods_of(vocabulary: Vocabulary, fitted: F64 | None) -> tuple[str, ...]:
    lacking = set()
    if vocabulary.merges is None and vocabulary.merge_ranks is None:
        lacking |= {"merges", "dropout"}
    if vocabulary.scores is None and fitted is None:
        lacking.update(SCORED_METHODS)
    return tuple(name for name in METHODS if name not in lacking)


def _checked_setting(what: str, value: float | None, default: float, largest: float) -> float:
    if value is not None and not (isinstance(value, Real) and 0 <= value <= largest):
        raise WordgrainError(f"{what} is {shown(value)}; give a number from 0 to {largest:,.0f}")
    return default if value is None else float(value)


def choose_method(
    vocabulary: Vocabulary, name: str, dropout: float | None, fitted: F64 | None, alpha: float | None = None
) -> Method:
    name, supported = choose(name, METHODS, "method"), methods_of(vocabulary, fitted)
    if name not in supported:
        lack = "token scores (`fit`, or --fit, estimates them)" if name in SCORED_METHODS else "merge rules"
        raise WordgrainError(f"{name} needs {lack}, which this vocabulary lacks; use one of {', '.join(supported)}")
    for what, value, owner in (("a dropout rate", dropout, "dropout"), ("alpha", alpha, "sampling")):
        if value is not None and name != owner:
            raise WordgrainError(f"{what} goes with the method {owner}, not {name}; change one of the two")
    if name == "dropout":
        dropout = _checked_setting(
            "the dropout rate", vocabulary.dropout if dropout is None else dropout, DEFAULT_DROPOUT, 1
        )
    if name == "sampling":
        alpha = _checked_setting("alpha", alpha, DEFAULT_ALPHA, _LARGEST_ALPHA)
    return Method(name, dropout, fitted, alpha)


def path_scores(vocabulary: Vocabulary, method: Method) -> F64:
    """The scores under which the method is the best path: one a token, or one for all."""
    if method.name not in SCORED_METHODS:
        return np.array([TOKEN_COST if method.name == "least_tokens" else 0.0])
    scores = vocabulary.scores if method.fitted is None else method.fitted
    assert scores is not None
    return scores
