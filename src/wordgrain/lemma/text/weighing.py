"""Learning the weights of the splitter's decisions, from the `# text` lines of a treebank."""

import base64
import itertools
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordgrain.io.conllu import Sentence
from wordgrain.jit.memory import F64, I32
from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.text.kernels import state
from wordgrain.lemma.text.kernels.deciding import NEVER, WEIGHT_BITS
from wordgrain.lemma.text.learning import blocks_of, marks_contractions
from wordgrain.lemma.text.rules import make_rules
from wordgrain.lemma.text.splitting import Splitter
from wordgrain.lemma.text.texts import texts_from

_FEWEST_SENTENCES, _MOST_SENTENCES, _IN_A_PARAGRAPH = 100, 20_000, 10
# A block of a treebank may have so many sentences with what is plainly the end of one inside them.
_MOST_UNCUT, _INNER_STOP = 6, re.compile(r"\b(\w{5,}) ?\. (\w)")
_ROUNDS, _RATE, _PENALTY = 60, 0.5, 0.3
_SHORTENED_CHANCE, _SHORTEST_FULL_WORD, _SHORTENED_LENGTHS = 0.3, 5, (2, 3, 4, 4)
_VOWELS = frozenset("aeiouyàáâäåèéêëìíîïòóôöùúûüýãõąęěůаеёиоуыэюяйьъ")


class Written(NamedTuple):
    text: str
    tokens: list[tuple[int, bool]]  # where each starts, and whether it is a contraction; none if that is not marked
    titles: list[tuple[int, int]]  # the spans of nouns that stand before a name or a number


def _as_written(sentence: Sentence, has_ranges: bool) -> Written:
    text, at, tokens, titles = sentence.text, 0, [], []
    tags = [upos for upos, _ in sentence.tags()] + ["_"]
    for form, first, past in sentence.tokens():
        if (start := text.find(form, at)) >= 0:
            at = start + len(form)
            tokens.append((start, past - first > 1))
            is_noun = tags[first] in ("NOUN", "PROPN") and tags[first - 1] != "PROPN" and form.isalpha()
            if (
                is_noun
                and len(form) >= _SHORTEST_FULL_WORD
                and tags[past] in ("PROPN", "NUM")
                and text[at:].startswith(" ")
            ):
                titles.append((start, at))
    return Written(text, tokens * has_ranges, titles)


def written_sentences(sentences: Sequence[Sentence]) -> list[Written]:
    """Without stretches whose units are not sentences, such as whole tweets."""
    blocks = blocks_of([sentence for sentence in sentences if sentence.stated_text])
    chosen = blocks[:: sum(map(len, blocks)) // _MOST_SENTENCES + 1]
    sound = (block for block in chosen if sum(_has_plain_stop(one.text) for one in block) <= _MOST_UNCUT)
    return [one for block in sound for one in map(_as_written, block, itertools.repeat(marks_contractions(block)))]


def _has_plain_stop(text: str) -> bool:
    return any(word.islower() and following.isupper() for word, following in _INNER_STOP.findall(text))


def _shortened(sentence: Written, chance: random.Random) -> Written:
    """With `Capt.` for `Captain`. Treebanks have too few abbreviations to show what a new one looks like."""
    text = sentence.text
    for start, end in reversed(sentence.titles):
        short = text[start : start + chance.choice(_SHORTENED_LENGTHS)]
        if short[-1].lower() not in _VOWELS and chance.random() < _SHORTENED_CHANCE:
            text = f"{text[:start]}{short}.{text[end:]}"
    return Written(text, [], [])


def _cases(
    sentences: Sequence[Written], conventions: Conventions, knowledge: state.Knowledge
) -> tuple[I32, np.ndarray]:
    """The decisions that the splitter meets in these sentences, and the right answer to each."""
    encoded = [sentence.text.encode() + b" " for sentence in sentences]
    starts = np.cumsum([0, *map(len, encoded)])
    are_whole = {
        start + len(sentence.text[:at].encode()): not is_contraction
        for sentence, start in zip(sentences, starts.tolist(), strict=False)
        for at, is_contraction in (sentence.tokens if conventions.ambiguous else ())
    }
    paragraphs = (encoded[at : at + _IN_A_PARAGRAPH] for at in range(0, len(encoded), _IN_A_PARAGRAPH))
    splitter = Splitter(knowledge, make_rules(conventions, (), knowledge.characters))
    splitter.struct.cases = np.zeros(state.CASE_SIZE * (int(starts[-1]) // 8 + 1), np.int32)
    for _ in splitter.passages(texts_from([b"".join(paragraph).decode() for paragraph in paragraphs])):
        pass
    cases = splitter.struct.cases.reshape(-1, state.CASE_SIZE)[: splitter.struct.case_count]
    cases = cases[np.unique(cases[:, state.CASE_START], return_index=True)[1]]  # The end of a passage is read twice.
    cases = cases[cases[:, state.CASE_PRIOR] > NEVER]
    cases = cases[cases[:, state.CASE_IS_STOP].astype(bool) | np.isin(cases[:, state.CASE_START], list(are_whole))]
    after, up_to = (np.searchsorted(starts, cases[:, at], "right") for at in (state.CASE_START, state.CASE_NEXT))
    stays = [are_whole.get(start, False) for start in cases[:, state.CASE_START].tolist()]
    return cases, np.where(cases[:, state.CASE_IS_STOP], up_to > after, stays)


def _all_cases(
    sentences: Sequence[Written], conventions: Conventions, knowledge: state.Knowledge, chance: random.Random
) -> Iterator[tuple[I32, np.ndarray]]:
    """As they are; and with more abbreviations, of which none is known."""
    yield _cases(sentences, conventions, knowledge)
    shortened = [_shortened(sentence, chance) for sentence in sentences]
    yield _cases(shortened, replace(conventions, abbreviations=[], ambiguous=[]), knowledge)


def _fit(cases: I32, answers: np.ndarray) -> F64:
    """Logistic regression, by Adagrad on all cases at once."""
    features, size = cases[:, : state.FEATURES].astype(np.intp), 1 << WEIGHT_BITS
    weights, squares = np.zeros(size), np.full(size, 1e-8)
    for _ in range(_ROUNDS):
        odds = cases[:, state.CASE_PRIOR] + weights[features].sum(axis=1)
        errors = (1 + np.tanh(odds / 2)) / 2 - answers
        slope = np.bincount(features.ravel(), np.repeat(errors, state.FEATURES), size) + _PENALTY * weights
        squares += slope**2
        weights -= _RATE * slope / np.sqrt(squares)
    return weights


def learn_weights(sentences: Sequence[Written], conventions: Conventions, knowledge: state.Knowledge, seed: int) -> str:
    """The value of `Conventions.weights`. It is empty if there is too little text."""
    if len(sentences) < _FEWEST_SENTENCES or not conventions.has_spaces:
        return ""
    cases, answers = zip(*_all_cases(sentences, conventions, knowledge, random.Random(seed)), strict=True)
    steps = np.round(_fit(np.concatenate(cases), np.concatenate(answers)) * state.STEPS_PER_UNIT)
    return base64.b64encode(steps.clip(-127, 127).astype(np.int8).tobytes()).decode()
