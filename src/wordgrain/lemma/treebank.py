"""Labelled sentences, from files or from Python's lists."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import as_iterable, refuse_table
from wordgrain.io.conllu import Sentence, read_sentences
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike, expand

Pairs: TypeAlias = Sequence[tuple[str, str | None]]
Treebank: TypeAlias = PathLike | Iterable[PathLike] | Iterable[Pairs]


def read_file(path: PathLike, options: InputOptions) -> list[Sentence]:
    sentences = [sentence for file in expand([path]) for sentence in read_sentences(file, options) if sentence.forms]
    if not _has_lemmas(sentences):
        raise WordgrainError(f"{path}: it has no lemmas; give a treebank whose lemma column is filled in")
    return sentences


def _has_lemmas(sentences: list[Sentence]) -> bool:
    return any(lemma not in (None, "_") for sentence in sentences for lemma in sentence.lemmas)


def _from_pairs(pairs: Any, number: int) -> Sentence:
    sentence = Sentence(number, "tsv")
    refuse_table(pairs, "pairs of a form and its lemma")
    for pair in pairs if isinstance(pairs, Iterable) else [pairs]:
        match pair:
            case (str(form), str() | None as lemma) if form:
                sentence.add_word(form, lemma or "")
            case _:
                raise WordgrainError(f"sentence {number}: {shown(pair)} is not a pair of a form and its lemma")
    try:
        "".join([*sentence.forms, *filter(None, sentence.lemmas)]).encode()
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


def pairs_of(sentences: Iterable[Sentence]) -> list[Pairs]:
    return [list(zip(sentence.forms, sentence.lemmas, strict=True)) for sentence in sentences]
