import json
import lzma
from pathlib import Path

import pytest
from resources import data_file

from wordgrain.lemma.catalogue import catalogue, find_treebank


def test_count(command):
    Path("a.txt").write_text("Dogs ran, and the dog runs!\n")
    Path("b.txt").write_text("dogs dogs\n")
    rows = [line.split("\t") for line in command("lemma count a.txt b.txt").splitlines()]
    assert [row[:3] for row in rows[:3]] == [
        ["lemma", "count", "forms"],
        ["dog", "4", "dogs Dogs dog"],
        ["run", "2", "ran runs"],
    ]
    assert len(rows) == 5
    last = json.loads(command("lemma count a.txt b.txt --by-file --format jsonl").splitlines()[-1])
    assert last == {
        "file": "b.txt",
        "lemma": "dog",
        "count": 2,
        "forms": ["dogs"],
        "lowest_confidence": pytest.approx(1, abs=0.1),
    }


def test_check(command):
    sentence = "the\tthe\ndogs\tdog\nran\trun\n\n"
    Path("bank.tsv").write_text(sentence * 7 + sentence.replace("run", "rin") + sentence * 7)
    rows = [line.split("\t") for line in command("lemma check bank.tsv").splitlines()]
    assert rows[1][:5] == ["bank.tsv", "31", "ran", "rin", "run"]


def test_scripts(command):
    Path("bank.tsv").write_text("me\tI\ncats\tcat\nx\t_\n")
    assert command("lemma scripts bank.tsv --scheme ixapipes") == "me\tI\t=I\ncats\tcat\tD0s\nx\t_\t_\n\n"
    assert "cannot express 1" in command.messages
    assert "R1miD0e" in command("lemma scripts bank.tsv --scheme ixapipes --no-lossless")
    assert "2 labels in all" in command("lemma scripts bank.tsv --stats")


def test_statistics_are_the_papers(command):
    files = " ".join(str(data_file(f"lemma/tr/{split}.tsv.xz")) for split in ("train", "dev", "test", "ood"))
    statistics = json.loads(command(f"lemma scripts {files} --scheme ixapipes --no-lossless --stats --format json"))
    shares = [statistics["files"][2][name] for name in ("unseen_forms", "unseen_labels")]
    assert statistics["labels"] == pytest.approx(4147, rel=0.02)  # The paper also labels the words that have no lemma.
    assert shares == pytest.approx([0.2483, 0.0452], abs=1e-3)


def test_install(command, mirror):
    assert "wordgrain lemma install hu" in command("lemmatize -m hu", status=1)
    names = [f"hu_szeged-um-{split}.conllu" for split in ("train", "dev", "test")]
    files = {name: lzma.decompress(data_file(f"lemma/conllu/{name}.xz").read_bytes()) for name in names}
    mirror.update(files | {names[2]: files[names[2]][:-100]})
    assert "wrong hash" in command("lemma install hu", status=1)
    assert [path.name for path in Path("home").iterdir()] == ["cache"]
    mirror.update(files)
    shown = command("lemma install hu")
    assert all(part in shown for part in ("accuracy 9", "UD_Hungarian-Szeged", "-m hu\n"))
    assert command("lemmatize -m hu", "házakban") == command("lemmatize -m hu_szeged", "házakban") == "ház\n"
    listed = command("lemma list")
    assert all(row in listed for row in ("ru\tbundled", "hu_szeged\tinstalled", "fi_tdt\tavailable"))


def test_the_catalogue(command):
    assert len(catalogue()) == 107
    assert [find_treebank(name).name for name in ("fi", "fi_ftb", "cs", "pt", "eu")] == [
        "fi_tdt",
        "fi_ftb",
        "cs_pdt",
        "pt_bosque",
        "eu_bdt",
    ]
    assert "see wordgrain lemma list" in command("lemma install klingon", status=1)
