"""Running a job on many files, each with an output of its own, so that a rerun does only what is left."""

import itertools
import json
import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from wordgrain import __version__
from wordgrain.errors import WordgrainError
from wordgrain.io.digests import file_digest, fingerprint
from wordgrain.io.drafts import discard_drafts, discard_drafts_of
from wordgrain.io.extensions import format_by_extension
from wordgrain.io.ledger import will_read, will_write
from wordgrain.io.options import InputOptions
from wordgrain.io.paths import STANDARD_STREAM, PathLike, descriptor_of, list_files, real_path, uncompressed
from wordgrain.io.writing import write_json
from wordgrain.progress import note, progress

_RECEIPTS = ".wordgrain"


class Job(Protocol):
    def format_for(self, path: Path, options: InputOptions) -> str:
        """The format of an input's output."""

    def files(self, output: Path) -> list[Path]:
        """The output, and any files that go with it."""

    def write(self, paths: Sequence[Path], output: Path | None, options: InputOptions) -> None: ...


@dataclass
class Shard:
    """`receipt` is written last. It says from which input and `settings` the output was made."""

    path: Path
    output: Path
    receipt: Path
    settings: str
    options: InputOptions


class Outcome(NamedTuple):
    kind: str  # written, unchanged or failed
    error: str = ""
    bad_records: int = 0


type Runner = Callable[[Job, Sequence[Shard]], Iterator[Outcome]]


def _output_name(path: Path, kind: str) -> str:
    """The input's name with the output's extension. Its compression stays, where the format allows it."""
    plain = uncompressed(path)
    compression = "" if kind in ("bin", "npy", "parquet") else path.name.removeprefix(plain.name)
    if format_by_extension(path) == kind:
        return plain.name + compression
    stem = plain.stem if format_by_extension(path) else plain.name
    return f"{stem}.{'txt' if kind == 'text' else kind}{compression}"


def _is_earlier_output(path: Path, folder: Path) -> bool:
    """The folder of outputs may lie among the inputs only if it holds nothing but what we wrote there."""
    if not (real := path.parent.resolve() / path.name).is_relative_to(folder):
        return False
    relative = real.relative_to(folder)
    if not any(
        (folder / _RECEIPTS / f"{name}.json").is_file()
        for name in (relative, relative.with_suffix(""), relative.with_suffix(".bin"))
    ):
        raise WordgrainError(f"{path}: it is an input, but lies in the folder of outputs; write to another folder")
    return True


def plan(job: Job, inputs: Sequence[PathLike], folder: Path, options: InputOptions, identity: object) -> list[Shard]:
    """Outputs have their inputs' paths below the deepest folder that holds all of `inputs`.

    `identity` stands for all else that decides the output: the model and the job's settings.
    """
    if not inputs or STANDARD_STREAM in map(Path, inputs):
        raise WordgrainError(f"{folder}: a folder of outputs needs input files; name them, or write to a file")
    given, folder = [Path(os.path.abspath(path)) for path in inputs], real_path(folder)  # noqa: PTH100 (keeps links)
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in given]))
    if folder.is_file() or any(real_path(path).is_relative_to(folder) for path in given if path.is_dir()):
        raise WordgrainError(f"{folder}: it is a file, or holds the inputs; write to another folder")
    paths = [path for path in list_files(given) if path in given or not _is_earlier_output(path, folder)]
    for path in paths:
        will_read(path)
    settings, shards = fingerprint([__version__, identity, asdict(options)]), []
    owners = {real_path(path): path for path in paths}
    for path in dict.fromkeys(paths):
        kind = "unknown"
        with suppress(WordgrainError):  # The shard itself will fail on it.
            kind = job.format_for(path, options)
        relative = path.relative_to(root).with_name(_output_name(path, kind))
        for file in job.files(folder / relative):
            if (owner := owners.get(real_path(file))) is not None:
                role = "is an input" if real_path(owner) == real_path(file) else f"is also the output of {owner}"
                raise WordgrainError(f"{path}: its output {file} {role}; rename one, or write to another folder")
            owners[real_path(file)] = path
            will_write(file)
        shards.append(Shard(path, folder / relative, folder / _RECEIPTS / f"{relative}.json", settings, options))
    return shards


def _stamp(file: Path) -> list[int] | None:
    return [file.stat().st_size, file.stat().st_mtime_ns] if file.exists() else None


def _read_receipt(path: Path) -> dict[str, Any]:
    """A receipt that is missing or damaged lists no outputs."""
    with suppress(OSError, ValueError):
        if isinstance(receipt := json.loads(path.read_bytes()), dict):
            return receipt
    return {"outputs": []}


def _refuse_foreign(files: Sequence[Path], receipt: dict[str, Any]) -> None:
    """Only an empty file or an unchanged output may be replaced. A run that was killed leaves an empty receipt."""
    for file in files if receipt else ():
        if file.exists() and file.stat().st_size and _stamp(file) not in receipt.get("outputs", ()):
            raise WordgrainError(
                f"{file}: wordgrain did not write this file, or it has changed since; "
                "remove it, or write to another folder"
            )


def run_shard(job: Job, shard: Shard) -> Outcome:
    options, files = replace(shard.options), job.files(shard.output)
    try:
        if not shard.path.exists():
            raise WordgrainError(f"{shard.path}: no such file on this worker; use a file system that all share")
        digest = file_digest(shard.path) if shard.path.is_file() else None  # A pipe can be read only once.
        made_from = {"input_sha256": digest, "settings": shard.settings}
        receipt = _read_receipt(shard.receipt)
        if digest and receipt == made_from | {"outputs": list(map(_stamp, files))}:
            return Outcome("unchanged")
        _refuse_foreign(files, receipt)
        write_json(shard.receipt, {})  # The output is ours even if the run ends before the receipt is filled in.
        finished = {}
        try:
            job.write([shard.path], shard.output, options)
            finished = made_from
        finally:
            write_json(shard.receipt, finished | {"outputs": list(map(_stamp, files))})
        for file in files:
            discard_drafts_of(file)
    except (WordgrainError, OSError) as error:
        return Outcome("failed", str(error))
    except Exception as error:
        return failure(shard, error)
    return Outcome("written", bad_records=options.skipped)


def failure(shard: Shard, error: BaseException) -> Outcome:
    """The outcome of a shard whose worker died, or that met a fault of our own."""
    return Outcome("failed", f"{shard.path}: {type(error).__name__}: {error}")


_JOB: list[Job] = []  # of this worker process


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        discard_drafts()
        os._exit(1)


def _start_worker(job: Job) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _JOB.append(job)


def _run_in_worker(shard: Shard) -> Outcome:
    return run_shard(_JOB[0], shard)


def run_locally(workers: int, job: Job, shards: Sequence[Shard]) -> Iterator[Outcome]:
    """Each worker is a pool of its own, so one that dies takes only its shard with it, and is replaced."""
    if min(workers, len(shards)) <= 1:
        yield from (run_shard(job, shard) for shard in shards)
        return
    waiting, others = list(reversed(shards)), set(multiprocessing.active_children())
    running: dict[Future[Outcome], tuple[Shard, ProcessPoolExecutor]] = {}
    idle: list[ProcessPoolExecutor] = []
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                pool = (
                    idle.pop()
                    if idle
                    else ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (job,))
                )
                running[pool.submit(_run_in_worker, waiting[-1])] = waiting[-1], pool
                waiting.pop()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                shard, pool = running.pop(future)
                idle += [] if future.exception() else [pool]
                for file in job.files(shard.output) if future.exception() else ():
                    discard_drafts_of(file)
                yield failure(shard, error) if (error := future.exception()) else future.result()
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
            worker.join()
        for shard, _ in running.values():
            for file in job.files(shard.output):
                discard_drafts_of(file)


def run(job: Job, shards: Sequence[Shard], runner: Runner, options: InputOptions) -> None:
    """A bad shard fails alone. The error comes once all the others are done."""
    counts: Counter[str] = Counter()
    # Other processes cannot open this one's pipes and descriptors.
    own, shared = list[Shard](), list[Shard]()
    for shard in shards:
        (shared if shard.path.is_file() and descriptor_of(shard.path) is None else own).append(shard)
    with progress("Shards") as report:
        for outcome in itertools.chain((run_shard(job, shard) for shard in own), runner(job, shared)):
            counts[outcome.kind] += 1
            options.skipped += outcome.bad_records
            if outcome.error:
                note(f"error: {outcome.error}")
            report(counts.total() / len(shards))
    note(f"shards: {counts['written']} written, {counts['unchanged']} skipped as finished, {counts['failed']} failed")
    if counts["failed"]:
        raise WordgrainError(f"{counts['failed']} of {len(shards)} shards failed; mend them and run this again")
