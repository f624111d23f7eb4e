"""Megatron's indexed dataset: flat ids in `PREFIX.bin`, and in `PREFIX.idx` the length and place of each document."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.writing import writing
from wordgrain.subword.batch import Batch
from wordgrain.subword.corpora.id_files import flat_documents, refuse_unmappable

_MARK, _VERSION = b"MMIDIDX\0\0", 1
# Megatron's own tools use 16 bits below this size of a vocabulary, and will join only files of one type.
_SMALL_VOCABULARY = 65500
_TYPE_CODES = {"<u2": 8, "<i4": 4}


def megatron_files(output: Path) -> tuple[Path, Path]:
    """`output` is the prefix, with or without `.bin`."""
    prefix = output.name.removesuffix(".bin")
    return output.with_name(f"{prefix}.bin"), output.with_name(f"{prefix}.idx")


def _is_index(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK
    return False


@contextmanager
def writing_megatron(output: Path, vocabulary_size: int, eod: int | None) -> Iterator[Callable[[Batch], None]]:
    """Give a function that appends documents, each as one sequence. Both files appear at the end, the index last."""
    refuse_unmappable(output, "megatron")
    ids_path, index_path = megatron_files(output)
    unnamed = [path.name for path in (ids_path, index_path) if path != output]
    refuse_foreign_files(output.parent, unnamed, unnamed if _is_index(index_path) else [])
    dtype, batches = "<u2" if vocabulary_size < _SMALL_VOCABULARY else "<i4", [np.empty(0, "<i4")]
    with writing(index_path) as index, writing(ids_path) as ids:

        def append(batch: Batch) -> None:
            flat, ends = flat_documents(batch, dtype, eod)
            ids.write(flat.data)
            batches.append(np.diff(ends, prepend=0).astype("<i4"))

        yield append
        lengths = np.concatenate(batches)
        index.write(_MARK + struct.pack("<QBQQ", _VERSION, _TYPE_CODES[dtype], len(lengths), len(lengths) + 1))
        index.write(lengths.data)
        index.write(((np.cumsum(lengths, dtype="<i8") - lengths) * np.dtype(dtype).itemsize).data)
        index.write(np.arange(len(lengths) + 1, dtype="<i8").data)
        for stream in (ids, index):  # A full disk must show before any older file is replaced.
            stream.flush()
