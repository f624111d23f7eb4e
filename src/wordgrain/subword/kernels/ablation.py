"""SaGe's measure of a token: how much worse the skip-gram objective gets where the token is not used."""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import F32, F64, I32, I64, Bytes, Struct
from wordgrain.subword.kernels.skipgram import prefetch_vector, similarity
from wordgrain.subword.kernels.state import Lexicon
from wordgrain.subword.kernels.trie import longest_match

REACH = 2  # tokens on each side


class Sample(Struct):
    """Line i is text[bounds[i]:bounds[i + 1]], and has tokens[line_ends[i]:line_ends[i + 1]]."""

    lexicon: Lexicon
    text: Bytes
    bounds: I64
    lengths: I64  # by token
    tokens: I32
    line_ends: I64


@entry
def tokenize_lines(sample: Sample) -> None:
    """By longest prefix over whole lines. The lexicon has all bytes."""
    count = 0
    for index in range(len(sample.bounds) - 1):
        line, start = sample.text[sample.bounds[index] : sample.bounds[index + 1]], 0
        while start < len(line):
            sample.tokens[count], start = longest_match(
                sample.lexicon, sample.lexicon.first_root, line, start, len(line)
            )
            count += 1
        sample.line_ends[index + 1] = count


@kernel
def _span_cost(vectors: F32, tokens: I32, first: int, past: int) -> float:
    """-log sigmoid over the ordered pairs within REACH of which one is in tokens[first:past]."""
    cost = 0.0
    for left in range(max(first - REACH, 0), past):
        for right in range(max(left + 1, first), min(left + REACH + 1, past if left < first else len(tokens))):
            score = similarity(vectors, tokens[left], vectors, tokens[right])
            cost += max(-score, 0.0) + math.log(1 + math.exp(-abs(score)))
    return 2 * cost


@inline
def _loss(sample: Sample, vectors: F32, line: Bytes, tokens: I32, index: int, start: int, changed: I32) -> float:
    """The skip-gram loss of tokens[index], which starts at byte `start` of its line."""
    lexicon, before = sample.lexicon, min(index, REACH)
    for at in range(before):
        changed[at] = tokens[index - before + at]
    size, past, old_end = before, index + 1, start + sample.lengths[tokens[index]]
    limit = old_end - 1
    while size == before or start != old_end:
        changed[size], start = longest_match(lexicon, lexicon.first_root, line, start, limit)
        prefetch_vector(vectors, changed[size])
        size, limit = size + 1, len(line)
        while old_end < start:
            old_end, past = old_end + sample.lengths[tokens[past]], past + 1
    after = min(len(tokens) - past, REACH)
    for at in range(after):
        changed[size + at] = tokens[past + at]
    old_cost = _span_cost(vectors, tokens, index, past)
    return _span_cost(vectors, changed[: size + after], before, size) - old_cost


@entry
def ablate_lines(sample: Sample, vectors: F32, first: int, past: int, losses: F64, changed: I32) -> None:
    """Add the loss of each occurrence of each token longer than a byte. `changed` has room for a line."""
    for number in range(first, past):
        line = sample.text[sample.bounds[number] : sample.bounds[number + 1]]
        tokens, start = sample.tokens[sample.line_ends[number] : sample.line_ends[number + 1]], 0
        for index in range(len(tokens)):
            prefetch_vector(vectors, tokens[min(index + 2 * REACH, len(tokens) - 1)])
            if sample.lengths[tokens[index]] > 1:
                losses[tokens[index]] += _loss(sample, vectors, line, tokens, index, start, changed)
            start += sample.lengths[tokens[index]]
