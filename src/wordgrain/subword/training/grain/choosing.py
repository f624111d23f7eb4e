"""Choosing tokens by exchange: add the candidates that save most, then drop the tokens that are missed least."""

from collections.abc import Callable

import numpy as np

from wordgrain.io.kernels.utf8 import SPACE
from wordgrain.jit.memory import F32, F64, I64
from wordgrain.subword.kernels.exchange import Exchange, weigh_additions, weigh_removals
from wordgrain.subword.kernels.lattice import Lattice
from wordgrain.subword.training.estimating import restricted
from wordgrain.subword.training.grain.costs import Costs
from wordgrain.subword.training.unigram import BYTES

ROUNDS = 8
_DROPPING_STEPS = 4
# How far the first round and the last go past the size, as a share of it.
_FIRST_EXCESS, _LAST_EXCESS = 0.5, 0.02
# So many of a token's uses are put down to chance, as new text will not have them. A little of its worth always stays,
# so that a small corpus fills the size too.
_CHANCE_USES, _LEAST_TRUST = 3.0, 1e-3
# Of two ways with equally many tokens, that of the commoner tokens is a little cheaper.
_RARITY_COST, _USUAL_RARITY = 0.02, 8.0
# A space on its own tells a model nothing, so it costs as much as this many other tokens.
_LONE_SPACE_COST = 2.0


def token_costs(occurrences: F64) -> F32:
    costs = 1 + _RARITY_COST * (np.log(occurrences.max() / np.maximum(occurrences, 1)) - _USUAL_RARITY)
    costs[SPACE] = _LONE_SPACE_COST
    return costs.astype(np.float32)


def new_exchange(costs: Costs, signed_costs: F32) -> Exchange:
    positions = int(costs.words.lengths.max()) + 1
    exchange = Exchange(
        word_costs=costs.word_costs, cut_costs=costs.cut_costs, least_token_cost=np.abs(signed_costs).min()
    )
    exchange.update(token_costs=np.r_[np.float32(-1), signed_costs], results=np.zeros(2 * len(signed_costs) + 2))
    exchange.update(**{name: np.empty(positions) for name in ("to_here", "from_here", "detours")})
    exchange.update(last_edges=np.empty(positions, np.int64), piece_starts=np.empty(positions, np.int64))
    return exchange


def _worth(exchange: Exchange) -> F64:
    savings, uses = exchange.results[2:].reshape(-1, 2).T
    return savings * np.maximum(1 - _CHANCE_USES / np.maximum(uses, _LEAST_TRUST), _LEAST_TRUST)


def _drop_to(size: int, lattice: Lattice, costs: Costs, own_costs: F32) -> np.ndarray:
    """Which tokens stay. Dropping one changes what the others are worth, so they go in a few steps."""
    stays = np.ones(len(own_costs), bool)
    for steps_left in range(_DROPPING_STEPS, 0, -1):
        if (excess := int(stays.sum()) - size) <= 0:
            break
        weigh_removals(exchange := new_exchange(costs, np.where(stays, own_costs, -own_costs)), lattice)
        worth = np.where(exchange.results[3::2] > 0, _worth(exchange), -1)
        worth[:BYTES] = worth[~stays] = np.inf
        dropped = max(-(-excess // steps_left), min(excess, int((worth < 0).sum())))
        stays[np.argsort(worth, kind="stable")[:dropped]] = False
    return stays


def choose_tokens(candidates: Lattice, costs: Costs, all_costs: F32, size: int, report: Callable[[float], None]) -> I64:
    """The numbers of the tokens. They are fewer than `size` if no further candidate would save anything."""
    chosen = np.arange(BYTES)
    lattice = restricted(candidates, chosen, len(all_costs))
    for done in range(ROUNDS):
        signed_costs = -all_costs
        signed_costs[chosen] *= -1
        weigh_additions(exchange := new_exchange(costs, signed_costs), lattice, candidates)
        worth = _worth(exchange)
        useful = np.flatnonzero(worth > 0)
        wanted = max(size - len(chosen), int(size * (_FIRST_EXCESS * (1 - done / ROUNDS) ** 2 + _LAST_EXCESS)), 1)
        chosen = np.union1d(chosen, useful[np.argsort(-worth[useful], kind="stable")[:wanted]])
        enlarged = restricted(candidates, chosen, len(all_costs))
        stays = _drop_to(size, enlarged, costs, all_costs[chosen])
        lattice = restricted(enlarged, np.flatnonzero(stays), len(chosen), chosen[stays])
        chosen = chosen[stays]
        report((done + 1) / ROUNDS)
    return chosen
