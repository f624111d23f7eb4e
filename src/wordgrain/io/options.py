"""How input files are read: their formats, and the options that commands take for them."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.extensions import format_by_extension, refuse_workbook
from wordgrain.io.paths import extension, place
from wordgrain.progress import note

FORMATS = ("text", "jsonl", "csv", "tsv", "conllu", "parquet")
UNITS = ("line", "paragraph", "file")
MAX_RECORD_BYTES = 128 << 20


class Style(NamedTuple):
    """How a text file was saved."""

    encoding: str = "utf-8"
    mark: bytes = b""  # its byte-order mark
    has_crlf: bool = False


@dataclass
class InputOptions:
    """The options for reading, and what has been learned from the files that were read with them."""

    format: str | None = None
    field: str | None = None
    unit: str | None = None  # None is a line too, but lets the lemmatizer follow a sentence across wrapped lines.
    encoding: str = "utf-8"
    skip_errors: bool = False
    skipped: int = 0
    style: Style | None = None  # of the first file
    digests: dict[str, str] | None = None  # If it is given, it gets the SHA-256 of each file's uncompressed content.

    def __post_init__(self) -> None:
        choose(self.unit or "line", UNITS, "unit")
        try:
            "".encode(self.encoding)
        except LookupError, ValueError:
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

    @property
    def csv_mark(self) -> bytes:
        """Excel reads a table as UTF-8 only after a byte-order mark, so a table that we write keeps its input's."""
        return codecs.BOM_UTF8 if self.style and self.style.mark else b""

    def bad_record(self, path: Path, line: int, reason: str) -> None:
        """Stop, or log the record so that the caller can go on without it."""
        if not self.skip_errors:
            raise WordgrainError(f"{place(path, line)}: {reason}")
        self.skipped += 1
        note(f"skipped {place(path, line)}: {reason}")

    def report_skipped(self) -> None:
        if self.skipped:
            note(f"skipped {self.skipped} bad record{'s' * (self.skipped > 1)}")


def too_long(path: Path, line: int, what: str) -> WordgrainError:
    """This stops a run even under --on-error skip: the record's end may never come."""
    return WordgrainError(
        f"{place(path, line)}: the {what} is past the limit of {MAX_RECORD_BYTES >> 20} MiB; split it"
    )
