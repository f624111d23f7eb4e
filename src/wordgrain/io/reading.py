"""Reading files, which may be compressed, and standard input."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from wordgrain.errors import WordgrainError
from wordgrain.io.ledger import will_consume, will_read
from wordgrain.io.paths import COMPRESSIONS, STANDARD_STREAM, PathLike, place

MAX_FILE_MIB = 256
# How each kind of compressed data starts. The start of bzip2 could be text, so its first block's mark counts too.
_MARKS = {"gz": rb"\x1f\x8b", "xz": rb"\xfd7zXZ", "zst": rb"\x28\xb5\x2f\xfd", "bz2": rb"BZh[1-9]1AY&SY"}
# The decompressors' error classes share no base, and some of them are optional. zlib's is named `error`.
_DAMAGE_NAMES = {"ZstdError", "IsalError", "BadGzipFile", "LZMAError", "error"}


@contextmanager
def _naming_failures(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise WordgrainError(f"{path}: no such file; check the path") from error
    except Exception as error:
        if isinstance(error, EOFError) or type(error).__name__ in _DAMAGE_NAMES:
            raise WordgrainError(f"{place(path)}: the compressed data is damaged ({error}); get it again") from error
        if isinstance(error, OSError):
            raise WordgrainError(f"{place(path)}: cannot read it: {error.strerror or error}") from error
        raise


def _opened(path: PathLike) -> AbstractContextManager[Any]:
    will_read(Path(path))
    will_consume(Path(path), place(path))
    if Path(path) != STANDARD_STREAM:
        return Path(path).open("rb")
    if sys.stdin is None:
        raise WordgrainError("standard input is closed; name a file")
    return nullcontext(sys.stdin.buffer)


def first_bytes(stream: Any) -> bytes:
    """The start of a stream, which stays to be read."""
    return stream.peek(1) if hasattr(stream, "peek") else b""


def _decompressing(stream: Any, path: PathLike) -> AbstractContextManager[Any]:
    """The first bytes decide, as they do for xopen. Failing those, the extension does."""
    start = first_bytes(stream)
    named = COMPRESSIONS.get(Path(path).suffix.lower())
    compression: Any = next((name for name, mark in _MARKS.items() if re.match(mark, start)), named)
    if compression is None:
        return nullcontext(stream)
    from xopen import xopen

    return xopen(stream, "rb", threads=0, format=compression)


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`, and turn any failure to read it into a clear error."""
    with _naming_failures(path), _opened(path) as stored, _decompressing(stored, path) as stream:
        yield stream


def _whole(stream: BinaryIO, path: PathLike) -> bytes:
    data = stream.read((MAX_FILE_MIB << 20) + 1)
    if len(data) > MAX_FILE_MIB << 20:
        raise WordgrainError(f"{path}: it is past the limit of {MAX_FILE_MIB} MiB; is it the right file?")
    return data


def read_stored(path: PathLike) -> bytes:
    """A whole file, still compressed if it is. That is enough to look it up in the cache."""
    with _naming_failures(path), _opened(path) as stream:
        return _whole(stream, path)


def decompressed(stored: bytes, path: PathLike) -> bytes:
    with _naming_failures(path), _decompressing(io.BufferedReader(io.BytesIO(stored)), path) as stream:
        return _whole(stream, path)


def read_bytes(path: PathLike) -> bytes:
    """A whole file, such as a vocabulary."""
    return decompressed(read_stored(path), path)


def parse_json(data: bytes | str, where: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise WordgrainError(f"{where}: not valid JSON ({error}); is it cut short or mistyped?") from error


def text_lines(data: bytes, where: PathLike) -> list[str]:
    """The lines of a small file of rows, without line ends and trailing blank lines."""
    try:
        return re.split(r"\r?\n" if b"\n" in data else r"\r", data.decode("utf-8-sig").rstrip("\r\n"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WordgrainError(f"{place(where, line)}: the bytes are not UTF-8; save the file as UTF-8") from None
