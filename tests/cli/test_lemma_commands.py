import json
import lzma
from pathlib import Path

import pytest
from resources import data_file

CONLLU = (
    "# text = Cats don't\r\n"
    "1\tCats\t{}\tNOUN\t_\t_\t0\troot\t_\t_\r\n"
    "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\r\n"
    "2\tdo\t{}\t_\t_\t_\t_\t_\t_\t_\r\n"
    "3\tn't\t{}\t_\t_\t_\t_\t_\t_\tA=b\r\n"
    "3.1\tran\tx\t_\t_\t_\t_\t_\t_\t_\r\n"
    "\r\n"
)


def test_text(command):
    assert command("lemmatize", "The children were running.\n\nmice\u2028ran") == "the child be run .\n\nmouse run\n"
    assert command("lemmatize --unit paragraph", "dogs\nran\n\n\ncats") == "dog run\ncat\n"
    assert command("lemmatize --format tsv", "dogs ran\n") == "dogs\tdog\nran\trun\n\n"


def test_conllu_changes_only_the_lemmas(command):
    Path("in.conllu").write_bytes(("\ufeff" + CONLLU.format("_", "x", "_")).encode())
    assert command("lemmatize in.conllu") == CONLLU.format("cat", "do", "not")


def test_a_real_treebank_keeps_all_but_its_lemmas(command):
    path = data_file("lemma/conllu/en_ewt-ud-dev.conllu.xz")
    before, after = lzma.decompress(path.read_bytes()).decode(), command(f"lemmatize {path}")
    rows = [[line.split("\t") for line in text.split("\n")] for text in (before, after)]
    assert [row[:2] + row[3:] for row in rows[0]] == [row[:2] + row[3:] for row in rows[1]]


def test_text_to_conllu_reads_back(command):
    written = command("lemmatize --format conllu", "Dogs ran. Cats didn't.")
    assert "2\tran\trun\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n" in written
    assert written.count("# text = ") == 2
    assert command("lemmatize --input-format conllu", written) == written


def test_other_fields_pass_through(command):
    Path("in.jsonl").write_text('{"id": 1.10, "body": "dogs ran"}\n\n{"id": null, "body": ""}')
    assert command("lemmatize in.jsonl --field body").splitlines() == [
        '{"id": 1.10, "body": "dogs ran", "forms": ["dogs", "ran"], "lemmas": ["dog", "run"]}',
        '{"id": null, "body": "", "forms": [], "lemmas": []}',
    ]
    Path("in.csv").write_text('Export\nid; Text \n1;"dogs;\nran"\n;\n2;=cats\n3;nan\n')
    assert (
        command("lemmatize in.csv")
        == 'id; Text ;lemmas\r\n1;"dogs;\nran";"dog ; run"\r\n2;=cats;\'= cat\r\n3;nan;nan\r\n'
    )


def test_a_word_a_row_with_a_header(command):
    Path("in.tsv").write_text("My words\nid\tForm\tpos\tlemma\n1\tcats \tN\n")
    assert command("lemmatize in.tsv") == "My words\nid\tForm\tpos\tlemma\n1\tcats \tN\tcat\n"


def test_no_input_is_overwritten_with_loss(command):
    for name in ("in.txt", "mine.tsv"):
        Path(name).write_text("cats\tcat\n")
    for line in ("in.txt -o in.txt", "mine.tsv -o mine.tsv", "in.txt --dictionary mine.tsv -o mine.tsv"):
        assert "also an input" in command(f"lemmatize {line}", status=1)


def test_train_then_evaluate(command):
    Path("train.tsv").write_text("walked\twalk\ndogs\tdog\n\n" * 5)
    Path("gold.tsv").write_text("walked\twalk\ncats\t_\n\ndogs\tpuppy\ncars\tcar\n")
    Path("other.tsv").write_text("walked\tx\ncats\tx\ndogs\tpuppy\ncars\tx\n")
    command("lemma train train.tsv --dev gold.tsv -o model")
    (scores,) = json.loads(command("lemma eval model gold.tsv --against other.tsv --format json"))["results"]
    accuracies = [scores[f"{name}_accuracy"] for name in ("word", "sentence", "inv", "oov")]
    assert accuracies == pytest.approx([2 / 3, 1 / 2, 1 / 2, 1])
    assert scores["errors"] == [{"form": "dogs", "gold": "puppy", "predicted": "dog", "count": 1}]
    assert scores["against"]["mcnemar_words"] == {"only_model": 2, "only_against": 1, "p_value": pytest.approx(1)}
    assert "66.67%" in command("lemma eval model gold.tsv")


def test_explain(command):
    shown = command("explain 'The children were [bold]running'")
    assert all(part in shown for part in ("child ", "↓0;d¦---", "␣children", "longest_suffix", "bold"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.conllu", b"1\tcats\t_\n", "in.conllu, line 1: '1\\tcats\\t_' has 3 tab-separated columns"),
        ("in.txt", b"fine\ncaf\xe9\n", "in.txt, line 2: the bytes are not UTF-8; save the file as UTF-8, or name its"),
        ("in.jsonl", b'{"text": "a"}\n{"text": \n', "in.jsonl, line 2: "),
        ("in.jsonl", b'{"body": "a"}\n', "line 1: there is no field text; choose one of ['body'] with --field"),
        ("in.jsonl", b'{"text": "a", "lemmas": 1}\n', "the field lemmas would be replaced"),
        ("in.csv", b"a,b\n1,2\n", "no header row names 'text'"),
        ("in.csv", b"id,type,body\n1,img,Cats\n2,text,hello\n", "no header row names 'text'"),
        ("in.tsv", b"word\tcount\ncats\t12\n", "must name the columns form and lemma"),
        ("in.csv", b'text\n"open\n', "in.csv, line 2: "),
        (
            "in.tsv",
            b"1\tThe dogs ran home today\n",
            "is a passage, not one word; name the column of passages with --field",
        ),
        ("in.txt.gz", b"\x1f\x8b\x08\x00cut", "damaged"),
        ("in.docx", b"", "unknown extension .docx"),
        ("in.xlsx", b"", "save it as CSV UTF-8"),
    ],
)
def test_bad_input_gives_one_line_and_harms_no_output(command, name, content, message):
    Path(name).write_bytes(content)
    Path("out").write_text("older")
    errors = command(f"lemmatize {name} -o out", status=1)
    assert message in errors
    assert errors.count("\n") == 1
    assert Path("out").read_text() == "older"
    assert {path.name for path in Path().iterdir()} == {name, "out"}


def test_skipping_bad_records_and_other_encodings(command):
    assert command("lemmatize --on-error skip", b"dogs\n\xff\ncats\n") == "dog\ncat\n"
    assert "skipped 1 bad record" in command.messages
    rows = 'id,text\n1,"Cats" ran\n2,Dogs\n'
    assert command("lemmatize --on-error skip --input-format csv", rows) == "id,text,lemmas\r\n2,Dogs,dog\r\n"
    assert command("lemmatize --encoding utf-16", "two clichés\n".encode("utf-16")) == "two cliché\n"
    assert "nowhere.txt: no such file" in command("lemmatize nowhere.txt", status=1)


def test_a_null_in_json_is_an_empty_text(command):
    rows = command("lemmatize --input-format jsonl", '{"text": null}\n{"text": "Dogs"}\n').splitlines()
    assert rows == [
        '{"text": null, "forms": [], "lemmas": []}',
        '{"text": "Dogs", "forms": ["Dogs"], "lemmas": ["dog"]}',
    ]
