"""The splitter's kernels: what must hold for any text, however it is batched, wrapped or shared among threads."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import invented_language

from wordgrain import Lemmatizer
from wordgrain.lemma import reading
from wordgrain.lemma.fast import engine
from wordgrain.lemma.text import splitting
from wordgrain.lemma.text.kernels.state import LONGEST_SENTENCE

PIECES = [*"an't'’.-@:/19İ\n,\"()!?&;#+_$«»…—\xad\u200d\u0301😂\0\t\xa0\udc80", " ", " ", " ", "-\n", "\n\n", ". "]
PIECES += ["del", "des", "The", "Dr", "etc", "www.", "http://", "dímelo", "l'", "s", "x" * 70, "é" * 210]
awkward = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text()


@pytest.fixture(scope="module")
def models():
    return [Lemmatizer.load(code, warm=False) for code in ("en", "es", "fr", "sv")]


@pytest.fixture(scope="module")
def english(models):
    return models[0]


def random_texts(count, pieces=200):
    chance = random.Random(0)

    def piece():
        return chance.choice(PIECES) if chance.random() < 0.4 else chance.randbytes(3).hex() + " "

    return ["".join(piece() for _ in range(chance.randrange(pieces))) for _ in range(count)]


@given(text=awkward)
def test_spans_are_in_order_and_cover_all_but_whitespace(models, text):
    for lemmatizer in models:
        words = lemmatizer.annotate(text)
        assert all(word.form and word.lemma and word.form.split() == [word.form] for word in words)
        assert all(one.end <= other.start or one[2:4] == other[2:4] for one, other in itertools.pairwise(words))
        covered = sorted({at for word in words for at in range(word.start, word.end)})
        assert "".join("".join(text[at] for at in covered).split()) == "".join(text.split())


@given(texts=st.lists(awkward, max_size=4))
def test_every_call_gives_the_same_words(english, texts):
    words = list(map(english.annotate, texts))
    assert english.lemmatize_texts(texts) == [[word.lemma for word in own] for own in words]
    assert english.analyze_texts(texts) == [[(word.lemma, word.upos, word.feats) for word in own] for own in words]
    for text, own in zip(texts, words, strict=True):
        sentences = [list(group) for _, group in itertools.groupby(own, lambda word: word.sentence)]
        assert english.split(text) == [[(word.form, word.start, word.end) for word in one] for one in sentences]
        assert english.split_words(text) == [[word.form for word in one] for one in sentences]


def test_raw_text_gets_the_lemmas_of_its_words(english):
    text = "Her left wing's broken, and the Rusty Saws kept blorfing. They saw her leaves fall in 1990!"
    guesses, tags = english.tag(english.split_words(text))
    words = english.annotate(text)
    assert [(word.lemma, word.seen, word[-2:]) for word in words] == list(
        zip(guesses.lemmas, guesses.seen, tags, strict=True)
    )
    assert [word.confidence for word in words] == pytest.approx(guesses.confidences)


@pytest.mark.parametrize("threads", [1, 3])
def test_small_passages_full_caches_and_threads_change_nothing(english, monkeypatch, threads):
    texts = [*random_texts(300), " ".join(random_texts(200)), "", ""]
    expected = [english.analyze_texts([text])[0] for text in texts]
    monkeypatch.setattr(splitting, "WORDS_AT_ONCE", 2 * LONGEST_SENTENCE + 500)
    monkeypatch.setattr(splitting, "MOST_WORDS", 6000)
    monkeypatch.setattr(engine, "CACHED_FORMS", LONGEST_SENTENCE + 500)
    monkeypatch.setattr(reading, "_SHARE", 5000)
    cramped = Lemmatizer.load("en", warm=False)
    assert cramped.analyze_texts(texts, threads=threads) == expected
    assert cramped.lemmatize_texts(texts, threads=threads) == [[word.lemma for word in own] for own in expected]
    assert cramped.terms(texts, threads=threads) == [english.terms([text])[0] for text in texts]


@pytest.mark.parametrize("sign", ",;/-")
def test_joined_words_are_split_however_many_they_are(english, sign):
    assert english.terms([sign.join(["cats"] * 100_000)]) == [["cat"] * 100_000]
    assert max(map(len, english.split_words(sign.join(["cats"] * 5000)))) <= LONGEST_SENTENCE


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a'", "1,", "1-", "a@", "www.", ".", "(", "\u0301", "a-\n", " ", "\n", '" . ']
)
def test_long_repeats_are_covered_to_their_end(english, unit):
    text = unit * 200_000 + " end"
    assert english.split(text)[-1][-1] == ("end", len(text) - 3, len(text))


@pytest.mark.parametrize("entry", ["t-shirts", "node.js", "Capt.", "don't", "AC/DC", "Yahoo!", "a+b"])
def test_a_form_of_the_dictionary_stays_whole(entry):
    mine = Lemmatizer.load("en", dictionary={entry: "MINE"}, warm=False)
    assert mine.lemmatize_texts([f"Some ({entry}), or {entry} here"])[0].count("MINE") == 2
    assert mine.terms([entry.upper(), entry.lower()]) == [["mine"]] * 2


def test_a_model_that_never_saw_raw_text_still_finds_sentences():
    sentences = Lemmatizer.train(invented_language(50, 0)).split_words('Bala kadumi. "Mi!" Ta J. Dubo kapt. 5 lomi? Ok')
    assert [words[0] for words in sentences] == ["Bala", '"', "Ta", "Ok"]
