"""The one way out: to standard output, a descriptor or a file. It delivers every byte, or fails."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wordgrain.errors import WordgrainError
from wordgrain.io.drafts import check_replaceable, drafting, naming_failures
from wordgrain.io.ledger import will_write
from wordgrain.io.paths import COMPRESSIONS, STANDARD_STREAM, PathLike, descriptor_of

to_json = json.JSONEncoder(ensure_ascii=False).encode


def is_stream(path: Path) -> bool:
    """Whether an output is written where it is, and not replaced: a descriptor, a device or a pipe."""
    return path == STANDARD_STREAM or descriptor_of(path) is not None or (path.exists() and not path.is_file())


def check_writable(path: Path | None) -> None:
    """Fail before a long job whose result could not be kept."""
    if path is None or path == STANDARD_STREAM:
        return
    with naming_failures(path):
        check_replaceable(path)
        existing = next(folder for folder in path.absolute().parents if folder.exists())
        if path.is_dir() or not (is_stream(path) or (existing.is_dir() and os.access(existing, os.W_OK))):
            raise WordgrainError(f"{path}: cannot write a file there; choose another place")


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    if sys.stdout is None:
        raise WordgrainError("standard output is closed; name a file with -o")
    sys.stdout.flush()
    # Under PYTHONUNBUFFERED the stream is raw, and one write may take only a part of the bytes.
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        with os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with naming_failures(path):
        will_write(path)
        if (descriptor := descriptor_of(path)) is not None:  # Opening it anew would erase a file that it appends to.
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                yield stream
        elif is_stream(path):
            with path.open("wb") as stream:
                yield stream
        else:
            with drafting(path) as draft, draft.open("wb") as stream:
                yield stream


@contextmanager
def writing(path: PathLike | None) -> Iterator[BinaryIO]:
    """Write to standard output (None or `-`), or to a file that appears only once it is complete.

    The extension chooses the compression. An older file stays as it was unless the block succeeds.
    """
    path = Path(STANDARD_STREAM if path is None else path)
    compression: Any = COMPRESSIONS.get(path.suffix.lower())
    with _standard_output() if path == STANDARD_STREAM else _opened(path) as stream:
        if compression is None:
            yield stream
        else:
            from xopen import xopen

            with xopen(stream, "wb", threads=0, format=compression) as compressed:
                yield compressed


def print_text(text: str) -> None:
    """Write to standard output. A file's name that is not UTF-8 gets escapes."""
    write_bytes(STANDARD_STREAM, text.encode(errors="backslashreplace"))


def write_bytes(path: PathLike, data: bytes) -> None:
    with writing(path) as stream:
        stream.write(data)


def json_bytes(value: object, *, indent: int | None = None) -> bytes:
    """A value as a JSON file in UTF-8. A lone surrogate is written as JSON's escape for it."""
    return (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode(errors="backslashreplace")


def write_json(path: PathLike, value: object, *, indent: int | None = None) -> None:
    write_bytes(path, json_bytes(value, indent=indent))
