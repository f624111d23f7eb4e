"""Labelled sentences, from files or from Python's lists."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import as_iterable, refuse_table
from wordgrain.io.conllu import Sentence, read_sentences
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, expand
from wordgrain.lemma.tags import IMPLIED, NUMBERS, from_unimorph, tag_number

type Pairs = Sequence[tuple[str, str | None]]
# A form, its lemma, a bit for each part of speech that it may have, and its features. None is for what is not known.
type Labelled = tuple[str, str | None, int, str | None]
type Treebank = PathLike | Iterable[PathLike] | Iterable[Sequence[tuple[str | None, ...]]]
_FEATURES = re.compile(r"[^\s|=]+=[^\s|]+(\|[^\s|=]+=[^\s|]+)*")


def read_file(path: PathLike, options: InputOptions) -> list[Sentence]:
    sentences = [sentence for file in expand([path]) for sentence in read_sentences(file, options) if sentence.forms]
    if not _has_lemmas(sentences):
        raise WordgrainError(f"{path}: it has no lemmas; give a treebank whose lemma column is filled in")
    return sentences


def _has_lemmas(sentences: list[Sentence]) -> bool:
    return any(lemma not in (None, "_") for sentence in sentences for lemma in sentence.lemmas)


def _given_tags(upos: Any = None, features: Any = None) -> tuple[str, str]:
    """As the columns of CoNLL-U. A question mark stands for features that are not known."""
    tag_number(None if upos == "_" else upos)
    if features not in (None, "", "_") and not (isinstance(features, str) and _FEATURES.fullmatch(features)):
        raise WordgrainError(f"{shown(features)} is not a word's features; write them like Case=Nom|Number=Plur")
    return upos or "_", "?" if features is None else features or "_"


def _from_pairs(pairs: Any, number: int) -> Sentence:
    sentence = Sentence(number, "tsv")
    refuse_table(pairs, "pairs of a form and its lemma")
    for pair in pairs if isinstance(pairs, Iterable) else [pairs]:
        match pair:
            case (str(form), str() | None as lemma, *tags) if form and len(tags) <= 2:
                sentence.add_word(form, lemma or "")
                sentence.given_tags.append(_given_tags(*tags))
            case _:
                raise WordgrainError(f"sentence {number}: {shown(pair)} is not a pair of a form and its lemma")
    try:
        "".join(
            [*sentence.forms, *filter(None, sentence.lemmas), *(features for _, features in sentence.given_tags)]
        ).encode()
    except UnicodeEncodeError:
        raise WordgrainError(f"sentence {number}: it has a lone surrogate; decode it with its right encoding") from None
    return sentence


def read_treebank(treebank: Treebank, options: InputOptions) -> list[Sentence]:
    sentences = []
    items: Iterable[Any] = (
        [treebank]
        if isinstance(treebank, str | os.PathLike)
        else as_iterable(treebank, "sentences", "give a path or a list")
    )
    for number, item in enumerate(items):
        sentences += read_file(item, options) if isinstance(item, str | os.PathLike) else [_from_pairs(item, number)]
    if not _has_lemmas(sentences):
        raise WordgrainError("the sentences have no lemmas; give lists of (form, lemma) pairs")
    return sentences


def read_tags(upos: str, features: str) -> tuple[int, str | None]:
    """The last two fields of `Labelled`. Where UPOS is missing, the column of features may have UniMorph's tags."""
    if upos in NUMBERS:
        return 1 << NUMBERS[upos], "" if features == "_" else features if _FEATURES.fullmatch(features) else None
    implied = sum(1 << tag for tag in from_unimorph(features))
    return implied and implied | IMPLIED, None


def labelled_of(sentences: Iterable[Sentence]) -> list[list[Labelled]]:
    @functools.cache  # Equal words then share their memory.
    def word(form: str, lemma: str | None, tags: tuple[str, str]) -> Labelled:
        return form, lemma, *read_tags(*tags)

    return [list(map(word, sentence.forms, sentence.lemmas, sentence.tags(), strict=True)) for sentence in sentences]


def pairs_of(sentences: Iterable[Sentence]) -> list[Pairs]:
    return [list(zip(sentence.forms, sentence.lemmas, strict=True)) for sentence in sentences]
