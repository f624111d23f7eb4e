"""Each command at a usual size and at ten times that, and one job of shards on one and on two Dask workers."""

import itertools
import json
import lzma
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

# The input's kind and its usual size in MB. A command that reads ids gets those of so much text.
COMMANDS = {
    "tokenize {} -o {}.bin --no-eod": ("jsonl", 20),
    "detokenize {}.bin -o out.txt": ("jsonl", 20),
    "lemmatize {} -o out.jsonl": ("jsonl", 3),
    "lemma count {} -o out.tsv": ("jsonl", 3),
    "vocab train {} --size 8000 -o out.json": ("jsonl", 3),
    "vocab bench en --method likelihood --format csv --corpus {}": ("jsonl", 3),
    "lemma train {} -o model": ("tsv", 0.25),
    "lemma eval en {}": ("tsv", 0.25),
    "lemma scripts {} -o out.tsv": ("tsv", 0.25),
    "lemma check {} --folds 2 -o out.tsv": ("tsv", 0.25),
}


def write_input(path, records, megabytes):
    """The records are repeated if there are too few."""
    with path.open("wb") as file:
        file.writelines(itertools.takewhile(lambda _: file.tell() < megabytes * 1e6, itertools.cycle(records)))
    return path


def json_lines(data):
    return [
        json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n" for text in harness.read_corpus(data, "train")
    ]


def commands(data, folder):
    rows = lzma.decompress((data / "lemma" / "es" / "train.tsv.xz").read_bytes()).split(b"\n\n")
    sentences = [b"".join(b"\t".join(row.split(b"\t")[:2]) + b"\n" for row in one.split(b"\n")) + b"\n" for one in rows]
    records = {"jsonl": json_lines(data), "tsv": sentences}
    columns = "Command", "Input, MB", "Seconds", "At ten times", "Peak memory, MB", "At ten times"
    harness.print_header("Each command, start-up included", *columns)
    for line, (kind, size) in COMMANDS.items():
        figures = []
        for megabytes in (size, size, 10 * size):  # The first run may compile.
            path = write_input(folder / f"{megabytes}.{kind}", records[kind], megabytes)
            started = harness.start_clock()
            peak = harness.peak_megabytes(*line.replace("{}", path.name).split(), folder=folder)
            figures.append((time.perf_counter() - started, peak))
        (seconds, peak), (more_seconds, more_peak) = figures[1:]
        name = " ".join(line.split()[: 1 + line.startswith(("lemma ", "vocab "))])
        harness.print_row(f"`{name}`", size, f"{seconds:.1f}", f"{more_seconds:.1f}", f"{peak:.0f}", f"{more_peak:.0f}")


def cluster(data, folder):
    from distributed import LocalCluster

    (folder / "shards").mkdir()
    records = json_lines(data)
    for shard in range(32):
        write_input(folder / "shards" / f"{shard}.jsonl", records[shard::5], 8)
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    seconds = []
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as started:
            line = f"-m wordgrain lemmatize shards -o out{workers} --scheduler {started.scheduler_address}".split()
            seconds.append(
                harness.seconds(lambda line=line: subprocess.run([sys.executable, *line], cwd=folder, check=True))
            )
    harness.print_header("Lemmatizing 32 shards of 8 MB on Dask, seconds", "One worker", "Two", "Ratio")
    harness.print_row(f"{seconds[0]:.0f}", f"{seconds[1]:.0f}", f"{seconds[0] / seconds[1]:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, cluster)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    options = parser.parse_args()
    harness.print_machine()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options.data, Path(folder))
