"""Interruptions, full disks, limits and crowds. The commands run as processes of their own."""

import functools
import multiprocessing
import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from awkward_text import awkward_texts
from tiny import invented_language, write_treebank

from wordgrain import Lemmatizer, Tokenizer

PROGRAM = [sys.executable, "-m", "wordgrain"]
TOKENIZER = Path(__file__).parents[1] / "saved" / "tokenizer-1.json"


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def visible(folder):
    return {
        path.name: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file() and ".part" not in str(path)
    }


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL])
def test_a_signal_ends_a_busy_kernel_and_spares_the_older_file(tmp_path, number):
    Tokenizer.load(TOKENIZER).encode("compiled")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.ids").write_text("older")
    arguments = ["tokenize", "-v", TOKENIZER, "--method", "dropout", "--dropout", "0.999", "-o", tmp_path / "out/a.ids"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background jobs ignore some signals.
    heed = functools.partial(signal.signal, signal.SIGINT if number == signal.SIGKILL else number, signal.SIG_DFL)
    with subprocess.Popen([*PROGRAM, *arguments], preexec_fn=heed, **pipes) as process:
        process.stdin.write(b"the" * 3_000_000 + b"\n")  # Minutes of work, in one call of the kernel.
        process.stdin.flush()
        time.sleep(0.3)
        process.send_signal(number)
        assert process.wait(60) in (128 + number, -signal.SIGKILL) and b"Traceback" not in process.stderr.read()
    assert visible(tmp_path / "out") == {"a.ids": b"older"}
    assert number == signal.SIGKILL or len([*(tmp_path / "out").iterdir()]) == 1


@pytest.mark.parametrize(
    "line",
    [
        "tokenize in.txt --no-eod -o out/a.bin",
        "tokenize in.txt -o out/a.parquet",
        "lemmatize in.txt -o out/a.txt.gz",
        "lemma train in.tsv -o out",
        "vocab export en -o out",
    ],
)
def test_a_full_disk_leaves_the_older_files(command, tmp_path, line):
    Path("in.txt").write_text(random.Random(0).randbytes(20_000).hex(" ", 3))
    write_treebank(tmp_path / "in.tsv", invented_language(200, 0))
    command(line)
    older = visible(tmp_path / "out")
    done = subprocess.run(
        [*PROGRAM, *line.split()], preexec_fn=limited(resource.RLIMIT_FSIZE, 2000), capture_output=True, text=True
    )
    assert done.returncode == 1 and "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert visible(tmp_path / "out") == older and len([*Path("out").iterdir()]) == len(older)


def test_writing_over_standard_input_is_refused(tmp_path):
    (path := tmp_path / "keep.txt").write_text("cats")
    with path.open() as stream:
        done = subprocess.run([*PROGRAM, "lemmatize", "-o", path], stdin=stream, capture_output=True, text=True)
    assert "also an input" in done.stderr and path.read_text() == "cats"


def test_a_bad_record_late_in_the_input(command):
    Path("in.jsonl").write_text('{"text": "cats"}\n' * 100_000 + "{")
    Path("out.jsonl").write_text("older")
    for name in ("tokenize", "lemmatize"):
        assert "line 100001" in command(f"{name} in.jsonl -o out.jsonl", status=1)
    assert Path("out.jsonl").read_text() == "older" and len([*Path().iterdir()]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("cat /dev/zero", "tokenize"),
        ("yes " + "a" * 999, "tokenize --unit paragraph"),
        ("yes", "lemmatize --input-format tsv"),
        ("true", "tokenize -v /dev/zero"),
    ],
)
def test_endless_input_is_refused_under_a_cap_on_memory_and_time(source, line):
    done = subprocess.run(
        f"{source} | {sys.executable} -m wordgrain {line}",
        shell=True,
        preexec_fn=limited(resource.RLIMIT_DATA, 1500 << 20),
        timeout=120,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "past the limit" in done.stderr


def test_limits_of_nesting_and_of_vocabularies(command):
    Path("deep.jsonl").write_text('{"text": "a", "n": ' + "[" * 200 + "]" * 200 + "}")
    assert command("tokenize deep.jsonl") == "a\n"
    Path("deep.jsonl").write_text('{"text": "a", "n": ' + "[" * 10**6 + "]" * 10**6 + "}")
    assert "nested too deeply" in command("tokenize deep.jsonl", status=1)
    assert "not valid JSON" in command("tokenize -v deep.jsonl", status=1)
    for vocabulary in ('"a": 9999999999', f'"{"a" * 5000}": 0'):
        Path("big.json").write_text('{"model": {"merges": [], "vocab": {' + vocabulary + "}}}")
        assert "past the limit" in command("tokenize -v big.json", status=1)


TEXTS = awkward_texts(400)
SHARED = []


def work(part):
    tokenizer, lemmatizer = SHARED
    texts = TEXTS[part::8] + TEXTS[:50]
    ids = tokenizer.encode_batch(texts * 50, threads=2).tolist(), list(map(tokenizer.encode, texts))
    return ids, lemmatizer.lemmatize_texts(texts), list(map(lemmatizer.annotate, texts))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_workers_give_the_single_threaded_result():
    results, interval = [], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for make_pool in (
            lambda: ThreadPoolExecutor(1),
            lambda: ThreadPoolExecutor(8),
            lambda: multiprocessing.get_context("fork").Pool(2),
        ):
            SHARED[:] = Tokenizer.load("en"), Lemmatizer.load("en")
            work(0)
            with make_pool() as pool:
                results.append(list(pool.map(work, range(8))))
    finally:
        sys.setswitchinterval(interval)
    assert results[0] == results[1] == results[2]
