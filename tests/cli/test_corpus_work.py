"""The commands on raw text: wrapped lines, CoNLL-U, concordances, counts, terms, and scoring from raw text."""

import csv
import io
import json
import lzma
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from resources import data_file
from udtools import udeval

from wordgrain.io import lines
from wordgrain.lemma.tools import batches

PROSE = (
    "The old keeper had watched the northern road for many years before anybody came. He saw the geese leave in "
    "autumn and he saw them return, and he wrote their numbers in a book that nobody read. One evening a stranger "
    "knocked at the door and asked whether the bridge was still standing. It wasn't."
)
QUERIES = [
    "red running shoes for women size 8",
    "how to repair leaking kitchen taps",
    "cheap flights to london in march",
]
TITLES = ["Stainless Steel Coffee Mugs, Set of 4. Blue", "Wireless Headphones With Charging Case Black"]


def wrapped(width=70, paragraphs=2):
    return "\n\n".join([textwrap.fill(PROSE, width)] * paragraphs) + "\n"


def sentences_in(conllu):
    return [line.removeprefix("# text = ") for line in conllu.splitlines() if line.startswith("# text = ")]


def rows_in(tsv):
    return list(csv.DictReader(io.StringIO(tsv), delimiter="\t"))


@pytest.mark.parametrize("width", [40, 70, 100, 160])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapped_prose_gives_its_paragraphs_sentences(command, width, line_end):
    text = wrapped(width).replace("\n", line_end)
    assert (
        sentences_in(command("lemmatize --format conllu", text))
        == sentences_in(command("lemmatize --format conllu", PROSE)) * 2
    )
    assert command("lemmatize --format tsv", text) == command("lemmatize --format tsv", PROSE) * 2
    assert len(sentences_in(command("lemmatize --format conllu --unit line", text))) > 8


MIXED_TITLES = [
    "Wireless Headphones with Mic, 40 hrs. Playtime, Black",
    "iPhone 15 Cases with Screen Protectors for Women",
    "Stainless Steel Water Bottles 32 oz. Pack of Two",
    "adidas Running Shoes for Men and Women, Size 10",
]


def test_a_sentence_of_many_lines_stays_one(command):
    sentence = "They spoke of " + "the roads, of the weather in the north and of all the news, and of " * 50 + "home."
    assert sentences_in(command("lemmatize --format conllu", textwrap.fill(sentence, 70))) == [sentence]


@pytest.mark.parametrize(
    "rows",
    [
        MIXED_TITLES,
        [*QUERIES, "where can i buy winter tyres online."],
        QUERIES * 5,
        TITLES * 5,
        [f"{one}." for one in PROSE.split(". ")[:3]] * 3,
    ],
)
def test_queries_titles_and_sentences_stay_apart(command, rows):
    text = "\n".join(rows) + "\n"
    assert command("lemmatize --format conllu", text) == command("lemmatize --format conllu --unit line", text)


def test_text_and_jsonl_stay_line_for_line(command):
    text = "She was not at all disap-\npointed by mice.\n\nmice\n"
    assert [line.split()[-1:] for line in command("lemmatize --terms", text).splitlines()][1:] == [
        ["mouse"],
        [],
        ["mouse"],
    ]
    rows = list(map(json.loads, command("lemmatize --format jsonl", text).splitlines()))
    assert "".join(row["text"] for row in rows) == text
    assert [row["forms"] for row in rows] == [
        ["She", "was", "not", "at", "all", "disappointed"],
        ["by", "mice", "."],
        [],
        ["mice"],
    ]
    assert command("lemmatize", text).splitlines() == [" ".join(row["lemmas"]) for row in rows]


@pytest.mark.parametrize(
    "line", ["lemmatize --format conllu", "lemmatize --format jsonl --tags", "lemma count", "lemma find see"]
)
def test_blocks_and_threads_change_nothing(command, monkeypatch, line):
    Path("in.txt").write_text((wrapped() + "\n" + "\n".join(QUERIES * 12) + "\n\n") * 8)
    expected = command(f"{line} in.txt --threads 1")
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 333)
    monkeypatch.setattr(batches, "_WORTH_THREADS", 0)
    assert command(f"{line} in.txt --threads 3") == expected


def test_a_pipe_gets_each_line_answered_before_it_sends_the_next():
    arguments = [sys.executable, "-m", "wordgrain", "lemmatize"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in wrapped().splitlines():
            print(line, file=process.stdin, flush=True)
            assert bool(process.stdout.readline().strip()) == bool(line)


@pytest.mark.parametrize(
    ("model", "text"),
    [("en", wrapped() + "\nA well-\nknown cafe\u0301 _ # (sic)."), ("es", "Vino del mar.\nDímelo, para verlo.")],
)
def test_conllu_passes_the_validator(command, model, text):
    Path("a b.txt").write_text(text)
    command(f"lemmatize -m {model} --tags 'a b.txt' -o out.conllu")
    validator = Path(sys.executable).with_name("udvalidate")
    done = subprocess.run([validator, "--lang", model, "--level", "1", "out.conllu"], capture_output=True, text=True)
    assert "PASSED" in done.stderr, done.stderr


def test_conllu_has_documents_ids_ranges_and_spaces(command):
    Path("in.jsonl").write_text('{"text": "I can\'t."}\n{"text": "Go"}\n')
    rows = [row.split("\t") for row in command("lemmatize in.jsonl --format conllu").splitlines()]
    assert [" ".join(row[:3] + row[9:]) for row in rows] == [
        *["# newdoc id = in.jsonl:1", "# sent_id = 1", "# text = I can't.", "1 I I _", "2-3 can't _ SpaceAfter=No"],
        *["2 ca can _", "3 n't not _", "4 . . _", ""],
        *["# newdoc id = in.jsonl:2", "# sent_id = 2", "# text = Go", "1 Go go _", ""],
    ]


def as_tree(conllu):
    """UD's scorer needs heads, so each word hangs on the one before it."""
    rows = [row.split("\t") for row in conllu.split("\n")]
    rows = [[*row[:6], str(int(row[0]) - 1), *row[7:]] if row[0].isdigit() else row for row in rows]
    return udeval.load_conllu(io.StringIO("\n".join(map("\t".join, rows))), "", {})


@pytest.mark.parametrize("code", ["en", "fr", "pl", "pt"])
def test_raw_scores_agree_with_the_scorer_of_ud(command, code):
    [path] = data_file(f"models/{code}/test").iterdir()
    rows = lzma.decompress(path.read_bytes()).decode().split("\n")
    gold = "\n".join(row for row in rows if not row.startswith(("# newdoc", "# newpar")))
    Path("gold.conllu").write_text(gold := "\n\n".join([*gold.split("\n\n")[:400], ""]))
    Path("out.conllu").write_text(
        output := command(f"lemmatize -m {code} --tags --format conllu", " ".join(sentences_in(gold)))
    )
    theirs = udeval.evaluate(as_tree(gold), as_tree(output))
    names = {"token": "Tokens", "sentence": "Sentences", "word": "Words", "lemma": "Lemmas", "upos": "UPOS"}
    [ours] = json.loads(command(f"lemma eval {code} gold.conllu --raw --against out.conllu --format json"))["results"]
    for scores in (ours, ours["against"]):
        assert [scores[f"{key}_f1"] for key in names] == pytest.approx([theirs[name].f1 for name in names.values()])
    assert "Sentences" in command(f"lemma eval {code} gold.conllu --raw")


def test_raw_scores_need_the_text(command):
    Path("gold.tsv").write_text("mice\tmouse\n")
    assert "no # text line" in command("lemma eval en gold.tsv --raw", status=1)


@pytest.mark.parametrize("unit", ["", "--unit paragraph", "--unit file"])
def test_a_concordance(command, unit):
    Path("in.txt").write_text(wrapped())
    hits = rows_in(command(f"lemma find SEE in.txt --width 14 {unit}"))
    assert [(hit["file"], hit["line"], hit["form"]) for hit in hits] == [("in.txt", line, "saw") for line in "2288"]
    assert (hits[1]["left"], hits[1]["right"]) == ("autumn and he", "them return,")


def test_a_concordance_by_tag_and_in_a_treebank(command):
    text = "They book rooms.\nShe reads books.\n"
    assert [hit["form"] for hit in rows_in(command("lemma find book --upos noun", text))] == ["books"]
    Path("in.conllu").write_text(command("lemmatize --format conllu", text))
    assert [list(hit.values())[1:] for hit in rows_in(command("lemma find read in.conllu"))] == [
        ["12", "She", "reads", "books ."]
    ]
    assert rows_in(command("lemma find books", text)) == [] and "form of book" in command.messages
    assert "part of speech" in command("lemma find book --upos THING", text, status=1)


def test_counts_by_tag_without_case_and_per_million(command):
    def counts(options, *columns):
        rows = rows_in(command(f"lemma count {options}", "They book rooms in Paris. She reads Books, and books!\n"))
        return [tuple(row[name] for name in ("lemma", "count", *columns)) for row in rows]

    assert counts("--caseless", "forms")[0] == ("book", "3", "books book")
    assert counts("--upos VERB --upos PROPN --per-million --caseless", "per_million")[0] == ("book", "1", "100000.0")
    assert {("book", "1", "VERB"), ("Paris", "1", "PROPN")} <= set(counts("--by-upos", "upos"))


def test_terms_in_each_format(command):
    assert command("lemmatize --terms", "Coffee MUGS!\n") == "coffee mug\n"
    assert json.loads(command("lemmatize --terms --format jsonl", "Mugs")) == {"text": "Mugs", "terms": ["mug"]}
    assert command("lemmatize --terms --format csv", "Mugs").split() == ["text,terms", "Mugs,mug"]
    assert "leave out" in command("lemmatize --terms --tags", "Mugs", status=1)
    assert "no place for terms" in command("lemmatize --terms --format conllu", "Mugs", status=1)


@pytest.mark.parametrize("line", ["lemmatize", "lemma count", "lemma find cat"])
@pytest.mark.parametrize(
    ("text", "code"), [("Кошки спят.\n" * 3, "ru"), ("Das ist nicht der Weg, den wir gehen.", "de")]
)
def test_text_of_another_language_gets_one_message(command, line, text, code):
    command(line, text)
    assert command.messages.count(f"-m {code}") == 1
    for same in (f"{line} -m {code}", text), (line, f"{PROSE} Он спит."):
        command(*same)
        assert "-m" not in command.messages
