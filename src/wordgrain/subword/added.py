"""Added tokens, which are found in the text before it is split."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

_WORD = regex.compile(r"\w")
_BLANKS_AFTER = regex.compile(r"\s*")
_BLANKS_BEFORE = regex.compile(r"(?r)\s*")


class AddedToken(NamedTuple):
    id: int
    content: str
    special: bool = True
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False


class Finder:
    """Finds tokens by the rules of `tokenizers`: leftmost, then longest."""

    def __init__(self, tokens: Sequence[AddedToken], spell: Callable[[str], str] = str) -> None:
        self._tokens = {spelling: token for token in reversed(tokens) if (spelling := spell(token.content))}
        spellings = sorted(self._tokens, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, spellings)) or "(?!)")
        self.search = self._pattern.search

    def __bool__(self) -> bool:
        return bool(self._tokens)

    def split(self, text: str) -> Iterator[tuple[int, int, int | None]]:
        """Cover the text with (start, end, id), where the id is None between tokens."""
        done = 0
        for match in self._pattern.finditer(text) if self else ():
            token, (start, end) = self._tokens[match[0]], match.span()
            if token.single_word and ((start and _WORD.match(text, start - 1)) or _WORD.match(text, end)):
                continue
            if token.lstrip and (blanks := _BLANKS_BEFORE.match(text, min(done, start), start)):
                start = blanks.start()
            if token.rstrip and (blanks := _BLANKS_AFTER.match(text, end)):
                end = blanks.end()
            if done < start:
                yield done, start, None
            yield start, end, token.id
            done = end
        if done < len(text):
            yield done, len(text), None
