"""From ids back to text."""

import functools
import struct
from array import array
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordgrain.cache import Contents
from wordgrain.errors import WordgrainError
from wordgrain.io.packed import pack
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.kernels.joining import (
    CELL_TEXT,
    IRREGULAR,
    NO_TOKEN,
    OVERFLOWS,
    Surfaces,
    decode_list,
    join_tokens,
)

_BYTES_PER_TOKEN = 6
# Documents are joined about this many tokens at a time, so that the bytes are still in the CPU's cache.
_TOKENS_PER_ROUND = 1 << 16


@dataclass(kw_only=True)
class Decoding:
    """What each token writes, by id. None marks a token whose text depends on its neighbours."""

    texts: Sequence[bytes | None]
    first_texts: Sequence[bytes | None] | None = None  # where it differs at the start of a text
    # Decodes the texts that have such a token, and those with broken UTF-8 if `repairs_utf8`.
    general: Callable[[list[int]], bytes] | None = None
    repairs_utf8: bool = False
    # The tokens after which the next one may still change text that is whole, as a broken byte does to a run of them.
    unsettling: Container[int] = ()


def decoding_table(decoding: Decoding, is_gap: np.ndarray, special: Collection[int]) -> Contents:
    """The cells that `kernels.joining` describes: those for any place, and then any for the start of a text."""
    texts = [*decoding.texts, *(decoding.first_texts or ())]
    packed = pack([text or b"" for text in texts])
    starts, lengths = packed.bounds[:-1], packed.lengths
    cells = np.lib.stride_tricks.sliding_window_view(packed.text, CELL_TEXT + 1)[starts]
    words, kinds = cells.view(np.int64), cells[:, CELL_TEXT]
    is_long = lengths > CELL_TEXT
    words[is_long, 0], words[is_long, 1] = starts[is_long], lengths[is_long]
    kinds[:] = np.where(is_long, OVERFLOWS, lengths)
    kinds[[text is None for text in texts]] = IRREGULAR
    kinds[np.resize(is_gap, len(texts))] = NO_TOKEN
    skipped = np.zeros(len(is_gap), np.uint8)
    skipped[list(special)] = 1
    return {"cells": words, "overflow": packed.text, "skipped": skipped, "repairs_utf8": decoding.repairs_utf8}


class Decoder:
    def __init__(self, table: Contents, decoding: Callable[[], Decoding]) -> None:
        """`decoding` gives what the table was made from. It is called only for texts that the table cannot write."""
        self._decoding, self._errors = decoding, "strict" if table["repairs_utf8"] else "replace"
        cells, size = table["cells"], len(table["skipped"])
        self.size = size
        self._surfaces = Surfaces(
            cells=cells[:size], first_cells=cells[-size:], overflow=table["overflow"], skipped=table["skipped"]
        )
        self._surfaces.update(
            list_ids=np.empty(_TOKENS_PER_ROUND, np.uint32),
            list_text=np.empty(_BYTES_PER_TOKEN * _TOKENS_PER_ROUND, np.uint8),
        )

    @functools.cached_property
    def decode_list(self) -> Callable[[Any, bool], str | None]:
        """A shortcut for an ordinary list of ids. If it returns None, check the ids and use `decode_one`."""
        call = functools.partial(decode_list.raw, self._surfaces.address)
        vars(call)["kept_alive"] = self._surfaces
        return call

    @functools.cached_property
    def is_plain(self) -> bool:
        """Whether a text is just its tokens' bytes, read as UTF-8."""
        kinds = np.r_[self._surfaces.cells, self._surfaces.first_cells].view(np.uint8)[:, CELL_TEXT]
        return self._errors == "replace" and IRREGULAR not in kinds

    @functools.cached_property
    def unsettling(self) -> Container[int]:
        return self._decoding().unsettling

    def is_special(self, token: int) -> bool:
        return bool(self._surfaces.skipped[token])

    def token_bytes(self, token: int, is_first: bool) -> bytes | None:
        """What a token writes, or None if that depends on its neighbours."""
        cell = self._cell_bytes[is_first][(CELL_TEXT + 1) * token : (CELL_TEXT + 1) * (token + 1)]
        if not 0 <= token < self.size or (kind := cell[CELL_TEXT]) == NO_TOKEN:
            raise self.unknown_id(token)
        if kind == OVERFLOWS:
            start, length = struct.unpack_from("qI", cell)
            return self._surfaces.overflow[start : start + length].tobytes()
        return None if kind == IRREGULAR else cell[:kind]

    @functools.cached_property
    def _cell_bytes(self) -> tuple[bytes, bytes]:
        return self._surfaces.cells.tobytes(), self._surfaces.first_cells.tobytes()

    def unknown_id(self, token: object) -> WordgrainError:
        last = self.size - 1
        return WordgrainError(f"the id {token} names no token (the ids go up to {last}); is this the right vocabulary?")

    def _join(self, ids: U32, starts: Any, skip: bool) -> tuple[memoryview, Any]:
        """Write the texts' bytes end to end, and list where each ends. `starts` is any buffer of 64-bit numbers."""
        ends, size = array("q", bytes(8 * len(starts) - 8)), _BYTES_PER_TOKEN * int(starts[-1] - starts[0]) + 64
        while True:
            text = memoryview(bytearray(size))
            size = join_tokens.raw(self._surfaces.address, ids, starts, skip, text, ends)
            if size < 0:
                raise self.unknown_id(ids[-1 - size])
            if size <= len(text):
                return text, ends

    def _decode_generally(self, ids: U32, skip: bool) -> bytes:
        general = self._decoding().general
        assert general is not None
        return general((ids[self._surfaces.skipped[ids] == 0] if skip else ids).tolist())

    def decode_bytes(self, ids: U32, skip: bool) -> bytes:
        text, (end,) = self._join(ids, array("q", (0, len(ids))), skip)
        return bytes(text[:end]) if end >= 0 else self._decode_generally(ids, skip)

    def decode_one(self, ids: U32, skip: bool) -> str:
        try:
            return self.decode_bytes(ids, skip).decode("utf-8", self._errors)
        except UnicodeDecodeError:
            return self._decode_generally(ids, skip).decode(errors="replace")

    def decode(self, ids: U32, starts: I64, skip: bool) -> list[str]:
        """Both arrays must be contiguous, and `starts` must rise within the bounds of `ids`."""
        texts: list[str] = []
        while len(texts) < len(starts) - 1:
            first = len(texts)
            past = first + 2 + int(starts[first + 1 :].searchsorted(starts[first] + _TOKENS_PER_ROUND))
            joined, ends = self._join(ids, starts[first:past], skip)
            start = 0
            for end in ends:
                try:
                    text = str(joined[start:end], "utf-8", self._errors) if end >= 0 else None
                except UnicodeDecodeError:
                    text = None
                if text is None:
                    own = ids[starts[len(texts)] : starts[len(texts) + 1]]
                    text = self._decode_generally(own, skip).decode(errors="replace")
                texts.append(text)
                start = end if end >= 0 else -1 - end
        return texts
