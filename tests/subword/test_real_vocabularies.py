"""Ids, decoded text and offsets against each file's own library."""

import functools
import json
import lzma
import os

import pytest
import regex
import sentencepiece
import tiktoken
import tiny
import tokenizers
from awkward_text import HARD_INPUTS, NORMALIZED_TOKENS, awkward_texts
from real_vocabularies import ENCODING_NAMES, read_ranks
from resources import corpus, real_vocabulary

from wordgrain import Tokenizer
from wordgrain.io.packed import pack
from wordgrain.subword.formats.encodings import ENCODINGS

PAPER = ["bpe_merge_3_40960.json.xz", "wordpiece_5_40960.json.xz", "unigram_likelihood_2_40960.json.xz"]
HUB = ["gpt2", "roberta", "bert-cased", "bert-uncased", "bert-multilingual", "xlm-r", "t5", "flan-t5", "deepseek"]
SAMPLES = int(os.environ.get("WORDGRAIN_SAMPLES", 3000))


@pytest.fixture(params=["awkward", "test", "multilingual"])
def texts(request):
    return HARD_INPUTS + awkward_texts(SAMPLES) if request.param == "awkward" else corpus(request.param)


@functools.lru_cache(1)
def pair_of(name):
    path = real_vocabulary(name)
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return Tokenizer.load(path), tokenizers.Tokenizer.from_buffer(content)


def assert_same(texts, ours, theirs):
    wrong = [(text, got, wanted) for text, got, wanted in zip(texts, ours, theirs, strict=True) if got != wanted]
    if wrong:
        text, got, wanted = min(wrong, key=lambda case: len(case[0]))
        at = next((at for at, pair in enumerate(zip(got, wanted, strict=False)) if pair[0] != pair[1]), len(got))
        near = slice(max(at - 2, 0), at + 6)
        pytest.fail(f"{len(wrong)} differ, such as {text[:200]!a} at {at}: {got[near]!a}, not {wanted[near]!a}")


def assert_matches_library(ours, theirs, texts):
    batch = ours.encode_batch(texts, parse_special=True)
    assert_same(texts, batch.tolist(), [encoding.ids for encoding in theirs.encode_batch_fast(texts)])
    if theirs.decoder is not None:
        assert_same(texts, ours.decode_batch(batch), theirs.decode_batch(batch.tolist(), skip_special_tokens=False))


@pytest.mark.parametrize("name", HUB + PAPER)
def test_tokenizer_json(name, texts):
    ours, theirs = pair_of(name)
    assert ours.vocabulary.pipeline.family is not None
    assert_matches_library(ours, theirs, texts)


@pytest.mark.parametrize("name", ["t5", "flan-t5"])
@pytest.mark.parametrize("kind", ["words", "punctuation", "single_word", "lstrip", "rstrip"])
def test_tokens_that_are_matched_after_a_character_map(name, kind):
    theirs = tokenizers.Tokenizer.from_file(str(real_vocabulary(name)))
    theirs.add_tokens(NORMALIZED_TOKENS[kind])
    ours, texts = tiny.from_file(json.loads(theirs.to_str())), HARD_INPUTS + awkward_texts(SAMPLES)
    assert ours.routes.route(True).engine.is_compiled
    wanted = [encoding.ids for encoding in theirs.encode_batch_fast(texts)]
    for offsets in (False, True):
        assert_same(texts, ours.encode_batch(texts, parse_special=True, offsets=offsets).tolist(), wanted)


@pytest.mark.parametrize("name", ["gpt2", "deepseek", "bert-uncased", "xlm-r"])
def test_long_texts_as_strings_and_as_utf8(name):
    """Slices and windows end anywhere: within a character, a word, or a run that is longer than a window."""
    ours, theirs = pair_of(name)
    texts = ["".join(awkward_texts(3000)), "ab.cd...e==" * 9000, "".join(corpus("multilingual")[::30]), "é " * 40_000]
    wanted = [encoding.ids for encoding in theirs.encode_batch_fast(texts)]
    for given in (texts, pack([text.encode() for text in texts])):
        assert_same(texts, ours.encode_batch(given, parse_special=True).tolist(), wanted)


@pytest.mark.parametrize("name", ["gpt2", "bert-cased", "bert-uncased", "xlm-r", *PAPER])
def test_offsets(name):
    ours, theirs = pair_of(name)
    texts = corpus("test")[::20] + ([] if name == "xlm-r" else awkward_texts(500) + corpus("multilingual")[::20])
    # Where marks change places, the library leaves their offsets behind.
    texts = [text for text in texts if not {"\u302e", "\U0001d165", "\U0001d16d"} & set(text)]
    wanted = [encoding.offsets for encoding in theirs.encode_batch(texts)]
    found = [ours.offsets(text, parse_special=True) for text in texts]
    for text, own, others in zip(texts, found, wanted, strict=True):  # Ours also cover marks that lie in no span.
        for at, ((start, end), (_, their_end)) in enumerate(zip(own, others, strict=True)):
            if regex.fullmatch(r"[\p{M}\p{Hangul}]+", text[their_end:end]):
                own[at] = start, their_end
    assert_same(texts, found, wanted)


@pytest.mark.parametrize("name", ["gpt2", "bert-uncased", "t5"])
def test_decoding_any_ids(name):
    ours, theirs = pair_of(name)
    rows = [
        [(7919 * row * row + 104729 * at) % 300 ** (1 + at % 2) % ours.vocab_size for at in range(row % 7)]
        for row in range(999)
    ]
    for skip in (False, True):
        assert ours.decode_batch(rows, skip_special_tokens=skip) == theirs.decode_batch(rows, skip_special_tokens=skip)


def test_digits_split_off_first(texts):
    ours, theirs = pair_of("smollm2")
    numerals = [
        f"  {character}{character}a" for character in map(chr, range(0x20000)) if regex.match(r"\p{N}", character)
    ]
    assert ours.vocabulary.pipeline.family is not None
    assert_matches_library(
        ours,
        theirs,
        [text for text in texts if text.isprintable() and max(text, default="") < "\U00020000"]
        + corpus("test")[::10]
        + numerals,
    )


@pytest.mark.parametrize("name", ["bert-cased", "bert-uncased"])
def test_vocab_txt(name, tmp_path):
    bare = tmp_path / "vocab.txt"
    bare.write_bytes(real_vocabulary(f"{name}.txt").read_bytes().replace(b"\n", b"\r\n"))
    assert_matches_library(Tokenizer.load(bare), pair_of(name)[1], awkward_texts(500))


def tiktoken_pair(name, pattern=None):
    path, (own_pattern, special) = real_vocabulary(name), ENCODINGS[ENCODING_NAMES[name]]
    special = {} if pattern else special
    theirs = tiktoken.Encoding(
        name, pat_str=pattern or own_pattern, mergeable_ranks=read_ranks(path), special_tokens=special
    )
    return Tokenizer.load(path, pattern=pattern or ENCODING_NAMES[name]), theirs


@pytest.mark.parametrize("name", ENCODING_NAMES)
def test_tiktoken(name, texts):
    ours, theirs = tiktoken_pair(name)
    texts = [
        regex.sub(r">\p{M}*\u0338", ">", text) for text in texts
    ]  # These would compose, but not after a special token.
    batch = ours.encode_batch(texts, parse_special=True)
    if name == "qwen":  # Its own tokenizer composes the text before tiktoken sees it.
        texts = list(map(tokenizers.normalizers.NFC().normalize_str, texts))
    assert_same(texts, batch.tolist(), [theirs.encode(text, allowed_special="all") for text in texts])
    assert ours.decode_batch(batch) == texts


@pytest.mark.parametrize("name", ["r50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"])
def test_named_encodings_are_those_of_tiktoken(name, monkeypatch):
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    theirs = getattr(openai_public, name)()
    assert ENCODINGS[name] == (theirs["pat_str"], theirs["special_tokens"])


@pytest.mark.parametrize("name", ["cl100k", "llama3"])
def test_a_changed_pattern_is_followed(name):
    ours, theirs = tiktoken_pair(name, ENCODINGS[ENCODING_NAMES[name]][0].replace("{1,3}", "{1,2}"))
    texts = HARD_INPUTS + corpus("test")[::50]
    assert ours.segment("1234567") == ["12", "34", "56", "7"]
    assert_same(texts, ours.encode_batch(texts).tolist(), [theirs.encode_ordinary(text) for text in texts])


@pytest.mark.parametrize("name", ["xlm-r.model", "t5.model", "mistral.model", "mistral-v3.model"])
def test_sentencepiece(name, texts):
    path = real_vocabulary(name)
    ours, theirs = Tokenizer.load(path), sentencepiece.SentencePieceProcessor(str(path))
    assert ours.vocabulary.pipeline.family is not None
    texts = [*texts, " ".join(texts[:300])]  # Long enough for the library to reset its running score.
    batch = ours.encode_batch(texts, parse_special=True)
    assert_same(texts, batch.tolist(), theirs.encode(texts))
    assert_same(texts, ours.decode_batch(batch), [theirs.decode(ids) for ids in batch.tolist()])
    rows = [[(31 * row + 17 * at * row) % 800 for at in range(row % 5)] for row in range(999)]
    assert ours.decode_batch(rows) == [theirs.decode(row) for row in rows]


def exported_pair(name, folder, **changes):
    original = Tokenizer.load(real_vocabulary(name), pattern=ENCODING_NAMES.get(name))
    original.export(folder)
    path = folder / "tokenizer.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    return original, Tokenizer.load(path), tokenizers.Tokenizer.from_file(str(path))


@pytest.mark.parametrize("name", ["cl100k", "o200k", "mistral.model"])
def test_exported_files(name, tmp_path):
    original, ours, theirs = exported_pair(name, tmp_path)
    assert ours.vocabulary.pipeline.family is not None
    texts = HARD_INPUTS + awkward_texts(SAMPLES) + corpus("test")[::10] + corpus("multilingual")[::10]
    assert_matches_library(ours, theirs, texts)
    assert_same(texts, *(tokenizer.encode_batch(texts, parse_special=True).tolist() for tokenizer in (ours, original)))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("qwen", {"normalizer": {"type": "NFC"}}),
        (
            "mistral.model",
            {
                "normalizer": None,
                "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False},
                "added_tokens": [
                    {"id": 2, "content": "</s>", "special": True}
                    | dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
                ],
            },
        ),
    ],
)
def test_the_hub_forms_of_qwen_and_llama_2(name, changes, tmp_path):
    _, ours, theirs = exported_pair(name, tmp_path, **changes)
    assert ours.vocabulary.pipeline.family is not None
    assert_matches_library(ours, theirs, HARD_INPUTS + awkward_texts(SAMPLES) + corpus("multilingual")[::3])
