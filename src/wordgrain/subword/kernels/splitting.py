"""Splitting a chunk into pretokens, exactly as each family's pattern or pretokenizer does.

The functions take the chunk and a position, and return where a match ends; those that can fail return 0.
"""

from wordgrain.io.kernels.utf8 import CASE_BIT, NEWLINE, RETURN, read_character, starts_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.memory import Bytes
from wordgrain.subword.kernels.state import BERT, CL100K, DEEPSEEK, GPT2, O200K, WORDS, Splitter

# Bits of a code point's class. UPPER and LOWER are o200k's two kinds of letter, which overlap.
LETTER, NUMBER, WHITE, UPPER, LOWER, PUNCTUATION, JOINER, WORD_CHARACTER = (1 << bit for bit in range(8))
SET_APART = JOINER  # DeepSeek's classes use this bit for Han and kana, and count symbols as punctuation.
_KINDS = LETTER | NUMBER | WHITE
_OTHER, _NOTHING = 0, -1
_SPACE, _APOSTROPHE, _SLASH = b" '/"
_SMALL_A, _SMALL_Z = b"az"
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"


@inline
def _peek(classes: Bytes, text: Bytes, at: int) -> tuple[int, int]:
    """The kind of the character at a position, and the position after it."""
    if at == len(text):
        return _NOTHING, at
    point, after = read_character(text, at)
    return classes[point] & _KINDS, after


@inline
def _run(classes: Bytes, text: Bytes, at: int, bits: int, wanted: int) -> int:
    """Skip the characters whose class has the wanted value in these bits."""
    while at < len(text):
        point, after = read_character(text, at)
        if classes[point] & bits != wanted:
            break
        at = after
    return at


@inline
def _is_newline(byte: int) -> bool:
    return byte == NEWLINE or byte == RETURN


@inline
def _contraction(text: Bytes, at: int, any_case: bool) -> int:
    """Where a match of `'s|'t|'re|'ve|'m|'ll|'d` at this position ends, or zero if there is none."""
    if at + 1 >= len(text) or text[at] != _APOSTROPHE:
        return 0
    fold = CASE_BIT if any_case else 0
    first = text[at + 1] | fold
    if first == _S or first == _T or first == _M or first == _D:
        return at + 2
    if at + 2 == len(text):
        return 0
    second = text[at + 2] | fold
    is_long_s = any_case and text[at + 1] == 0xC5 and text[at + 2] == 0xBF  # "ſ" folds to "s".
    is_pair = ((first == _R or first == _V) and second == _E) or (first == _L and second == _L)
    return at + 3 if is_pair or is_long_s else 0


@kernel
def _whitespace(classes: Bytes, text: Bytes, at: int, by_line: bool, anchored: bool) -> int:
    r"""\s+$ if anchored, then \s*[\r\n]+ if by line, then \s+(?!\S)|\s+"""
    end = _run(classes, text, at, WHITE, WHITE)
    if by_line and not (anchored and end == len(text)):
        for last in range(end - 1, at - 1, -1):
            if _is_newline(text[last]):
                return last + 1
    last = end - 1
    while not starts_character(text[last]):
        last -= 1
    return end if end == len(text) or last == at else last


@inline
def _gpt2_between_digits(classes: Bytes, text: Bytes, at: int) -> int:
    """Each digit is split off first. Of the pattern, only whitespace could have looked across that cut."""
    kind, after = _peek(classes, text, at)
    end = _run(classes, text, at, WHITE, WHITE)
    if _peek(classes, text, end)[0] == NUMBER:
        return after if kind == NUMBER else end
    return 0


@inline
def _digit_group(splitter: Splitter, text: Bytes, at: int) -> int:
    for _ in range(splitter.digits):
        kind, after = _peek(splitter.classes, text, at)
        at = after if kind == NUMBER else at
    return at


@inline
def _letters_and_marks(classes: Bytes, text: Bytes, at: int) -> int:
    while at < len(text):
        point, after = read_character(text, at)
        if not classes[point] & (UPPER | LOWER):
            break
        at = after
    return at


@inline
def _gpt2(splitter: Splitter, text: Bytes, at: int) -> int:
    classes, start = splitter.classes, at + (text[at] == _SPACE)
    end = _contraction(text, at, False)
    if end:
        return end
    end = _letters_and_marks(classes, text, start) if splitter.joins_marks else start
    if end > start:
        return end
    kind, after = _peek(classes, text, start)
    is_grouped = kind == NUMBER and splitter.digits > 0  # A group of digits takes no space.
    if kind == WHITE or kind == _NOTHING or (is_grouped and start > at):
        return _whitespace(classes, text, at, False, False)
    return _digit_group(splitter, text, at) if is_grouped else _run(classes, text, after, _KINDS, kind)


@kernel
def _wordless(splitter: Splitter, text: Bytes, at: int, anchored: bool) -> int:
    """The alternatives after those for words, which cl100k and o200k share but for the slash."""
    classes = splitter.classes
    if _peek(classes, text, at)[0] == NUMBER:
        return _digit_group(splitter, text, at)
    kind, after = _peek(classes, text, at + (text[at] == _SPACE))
    if kind != _OTHER:
        return _whitespace(classes, text, at, True, anchored)
    end = _run(classes, text, after, _KINDS, _OTHER)
    while end < len(text) and (_is_newline(text[end]) or (text[end] == _SLASH and splitter.kind == O200K)):
        end += 1
    return end


@inline
def _may_lead(kind: int, byte: int) -> bool:
    r"""Whether a character may stand before a word in its pretoken: `[^\r\n\p{L}\p{N}]`."""
    return kind != LETTER and kind != NUMBER and not _is_newline(byte)


@inline
def _cl100k_word(classes: Bytes, text: Bytes, at: int) -> int:
    end = _contraction(text, at, True)
    if end:
        return end
    kind, after = _peek(classes, text, at)
    end = _run(classes, text, after, LETTER, LETTER) if kind == LETTER or _may_lead(kind, text[at]) else after
    return end if kind == LETTER or end > after else 0


@kernel
def _cased_runs(classes: Bytes, text: Bytes, at: int) -> tuple[int, int]:
    """The ends of UPPER* LOWER+, which may have to give characters back, and of UPPER+."""
    lower_end = upper_end = 0
    while at < len(text):
        point, after = read_character(text, at)
        if not classes[point] & UPPER:
            if classes[point] & LOWER:
                lower_end = _run(classes, text, after, LOWER, LOWER)
            break
        lower_end = after if classes[point] & LOWER else lower_end
        at = upper_end = after
    return lower_end, upper_end


@inline
def _o200k_word(classes: Bytes, text: Bytes, at: int, cuts_contractions: bool) -> int:
    kind, after = _peek(classes, text, at)
    end, upper_end = _cased_runs(classes, text, after) if _may_lead(kind, text[at]) else (0, 0)
    if not end:  # A combining mark may lead a word, or be one.
        end, own_upper_end = _cased_runs(classes, text, at)
        end = end if end else upper_end if upper_end else own_upper_end
    return max(_contraction(text, end, True), end) if end and not cuts_contractions else end


@inline
def _stretch_class(classes: Bytes, text: Bytes, at: int, apart: int) -> tuple[int, int]:
    """A character's class and the position after it; or no class, where DeepSeek's first two patterns end a stretch."""
    if at == len(text):
        return _NOTHING, at
    point, after = read_character(text, at)
    return classes[point] if classes[point] & (NUMBER | SET_APART) == apart else _NOTHING, after


@inline
def _stretch_run(classes: Bytes, text: Bytes, at: int, apart: int, bits: int) -> int:
    """Skip the characters that have any of these bits, as far as their stretch goes."""
    while True:
        found, after = _stretch_class(classes, text, at, apart)
        if found == _NOTHING or not found & bits:
            return at
        at = after


@kernel
def _deepseek_match(classes: Bytes, text: Bytes, at: int, apart: int) -> int:
    """DeepSeek's third pattern. It matches no control character, unless that leads a word."""
    found, after = _stretch_class(classes, text, at, apart)
    end = after
    if found & PUNCTUATION and after == at + 1:
        while end < len(text) and _SMALL_A <= text[end] | CASE_BIT <= _SMALL_Z:
            end += 1
    elif not (found & PUNCTUATION or _is_newline(text[at])):
        end = _stretch_run(classes, text, after, apart, UPPER | LOWER)
    if end > after or found & (UPPER | LOWER):
        return end
    start = at + (text[at] == _SPACE)
    end = _stretch_run(classes, text, start, apart, PUNCTUATION)
    if end > start:
        while end < len(text) and _is_newline(text[end]) and not apart:
            end += 1
        return end
    if not found & WHITE:
        return 0
    end = _run(classes, text, at, WHITE, WHITE)
    ends_stretch = _stretch_class(classes, text, end, apart)[0] == _NOTHING
    return _whitespace(classes, text[:end] if ends_stretch else text, at, True, False)


@inline
def _deepseek(splitter: Splitter, text: Bytes, at: int) -> int:
    """Groups of digits are split off first, then runs of Han and kana. What no pattern matches stays together."""
    classes = splitter.classes
    point, after = read_character(text, at)
    if classes[point] & NUMBER:
        return _digit_group(splitter, text, at)
    apart = classes[point] & SET_APART
    end = _deepseek_match(classes, text, at, apart)
    while end == 0:
        found, following = _stretch_class(classes, text, after, apart)
        end = after if found == _NOTHING or _deepseek_match(classes, text, after, apart) else 0
        after = following
    return end


@inline
def _bert(classes: Bytes, text: Bytes, at: int) -> tuple[int, int]:
    start = _run(classes, text, at, WHITE, WHITE)
    end = _run(classes, text, start, WHITE | PUNCTUATION, _OTHER)
    return start, end if end > start else _peek(classes, text, start)[1]


@inline
def _next_space(text: Bytes, at: int) -> int:
    while at < len(text) and text[at] != _SPACE:
        at += 1
    return at


@inline
def _spaced_word(text: Bytes, at: int, keep_last_space: bool) -> tuple[int, int]:
    """A word with one space before it. The normalizer has put a space before the chunk."""
    while at + 1 < len(text) and text[at + 1] == _SPACE:
        at += 1
    if at + 1 == len(text) and not (keep_last_space and at > 0):
        return len(text), len(text)
    return at, _next_space(text, at + 1)


@kernel
def next_pretoken(splitter: Splitter, text: Bytes, at: int, ends_text: bool) -> tuple[int, int]:
    """The start and end of the first pretoken from `at` on. It is empty if only whitespace to drop is left."""
    kind, classes, anchored = splitter.kind, splitter.classes, splitter.anchored and ends_text
    if kind == GPT2:
        end = _gpt2_between_digits(classes, text, at) if splitter.digits_first else 0
        return at, end if end else _gpt2(splitter, text, at)
    if kind == CL100K or kind == O200K:
        end = (
            _cl100k_word(classes, text, at)
            if kind == CL100K
            else _o200k_word(classes, text, at, splitter.cuts_contractions)
        )
        return at, end if end else _wordless(splitter, text, at, anchored)
    if kind == DEEPSEEK:
        return at, _deepseek(splitter, text, at)
    if kind == BERT:
        return _bert(classes, text, at)
    if kind == WORDS:
        return _spaced_word(text, at, anchored)
    return at, _next_space(text, at + 1) if splitter.splits_at_spaces else len(text)
