"""Running kernels on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from wordgrain.errors import WordgrainError, shown


def thread_count(threads: int | None) -> int:
    """The number asked for, or with None all the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise WordgrainError(f"threads is {shown(threads)}; give 1 or more, or None for all cores")
    return threads


def map_on_cores[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> Iterator[Result]:
    """Give the results in order. No pool outlives the call, so a forked process inherits none."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """As `map_on_cores`, for a stream: it takes only as many items ahead as keep the threads busy."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool, waiting = ThreadPoolExecutor(threads), deque[Future[Result]]()

    def submitted() -> Iterator[Future[Result]]:
        try:
            yield from (pool.submit(function, item) for item in items)
        except WordgrainError as error:  # It is raised in its turn, after the results that came before it.
            (failed := Future[Result]()).set_exception(error)
            yield failed

    try:
        for future in submitted():
            waiting.append(future)
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)
