"""Files of text to files of tokens and back, a batch at a time."""

import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.lines import numbered_lines
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import extension
from wordgrain.io.readers import read_records
from wordgrain.io.records import Records
from wordgrain.io.writing import to_json, writing
from wordgrain.subword.batch import Batch
from wordgrain.subword.corpora.id_files import companions, is_id_file, read_ids, writing_ids
from wordgrain.subword.corpora.megatron import megatron_files, writing_megatron
from wordgrain.subword.model.decoding import Decoder, Decoding
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.tokenizer import Tokenizer

LISTED_FORMATS = ("pieces", "ids", "jsonl")
FLAT_FORMATS = ("bin", "npy", "megatron")  # These hold documents end to end, so they may need a token between.
_ID_LINE = re.compile(r"[0-9\s]*")
_BLANK = re.compile(r"\s")
_TOKENS_AT_ONCE = 1 << 18


@dataclass
class Tokenizing:
    """Files of text to one file of the format `kind`. `settings` are options of `encode_batch`."""

    tokenizer: Tokenizer
    kind: str
    eod: str | None
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        if self.eod is not None and self.tokenizer.token_to_id(self.eod) is None:
            raise WordgrainError(
                f"the vocabulary has no token {shown(self.eod)} to end documents with; name one, or use --no-eod"
            )

    def format_for(self, path: Path, options: InputOptions) -> str:
        return "bin" if self.kind == "megatron" else self.kind

    def files(self, output: Path) -> list[Path]:
        if self.kind == "megatron":
            return list(megatron_files(output))
        return [output, *companions(output)] if self.kind in FLAT_FORMATS else [output]

    def write(self, paths: Sequence[Path], output: Path | None, options: InputOptions) -> None:
        with self._writing(output) as append:
            for path in paths:
                for records, batch in self._encode(path, options):
                    append(records, batch)

    def _encode(self, path: Path, options: InputOptions) -> Iterator[tuple[Records, Any]]:
        """Give batches, or lists of counts. Seeded draws number each file's records from 0, whatever came before."""
        run, done = self.tokenizer.count_batch if self.kind == "count" else self.tokenizer.encode_batch, 0
        for records in read_records(path, options):
            try:
                batch = run(records.texts, first_index=done, **self.settings)
            except TextError:
                records = records.without(self._report_bad(records, options))
                batch = run(records.texts, first_index=done, **self.settings)
            yield records, batch
            done += len(batch)

    def _report_bad(self, records: Records, options: InputOptions) -> set[int]:
        """Find the records that cannot be encoded. Tries double in size while they succeed, for linear time."""
        bad, start, size = set(), 0, 1
        while start < len(records.texts):
            try:
                self.tokenizer.encode_batch(records.texts[start : start + size], **self.settings)
                start, size = start + size, 2 * size
            except TextError as error:
                if size == 1:  # A longer try may report a later record first.
                    options.bad_record(records.path, records.lines[start], error.reason)
                    bad.add(start)
                start, size = start + (size == 1), 1
        return bad

    @functools.cached_property
    def _lister(self) -> Decoder:
        return lister(self.tokenizer, self.kind)

    @contextmanager
    def _writing(self, path: Path | None) -> Iterator[Callable[[Records, Any], None]]:
        if self.kind in FLAT_FORMATS:
            assert path is not None
            eod = None if self.eod is None else self.tokenizer.token_to_id(self.eod)
            with (
                writing_megatron(path, self.tokenizer.vocab_size, eod)
                if self.kind == "megatron"
                else writing_ids(path, self.tokenizer, eod, is_npy=self.kind == "npy")
            ) as append:
                yield lambda _, batch: append(batch)
        elif self.kind == "parquet":
            from wordgrain.io.columns import list_column
            from wordgrain.io.parquet import writing_parquet

            with writing_parquet(path) as add:
                yield lambda records, batch: add(
                    records, {"ids": list_column(batch.ids, batch.starts, records.nulls())}
                )
        else:
            with writing(path) as stream:
                yield functools.partial(self._write_text, stream)

    def _write_text(self, stream: BinaryIO, records: Records, batch: Batch | list[int]) -> None:
        rows = list(map(str, batch)) if isinstance(batch, list) else self._lister.decode(batch.ids, batch.starts, False)
        text = (
            records.as_json({"ids": (f"[{ids}]" for ids in rows)}) if self.kind == "jsonl" else "\n".join([*rows, ""])
        )
        stream.write(text.encode(errors="backslashreplace"))
        stream.flush()


def _listing(kind: str, vocabulary: Vocabulary) -> Decoding:
    """Writing tokens with a separator between is decoding, so the decoder's kernel does it."""
    if kind == "pieces":  # Whitespace inside a piece would read as a separator.
        names = [_BLANK.sub(lambda blank: f"<0x{ord(blank[0]):02X}>", piece) for piece in vocabulary.pieces]
    else:
        names = list(map(str, range(len(vocabulary.tokens))))
    first_texts, separator = list(map(str.encode, names)), b", " if kind == "jsonl" else b" "
    return Decoding(texts=[separator + text for text in first_texts], first_texts=first_texts)


def lister(tokenizer: Tokenizer, kind: str) -> Decoder:
    """A decoder that writes tokens as the format `kind` lists them."""
    return tokenizer.vocabulary.decoder_for(f"listing {kind}", functools.partial(_listing, kind))


def _parse_row(line: str, is_json: bool) -> dict[str, Any] | None:
    try:
        if not is_json:
            return {"ids": list(map(int, line.split()))} if _ID_LINE.fullmatch(line) else None
        row = json.loads(line)
        return row if isinstance(row["ids"], list) and set(map(type, row["ids"])) <= {int} else None
    except ValueError, KeyError, TypeError, RecursionError:
        return None


def _id_rows(path: Path, kind: str | None, options: InputOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in numbered_lines(path, options):
        kind = kind or ("jsonl" if line.lstrip().startswith("{") else "ids")
        if kind == "jsonl" and line.isspace():
            continue
        if (row := _parse_row(line, kind == "jsonl")) is not None:
            yield number, row
        else:
            expected = "an object with a list of ids" if kind == "jsonl" else "a line of ids"
            options.bad_record(path, number, f"{shown(line.strip())} is not {expected}; tokenize with --format {kind}")


def _decode_rows(
    tokenizer: Tokenizer, path: Path, rows: list[tuple[int, dict[str, Any]]], options: InputOptions, skip: bool
) -> list[dict[str, Any]]:
    try:
        texts = tokenizer.decode_batch([row["ids"] for _, row in rows], skip_special_tokens=skip)
    except WordgrainError as error:
        if len(rows) > 1:
            return [done for row in rows for done in _decode_rows(tokenizer, path, [row], options, skip)]
        options.bad_record(path, rows[0][0], str(error))
        return []
    others = ({name: value for name, value in row.items() if name != "ids"} for _, row in rows)
    return [fields | {options.field or "text": text} for fields, text in zip(others, texts, strict=True)]


def decode_file(
    tokenizer: Tokenizer, path: Path, kind: str | None, options: InputOptions, documents: slice, skip: bool
) -> Iterator[list[dict[str, Any]]]:
    """Batches of records, each with its text in `options.field`, or in `text`, and any other fields that it had."""
    if kind in FLAT_FORMATS or (kind is None and is_id_file(path)):
        for batch in read_ids(path, tokenizer, documents):
            yield [{options.field or "text": text} for text in tokenizer.decode_batch(batch, skip_special_tokens=skip)]
        return
    if kind is None and extension(path) != ".ids" and format_by_extension(path) not in ("text", "jsonl"):
        raise WordgrainError(
            f"{path}: unknown extension {extension(path)}; name the format with --input-format ids|jsonl|bin"
        )
    rows, size = [], 0
    for row in itertools.islice(_id_rows(path, kind, options), documents.start, documents.stop):
        rows.append(row)
        size += len(row[1]["ids"]) + 8
        if size >= _TOKENS_AT_ONCE:
            yield _decode_rows(tokenizer, path, rows, options, skip)
            rows, size = [], 0
    yield _decode_rows(tokenizer, path, rows, options, skip)


def write_texts(stream: BinaryIO, batches: Iterable[list[dict[str, Any]]], field: str, *, as_json: bool) -> None:
    """Line ends belong to the text, so tokenized lines come back exactly. Other records get one between them."""
    is_open = has_added = False
    for records in batches:
        parts = []
        for record in records:
            text = to_json(record) + "\n" if as_json else record[field]
            parts.append(f"\n{text}" if is_open else text)
            has_added, is_open = has_added or is_open, not text.endswith("\n")
        stream.write("".join(parts).encode(errors="backslashreplace"))
    if is_open and (has_added or stream.isatty()):
        stream.write(b"\n")
