"""The ids of many texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

import wordgrain
from wordgrain.jit.memory import I64, U32


@dataclass(frozen=True, eq=False)
class Batch:
    """Text i has the ids `ids[starts[i]:starts[i + 1]]`, which is also `batch[i]`.

    `offsets`, if it was asked for, has a row of start and end for each id, in code points of its text.
    """

    ids: U32
    starts: I64
    offsets: U32 | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return wordgrain.unpickle, ("Batch", self.ids, self.starts, self.offsets)

    @classmethod
    def _from_pickle(cls, ids: U32, starts: I64, offsets: U32 | None) -> Batch:
        return cls(ids, starts, offsets)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> U32: ...

    @overload
    def __getitem__(self, index: slice) -> list[U32]: ...

    def __getitem__(self, index: int | slice) -> U32 | list[U32]:
        at = range(len(self))[index]
        return [self[one] for one in at] if isinstance(at, range) else self.ids[self.starts[at] : self.starts[at + 1]]

    def __iter__(self) -> Iterator[U32]:
        return (self.ids[start:end] for start, end in pairwise(self.starts.tolist()))

    def tolist(self) -> list[list[int]]:
        ids = self.ids.data
        return [ids[start:end].tolist() for start, end in pairwise(self.starts.tolist())]
