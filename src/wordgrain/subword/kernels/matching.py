"""The methods that match tokens against the text.

Each takes one pretoken, writes its pieces to `work.tokens` and `work.ends`, and returns their number.
A symbol that no token covers is a piece of its own, with the token MISSING.
"""

import math

from wordgrain.io.kernels.utf8 import count_characters
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import LOW_HALF, uniform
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
def _draw(work: Work, start: int, end: int, token: int, score: float) -> None:
    """Offer a last token for word[:end] under sampling. It replaces the one so far with its share of their weight.

    The weights so far add up to `second_best` times the exponential of `best`, which keeps both within range.
    """
    best, totals = work.best, work.second_best
    is_heaviest, ratio = score > best[end], math.exp(-abs(score - best[end]))
    weight = 1.0 if is_heaviest else ratio
    totals[end] = (totals[end] * ratio if is_heaviest else totals[end]) + weight
    best[end] = max(score, best[end])
    work.draws += 1
    is_chosen = uniform(work.chunk_seed, work.draws) * totals[end] < weight
    work.heap[end] = pick(is_chosen, start << 32 | token + 1, work.heap[end])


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


@inline
def _find_path(segmenter: Segmenter, work: Work, word: Bytes, second_best: F64, is_sampled: bool) -> None:
    """Leave in `work.heap`, for each end, the start and the token of the last piece before it."""
    lexicon, scores, cap, is_running = segmenter.lexicon, segmenter.scores, segmenter.score_cap, segmenter.running_score
    trie, best, path, marks_end = lexicon.trie, work.best, work.heap, lexicon.marks_end
    start = frontier = 0
    while start < len(word):
        if is_running:
            _recentre(work, start, frontier)
        so_far = best[start] + math.log(second_best[start]) if is_sampled else best[start]
        node, following, is_known = root_at(lexicon, start), symbol_end(lexicon, word, start), False
        for at in range(start, len(word)):
            node = step(trie, node, word[at])
            if node == 0:
                break
            token = token_ending(lexicon, node, at + 1 == len(word)) if marks_end else token_of(node)
            score = _sum(so_far, scores[min(token + 1, cap)], is_running)
            if not is_sampled:
                _relax(best, path, second_best, start, at + 1, token, score)
            elif token >= 0:
                _draw(work, start, at + 1, token, score)
            is_known |= (token >= 0) & (at + 1 == following)
            frontier = max(frontier, at + 1)
        if not is_known and is_sampled:
            _draw(work, start, following, MISSING, so_far + segmenter.unknown_score)
        elif not is_known:
            _relax(
                best, path, second_best, start, following, MISSING, _sum(so_far, segmenter.unknown_score, is_running)
            )
        start = following
        frontier = max(frontier, start)


@inline
def _fill(values: F64, size: int, value: float) -> None:
    for lane in range(0, size, _LANES):
        for at in range(lane, lane + _LANES):
            values[at] = value


@kernel
def best_path(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    """Viterbi: likelihood; least tokens, with equal negative scores; and longest suffix, with zeros."""
    is_running = segmenter.running_score
    minds_ties = is_running or (work.is_mid_word and has_rounded_sums(segmenter))
    second_best = work.second_best[: len(word) + 1 if minds_ties else 0]
    _fill(work.best, len(word) + 1, -math.inf)
    _fill(work.second_best, len(second_best), -math.inf)
    work.best[0] = work.score
    _find_path(segmenter, work, word, second_best, False)
    count = _trace_back(work, word)
    if minds_ties:
        _note_close_calls(work, word, count, is_running)
    if is_running:
        work.score = work.best[len(word)]
    return count


@kernel
def sampled_path(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    """Each end draws its last piece by the weight of all paths through that, so the way back is a fair draw."""
    _fill(work.best, len(word) + 1, -math.inf)
    _fill(work.second_best, len(word) + 1, 0.0)
    work.best[0], work.second_best[0] = 0.0, 1.0
    _find_path(segmenter, work, word, work.second_best, True)
    return _trace_back(work, word)
