"""Reading files that may be compressed, and writing files whole or not at all."""

import glob
import hashlib
import itertools
import json
import lzma
import os
import re
import secrets
import shutil
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import platformdirs
from xopen import xopen

from wordgrain.errors import WordgrainError

PathLike: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = Path("-")
MAX_FILE_MIB = 256
_COMPRESSIONS = {".gz": "gz", ".xz": "xz", ".zst": "zst", ".bz2": "bz2"}
to_json = json.JSONEncoder(ensure_ascii=False).encode
_DRAFTS: set[Path] = set()
_DAMAGE = (EOFError, lzma.LZMAError, zlib.error)
# Optional decompressors, whose error classes share no base and cannot all be imported.
_DAMAGE_NAMES = {"ZstdError", "IsalError", "BadGzipFile"}


def home() -> Path:
    """The folder for compiled kernels, downloads and installed models."""
    return Path(os.environ.get("WORDGRAIN_HOME") or platformdirs.user_cache_dir("wordgrain"))


def place(path: PathLike, line: int | None = None) -> str:
    """Name a file, and perhaps a line of it, for a message."""
    name = "standard input" if Path(path) == STANDARD_STREAM else str(path)
    return name if line is None else f"{name}, line {line}"


def uncompressed(path: PathLike) -> Path:
    """The path without its compression suffix: `a.tsv.xz` gives `a.tsv`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


def extension(path: PathLike) -> str:
    """The lower-cased extension that decides a file's format: `a.TSV.xz` gives `.tsv`."""
    return uncompressed(path).suffix.lower()


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`, and turn any failure to read it into a clear error."""
    try:
        opened: Any = nullcontext(sys.stdin.buffer)
        if Path(path) != STANDARD_STREAM:
            # xopen looks at a file's first bytes, which would consume those of a named pipe.
            opened = xopen(path, "rb", threads=0) if Path(path).is_file() else Path(path).open("rb")  # noqa: SIM115
        with opened as stream:
            yield stream
    except FileNotFoundError as error:
        raise WordgrainError(f"{path}: no such file; check the path") from error
    except Exception as error:
        if isinstance(error, _DAMAGE) or type(error).__name__ in _DAMAGE_NAMES:
            raise WordgrainError(f"{path}: the compressed data is damaged ({error}); get it again") from error
        if isinstance(error, OSError):
            raise WordgrainError(f"{place(path)}: cannot read it: {error.strerror or error}") from error
        raise


def read_bytes(path: PathLike) -> bytes:
    """A whole file, such as a vocabulary."""
    with reading(path) as stream:
        blocks = list(itertools.islice(iter(lambda: stream.read(1 << 20), b""), MAX_FILE_MIB + 1))
    if len(blocks) > MAX_FILE_MIB:
        raise WordgrainError(f"{path}: it is past the limit of {MAX_FILE_MIB} MiB; is it the right file?")
    return b"".join(blocks)


def parse_json(data: bytes | str, where: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise WordgrainError(f"{where}: not valid JSON ({error}); is it cut short or mistyped?") from error


def text_lines(data: bytes, where: PathLike) -> list[str]:
    """The lines of a small file of rows, without line ends and trailing blank lines."""
    try:
        return re.split(r"\r?\n", data.decode("utf-8-sig").rstrip("\r\n"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WordgrainError(f"{place(where, line)}: the bytes are not UTF-8; save the file as UTF-8") from None


def fingerprint(value: object) -> str:
    """A short name for anything that JSON can hold, to recognise work that was done before."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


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
    compression: Any = _COMPRESSIONS.get(Path(path).suffix.lower())
    with drafting(Path(path)) as draft, draft.open("wb") as raw:
        if compression is None:
            yield raw
        else:
            with xopen(raw, "wb", threads=0, format=compression) as stream:
                yield stream


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WordgrainError(f"{path}: cannot write it: {error.strerror or error}") from error


def _draft_name(path: Path) -> str:
    return f".{path.name[:100]}.{secrets.token_hex(4)}.part"


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _DRAFTS.discard(draft)


def discard_drafts_of(path: Path) -> None:
    """Those that a killed process has left."""
    for draft in path.parent.glob(f".{glob.escape(path.name[:100])}.????????.part"):
        _discard(draft)


def discard_drafts() -> None:
    """For a process that must end before its blocks can."""
    for draft in list(_DRAFTS):
        _discard(draft)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block succeeds."""
    with _naming_failures(path):
        if path.exists() and not path.is_file():  # A device or a pipe must not be renamed over.
            yield path
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(_draft_name(path))
        try:
            _DRAFTS.add(draft)
            draft.touch(exist_ok=False)
            if path.exists():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield draft
            draft.replace(path)
        finally:
            _discard(draft)


@contextmanager
def drafting_folder(folder: Path, markers: Sequence[str], outdated: Sequence[str] = ()) -> Iterator[Path]:
    """A hidden folder for files that belong together. Once all are written they move into `folder`.

    The `markers` say that a set is whole: older ones go first, as do `outdated` files, and the new ones come last.
    """
    draft = folder / _draft_name(Path("folder"))
    try:
        with _naming_failures(folder):
            _DRAFTS.add(draft)
            draft.mkdir(parents=True)
            yield draft
            last = [name for name in markers if (draft / name).exists()]
            for name in [*last, *outdated]:
                (folder / name).unlink(missing_ok=True)
            for name in [*(file.name for file in draft.iterdir() if file.name not in last), *last]:
                (draft / name).replace(folder / name)
    finally:
        _discard(draft)


def write_bytes(path: PathLike, data: bytes) -> None:
    with writing(path) as stream:
        stream.write(data)


def write_json(path: PathLike, value: object, *, indent: int | None = None) -> None:
    """A lone surrogate is written as JSON's escape for it."""
    write_bytes(path, (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode(errors="backslashreplace"))
