"""The methods that match tokens against the text.

Each takes one pretoken, writes its pieces to `work.tokens` and `work.ends`, and returns their number.
A symbol that no token covers is a piece of its own, with the token MISSING.
"""

import math

from wordgrain.io.kernels.utf8 import count_characters
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import LOW_HALF
from wordgrain.jit.heap import pop, push
from wordgrain.jit.machine import pick, single_precision
from wordgrain.jit.memory import F64, I64, Bytes
from wordgrain.subword.kernels.state import BEST_PATH, MISSING, Lexicon, Segmenter, Work
from wordgrain.subword.kernels.trie import longest_match, root_at, step, symbol_end, token_ending, token_of

# SentencePiece moves its running score back to zero once it is this far away.
SCORE_RESET = 100_000.0
_LANES = 16  # A loop of this fixed length becomes a few vector stores.
# Below SCORE_RESET one addition errs by at most 2**-8. Two paths, under two running scores, make four sums.
_ERROR_PER_SYMBOL = 4 * 2.0**-8
# The same in double precision, for sums of up to ten billion.
_DOUBLE_ERROR_PER_SYMBOL = 1e-5


@inline
def has_rounded_sums(segmenter: Segmenter) -> bool:
    """Whether a tie may go by how scores are rounded. Where all tokens have one score, it is a power of two."""
    return segmenter.algorithm == BEST_PATH and segmenter.score_cap > 1


@inline
def count_symbols(lexicon: Lexicon, word: Bytes, start: int, end: int) -> int:
    return count_characters(word, start, end) if lexicon.by_character else end - start


@inline
def longest_prefix(lexicon: Lexicon, work: Work, word: Bytes) -> int:
    tokens, ends = work.tokens, work.ends
    count = start = 0
    while start < len(word):
        tokens[count], start = longest_match(lexicon, root_at(lexicon, start), word, start, len(word))
        ends[count] = start
        count += 1
    return count


@kernel
def _offer(lexicon: Lexicon, work: Work, word: Bytes, start: int, limit: int, size: int) -> int:
    """Queue the longest token in word[start:limit] from `start`: longest first, then leftmost."""
    token, end = longest_match(lexicon, root_at(lexicon, start), word, start, limit)
    work.tokens[start], work.ends[start] = token, end
    if token == MISSING:
        return size
    return push(work.heap, size, -count_symbols(lexicon, word, start, end) << 32 | start)


@kernel
def longest_token(lexicon: Lexicon, work: Work, word: Bytes) -> int:
    tokens, ends, covered = work.tokens, work.ends, work.merged
    for at in range(len(word)):
        covered[at] = 0
    size = start = 0
    while start < len(word):
        size = _offer(lexicon, work, word, start, len(word), size)
        start = symbol_end(lexicon, word, start)
        if size and -(work.heap[0] >> 32) >= len(word) - start:  # No later token can beat it, or start inside it.
            start = max(start, ends[work.heap[0] & LOW_HALF])
    left = len(word)
    while size and left:
        start = pop(work.heap, size) & LOW_HALF
        size -= 1
        free = start
        while free < ends[start] and not covered[free]:
            free += 1
        if free == ends[start]:
            left -= free - start
            for at in range(start, free):
                covered[at] = 1
        elif free > start:
            size = _offer(lexicon, work, word, start, free, size)
    count = start = 0
    while start < len(word):
        tokens[count], ends[count] = tokens[start], ends[start]
        start = ends[count]
        count += 1
    return count


@inline
def _sum(so_far: float, score: float, is_running: bool) -> float:
    return single_precision(so_far + score) if is_running else so_far + score


@inline
def _relax(best: F64, path: I64, second_best: F64, start: int, end: int, token: int, score: float) -> None:
    """Offer a last token for word[:end]. Starts come in rising order, so a tie keeps the longer token.

    `second_best` is empty unless the word's true score starts from one that earlier chunks have left.
    """
    so_far = best[end]
    if len(second_best):
        second_best[end] = max(second_best[end], min(score, so_far))
    path[end] = pick(score > so_far, start << 32 | token + 1, path[end])
    best[end] = score if score > so_far else so_far


@inline
def _recentre(work: Work, start: int, frontier: int) -> None:
    offset = work.best[start]
    if abs(offset) > SCORE_RESET:
        work.fragile = True
        for at in range(start, frontier + 1):
            work.best[at] = single_precision(work.best[at] - offset)


@inline
def _trace_back(work: Work, word: Bytes) -> int:
    path, tokens, ends = work.heap, work.tokens, work.ends
    count, end = 0, len(word)
    while end:
        count += 1
        end = path[end] >> 32
    end = len(word)
    for index in range(count - 1, -1, -1):
        tokens[index], ends[index] = (path[end] & LOW_HALF) - 1, end
        end = path[end] >> 32
    return count


@inline
def _note_close_calls(work: Work, word: Bytes, count: int, is_running: bool) -> None:
    """The result is fragile if another start of the score could change it, or if its tokens do not give its score."""
    error = (_ERROR_PER_SYMBOL if is_running else _DOUBLE_ERROR_PER_SYMBOL) * count_characters(word, 0, len(word))
    for index in range(count):
        lead = work.best[work.ends[index]] - work.second_best[work.ends[index]]
        work.fragile |= (lead <= error) | is_running & (work.tokens[index] == MISSING)


@kernel
def best_path(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    """Viterbi: likelihood; least tokens, with equal negative scores; and longest suffix, with zeros."""
    lexicon, scores, cap = segmenter.lexicon, segmenter.scores, segmenter.score_cap
    trie, best, path, marks_end = lexicon.trie, work.best, work.heap, lexicon.marks_end
    is_running = segmenter.running_score
    minds_ties = is_running or (work.is_mid_word and has_rounded_sums(segmenter))
    second_best = work.second_best[: len(word) + 1 if minds_ties else 0]
    for lane in range(0, len(word) + 1, _LANES):
        for at in range(lane, lane + _LANES):
            best[at] = -math.inf
    for at in range(len(second_best)):
        second_best[at] = -math.inf
    best[0] = work.score
    start = frontier = 0
    while start < len(word):
        if is_running:
            _recentre(work, start, frontier)
        so_far, node, following = best[start], root_at(lexicon, start), symbol_end(lexicon, word, start)
        is_known = False
        for at in range(start, len(word)):
            node = step(trie, node, word[at])
            if node == 0:
                break
            token = token_ending(lexicon, node, at + 1 == len(word)) if marks_end else token_of(node)
            _relax(best, path, second_best, start, at + 1, token, _sum(so_far, scores[min(token + 1, cap)], is_running))
            is_known |= (token >= 0) & (at + 1 == following)
            frontier = max(frontier, at + 1)
        if not is_known:
            _relax(
                best, path, second_best, start, following, MISSING, _sum(so_far, segmenter.unknown_score, is_running)
            )
        start = following
        frontier = max(frontier, start)
    count = _trace_back(work, word)
    if minds_ties:
        _note_close_calls(work, word, count, is_running)
    if is_running:
        work.score = best[len(word)]
    return count
