"""Checking the ids that a caller wants decoded, and handing them to the decoder."""

from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import as_iterable, refuse_table
from wordgrain.io.packed import bounds_of
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.model.decoding import Decoder

type Ids = Sequence[int] | np.ndarray[Any, np.dtype[np.integer]]
_SHORT_ARRAY = 128  # Up to so many ids, making a list is quicker than checking an array.


def checked_ids(decoder: Decoder, ids: Any) -> U32:
    """An array for the decoder, which finds the remaining ids that name no token."""
    if type(ids) is list:
        with suppress(TypeError, OverflowError):  # For a short list, NumPy's checks would cost the most.
            return np.frombuffer(array("I", ids), np.uint32)
    refuse_table(ids, "ids")
    try:
        given = np.asarray(ids if hasattr(ids, "__len__") else list(ids))
    except TypeError, ValueError:
        given = np.array(None)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise WordgrainError(f"{shown(ids)} is not a flat sequence of token ids; decode takes one, decode_batch a list")
    if given.dtype != np.uint32 and given.size and (given.min() < 0 or given.max() >= decoder.size):
        raise decoder.unknown_id(given.min() if given.min() < 0 else given.max())
    return np.ascontiguousarray(given, np.uint32)


def checked_flat(decoder: Decoder, flat: Any, given_starts: Any) -> tuple[U32, I64]:
    ids, starts = checked_ids(decoder, flat), np.ascontiguousarray(given_starts, np.int64)
    if not len(starts) or starts[0] < 0 or starts[-1] > len(ids) or (np.diff(starts) < 0).any():
        raise WordgrainError("the batch's starts must rise, and stay within its ids")
    return ids, starts


def _by_shortcut(decoder: Decoder, ids: Any, skip: bool) -> str | None:
    if type(ids) is np.ndarray and ids.size <= _SHORT_ARRAY and ids.dtype.kind in "iu":
        ids = ids.tolist()
    return decoder.decode_list(ids, skip) if type(ids) is list else None


def decode_row(decoder: Decoder, ids: Ids, skip: bool) -> str:
    text = _by_shortcut(decoder, ids, skip)
    return decoder.decode_one(checked_ids(decoder, ids), skip) if text is None else text


def decode_rows(decoder: Decoder, given: Iterable[Ids], skip: bool) -> list[str]:
    """The rows that cannot take the decoder's shortcut are checked, and then decoded together."""
    texts, others = [], []
    for row in as_iterable(given, "lists of ids", "use decode for one"):
        texts.append(text := _by_shortcut(decoder, row, skip))
        if text is None:
            others.append(checked_ids(decoder, row))
    decoded = iter(decoder.decode(np.concatenate([np.empty(0, np.uint32), *others]), bounds_of(others), skip))
    return [next(decoded) if text is None else text for text in texts]
