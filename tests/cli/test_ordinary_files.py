"""Files as people save them give the clean file's result, or an error that names the cause."""

import unicodedata
from pathlib import Path

import pytest

from wordgrain.io import lines

CONLLU = "# text = Cats ran\n" + "".join(
    f"{n}\t{word}" + "\t_" * 7 + "\n" for n, word in enumerate(["cafés\tcafé", "null\tnull"], 1)
)
# A file, its content, and a command whose output depends on it.
ROWS = {
    "in.jsonl": ('{"text": "cafés\u2028nan"}\n{"text": "ran\x85"}\n', "tokenize in.jsonl --format ids"),
    "in.conllu": (CONLLU, "lemma scripts in.conllu"),
    "in.tsv": ("cafés\tcafé\nNone\tNone\n\nran\trun\n", "lemma scripts in.tsv"),
    "vocab.txt": (
        "[UNK]\n[CLS]\n[SEP]\nnan\ncafé\n##s\n",
        "tokenize words.txt -v vocab.txt --no-lowercase --format ids",
    ),
    "in.ids": ("5 6\n7\n", "detokenize in.ids"),
}
TABLES = {
    "texts.csv": ([["id", "text"], ["1", "nan"], ["2", "cats ran"]], "tokenize texts.csv"),
    "own.csv": ([["form", "lemma"], ["cafés", "thé"], ["nan", "None"]], "lemmatize words.txt --dictionary own.csv"),
    "gold.csv": (
        [["word", "segments"], ["cafés", "café s"], ["null", "nu ll"]],
        "vocab bench en --method likelihood --no-intervals --format csv --morphology gold.csv",
    ),
    "times.csv": (
        [["spelling", "lexicality", "rt", "accuracy"]]
        + [
            [word, kind, f"{500 + 9 * len(word)}.5", f"0.{9 - len(word)}"]
            for kind in "WN"
            for word in ("nan", "éyéxq", "None")
        ],
        "vocab bench en --method likelihood --no-intervals --format csv --cognitive times.csv",
    ),
}
SAVED_AS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text.rstrip("\n"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: text + "\n\n",
}
TABLE_SAVED_AS = SAVED_AS | {
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "My table of 2024\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,\n\n"),
    "headers": lambda text: " " + text.partition("\n")[0].upper().replace(",", " , ") + "\n" + text.partition("\n")[2],
    "a line of spaces": lambda text: text.replace("\n", "\n  \n", 1),
    "a space after each comma": lambda text: text.replace(",", ", "),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.fixture
def run(command):
    def with_file(name, text, line, encoding="utf-8", status=0):
        Path("words.txt").write_text("cafés nan", encoding=encoding)
        Path(name).write_bytes(text.encode(encoding))
        return command(line, status=status)

    return with_file


@pytest.mark.parametrize("name", [*ROWS, *TABLES])
def test_the_result_is_that_of_the_clean_file(run, name):
    text, line = (ROWS | TABLES)[name]
    text = text if name in ROWS else "".join(",".join(row) + "\n" for row in text)
    clean = run(name, text, line)
    for kind, change in (SAVED_AS if name in ROWS else TABLE_SAVED_AS).items():
        if (name, kind) != ("in.ids", "blank lines"):  # There, a blank line is an empty record.
            assert run(name, change(text), line) == clean, kind
    if name not in ("vocab.txt", "in.ids"):
        assert run(name, text, f"{line} --encoding utf-16", "utf-16") == clean
        assert "--encoding" in run(name, text, line, "utf-16", status=1)
    if name in TABLES:
        assert "CSV UTF-8" in run("book.xlsx", text, line.replace(name, "book.xlsx"), status=1)


def test_word_rows_with_a_title_or_commas(run):
    assert run("in.tsv", "My words\ncats\tcat\n", "lemma scripts in.tsv") == "cats\tcat\t↓0;d¦-\n\n"
    assert "separated by tabs" in run("in.tsv", "cats,cat\nran,run\n", "lemmatize in.tsv", status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_may_end_anywhere(run, monkeypatch, encoding):
    text, line = (
        "\ufeffé🦉\r\n\n\ufeffa\x0cb\u2028c\x85\rd\nlast",
        f"tokenize in.txt --format jsonl --encoding {encoding}",
    )
    whole = run("in.txt", text, line, encoding)
    assert whole.count("\n") == 4 and whole.count("\ufeff") == 1
    for size in range(1, 9):
        monkeypatch.setattr(lines, "_BLOCK_BYTES", size)
        assert run("in.txt", text, line, encoding) == whole


def test_users_text_stays_text_in_reports(run):
    assert "'=1+1" in run("own.tsv", "cafés\t=1+1", "lemma count words.txt --dictionary own.tsv --format csv")
    line = "vocab bench en --method likelihood --no-intervals --morphology '=\\input{y}.tsv' --format "
    assert ",'=\\input{y}," in run("=\\input{y}.tsv", "cats\tcat s", line + "csv")
    assert "\\input" not in run("=\\input{y}.tsv", "cats\tcat s", line + "latex")
