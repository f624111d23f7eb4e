"""The places where a chunk of text may end, from the best kind to the worst."""

import re
from collections.abc import Iterator

import regex

_CLOSERS = r"""["'”’»«“)\]」』）]*"""
# Each is searched backwards, and matches up to the blanks that follow the boundary.
_KINDS = [
    regex.compile(f"(?r){pattern}")
    for pattern in (
        r"\n[^\S\n]*\n|\u2029",
        # After a letter or a short name, or before a small letter or a digit, a full stop is likely an abbreviation's.
        rf"(?:[!?…]|(?<!\b\p{{L}}|\b\p{{Lu}}\p{{Ll}}{{1,2}})\.){_CLOSERS}(?=\s+[^\s\p{{Ll}}\d(])|[。！？।॥؟۔።։]{_CLOSERS}",
        rf"[.!?…]{_CLOSERS}(?=\s)",
        r"\n",
        r"[^\s](?=[^\S\xa0\u202f])|[^\S\xa0\u202f]|[，、；：\u200b]",
    )
]
_CONTEXT = 4  # characters that a pattern may need on either side
_BLANKS = re.compile(r"\s*")
_WORD_START = re.compile(r"(?<=\s)\S|(?<=[。！？，、])")
_GRAPHEME = regex.compile(r"\X")


def _last_match(kind: regex.Pattern[str], text: str, floor: int, limit: int) -> int:
    """Where the last match ends that does so from `floor` to `limit`, or zero."""
    match = kind.search(text, max(floor - _CONTEXT, 0), limit + _CONTEXT)
    if match is not None and match.end() > limit:
        matches = kind.finditer(text, max(floor - _CONTEXT, 0), limit + _CONTEXT)
        match = next((one for one in matches if one.end() <= limit), None)
    return match.end() if match is not None and match.end() >= floor else 0


def _with_blanks(text: str, end: int, limit: int) -> int:
    """Blanks stay with the chunk before them, as far as they fit, but for the indentation of the next line."""
    blanks = _BLANKS.match(text, end, limit)
    assert blanks is not None
    last_line = text.rfind("\n", end - 1, blanks.end())
    end = blanks.end() if last_line < 0 else last_line + 1
    return end - text.startswith("\r\n", end - 1)


def boundaries(text: str, start: int, floor: int, limit: int) -> Iterator[int]:
    """For each kind that has one, the last boundary from `floor` to `limit` in the chunk that begins at `start`."""
    for kind in _KINDS:
        if (end := _last_match(kind, text, floor, limit)) and (end := _with_blanks(text, end, limit)) >= floor:
            yield end
    # A character with its marks, or an emoji sequence, is one to the reader.
    ends = [found.end() for found in _GRAPHEME.finditer(text, start, limit + 2)]
    yield from [end for end in ends[-3:] if floor <= end <= limit][-1:]


def next_start(text: str, at: int, limit: int) -> int:
    """The first start of a word from `at` to `limit`; or else that of a character."""
    word = _WORD_START.search(text, at, limit)
    if word is not None:
        return word.start()
    return limit if at >= limit else next(_GRAPHEME.finditer(text, at - 1, limit)).end()
