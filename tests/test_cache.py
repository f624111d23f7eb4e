"""The cache of tables and machine code: checksums, the ceiling, and what a warm run imports."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from awkward_text import awkward_texts
from resources import real_vocabulary

from wordgrain import Lemmatizer, Tokenizer, WordgrainError, cache
from wordgrain.io.sources import BUNDLED

TEXTS = awkward_texts(300)
MIB = np.zeros(1 << 20, np.uint8)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDGRAIN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def entries(home, name="*"):
    return sorted(home.glob(f"cache/*/{name}-*.kept"))


def test_an_entry_holds_arrays_of_any_kind_and_json(home):
    arrays = {
        "bytes": np.arange(3, dtype=np.uint8),
        "table": np.arange(12.0).reshape(3, 4).T,
        "empty": np.empty((0, 2), np.int64),
        "flags": np.array([True, False]),
    }
    cache.keep("entry", 1, arrays | {"facts": {"a": [1, None, "\ud800"]}})
    found = cache.find("entry", 1)
    assert found.pop("facts") == {"a": [1, None, "\ud800"]} and cache.find("entry", 2) is None
    for name, array in arrays.items():
        assert found[name].dtype == array.dtype and np.array_equal(found[name], array)
        assert not found[name].flags.writeable and (not array.size or found[name].ctypes.data % 64 == 0)


def test_any_damage_is_found(home):
    cache.keep("entry", 1, {"numbers": np.arange(20), "name": "a"})
    (path,) = entries(home)
    sound = path.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            path.write_bytes(damaged)
            assert cache.find("entry", 1) is None
    cache.keep("other", 1, {"numbers": np.arange(20)})
    shutil.copy(entries(home, "other")[0], path)
    assert cache.find("entry", 1) is None


def results():
    tokenizer, lemmatizer = Tokenizer.load("en"), Lemmatizer.load("en")
    batch = tokenizer.encode_batch(TEXTS)
    return batch.tolist(), tokenizer.decode_batch(batch), lemmatizer.lemmatize_texts(TEXTS)


def test_damaged_tables_are_built_again(home):
    expected = results()
    sizes = {
        path: path.stat().st_size
        for name in ("vocabulary", "lexicon", "chunks", "model")
        for path in entries(home, name)
    }
    assert len(sizes) == 4
    for path, size in sizes.items():
        path.unlink()
        path.write_bytes(b"x" * 4096 + bytes(size - 4096))
    assert results() == expected == results()
    assert all(path.read_bytes()[4096:].strip(b"\0") for path in sizes)


@pytest.mark.parametrize("name", ["gpt2", "bert-uncased", "xlm-r", "t5.model", "mistral.model", "cl100k", "roberta"])
def test_kept_tables_give_what_fresh_ones_do(home, name, tmp_path):
    def outcome():
        tokenizer = Tokenizer.load(real_vocabulary(name), pattern="cl100k_base" if name == "cl100k" else None)
        tokenizer.save(tmp_path / "saved.json")
        batches = [
            tokenizer.with_method(method).encode_batch(TEXTS, seed=1, offsets=True, parse_special=True)
            for method in (tokenizer.method, "least_tokens", *{"dropout"} & set(tokenizer.methods))
        ]
        found = [(one.tolist(), one.offsets.tolist(), tokenizer.decode_batch(one)) for one in batches]
        return found, tokenizer.vocabulary_hash, (tmp_path / "saved.json").read_bytes()

    assert outcome() == outcome() and entries(home, "vocabulary")


def test_a_changed_file_is_read_again_and_a_private_one_stays_private(home, tmp_path):
    words = ["[UNK]", *(f"word{number}" for number in range(5000))]
    for order in (words, words[::-1]):
        (path := tmp_path / "vocab.txt").write_text("\n".join(order))
        path.chmod(0o600)
        assert Tokenizer.load(path).encode("word7") == [order.index("word7")]
    kept = entries(home, "vocabulary") + entries(home, "lexicon")
    assert {path.stat().st_mode & 0o777 for path in kept} == {0o600} and len(kept) == 4


@pytest.mark.parametrize("closed", [".", "inner", "inner/tokenizer_config.json"])
def test_a_private_folder_or_companion_keeps_the_tables_private(home, closed):
    with tempfile.TemporaryDirectory() as folder:  # The folders of pytest are all private.
        (path := Path(folder, "inner/vocab.txt")).parent.mkdir()
        path.write_text("\n".join(["[UNK]", *(f"word{number}" for number in range(5000))]))
        path.with_name("tokenizer_config.json").write_text("{}")
        for one in (Path(folder), *Path(folder).rglob("*")):
            one.chmod(0o700 if one == Path(folder, closed) else 0o755)
        Tokenizer.load(path).encode("word7")
    assert {path.stat().st_mode & 0o777 for path in entries(home, "vocabulary") + entries(home, "lexicon")} == {0o600}


def test_the_ceiling_drops_the_least_recently_used_and_nothing_of_the_users(home, monkeypatch):
    monkeypatch.setenv("WORDGRAIN_CACHE_MIB", "4")
    spared = ["models/fi_tdt/model.json", "checkpoints/sage-1.safetensors", "kernels/notes.txt", "cache/99.0/a-1.kept"]
    outdated = ["kernels/driver-0123456789abcdef/a.nbc", "cache/0.1.9/a-1.kept"]
    for name in spared + outdated:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(b"x")
    for number in range(3):
        cache.keep(f"entry{number}", 0, {"data": MIB})
        os.utime(entries(home, f"entry{number}")[0], (number, number))
    cache.find("entry0", 0)
    cache.keep("entry3", 0, {"data": MIB})
    assert [cache.find(f"entry{number}", 0) is not None for number in range(4)] == [True, False, True, True]
    assert all((home / name).exists() for name in spared) and not any(
        (home / name).parent.exists() for name in outdated
    )
    assert cache.kept("large", 0, lambda: {"data": np.tile(MIB, 5)}) and not entries(home, "large")
    monkeypatch.setenv("WORDGRAIN_CACHE_MIB", "1GB")
    with pytest.raises(WordgrainError, match="whole number of MiB"):
        cache.keep("entry", 0, {})


def run(*arguments, **variables):
    """The output of the command, and the libraries that it has imported."""
    command = [sys.executable, "-X", "importtime", "-m", "wordgrain", *map(str, arguments)]
    done = subprocess.run(command, input="Mice ran\n", env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("name", ["lemmatize", "tokenize"])
def test_a_warm_command_imports_no_compiler_and_no_other_heavy_library(name):
    run(name)
    assert not run(name)[1] & {"numba", "typer", "rich", "tokenizers", "xopen", "safetensors", "huggingface_hub"}


# Root may write anywhere, so a hook makes the cache read-only for the process that runs the command.
READ_ONLY = """\
import os, sys

def refuse(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) or event in ("os.mkdir", "os.utime", "os.remove")
    if writes and str(args[0]).startswith(os.environ["WORDGRAIN_HOME"]):
        if event != "os.utime":  # Marking an entry as used may fail, and nothing is lost.
            print("tried to write", args[0])
        raise PermissionError(13, "Read-only file system")

sys.addaudithook(refuse)
"""


def test_a_compiled_cache_serves_every_job_while_it_is_read_only(tmp_path):
    """This is the recipe for a container image, with the home copied to another place as an image would."""
    shutil.copy(BUNDLED / "vocabularies/en/tokenizer.json.gz", mine := tmp_path / "mine.json.gz")
    run("compile", "--portable", "-v", mine, WORDGRAIN_HOME=str(tmp_path / "built"))
    (tmp_path / "built").rename(tmp_path / "image")
    for path in entries(tmp_path / "image"):
        os.utime(path, (0, 0))  # An image is old when it runs, so each entry is due to be marked as used.
    Path(tmp_path, "sitecustomize.py").write_text(READ_ONLY)
    Path(tmp_path, "long.txt").write_text("Mice ran\n" * 1000)
    Path(tmp_path, "ids.txt").write_text("1 2 3\n")
    Path(tmp_path, "train.tsv").write_text("Mice\tmouse\n")
    jobs = [
        ["lemmatize", "-m", "es"],
        ["tokenize", tmp_path / "long.txt", "-v", mine, "--method", "least_tokens", "--format", "ids"],
        ["detokenize", tmp_path / "ids.txt"],
        ["explain", "Mice ran"],
        ["lemma", "train", tmp_path / "train.tsv", "-o", tmp_path / "model"],
    ]
    for job in jobs:
        output, imported = run(*job, WORDGRAIN_HOME=str(tmp_path / "image"), PYTHONPATH=str(tmp_path))
        assert "numba" not in imported and "tried to write" not in output
    assert run("lemmatize", "-m", tmp_path / "model", WORDGRAIN_HOME=str(tmp_path / "image"), PYTHONPATH=str(tmp_path))[
        0
    ].endswith("mouse ran\n")
