"""Building all that a later run could look for in the cache."""

import os
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import wordgrain
from wordgrain import Lemmatizer, Tokenizer, cache
from wordgrain.errors import WordgrainError
from wordgrain.io.sources import BUNDLED
from wordgrain.jit.dialect import Entry
from wordgrain.lemma.catalogue import bundled, installed
from wordgrain.progress import progress
from wordgrain.subword.corpora.streaming import LISTED_FORMATS, lister
from wordgrain.subword.loading import load_several


def _entries() -> Iterator[Entry[..., Any]]:
    for package in (
        "io.kernels",
        "subword.kernels",
        "lemma.lexicon.kernels",
        "lemma.text.kernels",
        "lemma.fast.kernels",
    ):
        folder = import_module(f"{wordgrain.__name__}.{package}")
        for module in pkgutil.iter_modules(folder.__path__, f"{folder.__name__}."):
            yield from (value for value in vars(import_module(module.name)).values() if isinstance(value, Entry))


def _prepare_vocabulary(tokenizer: Tokenizer) -> None:
    for method in tokenizer.methods:
        tokenizer.with_method(method).warm_up()
    tokenizer.decode([])
    for kind in LISTED_FORMATS:
        lister(tokenizer, kind)


def prepare_all(models: list[str], vocabularies: list[str], patterns: list[str], *, is_portable: bool) -> None:
    """The bundled and the installed ones are always included."""
    try:
        cache.folder().mkdir(parents=True, exist_ok=True)
        is_writable = os.access(cache.folder(), os.W_OK)
    except OSError:
        is_writable = False
    if not is_writable:
        raise WordgrainError(f"{cache.folder()}: cannot write there; set WORDGRAIN_HOME to a folder that you can write")
    entries = list(dict.fromkeys(_entries()))
    with progress("Compiling") as report:
        for done, entry in enumerate(entries, 1):
            entry.prepare(is_portable=is_portable)
            report(done / len(entries))
    for name in [*bundled(), *installed(), *models]:
        Lemmatizer.load(name)
    for folder in (BUNDLED / "vocabularies").iterdir():
        _prepare_vocabulary(Tokenizer.load(folder.name))
    for tokenizer in load_several({name: name for name in vocabularies}, patterns, None).values():
        _prepare_vocabulary(tokenizer)
