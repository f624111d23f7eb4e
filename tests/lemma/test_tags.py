"""Parts of speech and features, through each interface but the integrations."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from reference_scoring import lemma_chances
from tiny import invented_language

from wordgrain import Analysis, Lemmatizer, WordgrainError
from wordgrain.io.sources import BUNDLED
from wordgrain.lemma.catalogue import bundled
from wordgrain.lemma.fast import engine
from wordgrain.lemma.tags import UPOS

WORDS = st.sampled_from(["the", "saw", "leaves", "Left", "was", "BLORFING", "'s", "", "x" * 200, "\udc80"]) | st.text()


def tagged(sentence):
    for form, lemma in sentence:
        is_verb = form.startswith("ge")
        upos = "DET" if len(form) == 2 else "VERB" if is_verb else "PROPN" if form == lemma else "NOUN"
        yield form, lemma, upos, {"VERB": "Tense=Past|VerbForm=Part", "NOUN": "Number=Plur"}.get(upos, "")


@pytest.fixture(scope="module")
def english():
    return Lemmatizer.load("en")


def test_tags_are_learned_from_sentences_of_mixed_kinds(tmp_path):
    sentences = invented_language(600, 0)
    without_features = [[word[:3] for word in tagged(one)] for one in sentences[200:400]]
    Lemmatizer.train([*map(list, map(tagged, sentences[:200])), *without_features, *sentences[400:]]).save(
        tmp_path / "m"
    )
    assert json.loads((tmp_path / "m" / "model.json").read_bytes())["version"] == 3
    gold = [list(tagged(sentence)) for sentence in invented_language(100, 1)]
    found = Lemmatizer.load(tmp_path / "m").analyze_batch([[word[0] for word in one] for one in gold])
    pairs = [pair for one in zip(found, gold, strict=True) for pair in zip(*one, strict=True)]
    assert np.mean([analysis == word[1:] for analysis, word in pairs]) > 0.97


def test_a_model_without_tags_keeps_the_first_format(tmp_path):
    plain = Lemmatizer.train(invented_language(50, 0))
    plain.save(tmp_path / "m")
    assert json.loads((tmp_path / "m" / "model.json").read_bytes())["version"] == 1
    assert plain.analyze(["mi"]) == [Analysis("mi", None, None)] and plain.annotate("mi")[0][-2:] == (None, None)
    with pytest.raises(WordgrainError, match="no parts of speech"):
        plain.lemmatize(["mi"], upos=["NOUN"])


def test_given_tags_win(english):
    assert english.lemmatize(["saw", "saw", "building"], upos=["NOUN", "VERB", "VERB"]) == ["saw", "see", "build"]
    assert english.analyze(["mice", "ran"], upos=[None, "VERB"])[0] == ("mouse", "NOUN", "Number=Plur")


@pytest.mark.parametrize(
    ("upos", "message"), [(["NN"], "not a universal"), ([], "one entry for each"), ("X", "not a list")]
)
def test_bad_tags_are_refused(english, upos, message):
    with pytest.raises(WordgrainError, match=message):
        english.lemmatize(["a"], upos=upos)


@given(pairs=st.lists(st.tuples(WORDS, st.none() | st.sampled_from(UPOS)), max_size=40))
def test_all_calls_agree(english, pairs):
    words, upos = [word for word, _ in pairs], [tag for _, tag in pairs]
    assert [one.lemma for one in english.analyze(words)] == english.lemmatize(words)
    assert english.analyze(words, [None] * len(words)) == english.analyze(words)
    assert all(tag in (None, one.upos) for tag, one in zip(upos, english.analyze(words, upos), strict=True))


def test_given_tags_stay_with_their_words_when_the_cache_overflows(english, monkeypatch):
    sentences = [[f"w{number}s", "saw"] for number in range(1500)]
    upos = [[None, ("NOUN", "VERB")[number % 3 % 2]] for number in range(1500)]
    wanted = english.analyze_batch(sentences, upos)
    monkeypatch.setattr(engine, "CACHED_FORMS", 300)
    assert pickle.loads(pickle.dumps(english)).analyze_batch(sentences, upos) == wanted


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("en", "Her left wing was broken , and the Rusty Saws kept blorfing leaves"),
        ("ru", "Его дети ели кашу , а это все было из стекла"),
        (Path(__file__).parents[1] / "saved" / "model-1", "mi balanok ta balanok gebalat"),
    ],
)
def test_the_kernels_score_as_the_plain_version_does(source, text):
    lemmatizer, compared = Lemmatizer.load(source), 0
    expected = lemma_chances(lemmatizer._engine.model, text.split())
    for candidates, chances in zip(lemmatizer.candidates(text.split(), k=99), expected, strict=True):
        own = np.array([chance for _, chance in candidates])
        assert own / own.sum() == pytest.approx(chances[: len(own)], abs=0.03)  # The kernels drop hopeless ones.
        compared += len(own) > 1
    assert compared


@pytest.mark.parametrize(
    "array", ["lexicon.arcs", "lexicon.readings", "tagger.bundle_lines", "tagger.tag_head", "tags"]
)
def test_a_damaged_model_is_refused(tmp_path, array):
    path = shutil.copytree(BUNDLED / "models" / "sv", tmp_path / "copy") / "model.safetensors.gz"
    arrays = safetensors.numpy.load(gzip.decompress(path.read_bytes()))
    path.write_bytes(safetensors.numpy.save(arrays | {array: np.full_like(arrays[array], 127)}))
    with pytest.raises(WordgrainError, match="damaged"):
        Lemmatizer.load(path.parent)


def test_the_bundled_models_have_cards_that_go_with_them(english):
    sizes = [(BUNDLED / "models" / code / "model.safetensors.gz").stat().st_size for code in bundled()]
    assert len(sizes) == 11 and max(sizes) < 7e6 and sum(sizes) < 45e6
    copy = pickle.loads(pickle.dumps(english))
    assert copy.language == "en" and copy.card == english.card and "UD_English-EWT" in copy.card


def test_the_formats(command):
    assert command("lemmatize --tags", "the mice").endswith(" mouse/NOUN/Number=Plur\n")
    assert "mice\tmouse\tNOUN\tNumber=Plur\n" in command("lemmatize --tags --format tsv", "the mice")
    assert "\tmouse\tNOUN\t_\tNumber=Plur\t" in command("lemmatize --tags --format conllu", "the mice")
    record = json.loads(command("lemmatize --tags --format jsonl", "mice ."))
    assert (record["upos"], record["feats"]) == (["NOUN", "PUNCT"], ["Number=Plur", ""])
    table = command("lemmatize --tags --format csv", "mice .").splitlines()
    assert table == ["text,lemmas,upos,feats", "mice .,mouse .,NOUN PUNCT,Number=Plur _"]
    assert "NOUN" in command("explain mice")


def test_conllu_keeps_and_uses_its_own_tags(command):
    rows = ["1\tsaw\t{}\tNOUN\tNN\tOwn=Yes\t_\t_\t_\t_\n", "2\tmice\t{}\t{}\t_\t{}\t_\t_\t_\t_\n", "\n"]
    Path("a.conllu").write_text("".join(rows).format(*"____"))
    assert command("lemmatize a.conllu") == "".join(rows).format("saw", "mouse", "_", "_")
    command("lemmatize a.conllu --tags -o b.conllu")
    assert Path("b.conllu").read_text() == "".join(rows).format("saw", "mouse", "NOUN", "Number=Plur")
    Path("c.conllu").write_text("".join(rows).format("saw", "mice", "NOUN", "Number=Sing"))
    [scores] = json.loads(command("lemma eval b.conllu c.conllu --format json"))["results"]
    assert [scores[f"{name}_accuracy"] for name in ("content", "upos", "feats")] == [0.5, 1, 0.5]
