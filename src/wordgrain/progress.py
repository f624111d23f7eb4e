"""Progress, on standard error. Bars are drawn only where that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 60


def note(message: str) -> None:
    if sys.stderr is not None:  # Or else `print` would put the message among the results.
        print(f"wordgrain: {message}", file=sys.stderr)


def note_unused(option: str, reason: str) -> None:
    """An option that changes nothing is never dropped without a word."""
    note(f"{option} has no effect {reason}")


@contextmanager
def progress(description: str, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the share of the work that is done."""
    if not shown or sys.stderr is None:
        yield lambda _: None
    elif not sys.stderr.isatty():
        yield _Lines(description).report
    else:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            task = bars.add_task(description, total=None)
            yield lambda share: bars.update(task, total=1, completed=share)


class _Lines:
    """For a log: a line a minute. The pace is measured from the first report, since a job may resume half done."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._first: tuple[float, float] | None = None
        self._last = time.monotonic()

    def report(self, share: float) -> None:
        now = time.monotonic()
        then, done = self._first = self._first or (now, share)
        if now > self._last + _SECONDS_BETWEEN_LINES and share > done:
            left = timedelta(seconds=round((1 - share) * (now - then) / (share - done)))
            note(f"{self._description}: {share:.0%} done, about {left} left")
            self._last = now
