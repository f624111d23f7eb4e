import json
from pathlib import Path

import pytest
from resources import data_file
from tiny import invented_language

from wordgrain import Lemmatizer
from wordgrain.io.downloads import blob_hash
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
    assert rows[0][-1] == "sentence" and "[[ran]]" in rows[1][-1].split()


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


def serve(monkeypatch, mirror, name, texts):
    """Put a treebank of the catalogue on the mirror. `texts` has the parts of each split."""
    files = {
        split: {f"{split}-{at}.conllu": text.encode() for at, text in enumerate(own)} for split, own in texts.items()
    }
    blobs = {split: {path: blob_hash(data) for path, data in own.items()} for split, own in files.items()}
    monkeypatch.setitem(catalogue(), name, catalogue()[name]._replace(files=blobs))
    mirror.update({path: data for own in files.values() for path, data in own.items()})


def as_conllu(sentences, lemma_of=lambda form, lemma: lemma):
    rows = (
        [f"{at}\t{pair[0]}\t{lemma_of(*pair)}\tNOUN" + "\t_" * 6 for at, pair in enumerate(one, 1)] for one in sentences
    )
    return "".join("\n".join(own) + "\n\n" for own in rows)


def test_install(command, mirror, monkeypatch):
    assert "wordgrain lemma install hu" in command("lemmatize -m hu", status=1)
    first, second, test = (as_conllu(invented_language(100, seed)) for seed in range(3))
    serve(monkeypatch, mirror, "hu_szeged", {"train": [first, second], "dev": [], "test": [test]})
    mirror["test-0.conllu"] += b"\n"
    assert "wrong hash" in command("lemma install hu", status=1)
    assert [path.name for path in Path("home").iterdir()] == ["cache"]
    mirror["test-0.conllu"] = test.encode()
    shown, entry = command("lemma install hu"), catalogue()["hu_szeged"]
    assert all(part in shown for part in ("lemma accuracy", entry.caveat, f"{entry.commit}/LICENSE.txt", "-m hu\n"))
    assert (
        command("lemmatize -m hu", "mi balanuok") == command("lemmatize -m hu_szeged", "mi balanuok") == "mi balanu\n"
    )
    listed = command("lemma list")
    assert all(row in listed for row in ("ru\tbundled", "hu_szeged\tinstalled", "fi_tdt\tavailable"))


@pytest.mark.parametrize(
    ("lemma_of", "verdict"),
    [(lambda form, _: form, "equal their forms"), (lambda form, _: form if form == "mi" else "_", "have no lemma")],
)
def test_installing_a_bundled_language_without_real_lemmas(command, mirror, monkeypatch, lemma_of, verdict):
    text = as_conllu(invented_language(30, 0), lemma_of)
    serve(monkeypatch, mirror, "sv_talbanken", {"train": [text], "dev": [text], "test": [text]})
    shown = command("lemma install sv")
    assert verdict in shown and "accuracy" not in shown and "-m sv_talbanken\n" in shown
    assert "Wikinflection" in Lemmatizer.load("sv_talbanken").card
    assert command("lemmatize -m sv", "hundarna") == "hund\n"


def test_the_catalogue(command):
    assert len(catalogue()) == 110
    assert [find_treebank(name).name for name in ("fi", "fi_ftb", "cs", "pt", "eu")] == [
        "fi_tdt",
        "fi_ftb",
        "cs_pdtc",
        "pt_bosque",
        "eu_bdt",
    ]
    assert "its language has en_" in command("lemma install en_pud", status=1)
    assert "see wordgrain lemma list" in command("lemma install klingon", status=1)
