"""Training examples from the lexicon, which has the persons, moods and cases that a treebank lacks.

A sampled form takes the place of a word that has the same tag in the lexicon, or else the most similar one. Tags
on whose lemmas the lexicon and the treebank disagree are left out: there the treebank's conventions hold.
"""

import functools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from wordgrain.lemma.fast.kernels.state import SAMPLED
from wordgrain.lemma.fast.labels import HIDDEN, Sentence, Token
from wordgrain.lemma.fast.model import Pair
from wordgrain.lemma.fast.recasing import capitalized
from wordgrain.lemma.lexicon.kernels.state import TAG_PARTS, TAG_UPOS
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon, Reading
from wordgrain.lemma.tags import ADJ, NO_TAG, NOUN, VERB

_SAMPLED_TAGS = NOUN, VERB, ADJ, NO_TAG
_MOST_DISAGREEMENT = 0.08
# How much likelier a reading is with each level of its lemma's frequency.
_GROWTH = 2.5
_WELL_KNOWN = 5
_REACH = 2  # words of context on each side
_MOST_HOSTS, _MOST_STAND_INS = 500, 1000
# The shares of the examples that stand alone, and that open a sentence.
_ALONE, _OPENING = 0.15, 0.15
# The share that is described as if the lexicon lacked it. These teach what to do with its gaps.
_HIDDEN = 0.4

Choice = tuple[str, Reading]  # a form, and one of its readings


class Sampler:
    def __init__(
        self, lexicon: CompiledLexicon, sentences: Sequence[Sentence], fold: Mapping[int, int], chance: random.Random
    ) -> None:
        self._lexicon, self._sentences, self._chance = lexicon, sentences, chance
        self._counts: Counter[tuple[str, int]] = Counter()
        self._tags_of: defaultdict[str, Counter[int]] = defaultdict(Counter)  # by lemma
        self._agreed, self._disagreed = Counter[int](), Counter[int]()
        tokens = Counter(token for sentence in sentences for token in sentence if token[1])
        forms = [token[0].translate(fold) for token in tokens]
        shown: dict[Token, list[int]] = {}
        for token, form, readings in zip(tokens, forms, lexicon.readings_of(forms), strict=True):
            self._counts[form, token[4]] += tokens[token]
            self._tags_of[str(token[1]).translate(fold)][token[4]] += tokens[token]
            shown[token] = self._compare(str(token[1]).translate(fold), token[4], readings)
        self._hosts: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for number in chance.sample(range(len(sentences)), len(sentences)):
            for position, token in enumerate(sentences[number]):
                for tag in shown.get(token, ()):
                    if len(self._hosts[tag]) < _MOST_HOSTS:
                        self._hosts[tag].append((number, position))
        self._tags = lexicon.tags[:, [TAG_UPOS, TAG_PARTS]].tolist()
        self._commonest_tags: defaultdict[int, list[int]] = defaultdict(list)  # by part of speech
        for tag, _ in (self._agreed + self._disagreed).most_common(_MOST_STAND_INS):
            self._commonest_tags[self._tags[tag][0]].append(tag)
        self._stand_in = functools.cache(self._find_stand_in)

    def _compare(self, lemma: str, upos: int, readings: list[Reading]) -> list[int]:
        """The lexicon's tags that a word of the treebank bears out."""
        own = [one for one in readings if one.lemma == lemma and (one.upos == upos or NO_TAG in (one.upos, upos))]
        (self._agreed if own else self._disagreed).update(one.tag for one in own or readings)
        return [one.tag for one in own]

    def _find_stand_in(self, tag: int) -> int | None:
        """The most similar tag that the treebank has, unless the two disagree on it."""
        upos, parts = self._tags[tag]
        met = [tag] if tag in self._agreed or tag in self._disagreed else self._commonest_tags[upos]
        nearest = min(met, key=lambda other: (self._tags[other][1] ^ parts).bit_count(), default=None)
        if nearest is None or self._disagreed[nearest] > _MOST_DISAGREEMENT * self._agreed[nearest]:
            return None
        return nearest

    def _share(self, reading: Reading) -> float:
        """How often the treebank has a reading's lemma with its part of speech."""
        tags = self._tags_of.get(reading.lemma)
        return (tags[reading.upos] + tags[NO_TAG] + 0.5) / (tags.total() + 0.5) if tags else 1.0

    def choose(self, count: int) -> list[Choice]:
        """About this many forms at most, each with one of its readings, in random order."""
        forms = self._lexicon.sample(count, self._chance.getrandbits(60))
        readings = self._lexicon.readings_of(forms)
        levels = iter(self._lexicon.lemma_levels([one.lemma for own in readings for one in own]).tolist())
        chosen = []
        for form, own in zip(forms, readings, strict=True):
            [reading] = self._chance.choices(own, [_GROWTH ** next(levels) * self._share(one) for one in own])
            is_new = self._counts[form, reading.upos] + self._counts[form, NO_TAG] < _WELL_KNOWN
            if is_new and reading.upos in _SAMPLED_TAGS and reading.lemma and self._stand_in(reading.tag) is not None:
                chosen.append((form, reading))
        self._chance.shuffle(chosen)
        return chosen

    def phrases(self, chosen: Sequence[Choice]) -> Iterator[tuple[int, Sentence]]:
        """Each form among unlabelled words of a sentence, with that sentence's number."""
        for form, reading in chosen:
            number, position = self._chance.choice(self._hosts[self._stand_in(reading.tag) or 0])
            sentence, draw = self._sentences[number], self._chance.random()
            context: Sentence = [
                (one[0], None, 0, None, NO_TAG) for one in sentence[max(position - _REACH, 0) : position + _REACH + 1]
            ]
            at, (host, *_, tag) = min(position, _REACH), sentence[position]
            is_opening = _ALONE <= draw < _ALONE + _OPENING
            token = (
                capitalized(form) if reading.is_capital or is_opening or host[0].isupper() else form,
                capitalized(reading.lemma) if reading.is_capital else reading.lemma,
                (0 if tag == NO_TAG else 1 << tag) | HIDDEN * (self._chance.random() < _HIDDEN),
                None,
                tag,
            )
            before, after = (
                context[:at] if draw >= _ALONE + _OPENING else [],
                context[at + 1 :] if draw >= _ALONE else [],
            )
            yield number, [*before, token, *after]


def as_pairs(chosen: Sequence[Choice]) -> dict[Pair, int]:
    return {(form, reading.lemma, SAMPLED): 1 for form, reading in chosen}
