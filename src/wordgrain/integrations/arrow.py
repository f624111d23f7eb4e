"""Tokenizing and lemmatizing Arrow columns. Nulls stay null.

A column is an array or a chunked array. Anything else that `pyarrow.array` takes, such as a batch of `datasets`,
gives Python lists back.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from wordgrain.errors import TextError, WordgrainError, shown
from wordgrain.io.arguments import refuse_table
from wordgrain.io.columns import decoded, list_column, nulls_of, pa, texts_of, word_column
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.reading import Depth, Reader
from wordgrain.lemma.text.texts import Texts, texts_from
from wordgrain.subword.tokenizer import Tokenizer

_CHUNK_BYTES = 1 << 22
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def _by_chunks(column: Any, convert: Callable[[Any, int], Any]) -> Any:
    """`convert` gets an array and the index of its first row. Small chunks are joined, to spare calls."""
    if isinstance(column, str):
        raise WordgrainError(f"{shown(column)} is one string, not a column; pass table[name]")
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        refuse_table(column, "texts")
        try:  # A series of polars gives its own buffers. One of pandas would lose the meaning of its NaN that way.
            is_native = hasattr(column, "__arrow_c_stream__") and hasattr(column, "to_arrow")
            column = pa.chunked_array(column) if is_native else pa.array(column)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise WordgrainError(f"{shown(column)} is not a column of texts ({error})") from None
        return _by_chunks(column, convert).to_pylist()
    if isinstance(column, pa.Array):
        return convert(column, 0)
    results = []
    step = max(1, len(column) * _CHUNK_BYTES // max(column.get_total_buffer_size(), 1))
    for start in range(0, max(len(column), 1), step):
        part = column.slice(start, step)
        try:
            chunks = list(map(decoded, part.chunks)) or [decoded(part.combine_chunks())]
            results.append(convert(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks), start))
        except TextError as error:
            raise TextError(start + error.index, error.reason) from None
    return pa.chunked_array(results)


def _check_loaded(given: Any, kind: type) -> None:
    """Loading by name here would do so again for every batch of a data set."""
    if not isinstance(given, kind):
        raise WordgrainError(f"{shown(given)} is not a {kind.__name__}; get one from {kind.__name__}.load")


def tokenize(column: Any, tokenizer: Tokenizer, *, first_index: int = 0, **options: Any) -> Any:
    """A column of lists of ids, read straight from the buffers. The options are those of `encode_batch`."""
    _check_loaded(tokenizer, Tokenizer)
    if options.get("offsets"):
        raise WordgrainError("a column of ids has no place for offsets; use encode_batch")

    def convert(array: Any, start: int) -> Any:
        batch = tokenizer.encode_batch(texts_of(array), first_index=first_index + start, **options)
        return list_column(batch.ids, batch.starts, nulls_of(array))

    return _by_chunks(column, convert)


def _columns_of_texts(array: Any, lemmatizer: Lemmatizer, depth: Depth, threads: int | None) -> list[Any]:
    """The lemmas, and at the depth of tags also the parts of speech and the features. No string of Python's is made."""
    readers, texts = lemmatizer._readers, texts_from(texts_of(array))
    tags = (
        [pa.array(own, pa.string()) for own in zip(*readers.engine.bundles, strict=True)]
        if depth > Depth.LEMMAS
        else []
    )

    def job(reader: Reader, share: Texts) -> list[list[Any]]:
        parts = []
        for _ in reader.read(share, depth):
            own = reader.words.struct
            words = pa.LargeStringArray.from_buffers(own.count, pa.py_buffer(own.bounds), pa.py_buffer(own.text))
            lemmas = words.take(reader.column("lemmas")).cast(pa.string())
            parts.append(
                [reader.column("starts").copy(), lemmas, *(one.take(reader.column("bundles")) for one in tags)]
            )
        return parts

    starts, *columns = zip(*itertools.chain(*readers.run_shared(job, texts, threads)), strict=True)
    rows = np.concatenate(starts).searchsorted(texts.rows)
    return [list_column(pa.concat_arrays(parts), rows, nulls_of(array)) for parts in columns]


def lemmatize(column: Any, lemmatizer: Lemmatizer, *, threads: int | None = None) -> Any:
    """A column of lists of lemmas, from one of raw texts or of lists of words. Much text takes all cores."""
    _check_loaded(lemmatizer, Lemmatizer)

    def convert(array: Any, _: int) -> Any:
        if not isinstance(array.type, _LIST_TYPES):
            return _columns_of_texts(array, lemmatizer, Depth.LEMMAS, threads)[0]
        return word_column(lemmatizer.lemmatize_batch([words or [] for words in array.to_pylist()]), nulls_of(array))

    return _by_chunks(column, convert)


def analyze(column: Any, lemmatizer: Lemmatizer, *, threads: int | None = None) -> Any:
    """As `lemmatize`, but each row is a struct of three lists: `lemmas`, `upos` and `feats`."""
    _check_loaded(lemmatizer, Lemmatizer)

    def convert(array: Any, _: int) -> Any:
        if isinstance(array.type, _LIST_TYPES):
            rows = lemmatizer.analyze_batch([words or [] for words in array.to_pylist()])
            fields = [pa.array([[word[at] for word in row] for row in rows], pa.list_(pa.string())) for at in range(3)]
        else:
            fields = _columns_of_texts(array, lemmatizer, Depth.TAGS, threads)
        return pa.StructArray.from_arrays(fields, ["lemmas", "upos", "feats"], mask=array.is_null())

    return _by_chunks(column, convert)
