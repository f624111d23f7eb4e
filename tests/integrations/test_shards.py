"""A folder of outputs, on the local cores and on a Dask cluster that is bound to loopback."""

import gzip
import json
import os
import signal
import threading
import time
from pathlib import Path

import distributed
import pytest
from fatal_job import Fatal

from wordgrain import Tokenizer
from wordgrain.io import shards
from wordgrain.io.options import InputOptions

TEXT = "The children were running from inconceivable thunderstorms."
DROPOUT = "-v bpe.json --method dropout --seed 5"


def write_shards(count, lines=20):
    Tokenizer.train([TEXT], "bpe", 290).save("bpe.json")
    for number in range(count):
        path = Path(f"in/{'ab'[number % 2]}/{number}.jsonl.gz")
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = (json.dumps({"id": [number, line], "text": f"{TEXT} {number} {line}"}) for line in range(lines))
        path.write_bytes(gzip.compress("\n".join(rows).encode(), 1))


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".wordgrain" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as started:
        yield started


def test_workers_give_the_bytes_of_one_process(command, cluster):
    write_shards(3)
    for name, where in {
        "one": "--workers 1",
        "local": "--workers 2",
        "dask": f"--scheduler {cluster.scheduler_address}",
    }.items():
        command(f"tokenize in -o {name}/ids {DROPOUT} --format bin --no-eod {where}")
        command(f"lemmatize in -o {name}/lemmas {where}")
    assert contents("one") == contents("local") == contents("dask")
    assert {"ids/a/0.bin", "ids/b/1.bin.idx", "lemmas/a/2.jsonl.gz"} < set(contents("one"))
    command(f"tokenize in/b/1.jsonl.gz -o alone.bin {DROPOUT} --no-eod")
    command("lemmatize in/b/1.jsonl.gz -o alone.jsonl.gz")
    assert Path("alone.bin").read_bytes() == contents("one")["ids/b/1.bin"]
    assert Path("alone.jsonl.gz").read_bytes() == contents("one")["lemmas/b/1.jsonl.gz"]


def test_a_bad_shard_fails_alone_and_a_rerun_does_only_what_is_left(command):
    write_shards(3)
    Path("in/bad.jsonl").write_text('{"text": "fine"}\nnot json\n')
    Path("in/odd.xyz").write_text("?")
    line = "tokenize in -o in/out --workers 1 --format ids"
    messages = command(line, status=1)
    assert "bad.jsonl, line 2" in messages and "odd.xyz" in messages and "3 written" in messages
    assert set(contents("in/out")) == {"a/0.ids.gz", "b/1.ids.gz", "a/2.ids.gz"}
    Path("in/odd.xyz").unlink()
    Path("in/bad.jsonl").write_text('{"text": "fine"}\n')

    def written(more=""):
        command(f"{line} {more}")
        return int(command.messages.split("shards: ")[1].split()[0])

    assert [written(), written()] == [1, 0]
    stat = Path("in/bad.jsonl").stat()
    Path("in/bad.jsonl").write_text('{"text": "wine"}\n')
    os.utime("in/bad.jsonl", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    Path("in/out/a/0.ids.gz").unlink()
    Path("in/out/b/1.ids.gz").write_bytes(b"")
    assert [written(), written("--method longest_prefix"), written("-v bpe.json"), written("-v bpe.json")] == [
        3,
        4,
        4,
        0,
    ]


def test_a_local_worker_that_dies_takes_only_its_shard(command):
    write_shards(4)
    planned = shards.plan(job := Fatal(None, None), ["in"], Path("out"), InputOptions(), None)
    assert sorted(outcome.kind for outcome in shards.run_locally(2, job, planned)) == ["failed"] + ["written"] * 3


def test_a_changed_dictionary_is_a_changed_setting(command):
    Path("a.txt").write_text("media")
    for lemma in ("media", "medium"):
        Path("own.tsv").write_text(f"media\t{lemma}\n")
        command("lemmatize a.txt -o out/ --dictionary own.tsv")
        assert Path("out/a.txt").read_text() == f"{lemma}\n"


def test_outputs_never_replace_inputs_or_each_other(command):
    Path("in").mkdir()
    Path("in/a.txt").write_text("cats")
    Path("in/a.jsonl").write_text('{"text": "cats"}')
    assert "holds the inputs" in command("lemmatize in -o in", status=1)
    assert "is an input" in command("lemmatize in/a.txt -o in", status=1)
    assert "also the output of" in command("tokenize in -o out", status=1)
    Path("own").mkdir()
    Path("own/a.tsv").write_text("cats\tcat")
    assert "also an input" in command("lemmatize in/a.txt --format tsv --dictionary own/a.tsv -o own", status=1)
    assert "needs input files" in command("tokenize -o out/", status=1)
    assert "-o DIR" in command("tokenize in --scheduler tcp://127.0.0.1:1", status=2)
    assert Path("in/a.txt").read_text() == "cats" and not Path("out").exists()


def test_a_worker_is_killed_in_mid_run(command, cluster):
    write_shards(6, lines=20_000)
    with distributed.Client(cluster, set_as_default=False) as client:
        pids = client.run(os.getpid)
    killed = []

    def kill():
        while not list(Path("out").glob("*/.*.part")) and not finished.is_set():
            time.sleep(0.002)
        busiest = max(pids, key=lambda address: len(cluster.scheduler.workers[address].processing))
        os.kill(pids[busiest], signal.SIGKILL)
        killed.append(not finished.is_set())

    finished, killer = threading.Event(), threading.Thread(target=kill)
    killer.start()
    try:
        command(f"tokenize in -o out {DROPOUT} --format jsonl --scheduler {cluster.scheduler_address}")
    finally:
        finished.set()
        killer.join()
    command(f"tokenize in -o expected {DROPOUT} --format jsonl --workers 1")
    assert killed == [True] and contents("out") == contents("expected")


@pytest.mark.parametrize("folder", ["out", "in/out"])
@pytest.mark.parametrize("earlier", ["nothing", "a run", "a failed run"])
def test_a_file_of_the_users_is_never_replaced(command, folder, earlier):
    Path(folder).mkdir(parents=True)
    Path("in").mkdir(exist_ok=True)
    line, output = f"lemmatize in -o {folder}", Path(folder, "a.txt")
    if earlier != "nothing":
        Path("in/a.txt").write_bytes(b"cats" if earlier == "a run" else b"\xff")
        command(line, status=int(earlier != "a run"))
    Path("in/a.txt").write_text("dogs")
    output.write_text("PRECIOUS")
    for _ in range(2):
        assert "a.txt" in command(line, status=1) and output.read_text() == "PRECIOUS"
    output.unlink()
    command(line)
    assert output.read_text() == "dog\n"
