"""Records from and to Parquet files. It needs the arrow extra."""

import base64
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError, import_extra, shown
from wordgrain.io.columns import nulls_of, pa, texts_of
from wordgrain.io.digests import reading_hashed
from wordgrain.io.options import MAX_RECORD_BYTES, InputOptions, too_long
from wordgrain.io.paths import STANDARD_STREAM, place, uncompressed
from wordgrain.io.records import BATCH_CHARACTERS, Records
from wordgrain.io.writing import writing

pq = import_extra("pyarrow.parquet", "arrow")
_ROW_GROUP_BYTES = 32 << 20


def _for_json(value: Any) -> Any:
    """NaN and the infinities become null, bytes base 64, and dates and decimals their usual text."""
    if isinstance(value, dict):
        return {name: _for_json(own) for name, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value if isinstance(value, str | int | None) else str(value)


@dataclass
class ParquetRecords(Records):
    """The originals are Arrow's batch of rows, and the lines count its rows from 1."""

    column: str = "text"

    def fields(self) -> list[dict[str, Any]]:
        try:
            return _for_json(self.originals.to_pylist())
        except (OverflowError, ValueError) as error:
            raise WordgrainError(f"{place(self.path)}: a value has no form as text ({error}); write Parquet") from None

    def nulls(self) -> Any | None:
        return nulls_of(self.originals[self.column])

    def _originals_at(self, kept: list[int]) -> Any:
        return self.originals.take(pa.array(kept, pa.int64()))


def _batches(source: Any, name: str) -> Iterator[Any]:
    file = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
    if (names := file.schema_arrow.names).count(name) != 1:
        raise WordgrainError(f"there is not one column {name}; choose one of {shown(names)} with --field")
    yield pa.RecordBatch.from_pylist([], file.schema_arrow)  # Even a file with no rows has columns.
    for group in range(file.num_row_groups):
        facts = file.metadata.row_group(group)
        rows = facts.num_rows * BATCH_CHARACTERS // max(facts.total_byte_size, 1)
        yield from file.iter_batches(min(max(rows, 16), 16_384), [group], use_threads=False)


def read_parquet(path: Path, options: InputOptions) -> Iterator[Records]:
    name, row = options.field or "text", 1
    with reading_hashed(path, options.digests) as stream, ExitStack() as stack:
        if uncompressed(path) != path or path == STANDARD_STREAM or not stream.seekable():  # The index is at the end.
            shutil.copyfileobj(stream, spooled := stack.enter_context(tempfile.TemporaryFile()))
            stream = spooled
        try:
            for batch in _batches(stream, name):
                texts = texts_of(batch[name])
                if (is_long := texts.bounds[1:] - texts.bounds[:-1] > MAX_RECORD_BYTES).any():
                    raise too_long(path, row + int(is_long.argmax()), "text")
                yield ParquetRecords(path, "parquet", range(row, row + len(batch)), texts, batch, column=name)
                row += len(batch)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise WordgrainError(f"{place(path)}: not a whole Parquet file ({error}); get it again") from None
        except WordgrainError as error:
            raise error if str(error).startswith(place(path)) else WordgrainError(f"{place(path)}: {error}") from None


def _table(records: Records, added: dict[str, Any], schema: Any | None) -> Any:
    """The records' own fields and then the added columns, with the types that the file has so far."""
    if records.kind == "parquet":
        table = pa.Table.from_batches([records.originals])
    elif fields := records.fields():
        table = pa.Table.from_struct_array(pa.array(fields))
    else:
        table = pa.table(
            {name: pa.array([], pa.string()) for name in (records.table and records.table.header) or ["text"]}
        )
    records.refuse_replacing(table.schema.names, added, 0)
    table = table.replace_schema_metadata()  # What other libraries noted there would not cover the new columns.
    for name, column in added.items():
        table = table.append_column(name, column)
    if schema is None:
        return table
    widened = pa.concat_tables([schema.empty_table(), table], promote_options="permissive")
    if changed := [field.name for field in widened.schema if field not in schema]:
        raise pa.ArrowInvalid(f"the field {changed[0]} is new, or of a new type")
    return widened


class _Writer:
    """Gathers batches into row groups. The first group decides the columns."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.file: Any = None
        self._tables: list[Any] = []
        self._empty = pa.table({})

    def append(self, records: Records, added: dict[str, Any]) -> None:
        try:
            if not records.lines:
                self._empty = _table(records, added, None)
                return
            self._tables.append(_table(records, added, self.file and self.file.schema))
            self._tables = [pa.concat_tables(self._tables, promote_options="permissive")]
            if self._tables[0].nbytes > _ROW_GROUP_BYTES:
                self.flush()
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            where = place(records.path, records.lines[0] if records.lines else None)
            raise WordgrainError(f"{where}: the fields from here on fit no columns ({error}); write jsonl") from None

    def flush(self) -> None:
        self.file = self.file or pq.ParquetWriter(self._stream, [*self._tables, self._empty][0].schema)
        while self._tables:
            self.file.write_table(self._tables.pop())


@contextmanager
def writing_parquet(path: Path | None) -> Iterator[Callable[[Records, dict[str, Any]], None]]:
    """Give a function that appends records with new columns."""
    if path is None:
        raise WordgrainError("Parquet is not text; name a file with -o, or choose another --format")
    with writing(path) as stream:
        writer = _Writer(stream)
        try:
            yield writer.append
            writer.flush()
        except pa.ArrowException as error:
            raise WordgrainError(f"{path}: Parquet cannot hold these fields ({error}); write jsonl") from None
        finally:
            if writer.file is not None:
                writer.file.close()
