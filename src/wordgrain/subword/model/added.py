"""Added tokens, which are found in the text before it is split."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wordgrain.subword.kernels.splitting import WHITE, WORD_CHARACTER
from wordgrain.subword.text.unicode_tables import character_classes

_FEW_FIRSTS = 8


class AddedToken(NamedTuple):
    id: int
    content: str
    special: bool = True
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False


def _span_in_context(token: AddedToken, text: str, start: int, end: int, done: int) -> tuple[int, int] | None:
    """A match with the blanks that it takes in after `done`, or None if it must be a whole word and is not."""
    classes = character_classes()

    def has_class(at: int, bit: int) -> bool:
        return 0 <= at < len(text) and classes[ord(text[at])] & bit != 0

    if token.single_word and (has_class(start - 1, WORD_CHARACTER) or has_class(end, WORD_CHARACTER)):
        return None
    while token.lstrip and start > done and has_class(start - 1, WHITE):
        start -= 1
    while token.rstrip and has_class(end, WHITE):
        end += 1
    return start, end


def _any_of(spellings: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, spellings)))


def by_spelling(tokens: Sequence[AddedToken], spell: Callable[[str], str]) -> dict[str, AddedToken]:
    """Of tokens that are spelled alike, the first counts."""
    return {spelling: token for token in reversed(tokens) if (spelling := spell(token.content))}


class Finder:
    """Finds tokens by the rules of `tokenizers`: leftmost, then longest."""

    def __init__(self, tokens: Sequence[AddedToken], spell: Callable[[str], str] = str) -> None:
        self._tokens = by_spelling(tokens, spell)
        spellings = sorted(self._tokens, key=len, reverse=True)
        self._pattern = _any_of(spellings)
        firsts = {spelling[0] for spelling in spellings}
        self._by_first = [
            (first, _any_of([one for one in spellings if one[0] == first]).search)
            for first in (firsts if len(firsts) <= _FEW_FIRSTS else ())
        ]

    def occurs_in(self, text: str) -> bool:
        """Looking for one character, or for a pattern that starts with one, is many times as fast as for a set."""
        for first, search in self._by_first:
            if first in text and search(text):
                return True
        return not self._by_first and bool(self._tokens) and self._pattern.search(text) is not None

    def __bool__(self) -> bool:
        return bool(self._tokens)

    def split(self, text: str) -> Iterator[tuple[int, int, int | None]]:
        """Cover the text with (start, end, id), where the id is None between tokens."""
        done = 0
        for match in self._pattern.finditer(text) if self else ():
            token, (start, end) = self._tokens[match[0]], match.span()
            if token.single_word or token.lstrip or token.rstrip:
                if (span := _span_in_context(token, text, start, end, done)) is None:
                    continue
                start, end = span
            if done < start:
                yield done, start, None
            yield start, end, token.id
            done = end
        if done < len(text):
            yield done, len(text), None
