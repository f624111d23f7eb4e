"""Progress bars, on standard error and only where it is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(description: str, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the share of the work that is done."""
    if not (shown and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(description, total=None)
        yield lambda share: bars.update(task, total=1, completed=share)
