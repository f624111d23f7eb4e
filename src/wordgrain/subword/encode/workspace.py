"""One thread's buffers, and the requests that the kernels make of Python."""

import re
from typing import Any

import numpy as np

from wordgrain.jit.memory import U32, aligned_zeros
from wordgrain.subword.kernels import driver, state
from wordgrain.subword.kernels.merging import LANE
from wordgrain.subword.kernels.resolving import OUTPUT_RESERVE
from wordgrain.subword.text.pipeline import Steps, Traced

_USUAL_ROOM = 4096
_USUAL_TEXT = 1 << 20
# Unicode's White_Space. Python's own class has four separators more.
_WHITESPACE = re.compile(r"[^\S\x1c-\x1f]")


def _make_room(work: state.Work, room: int) -> None:
    """Allocate scratch for chunks of up to `room` bytes. The pages that a method never touches cost nothing."""
    size = room + state.MARGIN
    work.update(room=room, supplied_at=0, normal=np.empty(size, np.uint8), ranks=np.empty(size, np.uint32))
    work.update(origins=np.empty(2 * size, np.int32), heap=np.empty(3 * size, np.int64))
    work.update(**{name: np.empty(size, np.int32) for name in ("tokens", "ends", "before", "after", "merged")})
    work.update(best=np.empty(size), second_best=np.empty(size))


def new_work() -> state.Work:
    chunks = state.BLOCK + state.BLOCK_SLACK
    work = state.Work(keys=np.empty(3 * chunks, np.int64), short_queue=aligned_zeros(LANE, np.uint32))
    work.update(**{name: np.empty(chunks, np.int64) for name in ("cuts", "strays", "rows", "row_chunks")})
    _make_room(work, _USUAL_ROOM)
    return work


class Workspace:
    def __init__(self, encoder: state.Encoder, steps: Steps) -> None:
        self._encoder = encoder
        self._steps = steps
        self.work = new_work()
        self.cache: state.Cache | None = None
        self._for_one_text: dict[str, Any] = {
            "parts": np.empty(state.PART_SIZE, np.int64),
            "part_count": 1,
            "starts": np.empty(1, np.int64),
            "out": np.empty(8 * state.SMALL_TEXT + 2 * OUTPUT_RESERVE, np.uint32),
            "tracking": False,
            "seed": 0,
        }
        self.work.text = np.empty(_USUAL_TEXT, np.uint8)
        self.rest()

    def use(self, cache: state.Cache) -> None:
        self.cache = cache
        self.work.update(cache=cache, refused=0)

    def rest(self) -> None:
        """Let go of a batch's arrays and of oversized buffers, and stand ready for one small text."""
        self.work.update(**self._for_one_text)
        if self.work.room > _USUAL_ROOM:
            _make_room(self.work, _USUAL_ROOM)
        if len(self.work.text) > _USUAL_TEXT:
            self.work.text = np.empty(_USUAL_TEXT, np.uint8)

    def run(self) -> int:
        """Encode the parts in `work`, and return DONE or the fault that stopped them."""
        work = self.work
        while True:
            status = driver.encode.raw(self._encoder.address, work.address, 0, 0, 0)
            if status == state.NEEDS_OUTPUT:
                work.out = grown(work.out, work.count, work.needed)
            elif status == state.NEEDS_SCRATCH and work.position == 0:
                work.text = np.empty(work.needed, np.uint8)
            elif status == state.NEEDS_SCRATCH:
                _make_room(self.work, 2 * max(work.needed, work.chunk_end - work.position))
            elif status == state.NEEDS_NORMALIZING:
                self._supply_normalized()
            elif status == state.NEEDS_RECORD:
                used = int(work.record_ends[work.recorded])
                work.record = grown(work.record, used, used + work.needed)
                work.record_ends = grown(work.record_ends, work.recorded + 1, work.recorded + 2)
            else:
                return min(status, state.DONE)

    def _supply_normalized(self) -> None:
        work, splitter = self.work, self._encoder.splitter
        chunk = work.text[work.position : work.chunk_end].tobytes().decode()
        text, origins = self._steps.normalize(Traced.original(chunk, work.tracking))
        if splitter.kind == state.WORDS:
            text = " " + (_WHITESPACE.sub(" ", text) if splitter.any_whitespace else text)
            origins = None if origins is None else np.concatenate([[[0, 1]], origins])
        normal = np.frombuffer(text.encode(), np.uint8)
        if len(normal) > work.room:
            _make_room(self.work, 2 * len(normal))
        work.normal[: len(normal)] = normal
        if origins is not None:
            work.origins[: 2 * len(normal)] = origins[np.cumsum(normal & 0xC0 != 0x80) - 1].ravel()
        work.update(supplied_at=work.position, supplied=len(normal))

    def take_output(self) -> tuple[U32, int]:
        """The buffer, and how much of it is used."""
        out, count = self.work.out, self.work.count
        self.rest()
        return out, count


def grown(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    if 2 * needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger
