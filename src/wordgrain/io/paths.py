"""What a path names, and what its extensions say."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from wordgrain.errors import WordgrainError
from wordgrain.io.ledger import will_read

type PathLike = str | os.PathLike[str]
STANDARD_STREAM = Path("-")
_MOST_LINKS = 40
COMPRESSIONS = {".gz": "gz", ".xz": "xz", ".zst": "zst", ".bz2": "bz2"}


def place(path: PathLike, line: int | None = None) -> str:
    """Name a file, and perhaps a line of it, for a message."""
    name = "standard input" if Path(path) == STANDARD_STREAM else str(path)
    return name if line is None else f"{name}, line {line}"


def is_private(path: Path) -> bool:
    """Whether other users may be unable to read a file, so that what is made from it must be kept from them."""
    is_readable = path.is_file() and path.stat().st_mode & stat.S_IROTH
    return not (is_readable and all(folder.stat().st_mode & stat.S_IXOTH for folder in real_path(path).parents))


def uncompressed(path: PathLike) -> Path:
    """The path without its compression suffix: `a.tsv.xz` gives `a.tsv`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def extension(path: PathLike) -> str:
    """The lower-cased extension that decides a file's format: `a.TSV.xz` gives `.tsv`."""
    return uncompressed(path).suffix.lower()


def real_path(path: Path) -> Path:
    """The path with all links followed. Unlike `Path.resolve`, it leaves a loop of them to whoever opens it."""
    return Path(os.path.realpath(path))


def descriptor_of(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, if it does."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _files_in(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed. `above` has the real paths of the folders that lead here."""
    if (real := folder.resolve()) in above:
        raise WordgrainError(f"{folder}: the link leads back to a folder that holds it; remove it")
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise WordgrainError(f"{folder}: cannot read the folder: {error.strerror}") from error
    for path in paths:
        yield from _files_in(path, above | {real}) if path.is_dir() else [_existing(path)]


def _existing(path: Path) -> Path:
    if path != STANDARD_STREAM and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
        is_link = os.path.lexists(path)
        problem = "the link leads nowhere; mend or remove it" if is_link else "no such file; check the path"
        raise WordgrainError(f"{path}: {problem}")
    return path


def is_folder(path: Path) -> bool:
    """`-` is a standard stream even where a folder has that name."""
    return path != STANDARD_STREAM and os.path.isdir(path)  # noqa: PTH112


def list_files(paths: Iterable[PathLike]) -> list[Path]:
    """A folder means its files, hidden ones aside."""
    files = []
    for path in map(Path, paths):
        if not (own := list(_files_in(path, frozenset())) if is_folder(path) else [_existing(path)]):
            raise WordgrainError(f"{path}: the folder has no files")
        files += own
    return files


def expand(paths: Iterable[PathLike] | None) -> list[Path]:
    """The files that a job will read. No path at all means standard input."""
    files = list_files(paths or [STANDARD_STREAM])
    for file in files:
        will_read(file)
    return files
