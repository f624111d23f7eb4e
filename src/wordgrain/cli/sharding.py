"""Writing a folder of outputs, for the commands that can."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wordgrain.cli.declaring import UsageError
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import PathLike
from wordgrain.io.writing import refuse_overwriting
from wordgrain.threads import thread_count

if TYPE_CHECKING:
    from wordgrain.io.shards import Job


def destination(
    output: str | None, inputs: list[Path] | None, scheduler: str | None
) -> tuple[Path | None, Path | None]:
    """A folder, or else a file. Many inputs go to a folder unless the name has an extension, or a file has it."""
    if output is None:
        if scheduler is not None:
            raise UsageError("--scheduler needs -o DIR")
        return None, None
    path, inputs = Path(output), inputs or []
    has_many = len(inputs) > 1 or any(map(Path.is_dir, inputs))
    is_bare = not path.suffix and not path.exists() and output != "-"
    is_folder = scheduler is not None or path.is_dir() or output.endswith(("/", os.sep)) or (has_many and is_bare)
    return (path, None) if is_folder else (None, path)


def run(
    job: "Job",
    inputs: list[Path] | None,
    folder: Path,
    options: InputOptions,
    identity: object,
    scheduler: str | None,
    workers: int | None,
    kept: Sequence[PathLike | None],
) -> None:
    """`kept` are the job's other inputs, such as a dictionary."""
    from wordgrain.io import shards

    runner: shards.Runner = functools.partial(shards.run_locally, thread_count(workers))
    if scheduler is not None:
        from wordgrain.integrations.dask import run_on_cluster

        runner = functools.partial(run_on_cluster, scheduler)
    planned = shards.plan(job, inputs or [], folder, options, identity)
    for file in (file for shard in planned for file in job.files(shard.output)):
        refuse_overwriting(file, kept)
    shards.run(job, planned, runner, options)
