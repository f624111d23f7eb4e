"""Lexicons, frequencies and bases as evidence."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import invented_language, write_treebank

from wordgrain import Lemmatizer, WordgrainError
from wordgrain.lemma.lexicon.building import compile_lexicon
from wordgrain.lemma.lexicon.reading import Entries, Tag, read_frequencies, read_lexicons
from wordgrain.lemma.tags import NO_TAG, NOUN, VERB

WORDS = st.text("abcя", min_size=1, max_size=6) | st.text(
    st.characters(min_codepoint=0x100, max_codepoint=0x2000), min_size=1, max_size=60
)


def random_pairs(count, seed):
    """Nothing in such a form tells its lemma."""
    chance = random.Random(seed)
    return [tuple("".join(chance.choices("bdlmnaeiu", k=7)) for _ in range(2)) for _ in range(count)]


@given(entries=st.lists(st.tuples(WORDS, WORDS, st.sampled_from([NOUN, VERB])), min_size=1, max_size=12), other=WORDS)
def test_a_compiled_lexicon_has_exactly_its_entries(entries, other):
    forms, lemmas, tags = map(list, zip(*entries, strict=True))
    lexicon = compile_lexicon(Entries(forms, lemmas, [Tag(0, upos, "") for upos in tags]), {}, list)
    assert lexicon.is_sound() and set(lexicon.sample(100, 0)) == set(forms)
    for form, readings in zip([*forms, other], lexicon.readings_of([*forms, other]), strict=True):
        assert {one[:2] for one in readings} == {entry[1:] for entry in entries if entry[0] == form}


@pytest.mark.parametrize(
    ("name", "text", "upos"),
    [
        ("a.tsv", "went\tgo\ngoes\tgo\n", NO_TAG),
        ("a.tsv", "went\tgo\tVERB\ngoes\tgo\tVERB\n", VERB),
        ("a.csv", "\ufeffLemma;POS;Form\r\ngo;verb;went\r\ngo;verb;goes\r\n", VERB),
        ("eng", "go\twent\tV;PST\n\ngo\tgoes\tV;PRS;3;SG\n", VERB),
    ],
)
def test_the_formats_of_a_lexicon(tmp_path, name, text, upos):
    (tmp_path / name).write_bytes(text.encode())
    entries = read_lexicons([tmp_path / name], "utf-8")
    assert (entries.forms, entries.lemmas, entries.tags[0].upos) == (["went", "goes"], ["go", "go"], upos)


@pytest.mark.parametrize(
    "text", ["the\t900\ncat\t90\n", "word,count\nthe,900\ncat,90\n", "the\t7.0\ncat\t6.0\n", "the " * 10 + "cat.\n"]
)
def test_the_formats_of_frequencies(tmp_path, text):
    (tmp_path / "words").write_text(text)
    frequencies = read_frequencies(tmp_path / "words", "utf-8")
    assert frequencies["the"] == pytest.approx(10 * frequencies["cat"])


def test_a_lexicon_gives_lemmas_that_training_never_had(command):
    known, new = random_pairs(500, 0), random_pairs(3000, 1)
    write_treebank(Path("train.tsv"), [known[at : at + 5] for at in range(0, 500, 5)])
    write_treebank(Path("lexicon.tsv"), [known + new])
    command("lemma train train.tsv --lexicon lexicon.tsv -o model")
    forms, lemmas = map(list, zip(*new[:100], strict=True))
    assert Lemmatizer.load("./model").lemmatize(forms) == lemmas
    assert Lemmatizer.train("train.tsv", lexicon=Lemmatizer.load("./model")).lemmatize(forms) == lemmas


def test_the_treebank_wins_over_a_lexicon_that_it_contradicts(tmp_path):
    train, test = invented_language(300, 0), invented_language(30, 1)
    write_treebank(tmp_path / "lexicon.tsv", [[(form, f"{form}x") for one in train + test for form, _ in one]])
    lemmas = Lemmatizer.train(train, lexicon=tmp_path / "lexicon.tsv").lemmatize_batch(
        [[form for form, _ in one] for one in test]
    )
    assert sum(own == [lemma for _, lemma in one] for own, one in zip(lemmas, test, strict=True)) >= 27


def test_a_base_learns_the_new_and_keeps_the_old(tmp_path):
    adapted = Lemmatizer.train([[("the", "the"), ("boxen", "box"), ("hummed", "hum")]] * 20, base="en")
    assert adapted.lemmatize(["the", "boxen", "and", "the", "geese"]) == ["the", "box", "and", "the", "goose"]
    assert adapted.analyze(["mice"])[0].upos == "NOUN" and adapted.language == "en" and "UD_English" in adapted.card
    (tmp_path / "lexicon.tsv").write_text("a\tb\n")
    with pytest.raises(WordgrainError, match="has a lexicon"):
        Lemmatizer.train([[("a", "a")]], base="en", lexicon=tmp_path / "lexicon.tsv")


def test_counts_in_a_lexicon_make_few_tags(tmp_path):
    (tmp_path / "a.tsv").write_text("".join(f"w{count}s\tw{count}\tNOUN\t{count}\n" for count in range(1, 2000)))
    assert {tag.text for tag in read_lexicons([tmp_path / "a.tsv"], "utf-8").tags} == {
        f"NOUN n{at}" for at in range(1, 5)
    }


def test_a_row_of_totals_is_no_word(tmp_path):
    (tmp_path / "a.csv").write_text("word,count\nthe,60\ncat,30\nran,10\nTotal,100\n")
    assert read_frequencies(tmp_path / "a.csv", "utf-8") == pytest.approx({"the": 6e8, "cat": 3e8, "ran": 1e8})


def test_a_last_word_stays_whose_count_is_the_sum_by_chance(tmp_path):
    (tmp_path / "a.csv").write_text("word,count\ncat,30\nran,20\nthe,50\n")
    assert read_frequencies(tmp_path / "a.csv", "utf-8") == pytest.approx({"cat": 3e8, "ran": 2e8, "the": 5e8})


def test_what_would_be_misread_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("word;count\nthe;91.200\ncat;35\n")
    with pytest.raises(WordgrainError, match=r"line 2.*grouping"):
        read_frequencies(tmp_path / "a.csv", "utf-8")
    (tmp_path / "a.tsv").write_text("went\tVERB\tgo\nmice\tNOUN\tmouse\n")
    with pytest.raises(WordgrainError, match="add a header"):
        read_lexicons([tmp_path / "a.tsv"], "utf-8")
