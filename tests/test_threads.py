"""Threads that share one object. These matter most on a Python without the interpreter's lock."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from awkward_text import awkward_texts

from wordgrain import Lemmatizer, Tokenizer
from wordgrain.lemma.fast import engine
from wordgrain.subword.encode import chunk_cache

TEXTS = [*awkward_texts(1500), *(random.Random(seed).randbytes(40).hex(" ", 3) for seed in range(1500))]
random.Random(0).shuffle(TEXTS)


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def on_four_threads(work):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: work(), range(4)))


def test_a_tokenizer_whose_cache_keeps_starting_afresh(monkeypatch):
    def work(tokenizer):
        singly = [(ids := tokenizer.encode(text), tokenizer.offsets(text), tokenizer.decode(ids)) for text in TEXTS]
        return singly, tokenizer.encode_batch(TEXTS, threads=2).tolist()

    expected, shared = work(Tokenizer.load("en")), Tokenizer.load("en")
    monkeypatch.setattr(chunk_cache, "FULL_SIZE", 1 << 11)
    shared.routes.route(False).engine._first_entries = None
    assert on_four_threads(lambda: work(shared)) == [expected] * 4


def test_a_lemmatizer_whose_cache_keeps_starting_afresh(monkeypatch):
    def work(lemmatizer):
        return [(lemmatizer.lemmatize(text.split()), lemmatizer.annotate(text)) for text in TEXTS]

    expected = work(Lemmatizer.load("en"))
    monkeypatch.setattr(engine, "CACHED_FORMS", 2000)
    shared = Lemmatizer.load("en", warm=False)
    assert on_four_threads(lambda: work(shared)) == [expected] * 4
