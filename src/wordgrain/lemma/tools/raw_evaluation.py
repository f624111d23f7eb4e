"""Scoring a system that has cut the text itself, as the CoNLL 2018 shared task defines it.

Tokens and sentences are right if they have the gold's span. Words are paired by their spans too, except around
contractions, where those of both sides are paired by the longest common subsequence of their forms.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.conllu import Sentence
from wordgrain.io.paths import place
from wordgrain.io.unicode import composed
from wordgrain.lemma.found import find_words
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.reading import Depth
from wordgrain.lemma.schemes.alignment import common_prefix_length
from wordgrain.lemma.text.texts import texts_from
from wordgrain.lemma.tools.sentences import sentences_of


class _Word(NamedTuple):
    """Its span is its token's, and counts the characters of the text that are no spaces."""

    start: int
    end: int
    is_contracted: bool
    form: str
    lemma: str | None
    upos: str


class _Side:
    """The gold, or the system's output."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences: set[tuple[int, int]] = set()
        self.tokens: set[tuple[int, int]] = set()
        self.words: list[_Word] = []
        written, end = [], 0
        for sentence in sentences:
            first_start, tags = end, sentence.tags()
            for token, first, past in sentence.tokens():
                written.append(composed("".join(token.split())))
                start, end = end, end + len(written[-1])
                self.tokens.add((start, end))
                for at in range(first, past):
                    lemma = sentence.lemmas[at] and composed(str(sentence.lemmas[at]))
                    self.words.append(
                        _Word(start, end, past - first > 1, sentence.forms[at].lower(), lemma, tags[at][0])
                    )
            self.sentences |= {(first_start, end)} if sentence.forms else set()
        self.text = "".join(written)


def _common_subsequence(gold: list[_Word], system: list[_Word]) -> Iterator[tuple[_Word, _Word]]:
    lengths = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for left, right in itertools.product(reversed(range(len(gold))), reversed(range(len(system)))):
        paired = (1 + lengths[left + 1][right + 1]) * (gold[left].form == system[right].form)
        lengths[left][right] = max(paired, lengths[left + 1][right], lengths[left][right + 1])
    left = right = 0
    while left < len(gold) and right < len(system):
        if gold[left].form == system[right].form:
            yield gold[left], system[right]
            left, right = left + 1, right + 1
        elif lengths[left][right] == lengths[left + 1][right]:
            left += 1
        else:
            right += 1


def _stretch(sides: tuple[list[_Word], list[_Word]], at: list[int]) -> tuple[list[_Word], list[_Word]]:
    """Take from both sides the words that a chain of overlapping contractions covers. `at` moves past them."""
    own = 0 if sides[0][at[0]].is_contracted else 1
    opener, other = sides[own][at[own]], sides[1 - own][at[1 - own]]
    at[1 - own] += not other.is_contracted and other.start < opener.start
    firsts, end = at.copy(), opener.end
    while True:
        heads = [(words[at[side]], side) for side, words in enumerate(sides) if at[side] < len(words)]
        if not any(word.start < end if word.is_contracted else word.end <= end for word, _ in heads):
            return sides[0][firsts[0] : at[0]], sides[1][firsts[1] : at[1]]
        word, side = min(heads, key=lambda head: head[0].start)
        end, at[side] = max(end, word.end * word.is_contracted), at[side] + 1


def _paired(gold: list[_Word], system: list[_Word]) -> Iterator[tuple[_Word, _Word]]:
    at = [0, 0]
    while at[0] < len(gold) and at[1] < len(system):
        left, right = gold[at[0]], system[at[1]]
        if left.is_contracted or right.is_contracted:
            yield from _common_subsequence(*_stretch((gold, system), at))
        elif left[:2] == right[:2]:
            yield left, right
            at = [at[0] + 1, at[1] + 1]
        else:
            at[left.start > right.start] += 1


def raw_scores(path: Path, gold: Sequence[Sentence], system: Sequence[Sentence]) -> dict[str, float | None]:
    """The F1 of tokens, sentences and words, and of words with their lemmas and with their parts of speech."""
    own, other = _Side(gold), _Side(system)
    if own.text != other.text:
        at = common_prefix_length(own.text, other.text)
        texts = f"{shown(own.text[at : at + 20])} where the system has {shown(other.text[at : at + 20])}"
        raise WordgrainError(f"{place(path)}: its words spell {texts}; both must be of the same text")
    pairs, words = list(_paired(own.words, other.words)), len(own.words) + len(other.words)
    has_tags = all(any(word.upos != "_" for word in side.words) for side in (own, other))
    return {
        "token_f1": 2 * len(own.tokens & other.tokens) / (len(own.tokens) + len(other.tokens)),
        "sentence_f1": 2 * len(own.sentences & other.sentences) / (len(own.sentences) + len(other.sentences)),
        "word_f1": 2 * len(pairs) / words,
        "lemma_f1": 2 * sum(left.lemma in (None, "_", right.lemma) for left, right in pairs) / words,
        "upos_f1": 2 * sum(left.upos == right.upos for left, right in pairs) / words if has_tags else None,
    }


def running_text(path: Path, gold: Sequence[Sentence]) -> str:
    """The `# text` lines with a space between them, or a blank line where a paragraph or a document starts."""
    parts = []
    for sentence in gold:
        if not (text := sentence.stated_text):
            raise WordgrainError(f"{place(path, sentence.line)}: the sentence has no # text line; leave --raw out")
        parts += ["\n\n" if any(line.startswith(("# newpar", "# newdoc")) for line in sentence.lines) else " ", text]
    return "".join(parts)


def cut_and_analyze(lemmatizer: Lemmatizer, texts: Sequence[str]) -> list[Sentence]:
    return [cut.sentence for cut in sentences_of(find_words(lemmatizer._readers, texts_from(texts), Depth.TAGS))]
