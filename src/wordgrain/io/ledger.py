"""The one check that a command never writes what it also reads.

Every input and output passes through here, and is known by its device and inode. So it does not matter whether a
path, a link, a folder or a descriptor names it, nor which of the two comes first.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from wordgrain.errors import WordgrainError

type _Identity = tuple[int, int]


class _Use(NamedTuple):
    name: str
    handle: int | os.PathLike[str]

    def identity(self) -> _Identity | None:
        """None for anything but a regular file: nothing is lost by reading and writing one terminal."""
        with suppress(OSError, ValueError):
            if stat.S_ISREG((status := os.stat(self.handle)).st_mode):  # noqa: PTH116 (it may be a descriptor)
                return status.st_dev, status.st_ino
        return None


@dataclass
class _Ledger:
    inputs: dict[_Identity, _Use] = field(default_factory=dict)
    outputs: dict[_Identity, _Use] = field(default_factory=dict)
    streams: set[_Identity] = field(default_factory=set)
    updated: _Identity | None = None

    def enter(self, use: _Use, is_output: bool) -> None:
        if (identity := use.identity()) is None or identity == self.updated:
            return
        (self.outputs if is_output else self.inputs)[identity] = use
        # A file that has been replaced since has another inode, and its old one may have gone to a new file.
        read, written = self.inputs.get(identity), self.outputs.get(identity)
        if read and written and read.identity() == written.identity():
            role = "an input" if read.name == written.name else f"an input, as {read.name}"
            raise WordgrainError(f"{written.name}: it is also {role}, which would be lost; write elsewhere")


_ACTIVE: list[_Ledger] = []


def _standard(name: str, stream: object) -> Iterator[_Use]:
    with suppress(AttributeError, OSError, ValueError):  # It may be closed, or be no file at all.
        yield _Use(name, stream.fileno())  # type: ignore[attr-defined]


@contextmanager
def guarding() -> Iterator[None]:
    """Keep the ledger while a command runs. A program may well save over what it has loaded, so it has none."""
    _ACTIVE.append(ledger := _Ledger())
    try:
        for use in [*_standard("standard error", sys.stderr), *_standard("standard output", sys.stdout)]:
            ledger.enter(use, is_output=True)
        yield
    finally:
        _ACTIVE.pop()


def will_read(path: os.PathLike[str]) -> None:
    for ledger in _ACTIVE:
        for use in _standard("standard input", sys.stdin) if str(path) == "-" else [_Use(str(path), path)]:
            ledger.enter(use, is_output=False)


def will_write(path: os.PathLike[str]) -> None:
    for ledger in _ACTIVE if str(path) != "-" else ():
        ledger.enter(_Use(str(path), path), is_output=True)


def will_update(path: os.PathLike[str]) -> None:
    """Let one file be both, because its new content has all of the old."""
    for ledger in _ACTIVE:
        ledger.updated = _Use(str(path), path).identity()


def will_consume(path: os.PathLike[str], name: str) -> None:
    """Refuse to open standard input or a pipe a second time, when it would seem to be empty."""
    for ledger in _ACTIVE:
        status = None if str(path) == "-" else os.stat(path)  # noqa: PTH116
        if status is None or stat.S_ISFIFO(status.st_mode):
            identity = (status.st_dev, status.st_ino) if status else _standard_input_identity()
            if identity in ledger.streams:
                raise WordgrainError(f"{name}: it is used as two inputs, but can be read only once; save it to a file")
            ledger.streams.add(identity)


def _standard_input_identity() -> _Identity:
    statuses = (os.fstat(use.handle) for use in _standard("", sys.stdin) if isinstance(use.handle, int))
    return next(((status.st_dev, status.st_ino) for status in statuses), (0, 0))
