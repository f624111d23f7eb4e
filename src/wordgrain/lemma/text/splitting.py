"""Cutting raw text into sentences and words, by a model's conventions."""

import functools
import itertools
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import regex

from wordgrain.errors import WordgrainError
from wordgrain.lemma.conventions import Conventions, plain_key

_RUN = re.compile(r"\S+")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_LETTER = r"[\p{L}\p{M}\p{N}\p{Cf}_]"
_TOKEN = regex.compile(
    rf"""
    (?P<word>[a-zA-Z_]++(?=[,()\[\]=!?"]|$)) | [,()\[\]"]  # a shortcut for the commonest
    | (?:
        (?i:https?://|ftp://|www\.)\S*[\w/=]                        # an address
      | [\w.+-]{{1,64}}@\w+(?:[.-]\w+)*
      | \w[\w-]{{0,63}}(?:\.[\w-]{{1,63}}){{0,8}}\.(?:com|org|net|edu|gov|io|pdf|doc|xls|txt|html?|jpg)\b(?:/\S*[\w/])?
      | (?:\p{{L}}{{1,2}}\.){{2,}}(?!\w) | \p{{Lu}}(?:\.\p{{Lu}})+(?!\w)   # U.S., e.g., Ph.D.
      | \d+(?:[.,:/]\d+|-\d+(?=-\d)|(?<=\d-\d+)-\d+|(?<=\b\d{{3}})-\d{{4}})++{_LETTER}*  # 1,000.50, 10:30, 2020-01-31
      | \p{{Lu}}+&\p{{Lu}}+ | [#@]\p{{L}}\w+ | [:;]-?[()DP]$
    )
    | (?P<word>{_LETTER}++(?:['’\-‐‑·]{_LETTER}++)*+)
    | [.!?…]++ | (?P<mark>[-*=_<>+~$])(?P=mark)*+ | \X
    """,
    regex.VERBOSE,
)
_HYPHEN = re.compile("([-‐‑])")
_ENDS_SENTENCE = frozenset(".!?…。！？।؟")
_CLOSERS = frozenset("\"')]}”’»")
_CACHED_RUNS, _LONGEST_CACHED = 100_000, 32
_LONGEST_RUN = 2000


class Token(NamedTuple):
    form: str
    start: int
    end: int


# A stretch between spaces: its words, their starts and ends in it, and any punctuation that may end a sentence.
_Run: TypeAlias = tuple[tuple[str, ...], tuple[int, ...], tuple[int, ...], str]
_FORMS, _FINAL = operator.itemgetter(0), operator.itemgetter(3)


class _Runs(dict[str, _Run]):
    """A cache that starts afresh when it is full."""

    def __init__(self, analyse: Callable[[str], _Run]) -> None:
        self._analyse = analyse

    def __missing__(self, run: str) -> _Run:
        if len(self) >= _CACHED_RUNS:
            self.clear()
        return self._analyse(run) if len(run) > _LONGEST_CACHED else self.setdefault(run, self._analyse(run))


def _without_stress(host: str) -> str:
    """A verb gains an accent when pronouns follow it: `dándole` is `dando` and `le`."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", host).replace("\u0301", ""))


class Splitter:
    def __init__(
        self, conventions: Conventions, known_words: Callable[[], frozenset[str]], is_nominal: Callable[[str], bool]
    ) -> None:
        """`known_words` gives the forms and lemmas of training in lower case. It is called when first needed."""
        self._conventions = conventions
        self._known, self._is_nominal = functools.cache(known_words), is_nominal
        self._abbreviations = frozenset(conventions.abbreviations)
        self._endings = sorted(conventions.endings, key=len, reverse=True)
        self._all_endings = tuple(self._endings)
        self._runs = _Runs(self._analyse)

    def _host(self, word: str, ending: str) -> str | None:
        """What is left of a word without an ending, if that is a word of its own."""
        host = word[: -len(ending)]
        if not host or not ending.isalpha():
            return host if ending[0] != "-" or plain_key(word) not in self._known() else None
        if plain_key(word) in self._known():
            return None
        for spelling in (host, _without_stress(host)):
            key = plain_key(spelling)
            is_verb = key in self._known() or f"{key}e" in self._known() or (len(key) > 5 and word.islower())
            if is_verb and key.endswith(tuple(self._conventions.hosts)) and not self._is_nominal(plain_key(word)):
                return spelling
        return None

    def _expand(self, word: str, start: int) -> list[Token]:
        """A contraction's words. Where they are not substrings of it, they share its span."""
        key, conventions = plain_key(word), self._conventions
        parts = conventions.contractions.get(key) if len(key) == len(word) else None
        if (
            parts is None
            and "'" in key
            and (elided := key[: key.index("'") + 1]) in conventions.elisions
            and elided != key
        ):
            return self._expand(word[: len(elided)], start) + self._expand(word[len(elided) :], start + len(elided))
        if parts is None and len(key) == len(word) and key.endswith(self._all_endings):
            for ending in filter(key.endswith, self._endings):
                if host := self._host(word, ending):
                    if host == word[: -len(ending)] and not ending.isalpha():
                        return [
                            *self._expand(host, start),
                            Token(word[len(host) :], start + len(host), start + len(word)),
                        ]
                    parts = [plain_key(host), *conventions.endings[ending]]
                    break
        if parts is None:
            return [Token(word, start, start + len(word))]
        if "".join(parts) != key:
            cased = [part.upper() for part in parts] if word.isupper() and len(word) > 1 else list(parts)
            cased[0] = cased[0][0].upper() + cased[0][1:] if word[0].isupper() else cased[0]
            return [Token(part, start, start + len(word)) for part in cased]
        tokens, at = [], 0
        for part in parts:
            tokens.append(Token(word[at : at + len(part)], start + at, start + at + len(part)))
            at += len(part)
        return tokens

    def _split_word(self, word: str, start: int) -> Iterator[Token]:
        is_whole = not self._conventions.splits_hyphens or not _HYPHEN.search(word) or plain_key(word) in self._known()
        for piece in [word] if is_whole else _HYPHEN.split(word):
            yield from self._expand(piece, start) if len(piece) <= 100 else [Token(piece, start, start + len(piece))]
            start += len(piece)

    def _is_plain(self, word: str) -> bool:
        """Whether it is all letters and no contraction, as most words are."""
        key = word.lower()
        return word.isalpha() and key not in self._conventions.contractions and not key.endswith(self._all_endings)

    def _split_run(self, run: str) -> list[tuple[str, int, int]]:
        tokens: list[tuple[str, int, int]] = []
        at = 0
        while at < len(run):
            match = _TOKEN.match(run, start := at)
            assert match is not None
            word, at = match[0], match.end()
            following = run[at : at + 1]
            if match.lastgroup != "word":
                tokens.append((word, start, at))
            elif following == "." and run[at + 1 : at + 2] != "." and self._takes_full_stop(word):
                at += 1
                tokens.append((f"{word}.", start, at))
            elif following in ("'", "’") and f"{word.lower()}'" in self._conventions.elisions:
                at += 1
                tokens += self._expand(run[start:at], start)
            else:
                tokens += [(word, start, at)] if self._is_plain(word) else self._split_word(word, start)
        return tokens

    def _takes_full_stop(self, word: str) -> bool:
        return (len(word) == 1 and word.isupper() and word != "I") or f"{word.lower()}." in self._abbreviations

    def _analyse(self, run: str) -> _Run:
        if len(run) > _LONGEST_RUN or self._is_plain(run):
            return (run,), (0,), (len(run),), ""
        forms, starts, ends = zip(*self._split_run(run), strict=True)
        last = next(itertools.filterfalse(_CLOSERS.__contains__, reversed(forms)), "")
        return forms, starts, ends, last if _ENDS_SENTENCE.issuperset(last) else ""

    def _sentences(self, text: str) -> Iterator[list[_Run]]:
        """A sentence ends at a blank line, or at final punctuation before a word that is not in lower case."""
        if not self._conventions.has_spaces:
            raise WordgrainError(
                "this model's script puts no spaces between words; split them yourself, and give them as words"
            )
        for paragraph in _BLANK_LINE.split(text):
            spelled = paragraph.split()
            runs, start = list(map(self._runs.__getitem__, spelled)), 0
            for at in itertools.compress(itertools.count(), map(_FINAL, runs)):
                end = at + 1
                while end < len(runs) and _CLOSERS.issuperset(spelled[end]):
                    end += 1
                if end < len(runs) and (_FINAL(runs[at]) == "." or not spelled[end][0].islower()):
                    yield runs[start:end]
                    start = end
            if runs:
                yield runs[start:]

    def forms(self, text: str) -> list[list[str]]:
        """Each sentence's words. Without their spans, this is several times faster."""
        return [list(itertools.chain.from_iterable(map(_FORMS, runs))) for runs in self._sentences(text)]

    def tokens(self, text: str) -> list[list[Token]]:
        starts = map(re.Match.start, _RUN.finditer(text))
        return [
            [
                Token(form, start + first, start + past)
                for run, start in zip(runs, starts, strict=False)
                for form, first, past in zip(*run[:3], strict=True)
            ]
            for runs in self._sentences(text)
        ]
