"""Finding morphs in a word list, with no knowledge of the language.

`walked` has a boundary because `walk` is a word too, and because taking `ed` off a word leaves a word far
more often than chance would have it.
"""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Mapping

_SHORTEST_STEM, _LONGEST_AFFIX = 3, 6
# A stem must be at least this common beside the word that it explains, or it is probably noise.
_STEM_SHARE = 0.05
# Stems of this length and more are all equally unlikely to be words by chance.
_LONG_STEM = 9
# Of the stems that turn out to be words, this share is put down to chance.
_BY_CHANCE = 0.5
_FEWEST_STEMS = 20
_SURE_ENOUGH = 0.7
# Each part of a compound must be common beside it, and occur this often: more, if it is short.
_PART_SHARE, _PART_COUNT, _SHORT_PART_COUNT = 0.5, 3, 30
_SHORTEST_COMPOUND = 7


class _Suffixes:
    """Learns which endings of words are suffixes. Given the words reversed, it finds prefixes."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self._counts = counts
        cases = Counter(
            (word[cut:], min(cut, _LONG_STEM), is_word) for word in counts for cut, is_word in self._cuts(word)
        )
        by_length = Counter[tuple[int, bool]]()
        for (_, length, is_word), number in cases.items():
            by_length[length, is_word] += number
        self._chances = {
            length: _BY_CHANCE * by_length[length, True] / max(by_length[length, True] + by_length[length, False], 1)
            for length in range(_LONG_STEM + 1)
        }
        stems, tried, expected = Counter[str](), Counter[str](), dict[str, float]()
        for (suffix, length, is_word), number in cases.items():
            stems[suffix] += number * is_word
            tried[suffix] += number
            expected[suffix] = expected.get(suffix, 0) + number * self._chances[length]
        # How often an ending is really a suffix, beyond chance.
        self._rates = {
            suffix: (number - expected[suffix]) / (tried[suffix] - expected[suffix] + _FEWEST_STEMS)
            for suffix, number in stems.items()
            if number >= max(_FEWEST_STEMS, expected[suffix])
        }

    def _cuts(self, word: str) -> Iterator[tuple[int, bool]]:
        """Each place where a suffix might start, and whether a word stands before it."""
        least = _STEM_SHARE * self._counts.get(word, 1)
        for cut in range(max(_SHORTEST_STEM, len(word) - _LONGEST_AFFIX), len(word)):
            yield cut, self._counts.get(word[:cut], 0) >= least

    def boundaries(self, word: str) -> Iterator[tuple[float, int]]:
        """The probability that a cut is a boundary, and the cut."""
        for cut, is_word in self._cuts(word):
            if is_word and (rate := self._rates.get(word[cut:])):
                yield rate / (rate + (1 - rate) * self._chances[min(cut, _LONG_STEM)]), cut


class MorphSplitter:
    def __init__(self, counts: Mapping[str, float]) -> None:
        """`counts` has the corpus's words in lower case."""
        self._counts = counts
        self._suffixes = _Suffixes(counts)
        self._prefixes = _Suffixes({word[::-1]: count for word, count in counts.items()})
        self.split = functools.cache(self._split)

    def _compounds(self, word: str) -> Iterator[tuple[float, int]]:
        """Just sure enough, so that any good affix goes first. The commonest parts win."""
        for cut in range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM + 1) if len(word) >= _SHORTEST_COMPOUND else ():
            if (left := self._counts.get(word[:cut])) and (right := self._counts.get(word[cut:])):
                least = _SHORT_PART_COUNT if min(cut, len(word) - cut) == _SHORTEST_STEM else _PART_COUNT
                if min(left, right) >= max(least, _PART_SHARE * self._counts.get(word, 1)):
                    yield _SURE_ENOUGH + math.log(left * right) / 1000, cut

    def _split(self, word: str) -> tuple[str, ...]:
        """Take the surest boundary, and go on with whatever is not an affix."""
        options = [(sureness, cut, True, False) for sureness, cut in self._suffixes.boundaries(word)]
        prefixes = ((sureness, len(word) - cut) for sureness, cut in self._prefixes.boundaries(word[::-1]))
        options += [(sureness, cut, False, True) for sureness, cut in prefixes if cut > 1]
        options += [(sureness, cut, True, True) for sureness, cut in self._compounds(word)]
        sureness, cut, splits_left, splits_right = max(options, default=(0.0, 0, False, False))
        if sureness < _SURE_ENOUGH:
            return (word,)
        left, right = word[:cut], word[cut:]
        return (self.split(left) if splits_left else (left,)) + (self.split(right) if splits_right else (right,))
