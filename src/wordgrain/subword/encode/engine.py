"""Running the kernels over texts, for one pipeline and one method."""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from wordgrain.cache import Contents
from wordgrain.errors import TextError, shown
from wordgrain.jit.memory import I64, U32
from wordgrain.subword.batch import Batch
from wordgrain.subword.encode import chunk_cache
from wordgrain.subword.encode.planning import Plan, describe
from wordgrain.subword.encode.surrogates import surrogate_error
from wordgrain.subword.encode.workspace import Workspace, grown
from wordgrain.subword.kernels import driver, state
from wordgrain.subword.text.alphabet import Alphabet
from wordgrain.subword.text.compiled import make_normalizer, make_splitter
from wordgrain.subword.text.pipeline import Family, Pipeline
from wordgrain.threads import map_on_cores

# In characters. A first job that is no larger runs with a small cache.
_SMALL_JOB = 2000
# In characters. With less, starting threads costs more than it saves.
_SMALLEST_SHARE, _LARGEST_SHARE = 100_000, 500_000


class Job(NamedTuple):
    seed: int = 0
    first_index: int = 0  # the number that the draws of a random method give to the first text
    threads: int = 1


def make_encoder(pipeline: Pipeline, segmenter: state.Segmenter) -> state.Encoder:
    """One with no template and no added tokens."""
    family = pipeline.family or Family(state.GIVEN, cuts_at=state.NO_PLACE)
    splitter, normalizer = make_splitter(family, has_stand_ins=not segmenter.is_random), make_normalizer(family)
    return state.Encoder(splitter=splitter, normalizer=normalizer, segmenter=segmenter, added=state.AddedTokens())


class Engine:
    """Threads may share an engine: each call borrows a workspace, and the cache needs no lock."""

    def __init__(
        self,
        pipeline: Pipeline,
        encoder: state.Encoder,
        size: int = 0,
        first_entries: Callable[[Engine], Contents] | None = None,
    ) -> None:
        """`size` is that of the vocabulary. `first_entries` gives the `entries_for` that a full cache starts with."""
        self._pipeline, self._size, self._first_entries = pipeline, size, first_entries
        self._encoder, self.is_compiled = encoder, pipeline.family is not None
        self._idle: list[Workspace] = []
        self._cache = chunk_cache.new_cache(chunk_cache.FIRST_SIZE)
        self.is_warm = self._has_run = False
        # `driver.encode`, given a small text and flags. If it returns None, use `encode` or `count`.
        self.encode_small: Callable[[str, int], Any] = lambda *_: None

    def warm(self) -> None:
        """Start afresh with a cache of the full size. A first small job does without, so that its result comes soon.

        Nothing that went with the last cache is changed, because another thread may still be encoding with it.
        """
        self.is_warm = True
        cache = chunk_cache.new_cache(chunk_cache.FULL_SIZE, self._first_entries and self._first_entries(self))
        work, numbers = Workspace(self._encoder, self._pipeline.steps).work, list[int]()
        work.update(cache=cache, numbers=np.zeros(self._size + state.SMALL_TEXT + 1, np.int64), number_list=id(numbers))
        encode_small = functools.partial(driver.encode.raw, self._encoder.address, work.address)
        vars(encode_small)["kept_alive"] = self._encoder, work, numbers
        self.encode_small, self._cache = encode_small, cache

    def entries_for(self, chunks: list[str]) -> Contents:
        """What a cache of the full size holds after these chunks. The first get the best places."""
        workspace = Workspace(self._encoder, self._pipeline.steps)
        workspace.work.update(cache=chunk_cache.new_cache(chunk_cache.FULL_SIZE), are_excerpts=True)
        workspace.assign(describe(chunks, state.OPENS), state.ONLY_COUNT, seed=0, document=0)
        while workspace.run() != state.DONE:
            workspace.work.chunk += 1
        return chunk_cache.entries_of(workspace.work.cache)

    def _borrow(self) -> Workspace:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self._encoder, self._pipeline.steps)
        if workspace.cache is not self._cache:
            workspace.use(self._cache)
        return workspace

    def only_workspace(self) -> Workspace:
        """The workspace that every call will use, as long as no two overlap."""
        self._idle.append(self._borrow())
        return self._idle[-1]

    def _run(self, workspace: Workspace) -> int:
        while (status := workspace.run()) == state.NEEDS_CACHE:
            if workspace.cache is self._cache:  # Or else another thread has replaced it already.
                self.warm()
            workspace.use(self._cache)
        return status

    def _run_shares[Result](
        self, plan: Plan, texts: Sequence[str], job: Job, mode: int, take: Callable[[U32, I64], Result]
    ) -> Iterable[Result]:
        """For each run of texts, what `take` makes of its output and of where each text starts and the last ends."""

        def run_share(share: tuple[int, int]) -> Result:
            parts = plan.first_parts[share[0] : share[1] + 1]
            workspace = self._borrow()
            starts = workspace.assign(plan.parts[parts[0] : parts[-1]], mode, job.seed, job.first_index + share[0])
            if (status := self._run(workspace)) != state.DONE:
                index = int(np.searchsorted(plan.first_parts, parts[0] + workspace.work.part, "right")) - 1
                raise self._fault(status, workspace.work.fault, index, texts[index])
            out, starts[-1] = workspace.take_output()
            self._idle.append(workspace)
            return take(out, starts[parts - parts[0]])

        if not self.is_warm and (size := plan.lengths.sum()):
            if self._has_run or size > _SMALL_JOB:
                self.warm()
            self._has_run = True
        shares = _shares(plan, job.threads)
        return [run_share(shares[0])] if len(shares) == 1 else map_on_cores(run_share, shares, job.threads)

    def encode(self, plan: Plan, texts: Sequence[str], job: Job, *, tracking: bool = False) -> Batch:
        shares = self._run_shares(plan, texts, job, state.WITH_SPANS * tracking, lambda *share: share)
        out, starts = shares.pop() if isinstance(shares, list) else _join(shares, int(plan.lengths.sum()))
        out.resize(starts[-1], refcheck=False)  # Shrinks in place.
        if not tracking:
            return Batch(out, starts)
        triples = out.reshape(-1, state.TRACKED_SIZE)
        starts //= state.TRACKED_SIZE
        plan.restore_spans(triples[:, 1:], starts)
        return Batch(triples[:, 0].copy(), starts, triples[:, 1:])

    def count(self, plan: Plan, texts: Sequence[str], job: Job) -> I64:
        """The number of ids in each text."""
        counts = self._run_shares(plan, texts, job, state.ONLY_COUNT, lambda _, starts: starts[1:] - starts[:-1])
        return np.concatenate(list(counts))

    def _fault(self, status: int, symbol: int, index: int, text: str) -> TextError:
        if status == state.SURROGATE:
            return surrogate_error(index)
        what = f"the byte 0x{symbol:02X}" if self._pipeline.alphabet is Alphabet.BYTES else shown(chr(symbol))
        return TextError(
            index,
            f"no token fits {what} in {shown(text)}, and the vocabulary has no unknown token or byte fallback; "
            "remove it, or try another method or vocabulary",
        )


def _shares(plan: Plan, threads: int) -> list[tuple[int, int]]:
    """Runs of texts of about equal length. Texts differ in cost, so each thread should get several."""
    texts = len(plan.first_parts) - 1
    if threads == 1 or texts < 2:
        return [(0, texts)]
    ends = np.cumsum(plan.lengths)[plan.first_parts[1:] - 1]
    size = min(max(int(ends[-1]) // (2 * threads), _SMALLEST_SHARE), _LARGEST_SHARE)
    cuts = np.searchsorted(ends, np.arange(size, ends[-1] - size // 2, size), "right").tolist()
    return list(pairwise(sorted({0, *cuts, texts})))


def _join(shares: Iterable[tuple[U32, I64]], expected: int) -> tuple[U32, I64]:
    """Each share is copied as it comes, so the next can reuse its memory. Fresh pages cost more than copying."""
    joined, size, starts = np.empty(expected, np.uint32), 0, [np.zeros(1, np.int64)]
    for out, own in shares:
        count = int(own[-1])
        joined = joined if size + count <= len(joined) else grown(joined, size, size + count)
        joined[size : size + count] = out[:count]
        starts.append(own[1:] + size)
        size += count
    return joined, np.concatenate(starts)
