"""The public calls, on vocabularies that need no download."""

import base64
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny
import tokenizers
from awkward_text import HARD_INPUTS, awkward_texts
from hypothesis import given
from hypothesis import strategies as st

from wordgrain import Batch, Tokenizer, WordgrainError
from wordgrain.subword.encode import chunk_cache
from wordgrain.subword.formats.token_lists import byte_level
from wordgrain.subword.model.methods import METHODS, PLAIN_METHOD_OF
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS

TEXTS = HARD_INPUTS + awkward_texts(300) + ["banana banana", "The theatre in the rain"]
RULES = [("a", "n"), ("an", "a"), ("b", "an"), ("ban", "ana"), ("h", "e"), ("t", "he"), ("Ġ", "the"), ("i", "n")]


@pytest.fixture(scope="module")
def bundled():
    return Tokenizer.load("en")


@pytest.fixture(scope="module")
def every_method():
    return tiny.bpe(BYTE_SYMBOLS, RULES, pre_tokenizer=byte_level(prefix_space=False)).fit(TEXTS)


@given(text=st.text())
def test_the_bundled_vocabulary_round_trips_any_text(bundled, text):
    assert bundled.decode(bundled.encode(text)) == text


@pytest.mark.parametrize("method", METHODS)
def test_all_calls_agree_and_lose_nothing(every_method, method):
    tokenizer = every_method.with_method(method)
    batch = tokenizer.encode_batch(TEXTS, seed=3)
    assert tokenizer.decode_batch(batch) == tokenizer.decode_batch(batch.tolist()) == TEXTS
    assert batch.ids.dtype == np.uint32
    assert batch.tolist() == tokenizer.encode_batch(TEXTS, seed=3, offsets=True).tolist()
    for index, text in enumerate(TEXTS[:60]):
        assert batch[index].tolist() == tokenizer.encode_batch([text], seed=3, first_index=index).ids.tolist()
        ids, offsets = tokenizer.encode(text, seed=3), tokenizer.offsets(text, seed=3)
        assert method in PLAIN_METHOD_OF or ids == batch[index].tolist()
        assert tokenizer.segment(text, seed=3) == list(map(tokenizer.id_to_token, ids))
        assert {at for start, end in offsets for at in range(start, end)} == set(range(len(text)))
        assert all(
            tokenizer.decode_bytes([token]) in text[start:end].encode()
            for token, (start, end) in zip(ids, offsets, strict=True)
        )


@pytest.mark.parametrize("method", METHODS)
def test_saving_and_pickling(every_method, method, tmp_path):
    tokenizer = every_method.with_method(
        method, **{"dropout": {"dropout": 0.3}, "sampling": {"alpha": 2}}.get(method, {})
    )
    tokenizer.save(tmp_path / "mine.json")
    for copy in (Tokenizer.load(tmp_path / "mine.json"), pickle.loads(pickle.dumps(tokenizer))):
        assert (copy.method, copy.dropout, copy.methods) == (method, tokenizer.dropout, METHODS)
        assert copy.encode_batch(TEXTS, seed=1).tolist() == tokenizer.encode_batch(TEXTS, seed=1).tolist()


@pytest.mark.parametrize("method", ["merges", "longest_prefix", "longest_suffix", "least_tokens", "likelihood"])
def test_export_gives_equal_ids(every_method, bundled, method, tmp_path):
    for tokenizer in (every_method, bundled.fit(TEXTS)):
        if method in tokenizer.methods:
            tokenizer.with_method(method).export(tmp_path)
            theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
            ours = tokenizer.with_method(method).encode_batch(TEXTS, parse_special=True).tolist()
            assert [encoding.ids for encoding in theirs.encode_batch(TEXTS)] == ours


def test_transformers_loads_an_export(bundled, tmp_path):
    from transformers import AutoTokenizer

    for tokenizer in (bundled, bundled.with_method("longest_prefix")):
        tokenizer.export(tmp_path)
        ours = tokenizer.encode_batch(TEXTS, parse_special=True).tolist()
        assert AutoTokenizer.from_pretrained(tmp_path)(TEXTS)["input_ids"] == ours


def test_export_refuses_what_the_format_cannot_express(every_method, tmp_path):
    refused = [
        every_method.with_method("longest_token"),
        tiny.wordpiece(["a", "##a"]).with_method("least_tokens"),
        tiny.unigram({"a": -1.0}).with_method("longest_prefix"),
    ]
    for tokenizer in refused:
        with pytest.raises(WordgrainError, match="cannot be exported"):
            tokenizer.export(tmp_path)
    assert not list(tmp_path.iterdir())


def test_dropout_draws(every_method):
    tokenizer, texts = every_method.with_method("dropout", dropout=0.5), ["banana " * 3000] * 40
    one, eight = (tokenizer.encode_batch(texts, seed=5, threads=threads).tolist() for threads in (1, 8))
    assert one == eight
    assert one[0] != one[1]
    assert len(set(" ".join(tokenizer.segment(texts[0], seed=5)).split("Ġ"))) > 3
    assert tokenizer.encode(texts[0]) != tokenizer.encode(texts[0])


def test_threads_share_a_tokenizer_whose_cache_keeps_overflowing(bundled, monkeypatch):
    texts = awkward_texts(20_000, seed=7)
    wanted = bundled.encode_batch(texts, threads=1).tolist()
    monkeypatch.setattr(chunk_cache, "FULL_SIZE", 1 << 11)
    crowded = bundled.with_method(bundled.method)
    crowded.routes.route(False).engine._first_entries = lambda engine: engine.entries_for(["the"])
    with ThreadPoolExecutor(8) as pool:
        assert all(batch.tolist() == wanted for batch in pool.map(crowded.encode_batch, [texts] * 8))
        assert list(pool.map(crowded.encode, texts[:2000])) == wanted[:2000]


def test_special_tokens_stay_text_unless_asked(bundled):
    text, special = "a <|endoftext|>", bundled.token_to_id("<|endoftext|>")
    assert all(special not in bundled.with_method(method).encode(text) for method in bundled.methods)
    ids = bundled.encode(text, parse_special=True)
    assert ids[-1] == special
    assert (bundled.decode(ids), bundled.decode(ids, skip_special_tokens=True)) == (text, "a ")


def test_no_token_crosses_a_given_boundary():
    template = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}
    tokenizer = tiny.wordpiece(["[CLS]", "[SEP]", "rain", "bow", "rainbow", "##s"], post_processor=template)
    assert tokenizer.encode_words(["rain", "", "bows"]) == ([1, 3, 4, 6, 2], [None, 0, 2, 2, None])
    assert tokenizer.encode_words(["rainbow"], add_special_tokens=False) == ([5], [0])


def test_partial_characters_decode_to_the_replacement_character(every_method):
    ids = every_method.encode("é")
    assert (every_method.decode(ids[:1]), every_method.decode_bytes(ids[:1])) == ("\ufffd", b"\xc3")


@pytest.mark.parametrize("size", [0, 1, 17, 128, 129, 65_536, 65_537])
def test_ids_decode_alike_in_any_container(bundled, size):
    """Lists and short arrays take a shortcut, which gives up on broken UTF-8 and on more than its buffers hold."""
    words = bundled.encode("The owl's  nest\n")
    longest = max(range(bundled.vocab_size - 1), key=lambda token: len(bundled.id_to_token(token)))
    for choices in (words, [longest], range(bundled.vocab_size)):
        ids = random.Random(size).choices(choices, k=size)
        expected = bundled.decode_bytes(ids).decode(errors="replace")
        rows = [ids, tuple(ids), np.array(ids, np.int32), list(np.array(ids, np.int64))]
        assert list(map(bundled.decode, rows)) == bundled.decode_batch(rows) == [expected] * len(rows)


@pytest.mark.parametrize("ids", [[-1], [2**32 + 5], [2**70], [1.0], ["1"], [[1]], [None], np.array([True])])
def test_the_shortcut_accepts_no_bad_id(bundled, ids):
    for call in (bundled.decode, lambda row: bundled.decode_batch([[5], row])):
        with pytest.raises(WordgrainError):
            call(ids)


def test_rows_are_read_as_they_come(bundled):
    def rows(buffer):
        for text in ("one", "two"):
            buffer[:] = bundled.encode(text)
            yield buffer

    assert bundled.decode_batch(rows([])) == ["one", "two"]


def test_empty_input(bundled):
    assert (
        bundled.encode("") == bundled.offsets("") == bundled.encode_batch([]).tolist() == bundled.decode_batch([]) == []
    )
    assert bundled.decode([]) == ""


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tok: tok.encode("a\udc80b"), "character 1 is the lone surrogate U.DC80"),
        (lambda tok: tok.encode_batch(["", "🦉\udc80"]), "text 1: character 1 is the lone surrogate"),
        (lambda tok: tok.encode_batch(["a", None]), "text 1: None is not a string"),
        (lambda tok: tok.encode_batch("one text"), "use encode"),
        (lambda tok: tok.encode(["a"]), "use encode_batch"),
        (lambda tok: tok.decode([10**7]), "the id 10000000 names no token"),
        (lambda tok: tok.decode([-1]), "the id -1 names no token"),
        (lambda tok: tok.decode(np.array([10**7], np.uint32)), "the id 10000000 names no token"),
        (lambda tok: tok.decode([1.5]), "not a flat sequence"),
        (lambda tok: tok.decode_batch(Batch(np.zeros(2, np.uint32), np.array([0, 9]))), "starts must rise"),
        (lambda _: Tokenizer.load("./nowhere"), "no such file"),
    ],
)
def test_errors(bundled, call, message):
    with pytest.raises(WordgrainError, match=message):
        call(bundled)


def test_rank_files_and_sage_files(tmp_path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"12", b"123", b"45", b"456"]
    (tmp_path / "ranks").write_text(
        "".join(f"{base64.b64encode(token).decode()} {rank}\r\n" for rank, token in enumerate(tokens))
    )
    assert Tokenizer.load(tmp_path / "ranks", pattern=r"\p{N}{1,3}+|\P{N}").segment("1234567") == ["123", "456", "7"]
    assert Tokenizer.load(tmp_path / "ranks", pattern="cl100k_base").encode("<|endoftext|>", parse_special=True) == [
        100257
    ]
    with pytest.raises(WordgrainError, match="give pattern="):
        Tokenizer.load(tmp_path / "ranks")
    with pytest.raises(WordgrainError, match="does not match 'a'"):
        Tokenizer.load(tmp_path / "ranks", pattern=r"\d+").encode("1a")
    (tmp_path / "sage.vocab").write_text("\ufeff" + "\n".join(token.hex() for token in tokens))
    assert Tokenizer.load(tmp_path / "sage.vocab").segment("12345") == ["Ġ", "123", "45"]
    (tmp_path / "sage.vocab").write_text("61\nxyz\n")
    with pytest.raises(WordgrainError, match=r"sage\.vocab, line 2: 'xyz'"):
        Tokenizer.load(tmp_path / "sage.vocab")
