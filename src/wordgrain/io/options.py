"""How input files are read: their formats, and the options that commands take for them."""

from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.paths import PathLike, extension, place
from wordgrain.progress import note

FORMATS = ("text", "jsonl", "csv", "tsv", "conllu", "parquet")
UNITS = ("line", "paragraph", "file")
_EXTENSIONS = {
    **dict.fromkeys(["", ".txt", ".text", ".md"], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conllu", ".conll"], "conllu"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
    ".parquet": "parquet",
}
MAX_RECORD_BYTES = 128 << 20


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
        except (LookupError, ValueError):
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

    def report_skipped(self) -> None:
        if self.skipped:
            note(f"skipped {self.skipped} bad record{'s' * (self.skipped > 1)}")


def too_long(path: Path, line: int, what: str) -> WordgrainError:
    """This stops a run even under --on-error skip: the record's end may never come."""
    return WordgrainError(
        f"{place(path, line)}: the {what} is past the limit of {MAX_RECORD_BYTES >> 20} MiB; split it"
    )


def format_by_extension(path: PathLike) -> str | None:
    return _EXTENSIONS.get(extension(path))


def refuse_workbook(path: Path) -> None:
    if extension(path) in (".xlsx", ".xls", ".ods"):
        raise WordgrainError(f"{path}: this is a spreadsheet; save it as CSV UTF-8")
