"""All segmentations of many words at once, and the expectation step of EM over them.

An edge is one word: where it starts in its word (25 bits), its length (15 bits) and its token plus one.
Token zero stands for a symbol that no token covers. A word's edges are in order of their starts.
"""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import F64, I32, I64, Bytes, Struct
from wordgrain.subword.kernels.state import Lexicon
from wordgrain.subword.kernels.trie import root_at, step, symbol_end, token_ending

_LENGTH_SHIFT, _START_SHIFT = 24, 39
_TOKEN_MASK, _LENGTH_MASK = (1 << _LENGTH_SHIFT) - 1, (1 << _START_SHIFT - _LENGTH_SHIFT) - 1
LONGEST_WORD = (1 << 63 - _START_SHIFT) - 1
# A probability that is this much smaller, in natural logarithms, adds nothing to a sum.
_NEGLIGIBLE_GAP = 20
# Stands for the logarithm of zero, and unlike minus infinity can be subtracted from itself.
IMPOSSIBLE = -1e200


class Lattice(Struct):
    """Word i is text[bounds[i]:bounds[i + 1]], and has edges[edge_bounds[i]:edge_bounds[i + 1]]."""

    text: Bytes
    bounds: I64
    weights: F64
    edges: I64
    edge_bounds: I64


@inline
def unpack_edge(edge: int) -> tuple[int, int, int]:
    """An edge's start, its end, and its token plus one."""
    start = edge >> _START_SHIFT
    return start, start + (edge >> _LENGTH_SHIFT & _LENGTH_MASK), edge & _TOKEN_MASK


@inline
def edges_of(lattice: Lattice, word: int) -> I64:
    return lattice.edges[lattice.edge_bounds[word] : lattice.edge_bounds[word + 1]]


@inline
def _add_edge(edges: I64, count: int, start: int, end: int, token: int) -> int:
    if count < len(edges):
        edges[count] = start << _START_SHIFT | (end - start) << _LENGTH_SHIFT | token + 1
    return count + 1


@entry
def find_edges(lexicon: Lexicon, lattice: Lattice) -> int:
    """Return the number of edges, which may be more than there was room for."""
    count = 0
    for index in range(len(lattice.weights)):
        word = lattice.text[lattice.bounds[index] : lattice.bounds[index + 1]]
        start = 0
        while start < len(word):
            node, following, is_known = root_at(lexicon, start), symbol_end(lexicon, word, start), False
            for at in range(start, len(word)):
                node = step(lexicon.trie, node, word[at])
                if node == 0:
                    break
                token = token_ending(lexicon, node, at + 1 == len(word))
                if token >= 0:
                    count = _add_edge(lattice.edges, count, start, at + 1, token)
                    is_known |= at + 1 == following
            if not is_known:
                count = _add_edge(lattice.edges, count, start, following, -1)
            start = following
        lattice.edge_bounds[index + 1] = count
    return count


@inline
def _log_add(left: float, right: float) -> float:
    high, gap = max(left, right), abs(left - right)
    return high if gap > _NEGLIGIBLE_GAP else high + math.log(1 + math.exp(-gap))


@kernel
def _expect_in_word(edges: I64, length: int, weight: float, scores: F64, counts: F64, scratch: F64) -> None:
    forward, through = scratch[: length + 1], scratch[length + 1 :]
    for at in range(length + 1):
        forward[at], through[at] = IMPOSSIBLE, 0.0
    forward[0], through[length] = 0.0, weight
    for index in range(len(edges)):
        start, end, token = unpack_edge(edges[index])
        forward[end] = _log_add(forward[end], forward[start] + scores[token])
    # The weight that passes through a position is shared out among the edges that end there.
    for index in range(len(edges) - 1, -1, -1):
        start, end, token = unpack_edge(edges[index])
        share = through[end] * math.exp(forward[start] + scores[token] - forward[end])
        counts[token] += share
        through[start] += share


@entry
def expect_counts(lattice: Lattice, first: int, past: int, scores: F64, counts: F64, scratch: F64) -> None:
    """Add how often each token is expected in these words. Scores and counts go by token plus one."""
    for index in range(first, past):
        edges, length = edges_of(lattice, index), lattice.bounds[index + 1] - lattice.bounds[index]
        _expect_in_word(edges, length, lattice.weights[index], scores, counts, scratch)


@entry
def renumber_edges(source: Lattice, words: I64, tokens: I32, target: Lattice) -> None:
    """Keep only these words' edges, and give each token + 1 its new number; zero drops its edges.

    The target may be the source. If not, it must have room for one edge more than are kept.
    """
    edges, bounds, kept, kept_bounds, count = source.edges, source.edge_bounds, target.edges, target.edge_bounds, 0
    for index in range(len(words)):
        first, past = bounds[words[index]], bounds[words[index] + 1]
        kept_bounds[index] = count
        for at in range(first, past):
            token = tokens[edges[at] & _TOKEN_MASK]
            kept[count] = edges[at] & ~_TOKEN_MASK | token
            count += token != 0
    kept_bounds[len(words)] = count


@entry
def best_paths(lattice: Lattice, scores: F64, may_be_whole: bool, totals: F64, sizes: I64, scratch: F64) -> None:
    """Each word's best score, and the number of tokens that reach it. Scores go by token plus one."""
    for index in range(len(totals)):
        length = lattice.bounds[index + 1] - lattice.bounds[index]
        best, size = scratch[: length + 1], scratch[length + 1 :]
        for at in range(length + 1):
            best[at], size[at] = IMPOSSIBLE, 0.0
        best[0] = 0.0
        for at in range(lattice.edge_bounds[index], lattice.edge_bounds[index + 1]):
            start, end, token = unpack_edge(lattice.edges[at])
            score = best[start] + scores[token]
            if score > best[end] and (may_be_whole or end - start < length):
                best[end], size[end] = score, size[start] + 1
        totals[index], sizes[index] = best[length], size[length]
