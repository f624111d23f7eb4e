"""Many strings in one array, so that they go from a file, a column or a model to the kernels with no object made."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordgrain.jit.memory import I64, U32, Bytes

# Kernels load this many bytes at once, so they may read that far past the last string.
SPARE_BYTES = 16


@dataclass(frozen=True, eq=False)
class Packed(Sequence[str]):
    """Strings laid end to end: string i is `text[bounds[i]:bounds[i + 1]]`.

    `text` holds bytes or code points. Indexing and iterating give `str`, for which the bytes must be UTF-8.
    Tokens need not be, and `as_bytes` gives them as they are.
    """

    text: NDArray[Any]
    bounds: I64

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return Packed(self.text, self.bounds[at.start : max(at.start, at.stop) + 1])
        return self[at : at + 1].joined()

    def __iter__(self) -> Iterator[str]:
        view, encoding = self.text.data, self._encoding
        return (str(view[start:end], encoding) for start, end in pairwise(self.bounds.tolist()))

    @property
    def _encoding(self) -> str:
        return "utf-8" if self.text.itemsize == 1 else "utf-32-le"

    @property
    def lengths(self) -> I64:
        return np.diff(self.bounds)

    def joined(self) -> str:
        return str(self.text.data[self.bounds[0] : self.bounds[-1]], self._encoding)

    def as_bytes(self) -> list[bytes]:
        text = self.text.tobytes()
        return [text[start:end] for start, end in pairwise(self.bounds.tolist())]

    def select(self, indexes: I64) -> Packed:
        return gather(self.text, self.bounds[indexes], self.bounds[indexes + 1] - self.bounds[indexes])


def bounds_from(lengths: NDArray[np.integer]) -> I64:
    """Where strings of these lengths start when they are laid end to end, and then where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def bounds_of(strings: Sequence[Sized]) -> I64:
    return bounds_from(np.fromiter(map(len, strings), np.int64, len(strings)))


def padded(data: bytes) -> Bytes:
    return np.frombuffer(data + bytes(SPARE_BYTES), np.uint8)


def code_points(text: str) -> U32:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def pack(strings: Sequence[bytes]) -> Packed:
    return Packed(padded(b"".join(strings)), bounds_of(strings))


def pack_code_points(strings: Sequence[str]) -> Packed:
    return Packed(code_points("".join(strings)), bounds_of(strings))


def gather(text: NDArray[Any], starts: I64, lengths: I64) -> Packed:
    """Copy these stretches of a text, so that they lie end to end."""
    bounds = bounds_from(lengths)
    places = np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])
    return Packed(np.concatenate([text[places], np.zeros(SPARE_BYTES, text.dtype)]), bounds)


def concatenate(several: Sequence[Packed]) -> Packed:
    texts = [one.text[one.bounds[0] : one.bounds[-1]] for one in several]
    lengths = np.concatenate([one.lengths for one in several])
    return Packed(np.concatenate([*texts, np.zeros(SPARE_BYTES, texts[0].dtype)]), bounds_from(lengths))
