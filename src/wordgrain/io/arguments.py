"""The one rule for arguments: a path, a text, a list and a table are never taken for each other."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike

_ITEMS_TO_LOOK_AT = 100
_FILE_NAME = re.compile(r"\S{1,4000}\.[A-Za-z]\w{0,7}|(\.\.?|~)/\S+")


class Texts(NamedTuple):
    """Strings that are known to be texts, even if they spell the names of files."""

    strings: Iterable[str]


type Corpus = PathLike | Iterable[PathLike] | Texts


def refuse_table(items: Any, what: str) -> None:
    """Iterating over a mapping or a data frame would give its keys or the names of its columns."""
    if isinstance(items, Mapping) or hasattr(type(items), "columns") or hasattr(type(items), "column_names"):
        raise WordgrainError(f"a {type(items).__name__} is a table, not a list of {what}; pass one column of it")


def as_iterable(items: Any, what: str, advice: str) -> Iterable[Any]:
    """`advice` says what to do with a single one."""
    refuse_table(items, what)
    if isinstance(items, str | bytes | bytearray) or not isinstance(items, Iterable):
        raise WordgrainError(f"{shown(items)} is not a list of {what}; {advice}")
    return items.to_pylist() if hasattr(items, "to_pylist") else items  # Arrow's own items are no strings.


def as_list(items: Any, what: str, advice: str) -> list[Any]:
    """A list of our own: kernels read its items while other threads may change the caller's."""
    return items.copy() if type(items) is list else list(as_iterable(items, what, advice))


def _exists(name: str) -> bool:
    return name.strip("./") != "" and os.path.exists(name)  # noqa: PTH110 (Path.exists raises for a long text)


def _are_names(strings: list[str]) -> bool:
    """Whether strings name files. One that is mistyped must not make texts of them all."""
    on_disk = [_exists(string) or _exists(os.path.dirname(string)) for string in strings]  # noqa: PTH120
    look_named = [bool(_FILE_NAME.fullmatch(string)) for string in strings]
    if any(on_disk):
        return 2 * sum(map(max, on_disk, look_named, strict=True)) >= len(strings)
    # A long list of strings such as `example.org` is a corpus, and a short one is more likely a mistake.
    return all(look_named) and (len(strings) < _ITEMS_TO_LOOK_AT or all(map(format_by_extension, strings)))


def corpus_texts(corpus: Corpus, options: InputOptions) -> Iterator[str]:
    """The texts of a file or a folder, of a list of those, or of a list of texts. A `Path` is never a text."""
    from wordgrain.io.readers import read_texts

    if isinstance(corpus, Texts):
        yield from corpus.strings
        return
    if isinstance(corpus, str) and not os.path.exists(corpus):  # noqa: PTH110
        raise WordgrainError(f"{shown(corpus)}: no such file; give a path, or a list of texts")
    items = iter(
        [Path(corpus)] if isinstance(corpus, str | os.PathLike) else as_iterable(corpus, "texts", "give a list")
    )
    start = list(itertools.islice(items, _ITEMS_TO_LOOK_AT))
    strings = [item for item in start if isinstance(item, str)]
    are_names = bool(strings) and _are_names(strings)
    if options.field and not are_names and not any(isinstance(item, os.PathLike) for item in start):
        raise WordgrainError(f"a field is for files, and these are texts; pass the column {options.field} itself")
    if are_names:
        yield from read_texts([*start, *items], options)
        return
    for item in itertools.chain(start, items):
        yield from read_texts([item], options) if isinstance(item, os.PathLike) else [item]
