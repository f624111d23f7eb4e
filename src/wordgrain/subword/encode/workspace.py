"""One thread's buffers, and the requests that the kernels make of Python."""

import re
from typing import Any

import numpy as np

from wordgrain.io.packed import Packed
from wordgrain.jit.memory import I64, U32, Struct, aligned_zeros, element_type
from wordgrain.subword.kernels import cache, driver, rows, staging, state
from wordgrain.subword.kernels.lookahead import RECENT_MISSES
from wordgrain.subword.kernels.merging import SHORT_QUEUE
from wordgrain.subword.kernels.recording import record_all
from wordgrain.subword.text.pipeline import Steps, Traced

_USUAL_ROOM = 4096
_LEAST_RECORD = 1 << 16
_LEAST_OUTPUT, _MOST_SPARE = 4096, 1 << 26
_USUAL_TEXT = 2 * state.WINDOW_ROOM
# Unicode's White_Space. Python's own class has four separators more.
_WHITESPACE = re.compile(r"[^\S\x1c-\x1f]")


def _allocate(struct: Struct, **sizes: int) -> None:
    """Give a struct's arrays these sizes. The pages that a kernel never touches cost nothing."""
    struct.update(**{name: np.empty(size, element_type(struct.layout[name][1])) for name, size in sizes.items()})


def _make_room(work: state.Work, room: int) -> None:
    """Allocate scratch for chunks of up to `room` bytes."""
    size, work.room = room + state.MARGIN, room
    arrays = "normal", "tokens", "ends", "before", "after", "merged", "ranks", "best", "second_best"
    _allocate(work, origins=2 * size, heap=3 * size, **dict.fromkeys(arrays, size))


def new_work(room: int = _USUAL_ROOM) -> state.Work:
    """Enough to segment pretokens with."""
    work = state.Work(short_queue=aligned_zeros(SHORT_QUEUE, np.uint32))
    _make_room(work, room)
    return work


def new_record(known: Packed, needed: int) -> state.Record:
    """A record of these pretokens, with room for a few times as many, and for one of `needed` bytes."""
    size = _LEAST_RECORD << (4 * len(known) // _LEAST_RECORD).bit_length()
    record = state.Record(slots=np.zeros(2 * size, np.int64), ends=np.zeros(size + 1, np.int64))
    record.text = np.empty(4 * int(known.bounds[-1]) + needed + 16 * size, np.uint8)
    record_all(record, known.text, known.bounds)
    return record


def _new_window() -> state.Window:
    window = state.Window(padding=np.frombuffer(cache.PADDING, np.uint8), seen=np.zeros(RECENT_MISSES, np.uint32))
    _allocate(window, text=_USUAL_TEXT, shadow=_USUAL_TEXT, keys=2 * state.WINDOW_ROOM)
    _allocate(window, part_ends=state.WINDOW_PARTS, has_prefix=state.WINDOW_PARTS)
    _allocate(window, **dict.fromkeys(("cuts", "places", "sizes", "strays", "fates", "seeds"), state.WINDOW_ROOM))
    return window


def _new_rows() -> state.Rows:
    lanes, most = rows.LANES + state.MARGIN, rows.LANES // rows.NARROWEST
    made = state.Rows(ranks=aligned_zeros(lanes, np.uint32), tokens=aligned_zeros(lanes, np.int32))
    _allocate(made, before=lanes, after=lanes, active=most, least=most, pending=rows.PENDING_SIZE * most)
    _allocate(made, chosen=state.WINDOW_ROOM, stretches=2 * state.WINDOW_ROOM, staged=staging.STAGED)
    return made


class Workspace:
    def __init__(self, encoder: state.Encoder, steps: Steps) -> None:
        self._encoder = encoder
        self._steps = steps
        self.work = new_work()
        self.work.update(window=_new_window(), rows=_new_rows())
        self.cache: state.Cache | None = None
        self._for_one_text: dict[str, Any] = {
            "parts": np.empty(state.PART_SIZE, np.int64),
            "part_count": 1,
            "starts": np.empty(1, np.int64),
            "out": np.empty(8 * state.SMALL_TEXT, np.uint32),
        }
        self.rest()

    def use(self, cache: state.Cache) -> None:
        self.cache = cache
        self.work.update(cache=cache, refused=0, slab=0, slab_end=0)

    def rest(self) -> None:
        """Let go of a batch's arrays and of oversized buffers, and stand ready for one small text."""
        self.work.update(**self._for_one_text)
        if self.work.room > _USUAL_ROOM:
            _make_room(self.work, _USUAL_ROOM)
        if len(self.work.window.text) > _USUAL_TEXT:
            _allocate(self.work.window, text=_USUAL_TEXT, shadow=_USUAL_TEXT)

    def assign(self, parts: I64, mode: int, seed: int, document: int) -> I64:
        """Hand over parts. `mode` is zero, WITH_SPANS or ONLY_COUNT.

        Return the array that will hold where the output of each part starts, with one place more.
        """
        starts, work = np.empty(len(parts) + 1, np.int64), self.work
        work.update(parts=parts, part_count=len(parts), part=state.NOT_STARTED, starts=starts)
        work.update(tracking=mode == state.WITH_SPANS, counting=mode == state.ONLY_COUNT)
        if not work.counting:  # Some scripts have two tokens a character. Pages that stay untouched cost nothing.
            characters = int(parts[:, state.PART_LENGTH].sum())
            work.out = np.empty(characters + min(characters, _MOST_SPARE) + 2 * len(parts) + _LEAST_OUTPUT, np.uint32)
        work.window.update(seed=seed, document=document)
        return starts

    def run(self) -> int:
        """Encode the parts in `work`, and return DONE or the fault that stopped them."""
        work, window = self.work, self.work.window
        while True:
            status = driver.encode.raw(self._encoder.address, work.address, None, state.ALL_PARTS)
            if status == state.NEEDS_OUTPUT:
                work.out = grown(work.out, work.count, work.needed)
            elif status == state.NEEDS_TEXT:
                window.text = grown(window.text, window.end, work.needed)
                window.shadow = grown(window.shadow, window.end, work.needed)
            elif status == state.NEEDS_SCRATCH:
                _make_room(self.work, 2 * max(work.needed, len(self._next_chunk())))
            elif status == state.NEEDS_NORMALIZING:
                self._supply_normalized()
            elif status == state.NEEDS_RECORD:
                record = work.record
                work.record = new_record(Packed(record.text, record.ends[: record.count + 1]), work.needed)
            else:
                return status

    def _next_chunk(self) -> np.ndarray:
        window = self.work.window
        return window.text[window.cuts[self.work.chunk] : window.cuts[self.work.chunk + 1]]

    def _supply_normalized(self) -> None:
        work, splitter = self.work, self._encoder.splitter
        chunk = self._next_chunk().tobytes().decode()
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
        work.update(is_supplied=True, supplied=len(normal))

    def take_output(self) -> tuple[U32, int]:
        """The buffer, and the length of the output."""
        out, count = self.work.out, self.work.counted + self.work.count
        self.rest()
        return out, count


def grown(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    if 2 * needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger
