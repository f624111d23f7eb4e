"""Arrow's columns of texts and of lists, to and from ours with no copy. It needs the arrow extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.io.kernels.lines import PADDING, count_newlines
from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64

pa = import_extra("pyarrow", "arrow")
_CONTINUATIONS = bytes(range(0x80, 0xC0))


def decoded(column: Any) -> Any:
    """An array with its values in the place of a dictionary's indexes. A null may be among either."""
    if not pa.types.is_dictionary(column.type):
        return column
    values = column.dictionary
    return (values.cast(pa.large_string()) if values.type == pa.string_view() else values).take(column.indices)


def texts_of(column: Any) -> Packed:
    """The texts of an array, where they lie. A null has an empty one."""
    column = decoded(column)
    if column.null_count == len(column) > 0:  # pandas reads an empty column as numbers.
        column = pa.nulls(len(column))
    if column.type not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise WordgrainError(f"the column holds {column.type}, not text; choose a column of strings")
    try:
        column = column.cast(pa.large_string())
        column = column.fill_null("") if column.null_count else column  # A null's bytes may be anything.
        column.validate()
    except pa.ArrowInvalid as error:
        raise WordgrainError(f"the column is damaged ({error}); write it again") from None
    _, offsets, data = column.buffers()
    bounds = (
        np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset) if len(column) else np.zeros(1, np.int64)
    )
    texts = Packed(np.frombuffer(data or b"", np.uint8), bounds)
    if not _is_sound(texts):
        raise WordgrainError("the column is damaged, or not UTF-8; write it again")
    return texts


def _is_sound(texts: Packed) -> bool:
    """Arrow's full validation would add a quarter to the time of encoding text that is not ASCII."""
    data, bounds = texts.text, texts.bounds
    if (bounds[1:] < bounds[:-1]).any() or (data[bounds[bounds < bounds[-1]]] & 0xC0 == 0x80).any():
        return False
    # The kernel takes the last bytes for padding, so they are checked again in a copy that has some.
    body = data[bounds[0] : bounds[-1]]
    tail = body[-2 * PADDING :].tobytes().lstrip(_CONTINUATIONS) + bytes(PADDING)
    is_body_sound = len(body) <= PADDING or count_newlines(body) >= 0
    return is_body_sound and count_newlines(np.frombuffer(tail, np.uint8)) >= 0


def list_column(values: Any, starts: I64, nulls: Any | None) -> Any:
    """Row i is `values[starts[i]:starts[i + 1]]`, unless `nulls` says that it is null."""
    kind, width = (pa.ListArray, np.int32) if starts[-1] < 2**31 else (pa.LargeListArray, np.int64)
    return kind.from_arrays(starts.astype(width), values, mask=nulls)


def word_column(rows: Sequence[Sequence[str]], nulls: Any | None) -> Any:
    words = pa.array([word for row in rows for word in row], pa.string())
    return list_column(words, np.cumsum([0, *map(len, rows)]), nulls)


def nulls_of(column: Any) -> Any | None:
    column = decoded(column)
    return column.is_null() if column.null_count else None
