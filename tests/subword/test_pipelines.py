"""Every kind of setting in a `tokenizer.json` or a SentencePiece model, on small vocabularies trained here."""

import io
import json
import random
from collections import Counter

import numpy as np
import pytest
import sentencepiece
import tiny
import tokenizers
from awkward_text import HARD_INPUTS, NORMALIZED_TOKENS, awkward_texts
from tiny_pipelines import PIPELINES, trained
from tokenizers import AddedToken, processors

from wordgrain import Tokenizer, WordgrainError
from wordgrain.subword.formats.token_lists import tokenizer_file
from wordgrain.subword.text.alphabet import spell_bytes
from wordgrain.subword.training.counting import count_pretokens

TEXTS = HARD_INPUTS + awkward_texts(600, seed=1) + ["a <w> b x<w>y  <l>  <r>  <l><r>x Mid MID mid", " <r> "]
ADDED = [
    AddedToken("<w>", single_word=True, normalized=False),
    AddedToken("<l>", lstrip=True, normalized=False),
    AddedToken("<r>", rstrip=True, normalized=False, special=True),
    AddedToken("</s>", normalized=False, special=True),
]


@pytest.mark.parametrize("name", ["gpt2", "digits", "llama3", "cl100k", "o200k", "qwen", "deepseek"])
def test_every_character_is_split_as_the_library_splits_it(name):
    """Characters that have a stand-in are cut with no look at the pattern."""
    theirs, generator = tokenizers.Tokenizer.from_str(trained(name)), random.Random(0)
    neighbours = [
        "a",
        "A",
        "1",
        ".",
        "..",
        " ",
        "  ",
        " .",
        "\n",
        "'",
        "'s",
        "я",
        "Я",
        "中",
        "٣",
        "…",
        "«",
        "ा",
        "\u0301",
    ]
    points = [*range(0x80, 0x3400), *range(0x9F00, 0xAD00), *range(0xF900, 0x10000)]
    pieces = [generator.choice(neighbours) + chr(point) * generator.choice([1, 1, 2]) for point in points * 2]
    texts = ["".join(pieces[at : at + 50]) for at in range(0, len(pieces), 50)] + TEXTS
    normal = map(theirs.normalizer.normalize_str, texts) if theirs.normalizer else texts
    wanted = Counter(piece for text in normal for piece, _ in theirs.pre_tokenizer.pre_tokenize_str(text))
    found = count_pretokens(tiny.from_file(json.loads(trained(name))).vocabulary.pipeline, [], texts)
    assert dict(zip(map(spell_bytes, found.words.as_bytes()), found.counts, strict=True)) == wanted


@pytest.mark.parametrize("name", ["qwen", "deepseek", "llama2", "bert"])
@pytest.mark.parametrize("kind", NORMALIZED_TOKENS)
def test_tokens_that_are_matched_after_normalizing(name, kind):
    theirs = tokenizers.Tokenizer.from_str(trained(name))
    theirs.add_tokens([*ADDED, *NORMALIZED_TOKENS[kind]])
    ours = tiny.from_file(json.loads(theirs.to_str()))
    assert ours.routes.route(True).engine.is_compiled or (name, kind) in [("llama2", "lstrip"), ("llama2", "rstrip")]
    wanted = [encoding.ids for encoding in theirs.encode_batch(TEXTS)]
    for offsets in (False, True):
        assert ours.encode_batch(TEXTS, parse_special=True, offsets=offsets).tolist() == wanted


@pytest.mark.parametrize("added", [ADDED, [*ADDED, AddedToken("Mid", normalized=True)]], ids=["raw", "normalized"])
@pytest.mark.parametrize("name", PIPELINES)
def test_tokenizer_json(name, added):
    _, normalizer, _, _, is_compiled = PIPELINES[name]
    theirs = tokenizers.Tokenizer.from_str(trained(name))
    theirs.add_tokens(added)
    theirs.post_processor = processors.TemplateProcessing(
        "<unk> $A </s>", special_tokens=[("<unk>", 0), ("</s>", theirs.token_to_id("</s>"))]
    )
    theirs = tokenizers.Tokenizer.from_str(content := theirs.to_str())
    ours = tiny.from_file(json.loads(content))
    assert (ours.vocabulary.pipeline.family is not None) == is_compiled
    batch, wanted = ours.encode_batch(TEXTS, parse_special=True, offsets=True), theirs.encode_batch(TEXTS)
    assert batch.tolist() == ours.encode_batch(TEXTS, parse_special=True).tolist() == [one.ids for one in wanted]
    assert ours.decode_batch(batch) == theirs.decode_batch(batch.tolist(), skip_special_tokens=False)
    for text, encoding in zip(TEXTS, wanted, strict=True):
        offsets = ours.offsets(text, parse_special=True)
        assert all(0 <= start < end <= len(text) for start, end in offsets[1:-1])
        assert normalizer is not None or offsets == encoding.offsets


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"normalization_rule_name": "nmt_nfkc_cf", "byte_fallback": True},
        {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "byte_fallback": True},
        {"normalization_rule_name": "nfkc", "add_dummy_prefix": False},
        {"user_defined_symbols": ["<w>", "ing", "ﬁ"], "control_symbols": ["<l>"]},
        {"split_by_whitespace": False},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=str,
)
def test_sentencepiece(model_type, settings, tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(awkward_texts(400, seed=2)),
        model_writer=model,
        model_type=model_type,
        vocab_size=800,
        hard_vocab_limit=False,
        character_coverage=0.98,
        minloglevel=2,
        **settings,
    )
    (tmp_path / "tiny.model").write_bytes(model.getvalue())
    ours, theirs = (
        Tokenizer.load(tmp_path / "tiny.model"),
        sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()),
    )
    batch = ours.encode_batch(TEXTS, offsets=True)
    assert batch.tolist() == ours.encode_batch(TEXTS).tolist() == theirs.encode(TEXTS)
    assert ours.decode_batch(batch) == [theirs.decode(ids) for ids in batch.tolist()]
    assert all(0 <= start < end <= len(text) for text in TEXTS for start, end in ours.offsets(text))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"normalizer": {"type": "Transliterate"}}, "normalizer.*Transliterate"),
        ({"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}}, "WordLevel"),
        ({"model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a b"]}}, "the token 'b'"),
        ({"model": {"type": "BPE", "vocab": {"a": 0, "b": 0}, "merges": []}}, "several tokens have the id 0"),
        ({"model": {"type": "BPE", "vocab": {"a": 10**12}, "merges": []}}, "past the limit"),
        ({"model": {"type": "Unigram", "unk_id": 7, "vocab": [["a", -1]]}}, "the id 7"),
        ({"model": {"type": "BPE"}}, "'vocab' is missing"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(change, named, tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"model": tiny.bpe_model("ab", []), **change}))
    with pytest.raises(WordgrainError, match=f"tokenizer.json.*{named}"):
        Tokenizer.load(path)


def test_scores_are_read_as_the_library_reads_them():
    generator = np.random.default_rng(0)
    doubles = -(10 ** generator.uniform(-4, 3, 20_000))
    scores = np.concatenate([doubles, doubles.astype(np.float32), doubles.round(6), [0, -1, -8, -10, 2.5]])
    file = tokenizer_file({"type": "Unigram", "vocab": [[str(at), score] for at, score in enumerate(scores.tolist())]})
    theirs = json.loads(tokenizers.Tokenizer.from_str(json.dumps(file)).to_str())["model"]["vocab"]
    assert tiny.from_file(file).vocabulary.scores.tolist() == [score for _, score in theirs] != scores.tolist()
