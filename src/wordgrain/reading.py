"""Which files to read, in which format, and their lines."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.files import STANDARD_STREAM, PathLike, extension, place, reading
from wordgrain.progress import note

FORMATS = ("text", "jsonl", "csv", "tsv", "conllu")
UNITS = ("line", "paragraph", "file")
_EXTENSIONS = {
    **dict.fromkeys(["", ".txt", ".text", ".md"], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conllu", ".conll"], "conllu"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
}
_BLOCK_CHARACTERS = 1 << 20
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass
class InputOptions:
    format: str | None = None
    field: str | None = None
    unit: str = "line"
    encoding: str = "utf-8"
    skip_errors: bool = False
    skipped: int = 0

    def __post_init__(self) -> None:
        choose(self.unit, UNITS, "unit")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise WordgrainError(f"unknown encoding {shown(self.encoding)}; try cp1252 or utf-16") from None

    def format_of(self, path: Path) -> str:
        if self.format is not None:
            return choose(self.format, FORMATS, "input format")
        refuse_workbook(path)
        if (known := format_by_extension(path)) is None:
            raise WordgrainError(
                f"{path}: unknown extension {extension(path)}; name the format with --input-format {'|'.join(FORMATS)}"
            )
        return known

    def bad_record(self, path: Path, line: int, reason: str) -> None:
        """Stop, or log the record so that the caller can go on without it."""
        if not self.skip_errors:
            raise WordgrainError(f"{place(path, line)}: {reason}")
        self.skipped += 1
        note(f"skipped {place(path, line)}: {reason}")


def format_by_extension(path: PathLike) -> str | None:
    return _EXTENSIONS.get(extension(path))


def refuse_workbook(path: Path) -> None:
    if extension(path) in (".xlsx", ".xls", ".ods"):
        raise WordgrainError(f"{path}: this is a spreadsheet; save it as CSV UTF-8")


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


def line_blocks(path: Path, options: InputOptions, *, newline: str = "\n") -> Iterator[tuple[int, list[str]]]:
    """Runs of lines with their line ends, each with the number of its first. A byte-order mark is not text."""
    encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
    advice = (
        f"the bytes are not {options.encoding.upper()}; save the file as UTF-8, or name its encoding with --encoding"
    )
    number = 1
    with reading(path) as stream:
        text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline)
        size = 1 if path == STANDARD_STREAM and sys.stdin.isatty() else _BLOCK_CHARACTERS
        try:
            while lines := text.readlines(size):
                start = 0
                for index in _undecodable(lines):
                    yield number + start, lines[start:index]
                    options.bad_record(path, number + index, advice)
                    start = index + 1
                yield number + start, lines[start:]
                number += len(lines)
        except UnicodeError:
            raise WordgrainError(f"{place(path)}: {advice}") from None
        finally:
            text.detach()


def _undecodable(lines: list[str]) -> list[int]:
    try:
        for line in lines:
            if not line.isascii():
                line.encode()
    except UnicodeEncodeError:
        return [index for index, line in enumerate(lines) if _ESCAPED_BYTE.search(line)]
    return []


def numbered_lines(path: Path, options: InputOptions) -> Iterator[tuple[int, str]]:
    """For files of rows, whose lines may end in LF, CRLF or CR."""
    for number, lines in line_blocks(path, options, newline=""):
        yield from enumerate(lines, number)
