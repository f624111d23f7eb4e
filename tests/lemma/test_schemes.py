import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from resources import data_file

from wordgrain import WordgrainError, apply_script, edit_script
from wordgrain.io.options import InputOptions
from wordgrain.lemma.schemes import SCHEMES
from wordgrain.lemma.treebank import read_file


@pytest.mark.parametrize("language", ["en", "es", "ru", "eu", "tr", "cs", "pl"])
def test_every_published_label(language):
    rows = set()
    for path in data_file(f"lemma/{language}").iterdir():
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            rows |= {tuple(line.split("\t")[:5]) for line in lines if line.strip()}
    schemes = "udpipe", "ixapipes", "morpheus-a" if language in ("en", "eu") else "morpheus"
    labelled = [
        (*row[:2], scheme, label)
        for row in rows
        for scheme, label in zip(schemes, row[2:], strict=True)
        if label != "_"
    ]
    assert len(labelled) > 40_000
    assert [case for case in labelled if edit_script(*case[:3], lossless=False) != case[3]] == []
    assert [
        case for case in labelled if case[2] != "ixapipes" and apply_script(case[0], case[3], case[2]) != case[1]
    ] == []


@pytest.mark.parametrize(
    ("form", "lemma", "labels"),
    [
        ("cats", "cat", "↓0;d¦- D0s s|s|s|d s|s|s|d"),
        ("You", "you", "↓0;d¦ 1 l|s|s l|s|s"),
        ("was", "be", "↓0;abe R2wbR1aeD0s r_b|r_e|d r_b|d|r_e"),
        ("tiene", "tener", "↓0;d→-¦+r D3iI0r s|d|s|s|s|r_r s|d|s|s|s|r_r"),
        ("me", "I", "↑0;ai =I r_I|d r_I|d"),
    ],
)
def test_examples(form, lemma, labels):
    assert [edit_script(form, lemma, scheme) for scheme in SCHEMES] == labels.split()


@settings(max_examples=500)
@given(*[st.text("abAİıIẞß|_¦;+-→=↑01RD\n\u0307", min_size=1, max_size=14)] * 2, st.sampled_from(SCHEMES))
def test_any_pair_round_trips(form, lemma, scheme):
    assert apply_script(form, edit_script(form, lemma, scheme), scheme) == lemma


@pytest.mark.parametrize(
    ("form", "script", "scheme", "lemma"),
    [
        ("as", "↓0;d¦---", "udpipe", None),
        ("s", "↓0;d¦-", "udpipe", None),
        ("cats", "nonsense", "udpipe", None),
        ("cat", "D0s", "ixapipes", None),
        ("cat", "D7s", "ixapipes", None),
        ("a7", "D07", "ixapipes", "a"),
        ("n" + "a" * 16, "D16n", "ixapipes", "a" * 16),
        ("2x", "R123", "ixapipes", "3x"),
        ("cat", "s|s", "morpheus", None),
        ("ca", "s|s|r_n", "morpheus", "can"),
    ],
)
def test_applying(form, script, scheme, lemma):
    assert apply_script(form, script, scheme) == lemma


def test_errors():
    with pytest.raises(WordgrainError, match="unknown scheme 'trees'"):
        edit_script("a", "b", "trees")
    with pytest.raises(WordgrainError, match="not empty"):
        edit_script("", "b")


@pytest.mark.parametrize("language", ["en", "ru"])
def test_the_papers_files_are_read_word_for_word(language):
    path = data_file(f"lemma/{language}/train.tsv.xz")
    rows = [row.split("\t")[0] for row in lzma.decompress(path.read_bytes()).decode().split("\n") if row]
    assert [form for sentence in read_file(path, InputOptions()) for form in sentence.forms] == rows
