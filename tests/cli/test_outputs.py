"""Every byte is delivered, no input is written over, and nothing of the user's is lost."""

import json
import os
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from tiny import invented_language, write_treebank

from wordgrain import Lemmatizer, Tokenizer, WordgrainError

PROGRAM = f"{sys.executable} -m wordgrain"
SAVED = Path(__file__).parents[1] / "saved"
ROW = "1\t{}\t{}" + "\t_" * 7
BENCH = "vocab bench en --method likelihood --no-intervals"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("".join(f"cats{number} ran\n" for number in range(2000)))
    Path("in.ids").write_text("300 301 302\n" * 2000)
    Path("own.tsv").write_text("cats\tkitty\n")
    Path("gold.tsv").write_text("cats\tcat s\n")
    write_treebank(Path("tree.tsv"), invented_language(100, 0))


def shell(line, **options):
    return subprocess.run(line.replace("wordgrain", PROGRAM), shell=True, capture_output=True, text=True, **options)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "tokenize in.txt",
        "detokenize in.ids",
        "lemmatize in.txt",
        "lemma count in.txt",
        "lemma scripts tree.tsv",
        "lemma scripts tree.tsv --stats",
        "lemma eval en tree.tsv",
        "lemma eval en tree.tsv --format json",
        "lemma list",
        "explain 'Mice ran far away'",
        f"{BENCH} --morphology gold.tsv --format json",
    ],
)
def test_a_short_write_fails(line):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert len(shell(f"wordgrain {line}").stdout) > 100
    done = shell(f"PYTHONUNBUFFERED=1 wordgrain {line} > out", preexec_fn=limit)
    assert done.returncode == 1 and "too large" in done.stderr and "Traceback" not in done.stderr


def test_a_stopped_and_continued_process_writes_all():
    Path("in.txt").write_text("cats ran\n" * 50_000)
    line = [*PROGRAM.split(), "lemmatize", "in.txt"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as process:
        first = process.stdout.read(8)
        for number in (signal.SIGSTOP, signal.SIGCONT):
            time.sleep(0.1)
            process.send_signal(number)
        assert first + process.stdout.read() == b"cat run\n" * 50_000


@pytest.mark.parametrize(
    "line",
    [
        "tokenize {} -o in.txt",
        "lemmatize {} -o in.txt",
        "lemma count {} -o in.txt",
        "vocab train {} -o in.txt",
        "tokenize gold.tsv --fit {} --method likelihood -o in.txt",
        f"{BENCH} --corpus {{}} --report in.txt",
    ],
)
@pytest.mark.parametrize("name", ["in.txt", "soft.txt", "hard.txt", "folder", "/dev/fd/{}"])
def test_no_name_of_an_input_lets_it_be_replaced(command, line, name):
    Path("folder").mkdir()
    for link in ("soft.txt", "folder/a.txt"):
        Path(link).symlink_to(Path("in.txt").absolute())
    os.link("in.txt", "hard.txt")
    before = contents()
    with Path("in.txt").open() as file:
        assert "also an input" in command(line.format(name.format(file.fileno())), status=1)
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "lemmatize in.txt --dictionary own.tsv -o own.tsv",
        "lemmatize in.txt -m model -o model/model.json",
        "lemma count in.txt -m model -o model/model.json",
        "lemma check tree.tsv -o tree.tsv",
        "lemma scripts tree.tsv -o tree.tsv",
        "tokenize in.txt -v words -o words/tokenizer.json",
        "tokenize in.txt -v words -o words/tokenizer_config.json",
        "detokenize in.ids -v words -o words/tokenizer.json",
        "detokenize a.bin -o a.bin.json",
        "vocab export words -o words",
    ],
)
def test_the_files_of_models_and_other_inputs_are_safe_too(command, line):
    Lemmatizer.load(SAVED / "model-1").save("model")
    Tokenizer.load(SAVED / "tokenizer-1.json").export("words")
    command("tokenize in.txt -o a.bin --no-eod")
    before = contents()
    assert "also an input" in command(line, status=1) and contents() == before


@pytest.mark.parametrize(
    "line", ["tokenize d > d/out.txt", "lemmatize d/a.txt >> d/a.txt", "lemmatize < d/a.txt >> d/a.txt"]
)
def test_standard_output_is_no_input(line):
    Path("d").mkdir()
    Path("d/a.txt").write_text("cats\n")
    done = shell(f"wordgrain {line}", timeout=60)
    assert done.returncode == 1 and "standard output: it is also an input" in done.stderr
    assert Path("d/a.txt").read_text() == "cats\n"


@pytest.mark.parametrize("line", ["lemmatize", "tokenize --format bin --no-eod"])
def test_a_folder_of_outputs_among_the_inputs_holds_only_ours(command, line):
    Path("corpus/clean").mkdir(parents=True)
    for name in ("corpus/a.txt", "corpus/clean/a.txt"):
        Path(name).write_text(f"cats in {name}\n")
    before = contents()
    assert "lies in the folder of outputs" in command(f"{line} corpus -o corpus/clean", status=1)
    assert contents() == before
    for summary in ("2 written", "0 written, 2 skipped"):
        command(f"{line} corpus -o corpus/out --workers 1")
        assert summary in command.messages


@pytest.mark.parametrize("name", ["/dev/stdout >> log", "/dev/fd/3 3>> log", "link >> log"])
def test_an_open_descriptor_is_appended_to(name):
    Path("log").write_text("earlier\n")
    Path("link").symlink_to("/dev/stdout")
    assert shell(f"echo cats | wordgrain lemmatize -o {name}").returncode == 0
    assert Path("log").read_text() == "earlier\ncat\n"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("vocab export en -o out", "tokenizer_config.json"),
        ("vocab export en -o out", "tokenizer.json"),
        ("vocab export en -o out", "chat_template.jinja"),
        ("lemma train tree.tsv -o out", "model.json"),
        ("lemma train tree.tsv -o out --engine transformer --backbone out", "config.json"),
        ("lemma install fi -o out", "README.md"),
        ("tokenize in.txt --no-eod -o out/a.bin", "a.bin.json"),
    ],
)
def test_a_file_that_is_not_ours_stays(command, line, name, mirror):
    Path("out").mkdir()
    Path("out", name).write_text('{"chat_template": "mine"}')
    assert "did not write this file" in command(line, status=1)
    assert [path.read_text() for path in Path("out").iterdir()] == ['{"chat_template": "mine"}']


def test_our_own_folders_are_replaced_until_the_user_changes_them(command):
    for _ in range(2):
        command("vocab export en -o out")
    settings = Path("out/tokenizer_config.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"chat_template": "mine"}))
    with pytest.raises(WordgrainError, match="did not write"):
        Tokenizer.load("en").export("out")
    before = contents()
    for _ in range(2):
        command("lemma train tree.tsv -o out")
    assert contents().items() > before.items()


@pytest.mark.parametrize(
    "line", ["lemma train tree.tsv -o out", "vocab export en -o out", "lemmatize in.txt -o out/a.txt"]
)
def test_a_replaced_file_keeps_its_mode(command, line):
    command(line)
    for path in Path("out").iterdir():
        path.chmod(0o600)
    command(line)
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("out").iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("encoding", "saved_as", "mark"),
    [("cp1252", "cp1252", ""), ("utf-8", "utf-8", "\ufeff"), ("utf-16", "utf-16-be", "\ufeff"), ("utf-8", "utf-8", "")],
)
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.conllu", ROW.format("clichés", "_"), ROW.format("clichés", "cliché")),
        ("a.jsonl", '{"text": "clichés"}', '{"text": "clichés", "forms": ["clichés"], "lemmas": ["cliché"]}'),
    ],
)
def test_a_file_that_is_updated_stays_as_it_was_saved(command, encoding, saved_as, mark, name, old, new):
    Path(name).write_bytes(f"{mark}{old}\r\n".encode(saved_as))
    command(f"lemmatize {name} -o {name} --encoding {encoding}")
    assert Path(name).read_bytes() == f"{mark}{new}\r\n".encode(saved_as)


def test_a_lemma_that_the_encoding_lacks_leaves_the_file(command):
    Lemmatizer.load(SAVED / "model-1", dictionary={"cats": "кот"}).save("model")
    Path("a.conllu").write_text(ROW.format("cats", "_"))
    assert "cp1252 has no" in command("lemmatize a.conllu -o a.conllu -m model --encoding cp1252", status=1)
    assert Path("a.conllu").read_text() == ROW.format("cats", "_")


@pytest.mark.parametrize("line", ["lemmatize a.csv", "lemma count a.csv --format csv"])
def test_a_table_keeps_its_mark_for_excel(command, line):
    outputs = []
    for encoding in ("utf-8", "utf-8-sig"):
        Path("a.csv").write_text("text\ncafés\n", encoding)
        outputs.append(command(line))
    assert outputs[1] == "\ufeff" + outputs[0]


@pytest.mark.parametrize(
    "line",
    [
        *(f"tokenize in.txt -o a.{end}" for end in ("npz", "pt", "csv", "gguf", "pkl.gz", "h5 --format ids")),
        *(f"lemmatize in.txt -o a.{end}" for end in ("npy", "xlsx", "bin", "zip")),
        "detokenize in.ids -o a.parquet",
        "lemma count in.txt -o a.parquet",
        "lemma check tree.tsv -o a.xlsx",
        "lemma scripts tree.tsv -o a.csv",
        "lemma train tree.tsv -o a.pkl",
        "vocab export en -o a.gguf",
        "vocab export en -o a.json",
        "vocab train in.txt -o a.model",
        f"{BENCH} --morphology gold.tsv --report a.pdf",
    ],
)
def test_an_extension_that_we_do_not_write_is_refused(command, line):
    assert "and no ." in command(line, status=1) and not [*Path().glob("a.*")]


def test_other_extensions_promise_nothing_or_are_followed(command):
    command("tokenize in.txt -o a.de")
    command("tokenize in.txt -o a.json")
    command("detokenize a.json -o a.ndjson")
    assert Path("a.de").read_text() == command("tokenize in.txt")
    assert json.loads(Path("a.ndjson").read_text().splitlines()[0]) == {"text": "cats0 ran\n"}


@pytest.mark.parametrize(
    "line",
    ["lemmatize in.txt -o loop", "tokenize in.txt -o loop/", "lemma train tree.tsv -o loop", "vocab export en -o loop"],
)
def test_a_loop_of_links_is_an_error(command, line):
    Path("loop").symlink_to("loop")
    assert "loop" in command(line, status=1)


@pytest.mark.parametrize(
    ("line", "message"), [("tokenize <&-", "input is closed"), ("tokenize in.txt >&-", "output is closed")]
)
def test_a_closed_stream_is_an_error(line, message):
    done = shell(f"wordgrain {line}")
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


def test_messages_never_go_among_the_results():
    assert shell("echo cats | wordgrain lemmatize --workers 2 2>&-").stdout == "cat\n"
