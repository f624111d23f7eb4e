"""The methods, slowly and plainly. A vocabulary is a set of strings; None stands for an uncovered symbol."""

import functools
import heapq


def spelled(word, start, end, marker):
    return (marker if start else "") + word[start:end]


def longest_prefix(word, tokens, marker=""):
    pieces, start = [], 0
    while start < len(word):
        ends = [end for end in range(start + 1, len(word) + 1) if spelled(word, start, end, marker) in tokens]
        pieces.append(spelled(word, start, ends[-1], marker) if ends else None)
        start = ends[-1] if ends else start + 1
    return pieces


def longest_suffix(word, tokens, marker=""):
    pieces, end = [], len(word)
    while end:
        starts = [start for start in range(end) if spelled(word, start, end, marker) in tokens]
        pieces.append(spelled(word, starts[0], end, marker) if starts else None)
        end = starts[0] if starts else end - 1
    return pieces[::-1]


def longest_token(word, tokens, marker=""):
    def cover(low, high):
        for length in range(high - low, 0, -1):
            for start in range(low, high - length + 1):
                if (piece := spelled(word, start, start + length, marker)) in tokens:
                    return [*cover(low, start), piece, *cover(start + length, high)]
        return [None] * (high - low)

    return cover(0, len(word))


def best_path(word, scores, unknown_score, marker=""):
    @functools.cache
    def best(end):
        options = []
        for start in range(end):
            piece = spelled(word, start, end, marker)
            if piece in scores or start == end - 1:
                score, pieces = best(start)
                options.append(
                    (score + scores.get(piece, unknown_score), [*pieces, piece if piece in scores else None])
                )
        return max(options, key=lambda option: option[0], default=(0, []))  # The first of equals has the longest end.

    return best(len(word))[1]


def least_tokens(word, tokens, marker=""):
    return best_path(word, dict.fromkeys(tokens, -1), -1e6, marker)


def merges(word, rules):
    pieces = list(word)
    while found := [(rules.index(pair), at) for at, pair in enumerate(zip(pieces, pieces[1:])) if pair in rules]:  # noqa
        at = min(found)[1]
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    return pieces


def dropout(word, rules, skips):
    """`skips` gives a boolean for each draw."""
    pieces = dict(enumerate(word))

    def entry(at):
        pair = pieces.get(at), pieces.get(at + len(pieces.get(at, "")))
        return [(rules.index(pair), at)] if pair in rules else []

    queue, aside = sorted(queued for at in range(len(word)) for queued in entry(at)), []
    while queue:
        queued = heapq.heappop(queue)
        if next(skips):
            aside.append(queued)
            continue
        queue, aside, at = sorted(queue + aside), [], queued[1]
        if entry(at) == [queued]:
            pieces[at] += pieces.pop(at + len(pieces[at]))
            queue = sorted(queue + entry(max((other for other in pieces if other < at), default=-1)) + entry(at))
    return [pieces[at] for at in sorted(pieces)]
