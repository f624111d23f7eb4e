"""Lemmatized text as a treebank's sentences, and those as CoNLL-U."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordgrain.io.conllu import Sentence
from wordgrain.io.unicode import composed
from wordgrain.lemma.found import Found
from wordgrain.lemma.text.kernels.state import CONTINUES_TOKEN, IS_BROKEN_OFF

_LINE_BREAK = re.compile(r"[-‐\xad]?\s+")
_NO_TAGS = "_", "_"


class Cut(NamedTuple):
    """A sentence of the record `row`. `is_glued` says of each word whether no space follows it."""

    row: int
    sentence: Sentence
    is_glued: list[bool]


def _contractions(found: Found) -> Iterator[tuple[str, int, int]]:
    continues = np.r_[found.marks & CONTINUES_TOKEN != 0, False].astype(np.int8)
    steps = np.diff(continues)
    for first, last in zip(np.flatnonzero(steps > 0).tolist(), np.flatnonzero(steps < 0).tolist(), strict=True):
        yield _LINE_BREAK.sub("", found.texts.decoded(found.starts[first], found.ends[last])), first, last + 1


def sentences_of(found: Found) -> list[Cut]:
    bounds, rows = found.sentence_bounds(), found.row_numbers()
    touches = np.r_[(found.ends[:-1] >= found.starts[1:]) & (rows[:-1] == rows[1:]), False][: len(rows)]
    glued = (touches | (found.marks & IS_BROKEN_OFF != 0)).tolist()
    written = {pair: (pair[0] or "_", pair[1] or "_") for pair in set(found.tags)}
    tags, cuts = list(map(written.__getitem__, found.tags)), []
    for start, end in itertools.pairwise(bounds):
        sentence = Sentence(0, "words", forms=found.forms[start:end], given_tags=tags[start:end])
        sentence.lemmas += found.lemmas[start:end]
        cuts.append(Cut(int(rows[start]), sentence, glued[start:end]))
    numbers = found.sentence_numbers()
    for text, first, past in _contractions(found):
        start = bounds[numbers[first]]
        cuts[numbers[first]].sentence.contractions.append((text, first - start, past - start))
    return cuts


def _in_nfc(text: str) -> str:
    """UD requires NFC. A word that is too long to be one stays as it is, since composing it may take quadratic time."""
    if text.isascii():
        return text
    return " ".join("\t".join(map(composed, part.split("\t"))) for part in text.split(" "))


def as_conllu(cut: Cut, number: int) -> str:
    """A sentence with this `sent_id`, and the blank line after it."""
    _, sentence, is_glued = cut
    tags, rows, text = sentence.given_tags or [_NO_TAGS] * len(sentence.forms), [], []
    for written, first, past in sentence.tokens():
        misc = "SpaceAfter=No" if is_glued[past - 1] else "_"
        text.append(written if is_glued[past - 1] else f"{written} ")
        if past - first > 1:
            rows.append(f"{first + 1}-{past}\t{written}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n")
            misc = "_"
        for at in range(first, past):
            upos, features = tags[at]
            rows.append(
                f"{at + 1}\t{sentence.forms[at]}\t{sentence.lemmas[at]}\t{upos}\t_\t{features}\t_\t_\t_\t{misc}\n"
            )
    return _in_nfc(f"# sent_id = {number}\n# text = {''.join(text).rstrip(' ')}\n{''.join(rows)}\n")
