"""Finding the best place to end a piece of text, in its code points.

Blanks stay with the piece before them as far as they fit, but for the indentation of the next line.
"""

from wordgrain.io.kernels.utf8 import NEWLINE, RETURN
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import U32, Bytes
from wordgrain.subword.kernels.splitting import LETTER, LOWER, NUMBER, UPPER, WHITE

# The kinds of boundary, from the worst.
_NONE, _WORD, _LINE, _DOUBTFUL_SENTENCE, _SENTENCE, _PARAGRAPH = range(6)
# What a mark does, in a table by code point. The scripts of the last two put no blank after them.
_ENDS_LINE, _CLOSES, _STOPS, _BINDS, _ENDS_SENTENCE, _ENDS_CLAUSE = range(1, 7)
MARKS = {
    _ENDS_LINE: "\n\u2029",
    _CLOSES: "\"'”’»«“)]」』）",
    _STOPS: ".!?…",
    _BINDS: "\xa0\u2007\u202f",
    _ENDS_SENTENCE: "。！？।॥؟۔።։",
    _ENDS_CLAUSE: "，、；：\u200b",
}
_DOT, _OPENING = map(ord, ".(")
_SHORT_NAME = 3  # letters, as in `Mrs.`
_REACH = 64  # A run of blanks or of closing marks is followed this far.


@inline
def _mark(marks: Bytes, point: int) -> int:
    return marks[min(point, len(marks) - 1)]


@inline
def _is_blank(classes: Bytes, marks: Bytes, point: int) -> bool:
    return classes[point] & WHITE != 0 and _mark(marks, point) != _BINDS


@inline
def _before_closers(marks: Bytes, text: U32, at: int) -> int:
    stop = max(at - _REACH, 1)
    while at > stop and _mark(marks, text[at - 1]) == _CLOSES:
        at -= 1
    return at


@inline
def _may_abbreviate(classes: Bytes, text: U32, dot: int) -> bool:
    """Whether a full stop follows one letter, or a short word with a capital."""
    start = dot
    while start > 0 and dot - start <= _SHORT_NAME and classes[text[start - 1]] & LETTER:
        start -= 1
    has_capital = classes[text[start]] & (UPPER | LOWER) == UPPER
    return dot - start == 1 or (0 < dot - start <= _SHORT_NAME and has_capital)


@kernel
def _kind_of_blanks(classes: Bytes, marks: Bytes, text: U32, start: int, end: int) -> tuple[int, int]:
    """The kind of boundary that a run of blanks is, and where a piece would end in it."""
    line_ends, cut = 0, end
    for at in range(start, end):
        if _mark(marks, text[at]) == _ENDS_LINE:
            line_ends, cut = line_ends + (1 if text[at] == NEWLINE else 2), at + 1
    if line_ends > 1:
        return _PARAGRAPH, cut
    last = _before_closers(marks, text, start) - 1
    mark = _mark(marks, text[last]) if last >= 0 else _NONE
    if mark != _STOPS:
        return _SENTENCE if mark == _ENDS_SENTENCE else _LINE if line_ends else _WORD, cut
    following = text[min(end, len(text) - 1)]
    goes_on = classes[following] & (UPPER | LOWER) == LOWER or classes[following] & NUMBER or following == _OPENING
    is_doubtful = goes_on or (text[last] == _DOT and _may_abbreviate(classes, text, last))
    return _DOUBTFUL_SENTENCE if is_doubtful else _SENTENCE, cut


@inline
def _kind_without_blank(marks: Bytes, text: U32, at: int) -> int:
    if _mark(marks, text[at - 1]) == _NONE or _mark(marks, text[at]) == _ENDS_SENTENCE:
        return _NONE
    mark = _mark(marks, text[_before_closers(marks, text, at) - 1])
    is_followed = _mark(marks, text[at]) == _CLOSES
    return _NONE if is_followed else _SENTENCE if mark == _ENDS_SENTENCE else _WORD if mark == _ENDS_CLAUSE else _NONE


@entry
def best_boundary(classes: Bytes, marks: Bytes, text: U32, floor: int, limit: int) -> int:
    """The last boundary of the best kind from `floor` to `limit`, or zero. Both must lie within the text."""
    best, best_kind, at = 0, _NONE, limit
    while at >= floor and best_kind < _PARAGRAPH:
        start = end = at
        while start > max(floor - _REACH, 0) and _is_blank(classes, marks, text[start - 1]):
            start -= 1
        while end < min(limit + _REACH, len(text)) and _is_blank(classes, marks, text[end]):
            end += 1
        if start < end:
            kind, cut = _kind_of_blanks(classes, marks, text, start, end)
            cut = min(max(cut, floor), limit)
            cut -= text[cut - 1] == RETURN and text[cut] == NEWLINE
        else:
            kind, cut = _kind_without_blank(marks, text, at), at
        if kind > best_kind and cut >= floor:
            best, best_kind = cut, kind
        at = start - 1
        while best and at > floor and _mark(marks, text[at - 1]) == _NONE:  # Only a mark can beat the end of a word.
            at -= 1
    return best
