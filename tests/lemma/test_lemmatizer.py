import gzip
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from resources import data_file
from tiny import invented_language

from wordgrain import Lemmatizer, WordgrainError
from wordgrain.io.options import InputOptions
from wordgrain.lemma.fast import engine
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.treebank import read_file


@pytest.fixture(scope="module")
def english():
    return Lemmatizer.load("en")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    odd = [
        ("a¦b", "c+d;e"),
        ("kirjakaupassa", "kirja#kauppa"),
        ("_", "_"),
        ("cats", "_"),
        ("İlaçlar", "ilaç"),
        ("Işıklar", "ışık"),
    ]
    folder = tmp_path_factory.mktemp("model")
    Lemmatizer.train([*invented_language(300, 0), odd]).save(folder)
    return folder


def test_forms_that_python_stores_alike_stay_apart(english):
    forms = ["of", "景", "煚", "Zq", "\x01\xf6\x01\x00", "\uf601\x01", "😁"]
    assert len(set(map(hash, forms))) < len(forms)
    assert list(map(str.lower, english.lemmatize(forms))) == list(map(str.lower, forms))


def test_accents_that_the_lemmas_leave_out_are_learned():
    def accented(word):
        return word.replace("e", "ë").replace("b", "b\u0301") if word.endswith("ok") else word

    sentences = [[(accented(form), lemma) for form, lemma in one] for one in invented_language(300, 0)]
    model = Lemmatizer.train([*sentences, [("café", "café")]])
    assert model.lemmatize(["mi", "balub\u0301ëok", "café", "\u0301"]) == ["mi", "balube", "café", "\u0301"]


def test_it_learns_suffixes_prefixes_and_context(saved):
    sentences = invented_language(100, 1)
    lemmas = Lemmatizer.load(saved).lemmatize_batch([[form for form, _ in sentence] for sentence in sentences])
    assert sum(guess == [lemma for _, lemma in gold] for guess, gold in zip(lemmas, sentences, strict=True)) >= 97


def test_any_trained_pair_survives_saving(saved):
    forms = ["a¦b", "kirjakaupassa", "_", "cats", "İlaçlar", "Işıklar", "IŞIKLAR"]
    assert Lemmatizer.load(saved).lemmatize(forms) == ["c+d;e", "kirja#kauppa", "_", "cats", "ilaç", "ışık", "ışık"]


def test_the_seed_decides_the_model(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        Lemmatizer.train(invented_language(50, 0), seed=seed).save(tmp_path / name)
    first, again, other = (
        (tmp_path / name / "model.safetensors.gz").read_bytes() for name in ("first", "again", "other")
    )
    assert first == again != other


def accuracy(lemmatizer, name):
    gold = read_file(data_file(f"lemma/{name}"), InputOptions())
    return Outcome(gold, predict(lemmatizer, gold)).words.mean()


def test_accuracy():
    assert accuracy(Lemmatizer.train(data_file("lemma/tr/train.tsv.xz")), "tr/test.tsv.xz") >= 0.96


@pytest.mark.parametrize(
    ("words", "lemmas"),
    [
        ("The children were running .", "the child be run ."),
        ("Walked home", "walk home"),
        ("DOGS BARKED AT NASA", "dog bark at NASA"),
        ("she left early", "she leave early"),
        ("my left hand", "my left hand"),
        ("they blorfed", "they blorf"),
        ("cats \u200b ran", "cat \u200b run"),
        ("two cliche\u0301s", "two cliché"),
        ("I do n’t know", "I do not know"),
    ],
)
def test_english(english, words, lemmas):
    assert english.lemmatize(words.split(" ")) == lemmas.split(" ")


@given(words=st.lists(st.text(max_size=120) | st.sampled_from(["s", "as", "\udc80", "ing"])))
def test_every_word_gets_a_lemma_and_all_calls_agree(english, words):
    lemmas = english.lemmatize(words)
    assert [bool(lemma) for lemma in lemmas] == [bool(word) for word in words]
    assert [candidates[0][0] for candidates in english.candidates(words)] == lemmas
    assert all(0.95 < sum(chance for _, chance in one) <= 1 for one in english.candidates(words, k=99))


def test_long_input(english):
    huge = "QUJD" * 50_000
    assert english.lemmatize_batch([["dogs"] * 3000, [], [huge, "cats"]]) == [["dog"] * 3000, [], [huge, "cat"]]
    assert [word.lemma for word in english.annotate(f"cats {huge}")] == ["cat", huge]


def test_threads_share_a_model_whose_cache_keeps_overflowing(english, monkeypatch):
    sentences = [[form for form, _ in one] for one in invented_language(1000, 2)] + [[f"w{n}s" for n in range(2000)]]
    wanted, ranked = english.lemmatize_batch(sentences), english.rank(sentences)
    monkeypatch.setattr(engine, "CACHED_FORMS", 300)
    crowded = pickle.loads(pickle.dumps(english))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(crowded.lemmatize_batch, [sentences] * 8)) == [wanted] * 8
    assert crowded.rank(sentences) == ranked


def test_annotate(english):
    text = "She didn't see Dr. Lee's 1,200.50 blorfs at https://a.org/x?y=1. Cats ran!"
    words = english.annotate(text)
    forms = "She did n't see Dr. Lee 's 1,200.50 blorfs at https://a.org/x?y=1 . Cats ran !"
    assert [word.form for word in words] == [text[word.start : word.end] for word in words] == forms.split()
    assert [word.sentence for word in words] == [0] * 12 + [1] * 3
    assert [(word.lemma, word.seen) for word in (words[2], words[8])] == [("not", True), ("blorf", False)]


def test_the_dictionary_wins(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "My words\r\n Form ;LEMMA\r\nmedia;media\r\n;\r\ncafe\u0301s;bistro\r\nUS;USA\r\n"
    )
    for dictionary in (tmp_path / "mine.csv", {"media": "media", "cafés": "bistro", "US": "USA"}):
        lemmatizer = Lemmatizer.load("en", dictionary=dictionary)
        assert lemmatizer.lemmatize(["Media", "cafés", "US", "us"]) == ["media", "bistro", "USA", "we"]
        assert lemmatizer.candidates(["media"]) == [[("media", 1.0)]]
    (tmp_path / "two.tsv").write_text("a\tb\na\tc\n")
    with pytest.raises(WordgrainError, match="line 2: 'a' has two lemmas"):
        Lemmatizer.load("en", dictionary=tmp_path / "two.tsv")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.lemmatize("a plain string"), "use annotate"),
        (lambda model: model.lemmatize_batch(["a plain string"]), "use annotate"),
        (lambda model: model.lemmatize(["a", None]), "word 1, None"),
        (lambda model: model.annotate(["a"]), "use lemmatize"),
        (lambda _: Lemmatizer.train([[("a", "_")]]), "no lemmas"),
        (lambda _: Lemmatizer.train([["ab"]]), "not a pair"),
        (lambda _: Lemmatizer.train([[("a", "a")]], scheme="udpipe"), "takes no scheme"),
    ],
)
def test_errors(english, call, message):
    with pytest.raises(WordgrainError, match=message):
        call(english)


@pytest.mark.parametrize("array", ["lemmas", "tails", "heads", "form_lengths", "script_lengths", "lower_cases"])
def test_a_damaged_model_is_refused(saved, tmp_path, array):
    path = shutil.copytree(saved, tmp_path / "copy") / "model.safetensors.gz"
    arrays = safetensors.numpy.load(gzip.decompress(path.read_bytes()))
    path.write_bytes(safetensors.numpy.save(arrays | {array: arrays[array] + 200_000}))
    with pytest.raises(WordgrainError, match="damaged"):
        Lemmatizer.load(path.parent)


def test_a_dictionary_is_saved_and_can_be_added_to(tmp_path):
    Lemmatizer.load("en", dictionary={"cats": "kitty", "#tag": "$"}).save(tmp_path)
    loaded = pickle.loads(pickle.dumps(Lemmatizer.load(tmp_path)))
    assert loaded.lemmatize(["Cats", "#tag"]) == ["kitty", "$"]
    assert Lemmatizer.load(tmp_path, dictionary={"cats": "puss"}).dictionary == {"cats": "puss", "#tag": "$"}
