"""Counting, cutting to a budget and decoding id by id, for every family and every deterministic method."""

import functools
import json
import math
import random
from collections import Counter
from itertools import pairwise

import pytest
import sentencepiece
import tiny
from awkward_text import HARD_INPUTS, awkward_texts
from hypothesis import given, settings
from hypothesis import strategies as st
from resources import corpus, real_vocabulary
from tiny_pipelines import PIPELINES, trained

from wordgrain import Tokenizer, WordgrainError
from wordgrain.subword.model.methods import PLAIN_METHOD_OF

REAL = ["gpt2", "o200k", "tekken", "bert-uncased", "xlm-r", "t5.model", "mistral.model", "wordpiece_5_40960.json.xz"]
TEXTS = [*HARD_INPUTS, *awkward_texts(60, seed=4), " ".join(awkward_texts(40, seed=5))]
PROSE = (
    "It rained, Mr. Brown said. Nobody came.\n\nThe next day was dry and bright, so we all went out. We walked far.\n"
)


@functools.lru_cache(2)
def load(name):
    if name.startswith("real "):
        return Tokenizer.load(real_vocabulary(name.removeprefix("real ")))
    return tiny.from_file(json.loads(trained(name)))


def variants(name):
    """A small vocabulary under each deterministic method, and a real one under its own."""
    if name.startswith("real "):
        return [load(name)]
    return [load(name).with_method(method) for method in load(name).methods if method not in PLAIN_METHOD_OF]


every_family = pytest.mark.parametrize("name", [*PIPELINES, *(f"real {name}" for name in REAL)])


@every_family
def test_count(name):
    for tokenizer in variants(name):
        for options in ({}, {"add_special_tokens": False, "parse_special": True}):
            wanted = list(map(len, tokenizer.encode_batch(TEXTS, **options)))
            assert (
                tokenizer.count_batch(TEXTS, **options)
                == [tokenizer.count(text, **options) for text in TEXTS]
                == wanted
            )


def test_count_on_threads_and_under_a_random_method():
    tokenizer, texts = Tokenizer.load("en"), [*awkward_texts(9000), "word " * 100_000]
    for one in (tokenizer, tokenizer.with_method("sampling")):
        assert one.count_batch(texts, seed=1, threads=3) == list(map(len, one.encode_batch(texts, seed=1, threads=1)))


@every_family
def test_truncate_gives_the_longest_start_that_fits(name):
    generator = random.Random(0)
    for tokenizer in variants(name):
        for text in (text[:400] for text in [PROSE, *TEXTS[::2]]):
            counts = tokenizer.count_batch([text[:end] for end in range(len(text) + 1)])
            budget = generator.randint(counts[0] + 1, max(counts) + 2)
            longest = max(end for end, count in enumerate(counts) if count <= budget)
            if longest or not text:
                assert tokenizer.truncate(text, budget) == text[:longest], (tokenizer.method, budget)
            else:
                with pytest.raises(WordgrainError, match="too small for"):
                    tokenizer.truncate(text, budget)


def assert_sound(tokenizer, text, budget, overlap):
    chunks = tokenizer.chunks(text, budget, overlap=overlap)
    assert [chunk.tokens for chunk in chunks] == [len(tokenizer.encode(chunk.text)) for chunk in chunks]
    assert all(chunk.text == text[chunk.start : chunk.end] and chunk.tokens <= budget for chunk in chunks)
    assert all(2 * chunk.tokens >= budget for chunk in chunks[:-1])
    assert [(chunks[0].start, chunks[-1].end)] == [(0, len(text))] if text else chunks == []
    for chunk, following in pairwise(chunks):
        assert chunk.start < following.start <= chunk.end < following.end
        assert tokenizer.count(text[following.start : chunk.end], add_special_tokens=False) <= overlap
    assert overlap or "".join(chunk.text for chunk in chunks) == text
    return chunks


@every_family
def test_chunks(name):
    for tokenizer in variants(name):
        for text in [PROSE * 9, *TEXTS]:
            assert_sound(tokenizer, text, 32, 0)
            assert_sound(tokenizer, text, 45, 12)


@settings(max_examples=60)
@given(st.text(min_size=50, max_size=400), st.integers(32, 60), st.integers(0, 31))
def test_chunks_of_any_text(text, budget, overlap):
    assert_sound(Tokenizer.load("en"), text, budget, overlap)


@pytest.mark.parametrize("name", ["real gpt2", "real bert-uncased", "real xlm-r"])
def test_chunks_of_real_text(name):
    for text in corpus("test")[::100] + corpus("multilingual")[::40]:
        assert_sound(load(name), text, 128, 0)
        assert_sound(load(name), text, 100, 20)


def test_chunks_end_at_the_best_boundary():
    tokenizer = Tokenizer.load("en")

    def first(text, ending):
        return tokenizer.chunks(text, tokenizer.count(text[: text.index(ending)]))[0].text

    assert first(PROSE, " was dry").endswith("came.\n\n")
    assert first(PROSE.replace("\n", "\r\n"), " was dry").endswith("came.\r\n\r\n")
    assert first(PROSE, " far").endswith("went out. ")
    assert first("It rained all day. So Mr. Brown stayed at home.", " at home") == "It rained all day. "
    assert first("one two three four xqzjvkwpqx", "wpqx") == "one two three four "
    assert first("def f():\n    a = 1\n    b = 2", " 2") == "def f():\n    a = 1\n"
    assert first("今天下雨。我们在家", "家") == "今天下雨。"
    family = "👨‍👩‍👧"
    assert {chunk.text.replace(family, "") for chunk in tokenizer.chunks(family * 20, 64)} == {""}
    words = tokenizer.chunks("alpha beta gamma delta " * 30, 32, overlap=8)
    assert all(chunk.text[0] in "abgd" and chunk.start < last.end for last, chunk in pairwise(words))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tok: tok.truncate("🦉", 1), "budget of 1 is too small for '🦉' at 0"),
        (lambda tok: tok.chunks("a 🦉", 1), "too small for '🦉' at 2"),
        (lambda tok: tok.chunks("a", 0), "the budget is 0"),
        (lambda tok: tok.truncate("a", 2.5), "the budget is 2.5"),
        (lambda tok: tok.chunks("a", 8, overlap=8), "the overlap is 8"),
        (lambda tok: tok.chunks(["a"], 8), "is not a string"),
        (lambda tok: tok.count(["a"]), "use count_batch"),
        (lambda tok: tok.truncate("ab\ud800", 8), "character 2 is the lone surrogate"),
        (lambda tok: tok.count("\ud83e\udd89\ud83e"), "character 2 is the lone surrogate U.D83E"),
        (lambda tok: tok.with_method("sampling").chunks("a", 8), "other tokens each time"),
        (lambda tok: tok.with_method("likelihood", alpha=1), "alpha goes with the method sampling"),
        (lambda tok: tok.with_method("sampling", alpha=-1), "alpha is -1"),
        (lambda tok: tok.stream().push(10**7), "names no token"),
        (lambda tok: tok.stream().push(-1), "names no token"),
        (lambda tok: tok.stream().push([1]), "push one at a time"),
    ],
)
def test_errors(call, message):
    with pytest.raises(WordgrainError, match=message):
        call(Tokenizer.load("en"))


@pytest.mark.parametrize("name", ["qwen", "bert", "end of word"])
def test_a_pair_of_surrogates_is_its_character(name):
    tokenizer, joined, paired = load(name), "a🦉 b🦉c " * 20, "a\ud83e\udd89 b\ud83e\udd89c " * 20
    assert tokenizer.encode(paired) == tokenizer.encode_batch(["", paired]).ids.tolist() == tokenizer.encode(joined)
    assert tokenizer.count(paired) == tokenizer.count(joined)

    def pieces(text):
        cut = [text[start:end] for start, end in tokenizer.offsets(text)] + [tokenizer.truncate(text, 9)]
        return cut + [chunk.text for chunk in tokenizer.chunks(text, 7)]

    assert [piece.replace("\ud83e\udd89", "🦉") for piece in pieces(paired)] == pieces(joined)


@every_family
@pytest.mark.parametrize("skip", [False, True])
def test_a_stream_joins_to_the_decoded_text(name, skip):
    tokenizer, generator = variants(name)[0], random.Random(0)
    rows = tokenizer.encode_batch(TEXTS, parse_special=True).tolist()
    seen = sorted({token for row in rows for token in row} | tokenizer.vocabulary.special)
    rows += [generator.choices(generator.sample(seen, 4), k=generator.randrange(12)) for _ in range(400)]
    stream = tokenizer.stream(skip_special_tokens=skip)
    for ids in rows:
        assert "".join([*map(stream.push, ids), stream.finish()]) == tokenizer.decode(ids, skip_special_tokens=skip), (
            ids
        )


def test_a_stream_gives_text_as_soon_as_it_is_settled(tmp_path):
    tokenizer = load("real mistral.model")
    ids = tokenizer.encode("Hello big world🦉")
    assert list(map(tokenizer.stream().push, ids)) == ["Hello", " big", " world", "", "", "", "🦉"]
    # In a tokenizer.json, one broken byte turns the whole run of bytes that it is in into U+FFFD.
    tokenizer.export(tmp_path)
    exported = Tokenizer.load(tmp_path)
    stream = exported.stream()
    for row in (ids + ids, ids + ids[-4:-2] + ids):
        assert "".join([*map(stream.push, row), stream.finish()]) == exported.decode(row)


@pytest.mark.parametrize("alpha", [0.0, 0.1, 1.0])
def test_sampling_draws_each_segmentation_with_its_chance(alpha):
    scores = {"a": -2.0, "b": -3.0, "ab": -4.0, "ba": -6.5, "aba": -5.0, "bab": -9.0}

    def segmentations(word):
        starts = [piece for piece in scores if word.startswith(piece)]
        return [(piece, *rest) for piece in starts for rest in segmentations(word[len(piece) :])] if word else [()]

    weights = {pieces: math.exp(alpha * sum(map(scores.get, pieces))) for pieces in segmentations("ababa")}
    tokenizer, draws = tiny.unigram(scores).with_method("sampling", alpha=alpha), 40_000
    found = Counter(tuple(map(tokenizer.id_to_token, ids)) for ids in tokenizer.encode_batch(["ababa"] * draws, seed=0))
    expected = {pieces: draws * weight / sum(weights.values()) for pieces, weight in weights.items()}
    assert found.keys() <= expected.keys()
    assert all(abs(found[pieces] - count) < 4 * math.sqrt(count) + 1 for pieces, count in expected.items())
    assert tokenizer.with_method("sampling", alpha=1000).segment("aba" * 2000) == ["aba"] * 2000


@pytest.mark.parametrize("text", ["New York", "unbelievable", "the {ball} 中"])
def test_sampling_agrees_with_sentencepiece(text):
    """A chi-squared test of two samples. Its bound is five standard deviations above the mean."""
    path, texts = real_vocabulary("t5.model"), [text] * 30_000
    # Each thread of SentencePiece starts from this seed, so only the draws of one thread are independent.
    sentencepiece.set_random_generator_seed(0)
    drawn = sentencepiece.SentencePieceProcessor(str(path)).encode(
        texts, enable_sampling=True, alpha=0.2, nbest_size=-1, num_threads=1
    )
    ours = Counter(map(tuple, Tokenizer.load(path, "sampling", alpha=0.2).encode_batch(texts, seed=0).tolist()))
    theirs = Counter(map(tuple, drawn))
    common = [ids for ids, count in (ours + theirs).items() if count >= 10]
    statistic = sum((ours[ids] - theirs[ids]) ** 2 / (ours[ids] + theirs[ids]) for ids in common)
    assert len(common) > 1
    assert statistic < len(common) + 5 * math.sqrt(2 * len(common))
