"""Many texts in one buffer, so that they go from a file or a column to the kernels with no string made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from wordgrain.jit.memory import I64, Bytes


@dataclass(frozen=True, eq=False)
class PackedTexts(Sequence[str]):
    """Text i is `data[bounds[i]:bounds[i + 1]]`. Whoever makes one has checked that each is valid UTF-8."""

    data: Bytes
    bounds: I64

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return PackedTexts(self.data, self.bounds[at.start : max(at.start, at.stop) + 1])
        return self[at : at + 1].joined()

    def __iter__(self) -> Iterator[str]:
        view = self.data.data
        return (str(view[start:end], "utf-8") for start, end in pairwise(self.bounds.tolist()))

    def joined(self) -> str:
        return str(self.data.data[self.bounds[0] : self.bounds[-1]], "utf-8")
