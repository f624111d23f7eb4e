"""What a path names, and what its extensions say."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from wordgrain.errors import WordgrainError

PathLike: TypeAlias = str | os.PathLike[str]
STANDARD_STREAM = Path("-")
COMPRESSIONS = {".gz": "gz", ".xz": "xz", ".zst": "zst", ".bz2": "bz2"}


def place(path: PathLike, line: int | None = None) -> str:
    """Name a file, and perhaps a line of it, for a message."""
    name = "standard input" if Path(path) == STANDARD_STREAM else str(path)
    return name if line is None else f"{name}, line {line}"


def is_private(path: Path) -> bool:
    """Whether other users may be unable to read a file, so that what is made from it must be kept from them."""
    return not (path.is_file() and path.stat().st_mode & stat.S_IROTH)


def uncompressed(path: PathLike) -> Path:
    """The path without its compression suffix: `a.tsv.xz` gives `a.tsv`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def extension(path: PathLike) -> str:
    """The lower-cased extension that decides a file's format: `a.TSV.xz` gives `.tsv`."""
    return uncompressed(path).suffix.lower()


def expand(paths: Iterable[PathLike] | None) -> list[Path]:
    """A folder means its files, hidden ones aside; no path at all means standard input."""
    files = []
    for path in map(Path, paths or [STANDARD_STREAM]):
        if path.is_dir():
            inside = (file for file in path.rglob("*") if file.is_file())
            visible = [file for file in inside if not any(part[0] == "." for part in file.relative_to(path).parts)]
            if not visible:
                raise WordgrainError(f"{path}: the folder has no files")
            files += sorted(visible)
        elif path == STANDARD_STREAM or path.exists():
            files.append(path)
        else:
            raise WordgrainError(f"{path}: no such file; check the path")
    return files
