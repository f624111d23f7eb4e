"""The `bin` format: flat ids that `numpy.memmap` reads, where each document starts, and a description.

The format `npy` is the same, but its file of ids starts with NumPy's header.
"""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.paths import extension, uncompressed
from wordgrain.io.reading import parse_json, read_bytes
from wordgrain.io.writing import is_stream, writing
from wordgrain.jit.memory import I64
from wordgrain.subword.batch import Batch
from wordgrain.subword.tokenizer import Tokenizer

FORMAT, VERSION = "wordgrain-ids", 1
_TYPES = {"uint16": "<u2", "uint32": "<u4"}
_TOKENS_AT_ONCE = 1 << 20


def companions(path: Path) -> tuple[Path, Path]:
    return path.with_name(f"{path.name}.idx"), path.with_name(f"{path.name}.json")


def _refuse_foreign_companions(path: Path) -> None:
    """The user names only the file of ids, so files with its companions' names must be ours to be replaced."""
    description, ours = companions(path)[1], list[str]()
    names = [file.name for file in companions(path)]
    with suppress(OSError, ValueError, AttributeError):
        ours = names if json.loads(description.read_bytes()).get("format") == FORMAT else []
    refuse_foreign_files(path.parent, names if description.exists() else [], ours)


def refuse_unmappable(path: Path, kind: str) -> None:
    if uncompressed(path) != path or is_stream(path):
        raise WordgrainError(f"{path}: the {kind} format needs a plain file, which numpy.memmap can read")


def flat_documents(batch: Batch, dtype: str, eod: int | None) -> tuple[np.ndarray, I64]:
    """The ids with `eod` after each document, and where each document then ends."""
    flat, ends = batch.ids.astype(dtype, copy=False), batch.starts[1:]
    return (flat, ends) if eod is None else (np.insert(flat, ends, eod), ends + np.arange(1, len(ends) + 1))


def _npy_header(dtype: str, count: int) -> bytes:
    """NumPy leaves room for the count to grow, so the header has one size for all."""
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": (count,)}
    )
    return header.getvalue()


@contextmanager
def writing_ids(
    path: Path, tokenizer: Tokenizer, eod: int | None, *, is_npy: bool
) -> Iterator[Callable[[Batch], None]]:
    """Give a function that appends documents. The three files appear at the end, the description last."""
    refuse_unmappable(path, "npy" if is_npy else "bin")
    kind = "uint16" if tokenizer.vocab_size <= 1 << 16 else "uint32"
    counts = {"documents": 0, "tokens": 0}
    index_path, description_path = companions(path)
    _refuse_foreign_companions(path)
    with writing(description_path) as description, writing(index_path) as index, writing(path) as ids:

        def append(batch: Batch) -> None:
            flat, ends = flat_documents(batch, _TYPES[kind], eod)
            ids.write(flat.data)
            index.write((ends + counts["tokens"]).astype("<i8").data)
            counts.update(documents=counts["documents"] + len(ends), tokens=counts["tokens"] + len(flat))

        index.write(bytes(8))
        header_size = ids.write(_npy_header(_TYPES[kind], 0)) if is_npy else 0
        yield append
        if is_npy:
            ids.seek(0)
            ids.write(_npy_header(_TYPES[kind], counts["tokens"]))
        facts = {"format": FORMAT, "version": VERSION, "dtype": kind, **counts, "eod": eod, "method": tokenizer.method}
        facts |= {"vocab_size": tokenizer.vocab_size, "vocabulary_sha256": tokenizer.vocabulary_hash}
        facts |= {"header_bytes": header_size} if is_npy else {}
        description.write(json.dumps(facts, indent=2).encode() + b"\n")
        for stream in (ids, index, description):  # A full disk must show before any older file is replaced.
            stream.flush()


def is_id_file(path: Path) -> bool:
    return extension(path) in (".bin", ".npy") or companions(path)[0].exists()


def _mapped(path: Path, dtype: str, count: int, offset: int = 0) -> np.ndarray:
    if not path.is_file() or path.stat().st_size != offset + count * np.dtype(dtype).itemsize:
        raise WordgrainError(f"{path}: missing, or not the size that its description gives; tokenize again")
    return np.memmap(path, dtype, "r", offset) if count else np.empty(0, dtype)


def read_ids(path: Path, tokenizer: Tokenizer, documents: slice = slice(None)) -> Iterator[Batch]:
    """A range of documents, without their end-of-document tokens."""
    index_path, description_path = companions(path)
    if not description_path.exists() and path.with_suffix(".idx").exists():
        raise WordgrainError(f"{path}: Megatron's files do not say which vocabulary made them; use Megatron's reader")
    facts = parse_json(read_bytes(description_path), str(description_path))
    try:
        if (facts["format"], facts["version"]) != (FORMAT, VERSION):
            raise WordgrainError(f"{description_path}: not version {VERSION} of {FORMAT}; upgrade wordgrain")
        if facts["vocabulary_sha256"] != tokenizer.vocabulary_hash:
            raise WordgrainError(
                f"{path}: made with another vocabulary, of {facts['vocab_size']} tokens; name it with -v"
            )
        ids = _mapped(path, _TYPES[facts["dtype"]], facts["tokens"], facts.get("header_bytes", 0))
        starts, has_eod = _mapped(index_path, "<i8", facts["documents"] + 1), facts["eod"] is not None
    except (KeyError, TypeError) as error:
        raise WordgrainError(f"{description_path}: not the description of an id file; tokenize again") from error
    if max(documents.start or 0, documents.stop or 0) >= len(starts):
        raise WordgrainError(f"{path}: it has only {len(starts) - 1} documents, counted from 0; ask for fewer")
    first, past, _ = documents.indices(len(starts) - 1)
    while first < past:
        end = int(np.clip(starts.searchsorted(starts[first] + _TOKENS_AT_ONCE), first + 1, past))
        bounds = np.array(starts[first : end + 1])
        if bounds[0] < 0 or bounds[-1] > len(ids) or (np.diff(bounds) < has_eod).any():
            raise WordgrainError(f"{index_path}: the document starts are damaged; tokenize again")
        flat, bounds = np.array(ids[bounds[0] : bounds[-1]], np.uint32), bounds - bounds[0]
        yield (
            Batch(np.delete(flat, bounds[1:] - 1), bounds - np.arange(len(bounds))) if has_eod else Batch(flat, bounds)
        )
        first = end
