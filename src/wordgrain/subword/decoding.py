"""From ids back to text."""

from array import array
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.alphabet import pack
from wordgrain.subword.kernels.joining import CELL_TEXT, IRREGULAR, NO_TOKEN, OVERFLOWS, Surfaces, join_tokens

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


class Decoder:
    def __init__(self, decoding: Decoding, pieces: Sequence[str], special: Collection[int]) -> None:
        self._general, self._errors = decoding.general, "strict" if decoding.repairs_utf8 else "replace"
        texts = [*decoding.texts, *(decoding.first_texts or ())]
        packed = pack([text or b"" for text in texts])
        starts, lengths = packed.bounds[:-1], np.diff(packed.bounds)
        cells = np.lib.stride_tricks.sliding_window_view(packed.text, 16)[starts]
        words = cells.view(np.int64)
        is_long = lengths > CELL_TEXT
        words[is_long, 0], words[is_long, 1] = starts[is_long], lengths[is_long]
        cells[:, 15] = np.where(is_long, OVERFLOWS, lengths)
        cells[[text is None for text in texts], 15] = IRREGULAR
        cells[np.resize([not piece for piece in pieces], len(texts)), 15] = NO_TOKEN
        skipped = np.zeros(len(pieces), np.uint8)
        skipped[list(special)] = 1
        self._surfaces = Surfaces(
            cells=words[: len(pieces)], first_cells=words[-len(pieces) :], overflow=packed.text, skipped=skipped
        )

    def unknown_id(self, token: object) -> WordgrainError:
        last = len(self._surfaces.skipped) - 1
        return WordgrainError(f"the id {token} names no token (the ids go up to {last}); is this the right vocabulary?")

    def _join(self, ids: U32, starts: Any, skip: bool) -> tuple[memoryview, Any]:
        """`starts` is any buffer of 64-bit numbers."""
        ends, size = array("q", bytes(8 * len(starts) - 8)), _BYTES_PER_TOKEN * int(starts[-1] - starts[0]) + 64
        while True:
            text = memoryview(bytearray(size))
            size = join_tokens.raw(self._surfaces.address, ids, starts, skip, text, ends)
            if size < 0:
                raise self.unknown_id(ids[-1 - size])
            if size <= len(text):
                return text, ends

    def _decode_generally(self, ids: U32, skip: bool) -> bytes:
        assert self._general is not None
        return self._general((ids[self._surfaces.skipped[ids] == 0] if skip else ids).tolist())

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
