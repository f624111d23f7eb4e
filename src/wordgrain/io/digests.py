"""Short names for settings and for the content of files."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wordgrain.io.reading import reading


def fingerprint(value: object) -> str:
    """A short name for anything that JSON can hold, to recognise work that was done before."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class _Hashing(io.RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.digest = stream, hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self.digest.update(data)
        return len(data)


@contextmanager
def reading_hashed(path: Path, digests: dict[str, str] | None) -> Iterator[BinaryIO]:
    """Open a file to read to its end. If there are `digests`, add the hash of what was read to them."""
    with reading(path) as stream:
        if digests is None:
            yield stream
        else:
            yield io.BufferedReader(hashing := _Hashing(stream))
            digests[str(path)] = hashing.digest.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
