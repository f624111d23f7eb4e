"""What `grain` chooses tokens by: how much each would change the cost of the cheapest way to cut every word.

A piece costs its word's `word_costs` times its token's `token_costs`, plus the `cut_costs` of the place where it ends.
Tokens are numbered as in a lattice's edges, from one.
"""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import F32, F64, I64, Struct
from wordgrain.subword.kernels.lattice import Lattice, edges_of, unpack_edge

# A gain that is smaller is only an error of rounding.
_LEAST_GAIN = 1e-6


class Exchange(Struct):
    word_costs: F64
    cut_costs: F32  # by position in the lattice's text
    # By token. Its sign says whether it is in the vocabulary: one that is not has its cost as a negative number.
    token_costs: F32
    least_token_cost: float
    # By token, side by side: what it saves, and the summed counts of the words that use it.
    results: F64

    # Scratch, by position in a word.
    to_here: F64
    from_here: F64
    last_edges: I64
    piece_starts: I64
    detours: F64


@inline
def _cost(exchange: Exchange, word_cost: float, cuts: F32, end: int, token: int) -> float:
    """Infinite for a token that is not in the vocabulary."""
    token_cost = exchange.token_costs[token]
    return word_cost * token_cost + cuts[end] if token_cost > 0 else math.inf


@kernel
def _cheapest_ways(exchange: Exchange, edges: I64, length: int, word_cost: float, cuts: F32) -> None:
    """Find the least cost up to each position, with the edge that ends it, and the least from there on."""
    to_here, from_here, last_edges = exchange.to_here, exchange.from_here, exchange.last_edges
    for at in range(length + 1):
        to_here[at] = from_here[at] = math.inf
    to_here[0] = from_here[length] = 0.0
    for index in range(len(edges)):
        start, end, token = unpack_edge(edges[index])
        cost = to_here[start] + _cost(exchange, word_cost, cuts, end, token)
        if cost < to_here[end]:
            to_here[end], last_edges[end] = cost, edges[index]
    for index in range(len(edges) - 1, -1, -1):
        start, end, token = unpack_edge(edges[index])
        from_here[start] = min(from_here[start], _cost(exchange, word_cost, cuts, end, token) + from_here[end])


@entry
def weigh_additions(exchange: Exchange, vocabulary: Lattice, candidates: Lattice) -> None:
    """What each token would save if it alone were added. The first lattice has the edges of the tokens that are in."""
    to_here, from_here, token_costs, results = (
        exchange.to_here,
        exchange.from_here,
        exchange.token_costs,
        exchange.results,
    )
    for word in range(len(candidates.weights)):
        length, cuts = (
            candidates.bounds[word + 1] - candidates.bounds[word],
            exchange.cut_costs[candidates.bounds[word] :],
        )
        word_cost, edges = exchange.word_costs[word], edges_of(candidates, word)
        _cheapest_ways(exchange, edges_of(vocabulary, word), length, word_cost, cuts)
        for index in range(len(edges)):
            start, end, token = unpack_edge(edges[index])
            # No token costs less than this, and most edges fail by that alone, with no look at their token.
            room = to_here[length] - to_here[start] - from_here[end] - cuts[end]
            if room > word_cost * exchange.least_token_cost and token_costs[token] < 0:
                gain = room + word_cost * token_costs[token]
                if gain > _LEAST_GAIN:
                    results[2 * token] += gain
                    results[2 * token + 1] += candidates.weights[word]


@inline
def _mark_pieces(exchange: Exchange, length: int) -> None:
    """For each position, note where the next piece of the cheapest way starts: there, or later."""
    piece_starts, end = exchange.piece_starts, length
    piece_starts[length] = length
    while end:
        start = unpack_edge(exchange.last_edges[end])[0]
        piece_starts[start], exchange.detours[start] = start, math.inf
        for at in range(start + 1, end):
            piece_starts[at] = end
        end = start


@inline
def _find_detours(exchange: Exchange, edges: I64, word_cost: float, cuts: F32) -> None:
    """For each piece of the cheapest way, the least cost of a way that covers its first byte with another edge."""
    piece_starts, detours = exchange.piece_starts, exchange.detours
    for index in range(len(edges)):
        start, end, token = unpack_edge(edges[index])
        if not (piece_starts[end] == end and exchange.last_edges[end] == edges[index]):
            cost = exchange.to_here[start] + _cost(exchange, word_cost, cuts, end, token) + exchange.from_here[end]
            piece = piece_starts[start]
            while piece < end:
                detours[piece], piece = min(detours[piece], cost), piece_starts[piece + 1]


@entry
def weigh_removals(exchange: Exchange, vocabulary: Lattice) -> None:
    """What each token saves now: the cost that would be added if it alone were dropped."""
    for word in range(len(vocabulary.weights)):
        length, cuts = (
            vocabulary.bounds[word + 1] - vocabulary.bounds[word],
            exchange.cut_costs[vocabulary.bounds[word] :],
        )
        word_cost, edges = exchange.word_costs[word], edges_of(vocabulary, word)
        _cheapest_ways(exchange, edges, length, word_cost, cuts)
        _mark_pieces(exchange, length)
        _find_detours(exchange, edges, word_cost, cuts)
        end = length
        while end:
            end, _, token = unpack_edge(exchange.last_edges[end])
            exchange.results[2 * token] += exchange.detours[end] - exchange.to_here[length]
            exchange.results[2 * token + 1] += vocabulary.weights[word]
