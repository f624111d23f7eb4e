"""The options that every trainer takes, and extending a vocabulary."""

import json
from pathlib import Path

import pytest
import tiny
import tokenizers
from awkward_text import awkward_texts
from tiny_pipelines import trained

from wordgrain import Tokenizer, WordgrainError
from wordgrain.subword.training.trainers import ALGORITHMS

AWKWARD = awkward_texts(200, seed=6)
RUSSIAN = [f" {stem}{end}" * 4 for stem in ("кошк", "собак", "книг", "рыб", "улиц") for end in ("а", "е", "у", "ами")]


def exported(tokenizer, folder):
    tokenizer.export(folder)
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "grain"])
@pytest.mark.parametrize(
    "options",
    [
        {"pattern": "gpt2", "prefix_space": True},
        {"pattern": "gpt2", "digits": 3},
        {"prefix_space": True},
        {"pattern": "o200k_base", "digits": 1},
        {"pattern": "cl100k_base"},
        {"digits": 2, "normalize": "NFC"},
        {"pattern": r"\p{L}+"},
    ],
    ids=str,
)
def test_the_library_gives_the_same_ids_from_an_export(algorithm, options, tmp_path):
    ours = Tokenizer.train(AWKWARD, algorithm, 600, **options)
    wanted = [one.ids for one in exported(ours, tmp_path).encode_batch(AWKWARD)]
    assert ours.encode_batch(AWKWARD).tolist() == wanted
    texts = ["Any text, 12345 🦉", "a##\u0301 a\u0301 ##b c##d ###", *AWKWARD]
    if "normalize" not in options:
        assert [text.lstrip(" ") for text in ours.decode_batch(ours.encode_batch(texts))] == [
            text.lstrip(" ") for text in texts
        ]


@pytest.mark.filterwarnings("ignore:the corpus is too small")
def test_marks_digits_and_composing():
    def count(text, **options):
        return Tokenizer.train([text] * 9, "bpe", 400, **options).count(text)

    assert (count("किताब"), count("किताब", pattern="gpt2")) == (1, 5)
    assert (count("123456"), count("123456", digits=3), count("123456", digits=1)) == (1, 2, 6)
    composing = Tokenizer.train(["café"] * 9, "bpe", 400, normalize="NFC")
    assert composing.encode("cafe\u0301") == composing.encode("café")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_roles_reach_the_exported_folder(algorithm, tmp_path):
    ours = Tokenizer.train(AWKWARD, algorithm, 600, bos="<s>", eos="</s>", pad="<pad>", reserved=2)
    assert list(map(ours.id_to_token, range(595, 600))) == ["<s>", "</s>", "<pad>", "<|reserved_0|>", "<|reserved_1|>"]
    assert exported(ours, tmp_path).encode("a").ids == ours.encode("a") == [595, ours.token_to_id("a"), 596]
    settings = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert [settings[f"{role}_token"] for role in ("bos", "eos", "pad")] == ["<s>", "</s>", "<pad>"]


def test_a_weight_is_the_same_as_repeating_a_corpus(command):
    Path("a.txt").write_text("ab\n" * 5)
    Path("b.txt").write_text("cd\n" * 2)
    assert Tokenizer.train(["a.txt", "b.txt"], "bpe", 257).id_to_token(256) == "ab"
    assert Tokenizer.train({"a.txt": 1, "b.txt": 3}, "bpe", 257).id_to_token(256) == "cd"
    command("vocab train a.txt b.txt --weight 0.1 --weight 0.3 --algorithm bpe --size 257 -o v.json")
    assert Tokenizer.load("v.json").id_to_token(256) == "cd"


@pytest.mark.parametrize("name", ["gpt2", "llama3", "llama2"])
def test_extending_keeps_the_ids_and_reaches_each_new_token(name, tmp_path):
    library = tokenizers.Tokenizer.from_str(trained(name))
    library.add_special_tokens(["<|last|>"])
    base = tiny.from_file(json.loads(library.to_str()))
    larger, old = Tokenizer.train(RUSSIAN, base=base, size=base.vocab_size + 20), range(base.vocab_size)
    assert list(map(larger.id_to_token, old)) == list(map(base.id_to_token, old))
    assert sum(larger.count_batch(RUSSIAN)) < 0.7 * sum(base.count_batch(RUSSIAN))
    theirs, texts = exported(larger, tmp_path), [*RUSSIAN, *AWKWARD, "<|last|>"]
    assert [one.ids for one in theirs.encode_batch(texts)] == larger.encode_batch(texts, parse_special=True).tolist()
    for token in range(base.vocab_size, base.vocab_size + 20):
        assert [one.id for one in theirs.model.tokenize(larger.id_to_token(token))] == [token]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"digits": 0}, "digits is 0"),
        ({"normalize": "NFKC"}, "give NFC"),
        ({"pattern": "gpt5"}, "no encoding is named"),
        ({"pattern": "(a"}, "pattern|regular|parenthesis"),
        ({"pattern": r"\w+", "digits": 2}, "no one rule for digits"),
        ({"algorithm": "bpe", "dial": 3}, "belongs to grain"),
        ({"dial": -1}, "from 0 to 100"),
        ({"base": "en", "size": 50_000}, "only a BPE"),
        ({"base": "en", "size": 50_000, "digits": 1}, "its own way"),
    ],
)
def test_options_that_cannot_apply(options, message):
    with pytest.raises(WordgrainError, match=message):
        Tokenizer.train(RUSSIAN, **options)
