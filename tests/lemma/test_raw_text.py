import random
from pathlib import Path

import lemma_tools
import pytest
import raw_text
from bundled import LANGUAGES as BUNDLED_LANGUAGES
from resources import DATA, data_file

from wordgrain import Lemmatizer, WordgrainError
from wordgrain.lemma.text.languages import LANGUAGES
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.tools.raw_evaluation import raw_scores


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
        ("en", "The captains lets jacks wits whats", "The captains lets jacks wits what s"),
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


@pytest.mark.parametrize(
    ("code", "text", "count"),
    [
        ("en", "I met Capt. Wentworth and Col. Forster.", 1),
        ("en", "as Varga et al. (2011) advised", 1),
        ("en", "He left.--She came.", 2),
        ("en", '"Stop!" she said. Mr. J. K. Smith came at 5 p.m. He left.', 3),
        ("en", "It fell.[12] Then it rose! :) 1. Open the door.", 3),
        ("ru", "Музей стоит на ул. Садовой. Его открыл проф. Зайцев.", 2),
        ("pl", "Muzeum stoi przy ul. Ogrodowej. Otworzył je prof. Nowak.", 2),
        ("en", '"Why?" he asked. The cat sat. The dog ate a fig. So it goes.', 4),
        ("de", "Der König Heinrich VIII. starb in London.", 1),
        ("de", "Am 3. Oktober kam er.", 1),
        ("de", "Er wurde 21. Dann ging er.", 2),
        ("fr", "« Il est parti. » M. Dupont est resté.", 2),
    ],
)
def test_sentences(code, text, count):
    assert len(Lemmatizer.load(code, warm=False).split_words(text)) == count


@pytest.mark.parametrize(
    ("code", "text", "lemmas"),
    [
        ("en", "They disap-\npointed us", "they disappoint we"),
        ("en", "They disap\xad\r\n  pointed us", "they disappoint we"),
        ("en", "a well-\nknown pre-\nand post", "a well - know pre - and post"),
        ("en", "The ﬂowers she _loved_ were sof\xadter", "the flower she love be soft"),
        ("en", "See https://example.org/aB3xZ, @bobs or #Cats", "see https://example.org/aB3xZ , @bobs or #Cats"),
        ("en", "node.js, C++ and C#", "node.js , C++ and C#"),
        ("en", "max_sizes, addItems, a/b.things", "max_sizes , addItems , a / b.things"),
        ("es", "Dímelo.", "decir yo él ."),
        ("en", "The cat sat.", "the cat sit ."),
        ("es", "Ayúdanos. Dilo.", "ayudar yo . decir él ."),
        ("de", "Die U-\nBahn", "der U - Bahn"),
        ("es", "Siéntate.", "sentar tú ."),
        ("it", "Rispondigli subito.", "rispondere gli subito ."),
        ("pt", "Traz-me água.", "trazer eu água ."),
        ("ru", "кто-то из-за", "кто-то из-за"),
    ],
)
def test_lemmas_of_raw_text(code, text, lemmas):
    assert Lemmatizer.load(code, warm=False).lemmatize_texts([text]) == [lemmas.split()]


def test_a_broken_word_spans_its_line_break(models):
    assert models["en"].split("é disap-\npointed.") == [[("é", 0, 1), ("disappointed", 2, 16), (".", 16, 17)]]


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("en", "Running Shoes, Women's Leaves & SAWS"),
        ("ru", "Красные Стулья для Детей"),
        ("de", "Rote Äpfel und Gärten"),
    ],
)
def test_terms_depend_on_no_case_and_no_context(code, title):
    lemmatizer = Lemmatizer.load(code, warm=False)
    [terms] = lemmatizer.terms([title])
    assert lemmatizer.terms([title.lower(), title.upper()]) == [terms] * 2
    assert [term for own in lemmatizer.terms(title.split()) for term in own] == terms
    assert all(term == term.casefold() and any(map(str.isalnum, term)) for term in terms)


def test_terms_keep_short_acronyms_apart_from_common_words(models):
    assert models["en"].terms(["AI in the US, CA", "is we can"]) == [
        ["ai", "in", "the", "us", "ca"],
        ["be", "we", "can"],
    ]
    assert models["en"].terms(["Can't", "ain't"]) == [["can", "not"], ["be", "not"]]
    assert [terms[0] for terms in models["en"].terms(["US's", "CA's"])] == ["us", "ca"]


def test_terms_bring_forms_together(models):
    assert models["en"].terms(["Coffee Mugs!", "coffee mug", ""]) == [["coffee", "mug"], ["coffee", "mug"], []]
    assert models["en"].terms(["AT&T sat etc.", "at&t sat. etc"]) == [["at&t", "sit", "etc."]] * 2
    assert models["es"].terms(["Siéntate"]) == [["sentar", "tú"]]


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


def test_a_dropped_apostrophe_in_a_treebank_splits_no_plural(tmp_path):
    rows = [("1-2", "captains", "_"), ("1", "captain", "captain"), ("2", "s", "'s"), ("3", "hat", "hat")]
    Path(tmp_path, "a.conllu").write_text("".join("\t".join([*row, *"_" * 7]) + "\n" for row in rows))
    assert forms(Lemmatizer.train(tmp_path / "a.conllu", language="en"), "captains cat's") == "captains cat 's"


def test_french_nouns_have_their_features_in_speech_too():
    [words] = Lemmatizer.load("fr", warm=False).analyze_texts(["Ils ont mangé des pommes."])
    assert words[4] == ("pomme", "NOUN", "Gender=Fem|Number=Plur")


@pytest.mark.parametrize("code", BUNDLED_LANGUAGES)
def test_no_model_has_one_set_of_features_in_two_orders(code):
    bundles = Lemmatizer.load(code, warm=False)._engine.bundles
    assert len({(upos, frozenset(feats.split("|"))) for upos, feats in bundles}) == len(bundles)


def test_scripts_without_spaces():
    with pytest.raises(WordgrainError, match="give them as words"):
        Lemmatizer.train([[("猫", "猫"), ("跑", "跑")]]).annotate("猫跑")


@pytest.mark.parametrize("code", ["en", "es", "ru"])
def test_wrapped_paragraphs_are_cut_nearly_as_the_treebank_is(code):
    data_file("models")
    gold = lemma_tools.read_gold(DATA, code)
    scores = raw_scores(Path(), gold, raw_text.cut_by_command(code, raw_text.wrapped_paragraphs(gold)))
    assert scores["sentence_f1"] > 0.95 and scores["word_f1"] > 0.99


@pytest.mark.parametrize("code", ["en", "es", "ru"])
def test_casing_and_calibration(models, code):
    data_file("models")
    test = lemma_tools.read_gold(DATA, code)
    written, small, capital = (
        lemma_tools.caseless_accuracy(models[code], test, case) for case in (str, str.lower, str.upper)
    )
    assert min(small, capital) > written - 0.02 > 0.92
    assert Outcome(test, predict(models[code], test)).scores()["calibration_error"] < 0.02


@pytest.mark.parametrize("code", ["en", "ru"])
def test_raw_text_gets_the_same_from_prepared_forms_as_from_new_ones(code):
    warm, cold = Lemmatizer.load(code), Lemmatizer.load(code, warm=False)
    common, generator = warm._engine.model.words.commonest_forms(20_000), random.Random(0)
    text = " ".join(generator.choice([word, word.title()]) for word in generator.choices(common, k=5000))
    assert warm.annotate(text) == cold.annotate(text)
