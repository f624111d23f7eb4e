"""Arrow's columns of texts and of lists, to and from ours with no copy. It needs the arrow extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.jit.memory import I64
from wordgrain.texts import PackedTexts

pa = import_extra("pyarrow", "arrow")


def texts_of(column: Any) -> PackedTexts:
    """The texts of an array, where they lie. A null has an empty one."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise WordgrainError(f"the column holds {column.type}, not text; choose a column of strings")
    try:
        column = column.cast(pa.large_string())
        column = column.fill_null("") if column.null_count else column  # A null's bytes may be anything.
        column.validate(full=True)
    except pa.ArrowInvalid as error:
        raise WordgrainError(f"the column is damaged ({error}); write it again as UTF-8") from None
    _, offsets, data = column.buffers()
    bounds = (
        np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1] if len(column) else np.zeros(1, np.int64)
    )
    return PackedTexts(np.frombuffer(data or b"", np.uint8), bounds)


def list_column(values: Any, starts: I64, nulls: Any | None) -> Any:
    """Row i is `values[starts[i]:starts[i + 1]]`, unless `nulls` says that it is null."""
    kind, width = (pa.ListArray, np.int32) if starts[-1] < 2**31 else (pa.LargeListArray, np.int64)
    return kind.from_arrays(starts.astype(width), values, mask=nulls)


def word_column(rows: Sequence[Sequence[str]], nulls: Any | None) -> Any:
    words = pa.array([word for row in rows for word in row], pa.string())
    return list_column(words, np.cumsum([0, *map(len, rows)]), nulls)


def nulls_of(column: Any) -> Any | None:
    return column.is_null() if column.null_count else None
