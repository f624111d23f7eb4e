"""Sums over all ways to cut a word, for `grain`. A way's weight is the product of the *chances* of its edges.

Words are short enough to do without logarithms. One whose weight is too small for a float is passed over.
"""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import F32, F64, I64, Struct
from wordgrain.subword.kernels.exchange import Exchange
from wordgrain.subword.kernels.lattice import Lattice, edges_of, unpack_edge

_SMALLEST_WEIGHT = 1e-250
# A piece's role in its word: it may start it, end it, or do both. Counts go by role, and their sum comes last.
ROLES = 4


class Sums(Struct):
    """Scratch for one word."""

    chances: F64  # by edge
    to_here: F64  # by position: the weight of all ways up to it
    from_here: F64  # and from it on, over that of the whole word
    cost_to_here: F64  # the same, with each way's weight times its cost
    cost_from_here: F64


class Morphs(Struct):
    """A Unigram model of morphs, in which no word counts as evidence for its own cuts."""

    counts: F32  # by token: one for each role, then their sum
    new_counts: F32
    total: float
    priors: F32  # by token: a chance that it has with no evidence
    own_shares: F32  # by edge: what it added to `counts`
    discount: float  # A token with few other words is less likely to be a morph than its count says.
    any_role_share: float  # how much its counts in all roles weigh, beside those in this one


@kernel
def _sum_ways(sums: Sums, edges: I64, length: int) -> bool:
    """Return whether the word has weight enough."""
    chances, to_here, from_here = sums.chances, sums.to_here, sums.from_here
    for at in range(length + 1):
        to_here[at] = from_here[at] = 0.0
    to_here[0] = 1.0
    for index in range(len(edges)):
        start, end, _ = unpack_edge(edges[index])
        to_here[end] += to_here[start] * chances[index]
    if not to_here[length] > _SMALLEST_WEIGHT:
        return False
    from_here[length] = 1 / to_here[length]
    for index in range(len(edges) - 1, -1, -1):
        start, end, _ = unpack_edge(edges[index])
        from_here[start] += chances[index] * from_here[end]
    return True


@inline
def _share(sums: Sums, index: int, start: int, end: int) -> float:
    """The part of a word's weight that goes through an edge."""
    return sums.to_here[start] * sums.chances[index] * sums.from_here[end]


@entry
def count_tilted(lattice: Lattice, sums: Sums, weights: F64, chances: F64, tilts: F32, counts: F64) -> None:
    """Add each token's expected count. An edge's chance is its token's, times the tilt of the place where it ends."""
    for word in range(len(weights)):
        edges, offset = edges_of(lattice, word), lattice.bounds[word]
        for index in range(len(edges)):
            _, end, token = unpack_edge(edges[index])
            sums.chances[index] = chances[token] * tilts[offset + end]
        if _sum_ways(sums, edges, lattice.bounds[word + 1] - offset):
            for index in range(len(edges)):
                start, end, token = unpack_edge(edges[index])
                counts[token] += weights[word] * _share(sums, index, start, end)


@inline
def _role_at(token: int, start: int, end: int, length: int) -> int:
    return (ROLES + 1) * token + (start == 0) + 2 * (end == length)


@inline
def _morph_chance(morphs: Morphs, edge: int, length: int, own_share: float) -> float:
    start, end, token = unpack_edge(edge)
    in_role = max(morphs.counts[_role_at(token, start, end, length)] - own_share, 0.0)
    in_any = max(morphs.counts[(ROLES + 1) * token + ROLES] - own_share, 0.0)
    count = (1 - morphs.any_role_share) * in_role + morphs.any_role_share * in_any
    return count * in_any / ((in_any + morphs.discount) * morphs.total) + morphs.priors[token]


@entry
def count_morphs(lattice: Lattice, sums: Sums, morphs: Morphs, tilts: F32, cuts: F32) -> None:
    """One round of EM over words of weight one. It also adds the chance of a cut at each position to `cuts`."""
    for word in range(len(lattice.weights)):
        edges, own_shares = edges_of(lattice, word), morphs.own_shares[lattice.edge_bounds[word] :]
        offset, length = lattice.bounds[word], lattice.bounds[word + 1] - lattice.bounds[word]
        for index in range(len(edges)):
            end = unpack_edge(edges[index])[1]
            sums.chances[index] = _morph_chance(morphs, edges[index], length, own_shares[index]) * tilts[offset + end]
        for index in range(len(edges) if _sum_ways(sums, edges, length) else 0):
            start, end, token = unpack_edge(edges[index])
            share = own_shares[index] = _share(sums, index, start, end)
            morphs.new_counts[_role_at(token, start, end, length)] += share
            cuts[offset + end] += share * (end < length)


@inline
def _add_slopes(sums: Sums, edges: I64, length: int, word_cost: float, costs: F32, cuts: F32, slopes: F64) -> None:
    """A token's slope is how much dearer than the mean the ways through it are, by their weight."""
    chances, to_here, from_here = sums.chances, sums.to_here, sums.from_here
    cost_to_here, cost_from_here = sums.cost_to_here, sums.cost_from_here
    for at in range(length + 1):
        cost_to_here[at] = cost_from_here[at] = 0.0
    for index in range(len(edges)):
        start, end, token = unpack_edge(edges[index])
        cost = word_cost * costs[token] + cuts[end]
        cost_to_here[end] += chances[index] * (cost_to_here[start] + to_here[start] * cost)
    mean = cost_to_here[length] / to_here[length]
    for index in range(len(edges) - 1, -1, -1):
        start, end, token = unpack_edge(edges[index])
        onwards = chances[index] * (cost_from_here[end] + from_here[end] * (word_cost * costs[token] + cuts[end]))
        cost_from_here[start] += onwards
        earlier = chances[index] * from_here[end] * (cost_to_here[start] - to_here[start] * mean)
        slopes[token] += to_here[start] * onwards + earlier


@entry
def find_slopes(lattice: Lattice, sums: Sums, exchange: Exchange, chances: F64, slopes: F64) -> None:
    """Add how the expected cost of cutting each word at random changes with the logarithm of each token's chance."""
    for word in range(len(lattice.weights)):
        edges, offset = edges_of(lattice, word), lattice.bounds[word]
        for index in range(len(edges)):
            sums.chances[index] = chances[unpack_edge(edges[index])[2]]
        length = lattice.bounds[word + 1] - offset
        if _sum_ways(sums, edges, length):
            cuts = exchange.cut_costs[offset:]
            _add_slopes(sums, edges, length, exchange.word_costs[word], exchange.token_costs, cuts, slopes)
