"""More training text, as people type it: in lower case, in capitals, in Title Case, and in phrases of a few words."""

import random
from collections.abc import Callable, Mapping, Sequence

from wordgrain.lemma.fast.labels import Sentence

_RECASE_EVERY = 20
_PHRASE_CHANCE = 0.1  # that a longer word ends a phrase
_PHRASE_LENGTHS = 1, 1, 1, 2, 2, 3, 4
_LONGEST_MINOR_WORD = 3


def capitalized(word: str) -> str:
    return word[:1].upper() + word[1:] if len(word[:1].upper()) == 1 else word


def recased(sentences: Sequence[Sentence], lower_cases: Mapping[str, str], chance: random.Random) -> list[Sentence]:
    to_small = str.maketrans(dict(lower_cases))
    to_capital = str.maketrans({small: capital for capital, small in lower_cases.items()})

    def each(change: Callable[[str], str], sentence: Sentence) -> Sentence:
        return [(change(token[0]), *token[1:]) for token in sentence]

    def small(sentence: Sentence) -> Sentence:
        """Nothing in a lower-cased word shows that its lemma has a capital, so there the lemma is left open."""
        left_open = [one if one[1] and one[1] == one[1].lower() else (one[0], None, *one[2:]) for one in sentence]
        return each(lambda form: form.translate(to_small).lower(), left_open)

    def capitals(sentence: Sentence) -> Sentence:
        return each(lambda form: form.translate(to_capital).upper(), sentence)

    def title(sentence: Sentence) -> Sentence:
        shortest = chance.choice((0, _LONGEST_MINOR_WORD))
        return each(
            lambda form: capitalized(form[0].translate(to_capital) + form[1:]) if len(form) > shortest else form,
            sentence,
        )

    more = [*map(small, sentences[3::_RECASE_EVERY]), *map(title, sentences[5::_RECASE_EVERY])]
    more += map(capitals, sentences[7::_RECASE_EVERY])
    for sentence in sentences:
        for past, (form, *_) in enumerate(sentence, 1):
            if len(form) > _LONGEST_MINOR_WORD and form.isalpha() and chance.random() < _PHRASE_CHANCE:
                phrase = sentence[max(past - chance.choice(_PHRASE_LENGTHS), 0) : past]
                more.append(chance.choice((list, list, list, small, title, title, capitals))(phrase))
    return more
