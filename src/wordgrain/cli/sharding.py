"""Writing a folder of outputs, for the commands that can."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from wordgrain.cli.declaring import UsageError
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import is_folder
from wordgrain.progress import note_unused
from wordgrain.threads import thread_count

if TYPE_CHECKING:
    from wordgrain.io.shards import Job


def are_many(inputs: list[Path] | None) -> bool:
    return len(inputs or []) > 1 or any(map(is_folder, inputs or []))


def destination(
    output: str | None, inputs: list[Path] | None, scheduler: str | None, workers: int | None
) -> tuple[Path | None, Path | None]:
    """A folder, or else a file. Many inputs go to a folder unless the name has an extension, or a file has it."""
    if output in (None, "-") and scheduler is not None:
        raise UsageError("--scheduler needs -o DIR")
    if output == "":
        raise UsageError("-o needs the name of a file or a folder")
    path = Path(output or "-")
    is_bare = not path.suffix and not os.path.lexists(path) and path.name != "-"
    is_named_so = is_folder(path) or str(output).endswith(("/", os.sep))
    has_shards = scheduler is not None or is_named_so or (are_many(inputs) and is_bare)
    if workers is not None and (scheduler is not None or not has_shards):
        note_unused("--workers", "on a cluster" if has_shards else "without a folder of outputs")
    return (path, None) if has_shards else (None, path if output else None)


def run(
    job: Job,
    inputs: list[Path] | None,
    folder: Path,
    options: InputOptions,
    identity: object,
    scheduler: str | None,
    workers: int | None,
) -> None:
    """`identity` stands for the model and the settings, so that a rerun with others does the shards again."""
    from wordgrain.io import shards

    runner: shards.Runner = functools.partial(shards.run_locally, thread_count(workers))
    if scheduler is not None:
        from wordgrain.integrations.dask import run_on_cluster

        runner = functools.partial(run_on_cluster, scheduler)
    planned = shards.plan(job, inputs or [], folder, options, identity)
    shards.run(job, planned, runner, options)
