import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny

from wordgrain import Tokenizer, __version__

TEXT = "The naïve 🦉\r\n\n  two\u2028lines\x0c<|endoftext|>\nno last newline"
LINES = ["The naïve 🦉\r\n", "\n", "  two\u2028lines\x0c<|endoftext|>\n", "no last newline"]


@pytest.mark.parametrize("kind", ["ids", "jsonl"])
def test_round_trip_through_pipes(command, kind):
    tokens = command(f"tokenize --format {kind} --method least-tokens", "\ufeff" + TEXT)
    assert tokens.count("\n") == len(LINES)
    assert command("detokenize", tokens) == TEXT


def test_formats_agree_with_python(command):
    tokenizer = Tokenizer.load("en")
    assert command("tokenize", TEXT) == "".join(" ".join(tokenizer.segment(line)) + "\n" for line in LINES)
    Path("in.jsonl.gz").write_bytes(gzip.compress(b'{"n": 1, "text": "cats"}\n{"n": 2, "text": ""}\n'))
    command("tokenize in.jsonl.gz -o out.jsonl")
    rows = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert rows == [{"n": 1, "text": "cats", "ids": tokenizer.encode("cats")}, {"n": 2, "text": "", "ids": []}]
    assert '"text": "cats", "again": "cats"' in command("detokenize out.jsonl --format jsonl --field again")
    assert command("detokenize out.jsonl --format jsonl") == '{"n": 1, "text": "cats"}\n{"n": 2, "text": ""}\n'


def test_bin(command):
    tokenizer = Tokenizer.load("en")
    command("tokenize --format bin --eod '<|endoftext|>' -o corpus.bin", TEXT)
    facts = json.loads(Path("corpus.bin.json").read_text())
    ids, starts = np.memmap("corpus.bin", facts["dtype"], "r"), np.fromfile("corpus.bin.idx", "<i8")
    wanted = [[*tokenizer.encode(line), tokenizer.token_to_id("<|endoftext|>")] for line in LINES]
    assert [part.tolist() for part in np.split(ids, starts[1:-1])] == wanted
    assert (facts["dtype"], facts["documents"], facts["tokens"]) == ("uint16", 4, len(ids))
    assert command("detokenize corpus.bin") == command("detokenize .") == TEXT
    assert "also an input" in command("detokenize corpus.bin -o corpus.bin.idx", status=1)
    assert command("detokenize corpus.bin --documents 1:3") == "".join(LINES[1:3])
    assert command("detokenize corpus.bin --documents 3 --format jsonl") == '{"text": "no last newline"}\n'
    assert "only 4 documents" in command("detokenize corpus.bin --documents 9", status=1)
    tiny.unigram({"a": -1.0}).save("other.json")
    assert "another vocabulary" in command("detokenize corpus.bin -v other.json", status=1)
    Path("corpus.bin").write_bytes(b"cut")
    assert "not the size" in command("detokenize corpus.bin", status=1)
    assert "--eod" in command("tokenize --format bin -o corpus.bin", status=2)


def test_errors_name_the_place_and_the_fix(command):
    tiny.bpe("ab\n", []).save("ab.json")
    assert "standard input, line 2: no token fits 'c'" in command("tokenize -v ab.json", "a\nc\n", status=1)
    assert command("tokenize -v ab.json --on-error skip", "a\nc\nb") == "a <0x0A>\nb\n"
    assert "use one of longest_prefix" in command("tokenize -v ab.json --method likelihood", status=1)
    assert "line 2: the id 99 names no token" in command("detokenize -v ab.json", "0\n99\n", status=1)
    assert "line 1: 'Ġa b' is not a line of ids" in command("detokenize", "Ġa b\n", status=1)
    Path("in.txt").write_text("a")
    assert "also an input" in command("tokenize in.txt -o in.txt", status=1)


def test_export(command):
    Path("corpus.txt").write_text("some text to fit on\n")
    command("vocab export en --method likelihood --fit corpus.txt -o folder")
    assert Tokenizer.load("./folder").method == "likelihood"
    assert "cannot be exported" in command("vocab export en --method longest_token -o other", status=1)


def test_help_loads_no_numba():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wordgrain", "--help"], capture_output=True, text=True
    )
    assert "tokenize" in imports.stdout
    assert "numba" not in imports.stderr


def test_the_version_and_shell_completion(command):
    assert command("--version") == f"wordgrain {__version__}\n"
    asked = {"_WORDGRAIN_COMPLETE": "complete_bash", "COMP_WORDS": "wordgrain lemma st", "COMP_CWORD": "2"}
    done = subprocess.run([sys.executable, "-m", "wordgrain"], env=os.environ | asked, capture_output=True, text=True)
    assert done.stdout == "study\n"


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "in.txt").write_text("many words\n" * 300_000)
    line = f"{sys.executable} -m wordgrain tokenize {tmp_path / 'in.txt'} | head -1"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.stdout.count("\n") == 1
    assert [line for line in done.stderr.splitlines() if "compiling" not in line] == []


def test_count_and_npy(command):
    assert command("tokenize --format count", TEXT).split() == [str(Tokenizer.load("en").count(line)) for line in LINES]
    for name in ("corpus.bin", "corpus.npy"):
        command(f"tokenize --eod '<|endoftext|>' -o {name}", TEXT)
    assert np.load("corpus.npy", mmap_mode="r").tolist() == np.fromfile("corpus.bin", "<u2").tolist()
    assert command("detokenize corpus.npy") == TEXT
    assert "no .npy file" in command("tokenize --format ids -o other.npy", TEXT, status=1)


# Importing Megatron changes how torch unpickles, so it gets a process of its own.
READ_WITH_MEGATRON = """
import json, sys
from megatron.core.datasets.indexed_dataset import IndexedDataset
datasets = list(map(IndexedDataset, sys.argv[1:]))
print(json.dumps([([one[at].tolist() for at in range(len(one))], one.document_indices.tolist()) for one in datasets]))
"""


def test_megatrons_own_reader_opens_what_we_write(command):
    tiny.wordpiece([*map(str, range(70_000))], pre_tokenizer=tiny.WHITESPACE).save("large.json")
    command("tokenize -v large.json --format megatron --no-eod -o large.bin", "69999 1\n\n2\n")
    for _ in range(2):
        command("tokenize --format megatron --eod '<|endoftext|>' -o corpus", TEXT)
    printed = subprocess.check_output([sys.executable, "-c", READ_WITH_MEGATRON, "large", "corpus"], text=True)
    (large, _), (sequences, documents) = json.loads(printed.splitlines()[-1])
    assert large == [[70_000, 2], [], [3]]
    tokenizer = Tokenizer.load("en")
    assert sequences == [[*tokenizer.encode(line), tokenizer.token_to_id("<|endoftext|>")] for line in LINES]
    assert documents == list(range(len(LINES) + 1))
    Path("mine.idx").write_text("notes")
    assert "did not write" in command("tokenize --format megatron --no-eod -o mine", TEXT, status=1)


@pytest.mark.parametrize(
    ("kind", "names"), [("count", ["a.count"]), ("npy", ["a.npy"]), ("megatron", ["a.bin", "a.idx"])]
)
def test_each_format_on_shards(command, kind, names):
    Path("in").mkdir()
    for name in "ab":
        Path("in", f"{name}.txt").write_text(f"{name} text\n")
    options = f"--format {kind}" + " --no-eod" * (kind != "count")
    command(f"tokenize in/a.txt {options} -o {names[0]}")
    for written in (2, 0):
        command(f"tokenize in {options} -o in/out/ --workers 1")
        assert f"{written} written" in command.messages
    assert [Path("in", "out", name).read_bytes() for name in names] == [Path(name).read_bytes() for name in names]


@pytest.mark.parametrize("words", ["", "lemma", "vocab", "tokenize", "vocab train"])
def test_help_cuts_nothing_short(command, words, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = command(f"{words} --help").partition("\n")[2]
    assert "Options" in shown and not re.search(r"…|[a-z,]\.\.\.\n", shown)
