from pathlib import Path

import lemma_tools
import pytest
from hypothesis import given
from hypothesis import strategies as st
from resources import DATA, data_file

from wordgrain import Lemmatizer, WordgrainError
from wordgrain.lemma.text.languages import LANGUAGES
from wordgrain.lemma.tools.evaluation import Outcome, predict


@pytest.fixture(scope="module")
def models():
    return {code: Lemmatizer.load(code) for code in ("en", "es", "ru")}


def forms(lemmatizer, text):
    return " ".join(word.form for word in lemmatizer.annotate(text))


@pytest.mark.parametrize(
    ("code", "text", "words"),
    [
        ("en", "I can't, won’t and cannot.", "I ca n't , wo n’t and can not ."),
        ("en", "Mail a.b@c.org (e.g. at 10:30) in the U.S.", "Mail a.b@c.org ( e.g. at 10:30 ) in the U.S."),
        ("en", "See www.a.com/b, on 2020-01-31...", "See www.a.com/b , on 2020-01-31 ..."),
        ("es", "Del río al mar, para hacerlo dándoselo.", "De el río a el mar , para hacer lo dando se lo ."),
        ("es", "¿Carlos tiene una perla?", "¿ Carlos tiene una perla ?"),
        ("ru", "Он пришёл в 1990 г. домой.", "Он пришёл в 1990 г. домой ."),
    ],
)
def test_words(models, code, text, words):
    assert forms(models[code], text) == words


def test_words_that_are_no_substrings_share_a_span(models):
    words = models["es"].annotate("Vino del mar para verlo")
    assert [(word.lemma, word.start, word.end) for word in words[1:3]] == [("de", 5, 8), ("el", 5, 8)]
    assert [(word.form, word.start, word.end) for word in words[-2:]] == [("ver", 18, 21), ("lo", 21, 23)]


@given(text=st.text() | st.text("an't'’sdel.-@:/19 İ\n"))
def test_spans_cover_all_but_whitespace(models, text):
    for lemmatizer in models.values():
        words = lemmatizer.annotate(text)
        assert all(word.form and word.lemma for word in words)
        covered = sorted({at for word in words for at in range(word.start, word.end)})
        assert "".join(text[at] for at in covered) == "".join(text.split())


def test_typographic_variants(models):
    plain, fancy = "\"It's John's\" - ok", "“It’s John’s” – ｏｋ"
    assert [word.lemma for word in models["en"].annotate(plain)] == [
        word.lemma for word in models["en"].annotate(fancy)
    ]


@pytest.mark.parametrize(
    ("code", "known", "text", "words"),
    [
        ("de", "zu dem in", "Zum Haus im Wald", "Zu dem Haus in dem Wald"),
        ("fr", "à de", "L'eau du lac, dit-il", "L' eau de le lac , dit -il"),
        ("it", "la l' fare", "della casa dell'uomo farlo", "di la casa di l' uomo far lo"),
        ("pt", "de a por", "da casa pelo mar vê-lo", "de a casa por o mar vê -lo"),
    ],
)
def test_supplied_contractions(code, known, text, words):
    sentence = [(word, word) for word in f"{LANGUAGES[code].markers} {known}".split()]
    assert forms(Lemmatizer.train([sentence] * 3), text) == words


def test_contractions_are_learned_from_range_lines(tmp_path):
    rows = [("1-2", "zxq", "_"), ("1", "za", "za"), ("2", "qo", "qo")]
    Path(tmp_path, "a.conllu").write_text("".join("\t".join([*row, *"_" * 7]) + "\n" for row in rows))
    Lemmatizer.train(tmp_path / "a.conllu").save(tmp_path / "model")
    assert forms(Lemmatizer.load(tmp_path / "model"), "Zxq!") == "Za qo !"


def test_scripts_without_spaces():
    with pytest.raises(WordgrainError, match="give them as words"):
        Lemmatizer.train([[("猫", "猫"), ("跑", "跑")]]).annotate("猫跑")


@pytest.mark.parametrize(("code", "least"), [("en", 0.97), ("es", 0.98)])
def test_word_f1(models, code, least):
    data_file("models")
    gold = lemma_tools.read_gold(DATA, code)
    assert lemma_tools.word_f1(models[code], gold) >= least


@pytest.mark.parametrize("code", ["en", "es", "ru"])
def test_casing_and_calibration(models, code):
    data_file("models")
    test = lemma_tools.read_gold(DATA, code)
    written, small, capital = (
        lemma_tools.caseless_accuracy(models[code], test, case) for case in (str, str.lower, str.upper)
    )
    assert min(small, capital) > written - 0.02 > 0.92
    assert Outcome(test, predict(models[code], test)).scores()["calibration_error"] < 0.02
