"""The lines of a file in any encoding, a block at a time."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.digests import reading_hashed
from wordgrain.io.kernels.lines import PADDING, count_newlines, find_line_ends
from wordgrain.io.options import MAX_RECORD_BYTES, InputOptions, Style, too_long
from wordgrain.io.packed import Packed
from wordgrain.io.paths import place
from wordgrain.io.reading import first_bytes

_BLOCK_BYTES = 1 << 20


def _style(start: bytes, encoding: str) -> Style:
    """A byte-order mark says in which order UTF-16 and UTF-32 have their bytes."""
    orders = [encoding + order for order in ("-le", "-be")] if encoding in ("utf-16", "utf-32") else [encoding]
    for exact in orders if encoding.startswith("utf") else ():
        if start.startswith(mark := "\ufeff".encode(exact)):
            return Style(exact, mark, "\r\n".encode(exact) in start)
    return Style(encoding, b"", "\r\n".encode(encoding) in start)


def _blocks(path: Path, options: InputOptions) -> Iterator[tuple[bytes, bytes]]:
    """Whole lines as UTF-8, in two parts: the second ends the line at which the first stopped."""
    with reading_hashed(path, options.digests) as stream:
        encoding = codecs.lookup(options.encoding).name.removesuffix("-sig")
        options.style = options.style or _style(first_bytes(stream), encoding)
        if encoding == "utf-8":
            source: Any = stream
            read = source.read if path.is_file() else source.read1  # Answer a pipe as its lines come.
            while data := read(_BLOCK_BYTES):
                yield data, b"" if data.endswith(b"\n") else stream.readline(MAX_RECORD_BYTES + 1)
            return
        text = io.TextIOWrapper(stream, options.encoding, "surrogateescape", "\n")
        try:
            while block := text.read(_BLOCK_BYTES):
                yield (
                    block.encode(errors="surrogatepass"),
                    text.readline(MAX_RECORD_BYTES + 1).encode(errors="surrogatepass"),
                )
        except UnicodeError:
            raise WordgrainError(f"{place(path)}: {_advice(options)}") from None
        finally:
            text.detach()


def _advice(options: InputOptions) -> str:
    advice = "save the file as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16"
    return f"the bytes are not {options.encoding.upper()}; {advice}"


def _split(*parts: bytes) -> Packed | None:
    """Cut bytes into lines, or return None if they are not UTF-8."""
    data = np.frombuffer(bytearray().join([*parts, bytes(PADDING)]), np.uint8)
    if (count := count_newlines(data)) < 0:
        return None
    bounds = np.zeros(count + 2, np.int64)
    find_line_ends(data, bounds[1:-1])
    bounds[-1] = len(data) - PADDING
    return Packed(data, bounds[:-1] if bounds[-1] == bounds[-2] else bounds)


def line_blocks(path: Path, options: InputOptions) -> Iterator[tuple[int, Packed]]:
    """Runs of lines with their line ends, each with the number of its first. A byte-order mark is not text."""
    number = 1
    for start, rest in _blocks(path, options):
        if len(rest) + len(start) - start.rfind(b"\n") - 1 > MAX_RECORD_BYTES:
            raise too_long(path, number + start.count(b"\n"), "line")
        if number == 1:
            start, rest = (start + rest).removeprefix(codecs.BOM_UTF8), b""
        block = _split(start, rest)
        for lines in map(_split, io.BytesIO(start + rest)) if block is None else [block]:
            if lines is None:
                options.bad_record(path, number, _advice(options))
            elif lines:
                yield number, lines
            number += 1 if lines is None else len(lines)


def rows_of(first: int, lines: Packed) -> Iterator[tuple[int, str]]:
    """For files of rows, whose lines may end in LF, CRLF or CR."""
    return enumerate(io.StringIO(lines.joined(), newline=""), first)


def numbered_lines(path: Path, options: InputOptions) -> Iterator[tuple[int, str]]:
    """The lines of a file of rows. Its blocks count only LF, so the lines that end in a lone CR are added."""
    extra = 0
    for first, lines in line_blocks(path, options):
        number = first + extra
        for number, line in rows_of(first + extra, lines):
            yield number, line
        extra = number + 1 - first - len(lines)
