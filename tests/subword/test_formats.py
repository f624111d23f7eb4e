"""The files of tiktoken, Llama, Mistral and GPT-2, and exports for tiktoken."""

import base64
import hashlib
import json
import pickle
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import tiktoken
import tiny
import tokenizers
from awkward_text import HARD_INPUTS, awkward_texts
from real_vocabularies import ENCODING_NAMES, read_ranks
from resources import corpus, real_vocabulary

from wordgrain import Tokenizer, WordgrainError
from wordgrain.subword.formats.encodings import ENCODINGS
from wordgrain.subword.formats.token_lists import byte_level
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS

TEXTS = HARD_INPUTS + awkward_texts(1500)
BYTES = byte_level(prefix_space=False)


@pytest.fixture
def no_tiktoken_cache(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    return mirror


def test_an_encoding_is_downloaded_once_and_checked(no_tiktoken_cache):
    ranks = real_vocabulary("p50k").read_bytes()
    no_tiktoken_cache["/encodings/p50k_base.tiktoken"] = [ranks[:-9], ranks]
    with pytest.raises(WordgrainError, match="wrong hash"):
        Tokenizer.load("p50k_base")
    assert Tokenizer.load("p50k_base").encode("Hello world") == [15496, 995]
    assert Tokenizer.load("p50k_edit").encode("<|fim_prefix|>", parse_special=True) == [50281]
    with pytest.raises(WordgrainError, match=r"cannot download .*r50k_base"):
        Tokenizer.load("r50k_base")


def test_an_encoding_comes_from_tiktokens_cache(no_tiktoken_cache, tmp_path):
    name = hashlib.sha1(b"https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken").hexdigest()
    (tmp_path / "tiktoken").mkdir()
    (tmp_path / "tiktoken" / name).write_bytes(b"damaged")
    with pytest.raises(WordgrainError, match="cannot download"):
        Tokenizer.load("cl100k_base")
    shutil.copy(real_vocabulary("cl100k"), tmp_path / "tiktoken" / name)
    assert Tokenizer.load("cl100k_base").encode("Hello world") == [9906, 1917]


@pytest.mark.parametrize("name", ENCODING_NAMES)
def test_a_published_rank_file_needs_no_pattern(name, tmp_path):
    lines = real_vocabulary(name).read_bytes().splitlines()
    (tmp_path / "saved on Windows").write_bytes(b"\r\n".join(lines))
    source = Tokenizer.load(tmp_path / "saved on Windows").vocabulary.source
    assert (source["pattern"], source["special"]) == ENCODINGS[ENCODING_NAMES[name]]
    (tmp_path / "changed").write_bytes(b"\n".join([*lines[:-1], b"AAAAAAAAAAAAAQID " + lines[-1].split()[1]]))
    with pytest.raises(WordgrainError, match="no published one"):
        Tokenizer.load(tmp_path / "changed")


def test_llama_4s_special_tokens():
    tokenizer = Tokenizer.load(real_vocabulary("llama4"))
    names = "begin_of_text header_start eot finetune_right_pad image_start image patch reasoning_thinking_end"
    ids = [tokenizer.token_to_id(f"<|{name}|>") for name in names.split()]
    assert ids == [200000, 200005, 200008, 200018, 200080, 200090, 200092, 201143]
    assert tokenizer.vocab_size == 202048


def test_tekken(tmp_path):
    path = real_vocabulary("tekken")
    ours, file = Tokenizer.load(path), json.loads(path.read_bytes())
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + 1000 for entry in file["vocab"][:130_072]}
    theirs = tiktoken.Encoding("", pat_str=file["config"]["pattern"], mergeable_ranks=ranks, special_tokens={})
    texts = TEXTS + corpus("multilingual")[::10] + corpus("test")[::20]
    assert ours.vocabulary.pipeline.family is not None
    assert ours.encode_batch(texts).tolist() == list(map(theirs.encode_ordinary, texts))
    assert (ours.vocab_size, ours.encode("<s>[INST]<SPECIAL_999>", parse_special=True)) == (131_072, [1, 3, 999])
    # In a model's folder it gives the model's own ids, which start with <s>.
    shutil.copy(path, tmp_path / "tekken.json")
    (tmp_path / "config.json").write_text('{"model_type": "mistral"}')
    model = pickle.loads(pickle.dumps(Tokenizer.load(tmp_path)))
    model.export(tmp_path / "out")
    exported = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert model.encode("Hi 42") == exported.encode("Hi 42").ids == [1, *ours.encode("Hi 42")]


def write_merge_list(name, folder):
    model = json.loads(real_vocabulary(name).read_bytes())["model"]
    rules = [rule if isinstance(rule, str) else " ".join(rule) for rule in model["merges"]]
    (folder / "vocab.json").write_text(json.dumps(model["vocab"]))
    (folder / "merges.txt").write_bytes("\r\n".join(["\ufeff#version: 0.2", *rules, ""]).encode())


@pytest.mark.parametrize("name", ["gpt2", "roberta"])
def test_a_vocabulary_with_a_list_of_merges(name, tmp_path):
    from transformers import AutoTokenizer

    write_merge_list(name, tmp_path)
    wanted = Tokenizer.load(real_vocabulary(name)).encode_batch(TEXTS, add_special_tokens=False)
    for source in (tmp_path, tmp_path / "vocab.json", tmp_path / "merges.txt"):
        assert Tokenizer.load(source).encode_batch(TEXTS).tolist() == wanted.tolist()
    (tmp_path / "config.json").write_text(json.dumps({"model_type": name}))
    (tmp_path / "merges.txt").write_text((tmp_path / "merges.txt").read_text("utf-8-sig"), "utf-8")  # for Transformers
    wanted = AutoTokenizer.from_pretrained(tmp_path)(TEXTS)["input_ids"]
    assert Tokenizer.load(tmp_path).encode_batch(TEXTS, parse_special=True).tolist() == wanted


def test_a_list_of_merges_that_cannot_be_trusted(tmp_path):
    model = tiny.bpe_model(BYTE_SYMBOLS, [("a", "b"), (".", "Ċ")])
    (tmp_path / "vocab.json").write_text(json.dumps(model["vocab"]))
    with pytest.raises(WordgrainError, match=r"merges\.txt beside it"):
        Tokenizer.load(tmp_path)
    (tmp_path / "merges.txt").write_text("a b\n", "utf-8")
    with pytest.raises(WordgrainError, match=r"no line of merges\.txt makes '\.Ċ'"):
        Tokenizer.load(tmp_path)
    (tmp_path / "merges.txt").write_text("a b\n. Ċ\n", "utf-8")
    with pytest.raises(WordgrainError, match="splits text otherwise than GPT-2"):
        Tokenizer.load(tmp_path)
    assert Tokenizer.load(tmp_path, pattern="llama3").segment("ab.\n") == ["ab", ".Ċ"]


def test_a_subfolder(tmp_path, monkeypatch):
    folder = tmp_path / "0123abc" / "text" / "tokenizer"
    tiny.bpe(BYTE_SYMBOLS, [("a", "b")], pre_tokenizer=BYTES).export(folder)
    assert Tokenizer.load(folder.parents[1], subfolder="text/tokenizer").segment("ab") == ["ab"]
    asked = []

    def download(name, file, revision):
        asked.append((name, file, revision))
        return folder.parents[1] / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert Tokenizer.load("owner/model", subfolder="text/tokenizer/").segment("ab") == ["ab"]
    assert asked[:2] == [
        ("owner/model", "text/tokenizer/tokenizer.json", None),
        ("owner/model", "text/tokenizer/tokenizer_config.json", "0123abc"),
    ]


def test_gguf_is_refused_by_name(tmp_path):
    for name in ("model.gguf", "sha256-0123"):
        (tmp_path / name).write_bytes(b"GGUF\3\0\0\0")
    for source in (tmp_path, *tmp_path.iterdir()):
        with pytest.raises(WordgrainError, match=r"GGUF files are not read.*tokenizer\.json"):
            Tokenizer.load(source)


@pytest.mark.parametrize("name", ["gpt2", "cl100k", "trained"])
def test_export_for_tiktoken(name, tmp_path, command):
    ours = (
        Tokenizer.train(TEXTS, "bpe", 600, special_tokens=["<s>"])
        if name == "trained"
        else Tokenizer.load(real_vocabulary(name))
    )
    ours.save("saved.json")
    for _ in range(2):
        command("vocab export saved.json --format tiktoken -o out.tiktoken")
    settings = json.loads(Path("out.tiktoken.json").read_bytes())
    theirs = tiktoken.Encoding(mergeable_ranks=read_ranks("out.tiktoken"), **settings)
    wanted = ours.encode_batch(TEXTS, parse_special=True).tolist()
    assert [theirs.encode(text, allowed_special="all") for text in TEXTS] == wanted
    assert Tokenizer.load("out.tiktoken").encode_batch(TEXTS, parse_special=True).tolist() == wanted


@pytest.mark.parametrize(
    ("rules", "settings", "reason"),
    [
        ([("b", "c"), ("a", "b"), ("ab", "c")], {}, "not those that the order of its ids implies"),
        ([("a", "b")], {"extra": ["xyz"]}, "would find 'xyz'"),
        ([], {"pre_tokenizer": byte_level(prefix_space=True)}, "adds no space"),
        ([("a", "b")], {"dropout": 0.1}, "no method but merges"),
    ],
)
def test_what_tiktoken_cannot_express(rules, settings, reason, tmp_path):
    with pytest.raises(WordgrainError, match=reason):
        tiny.bpe(BYTE_SYMBOLS, rules, **{"pre_tokenizer": BYTES} | settings).export(tmp_path / "out", "tiktoken")
    assert not list(tmp_path.iterdir())
