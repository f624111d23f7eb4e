"""Writing files and standard output."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wordgrain.errors import WordgrainError
from wordgrain.io.drafts import drafting
from wordgrain.io.paths import COMPRESSIONS, STANDARD_STREAM, PathLike

to_json = json.JSONEncoder(ensure_ascii=False).encode


def refuse_overwriting(output: Path | None, inputs: Iterable[PathLike | None]) -> None:
    """An input may be a folder, standard input, or a name that is no file."""
    if output is None or not (output.is_file() or output.is_dir()):
        return
    for path in filter(None, inputs):
        try:
            status = os.fstat(sys.stdin.fileno()) if Path(path) == STANDARD_STREAM else Path(path).stat()
        except (OSError, ValueError):
            continue
        if os.path.samestat(status, output.stat()):
            raise WordgrainError(f"{output}: it is also an input, which would be lost; write elsewhere")


def check_writable(path: Path) -> None:
    """Fail before a long job whose result could not be kept."""
    existing = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not existing.is_dir() or not os.access(existing, os.W_OK):
        raise WordgrainError(f"{path}: cannot write a file there; choose another place")


@contextmanager
def writing(path: PathLike | None) -> Iterator[BinaryIO]:
    """Write to standard output (None or `-`), or to a file that appears only once it is complete.

    The extension chooses the compression. An older file stays as it was unless the block succeeds.
    """
    if path is None or Path(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    compression: Any = COMPRESSIONS.get(Path(path).suffix.lower())
    with drafting(Path(path)) as draft, draft.open("wb") as raw:
        if compression is None:
            yield raw
        else:
            from xopen import xopen

            with xopen(raw, "wb", threads=0, format=compression) as stream:
                yield stream


def write_bytes(path: PathLike, data: bytes) -> None:
    with writing(path) as stream:
        stream.write(data)


def json_bytes(value: object, *, indent: int | None = None) -> bytes:
    """A value as a JSON file in UTF-8. A lone surrogate is written as JSON's escape for it."""
    return (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode(errors="backslashreplace")


def write_json(path: PathLike, value: object, *, indent: int | None = None) -> None:
    write_bytes(path, json_bytes(value, indent=indent))
