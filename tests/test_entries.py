"""How Python calls a kernel: its arguments, and strings of every kind."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordgrain import Lemmatizer, Tokenizer
from wordgrain.io.kernels.lines import count_newlines
from wordgrain.lemma.fast import engine
from wordgrain.subword.kernels.spans import find_spans


class Caseless(str):
    def __hash__(self):
        return hash(self.lower())


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.load("en")


def test_wrong_arguments_raise():
    numbers = np.zeros(1, np.int64)
    with pytest.raises(TypeError, match="takes 1"):
        count_newlines.raw()
    with pytest.raises(TypeError, match="bytes-like"):
        count_newlines.raw("text")
    with pytest.raises(TypeError, match="integer"):
        find_spans.raw(numbers, numbers, numbers, "1", 0, numbers)
    with pytest.raises(TypeError, match="contiguous uint8"):
        count_newlines(numbers)


@given(st.one_of(*(st.text(st.characters(max_codepoint=top, codec="utf-8")) for top in (127, 255, 0xFFFF, 0x10FFFF))))
def test_strings_of_every_width_and_their_subclasses(tokenizer, text):
    for given_text in (text, Caseless(text), np.str_(text + ".")):
        assert tokenizer.decode(tokenizer.encode(given_text)) == given_text


def test_the_hash_of_a_subclass_is_not_used():
    words = ["Tell", "us", "about", "the", "US"]
    expected = Lemmatizer.load("en").lemmatize(words)
    assert Lemmatizer.load("en").lemmatize(list(map(Caseless, words))) == expected and expected[-1] == "US"


def test_an_exception_inside_a_kernel_reaches_the_caller(monkeypatch):
    def fail(_):
        raise MemoryError

    monkeypatch.setattr(engine, "_NFC", fail)
    lemmatizer = Lemmatizer.load("en", warm=False)
    with pytest.raises(MemoryError):
        lemmatizer.lemmatize(["cats", "cafe\u0301s"])
    assert lemmatizer.lemmatize(["cats"]) == ["cat"]
