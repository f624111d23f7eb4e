"""A model's own ids and settings, whichever of its files are at hand and however they travel."""

import json
import pickle
import shutil
import unicodedata
from pathlib import Path

import huggingface_hub
import pytest
import tokenizers
import torch
import transformers
from awkward_text import awkward_texts
from real_vocabularies import ON_HUB
from resources import real_vocabulary, unavailable
from tiny import unigram

from wordgrain import Tokenizer, WordgrainError
from wordgrain.integrations.transformers import to_transformers

TEXTS = ["Hello, Zürich <mask> [MASK] <extra_id_3> newword </s>", *awkward_texts(300)]
CHAT = [{"role": "user", "content": "Hi"}]


def hub_name(name):
    real_vocabulary(name)
    return ON_HUB[name][0]


def folder_with(tmp_path, name, model_type, settings=None):
    (folder := tmp_path / "model").mkdir()
    shutil.copy(real_vocabulary(name), folder / ON_HUB.get(name, ("", "tokenizer.model"))[1])
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    if settings is not None:
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


ADDED = {"added_tokens_decoder": {"28996": {"content": "newword", "normalized": True, "special": False}}}


@pytest.mark.parametrize(
    ("name", "model_type", "settings"),
    [
        ("bert-cased.txt", "bert", {"do_lower_case": False}),
        ("bert-cased.txt", "bert", None),
        ("bert-cased.txt", "distilbert", {"do_lower_case": False, **ADDED}),
        ("bert-uncased.txt", "electra", {"strip_accents": False, "additional_special_tokens": ["newword"]}),
        ("bert-uncased.txt", "mobilebert", {"tokenize_chinese_chars": False}),
        ("bert-uncased.txt", "convbert", None),
        ("xlm-r.model", "xlm-roberta", None),
        ("t5.model", "t5", None),
        ("t5.model", "mt5", {"extra_ids": 0, "tokenizer_class": "T5Tokenizer"}),
    ],
)
def test_a_model_without_a_tokenizer_json_has_the_ids_of_auto_tokenizer(tmp_path, name, model_type, settings):
    folder = folder_with(tmp_path, name, model_type, settings)
    ours, theirs = Tokenizer.load(folder), transformers.AutoTokenizer.from_pretrained(folder)
    assert ours.vocab_size == len(theirs)
    assert ours.encode_batch(TEXTS, parse_special=True).tolist() == theirs(TEXTS)["input_ids"]


@pytest.mark.parametrize(
    ("name", "model_type", "settings"),
    [
        ("mistral.model", "mistral", None),
        ("xlm-r.model", "mbart", None),
        ("bert-cased.txt", "bert", {"tokenizer_class": "BertJapaneseTokenizer"}),
        ("bert-cased.txt", "bert", {"unk_token": "<unk>"}),
    ],
)
def test_any_other_is_refused_but_its_file_still_loads(tmp_path, name, model_type, settings):
    folder = folder_with(tmp_path, name, model_type, settings)
    with pytest.raises(WordgrainError, match=r"cannot tell the ids.*save_pretrained"):
        Tokenizer.load(folder)
    (file,) = (path for path in folder.iterdir() if path.suffix != ".json")
    assert Tokenizer.load(file).vocabulary_hash == Tokenizer.load(real_vocabulary(name)).vocabulary_hash


def test_the_settings_of_a_hub_repository_are_fetched(tmp_path, monkeypatch):
    files = {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\nhello", "tokenizer_config.json": '{"do_lower_case": false}'}

    def download(_, name, revision):
        if isinstance(files.get(name), Exception):
            raise files[name]
        if name not in files:
            raise huggingface_hub.errors.RemoteEntryNotFoundError.__new__(
                huggingface_hub.errors.RemoteEntryNotFoundError
            )
        (tmp_path / name).write_text(files[name])
        return tmp_path / name

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert Tokenizer.load("owner/name").segment("Hello") == ["[CLS]", "[UNK]", "[SEP]"]
    files["tokenizer_config.json"] = ConnectionError()
    with pytest.raises(WordgrainError, match=r"depend on tokenizer_config.json"):
        Tokenizer.load("owner/name")


def test_a_token_with_no_text():
    try:
        path = huggingface_hub.hf_hub_download("openai/whisper-tiny", "tokenizer.json")
    except Exception as error:
        unavailable(f"Whisper is not available: {type(error).__name__}")
    ours, theirs = Tokenizer.load("openai/whisper-tiny"), tokenizers.Tokenizer.from_file(path)
    texts = [*TEXTS, "<|en|><|endoftext|>"]
    assert ours.encode_batch(texts, parse_special=True).tolist() == [one.ids for one in theirs.encode_batch(texts)]
    assert ours.decode([300, 50256, 301]) == theirs.decode([300, 50256, 301])


def roles_of(tokenizer):
    names = ["bos_token", "eos_token", "pad_token", "unk_token", "cls_token", "sep_token", "mask_token"]
    found = {name: getattr(tokenizer, name) for name in [*names, "chat_template", "model_input_names"]}
    return found | {"special": set(tokenizer.all_special_tokens)}


@pytest.mark.parametrize("name", ["smollm2", "gpt2", "bert-cased", "roberta", "xlm-r", "flan-t5"])
def test_roles_and_chat_templates_travel(name, tmp_path):
    tokenizer, expected = Tokenizer.load(hub_name(name)), transformers.AutoTokenizer.from_pretrained(hub_name(name))
    tokenizer.with_method(tokenizer.method).save(tmp_path / "saved.json")
    loaded = pickle.loads(pickle.dumps(Tokenizer.load(tmp_path / "saved.json")))
    loaded.export(tmp_path / "first")
    Tokenizer.load(tmp_path / "first").export(tmp_path / "second")
    exported = transformers.AutoTokenizer.from_pretrained(tmp_path / "second")
    for other in (to_transformers(loaded), exported):
        assert roles_of(other) == roles_of(expected) and len(other) == tokenizer.vocab_size
        assert other(TEXTS[0])["input_ids"] == tokenizer.encode(TEXTS[0], parse_special=True)
        if expected.chat_template:
            assert other.apply_chat_template(CHAT, tokenize=False) == expected.apply_chat_template(CHAT, tokenize=False)


def test_qwen_composes_as_its_model_does(tmp_path):
    tokenizer, text = Tokenizer.load(real_vocabulary("qwen"), pattern="qwen"), "café Việt"
    tokenizer.save(tmp_path / "saved.json")
    tokenizer.export(tmp_path / "out")
    decomposed, expected = unicodedata.normalize("NFD", text), tokenizer.encode(text)
    assert len(expected) == 3 and Tokenizer.load(tmp_path / "saved.json").encode(decomposed) == expected
    assert tokenizer.encode(decomposed) == Tokenizer.load(tmp_path / "out").encode(decomposed) == expected


def test_a_name_must_fit_its_rank_file(command):
    cl100k, o200k = real_vocabulary("cl100k"), real_vocabulary("o200k")
    for name in ("o200k_base", "llama3", "qwen"):
        with pytest.raises(WordgrainError, match="ranks of cl100k_base"):
            Tokenizer.load(cl100k, pattern=name)
    Path("short").write_bytes(b"".join(cl100k.read_bytes().splitlines(True)[:5000]))
    with pytest.raises(WordgrainError, match="cut short"):
        Tokenizer.load("./short", pattern="cl100k_base")
    Path("in.txt").write_text("Some text")
    line = f"vocab bench {cl100k} en {o200k} --method merges --method likelihood --corpus in.txt --pattern cl100k_base"
    assert "one for each" in command(line, status=1)
    assert o200k.name in command(f"{line} --pattern o200k_base")


@pytest.mark.parametrize("name", ["xlm-r", "t5.model", "bert-uncased", "qwen", "NFKC"])
def test_a_composed_character_spans_all_its_parts(name):
    texts = [unicodedata.normalize("NFD", text) for text in ["café", "한글 Việt é", "ｶﾞ naïve éé.", "हिन्दी में"]]
    if name == "NFKC":
        tokenizer = unigram(dict.fromkeys("한글café ", -1.0), normalizer={"type": "NFKC"})
    else:
        tokenizer = Tokenizer.load(real_vocabulary(name), pattern="qwen" if name == "qwen" else None)
    batch = tokenizer.encode_batch(texts, offsets=True)
    assert batch.offsets.tolist() == [list(span) for text in texts for span in tokenizer.offsets(text)]
    for text in texts:
        covered = {at for span in tokenizer.offsets(text) for at in range(*span)}
        assert covered >= {at for at, character in enumerate(text) if character != " "}, text


def test_byte_level_pieces_are_shown_as_text(command):
    tokenizer = Tokenizer.load(real_vocabulary("gpt2"))
    assert "␣caf" in tokenizer.segment(" café 🦉")._repr_html_() and "0xA6" in tokenizer.segment("🦉")._repr_html_()
    assert "Ã" not in command(f"explain 'un café' -v {real_vocabulary('gpt2')}")
    Path("gold.tsv").write_text(
        "".join(f"{stem}ující\t{stem} ující\n" for stem in ("využ", "posil", "vynikaj", "sled"))
    )
    command(f"vocab bench {real_vocabulary('gpt2')} --morphology gold.tsv --report page.html")
    page = Path("page.html").read_text()
    assert 'class="piece">í<' in page and "Ġ" not in page and "Ã" not in page


def test_the_adapter_follows_later_changes():
    name = hub_name("gpt2")
    both = to_transformers(Tokenizer.load(name)), transformers.AutoTokenizer.from_pretrained(name)
    for change in (
        lambda one: setattr(one, "add_bos_token", True),
        lambda one: setattr(one, "add_eos_token", True),
        lambda one: setattr(one, "add_bos_token", False),
        lambda one: one.add_tokens(["<new>"]),
        lambda one: one.add_tokens(["<new>"], special_tokens=True),
        lambda one: one.add_special_tokens({"pad_token": "<new>"}),
    ):
        results = []
        for one in both:
            change(one)
            ids = one("a <new> b")["input_ids"]
            results.append(
                (ids, one("a", "b")["input_ids"], one.decode(ids, skip_special_tokens=True), one.add_bos_token)
            )
        assert results[0] == results[1]


def test_the_adapter_serves_stop_strings():
    name = hub_name("gpt2")
    ours = to_transformers(Tokenizer.load(name))
    stop = transformers.StopStringCriteria(ours, ["stop it"])
    assert [bool(stop(torch.tensor([ours.encode(text)]), None)) for text in ("Now stop it", "Go on")] == [True, False]


def test_words_of_a_character_that_becomes_several():
    name, texts = hub_name("t5"), ["a \ufdfa b", "\ufdfa\ufdfa</s> ½ x", "plain"]
    ours, theirs = to_transformers(Tokenizer.load(name))(texts), transformers.AutoTokenizer.from_pretrained(name)(texts)
    assert [ours.word_ids(at) for at in range(3)] == [theirs.word_ids(at) for at in range(3)]


def test_the_adapter_keeps_its_ids_when_the_folder_changes(tmp_path):
    transformers.AutoTokenizer.from_pretrained(hub_name("gpt2")).save_pretrained(tmp_path)
    tokenizer = Tokenizer.load(tmp_path)
    pickled = pickle.dumps(tokenizer)
    assert to_transformers(pickle.loads(pickled)).name_or_path == str(tmp_path)
    transformers.AutoTokenizer.from_pretrained(hub_name("roberta")).save_pretrained(tmp_path)
    for one in (tokenizer, pickle.loads(pickled)):
        with pytest.warns(UserWarning, match="another tokenizer"):
            assert to_transformers(one)("Hello world")["input_ids"] == [15496, 995]


@pytest.mark.parametrize("is_on_hub", [False, True])
def test_named_chat_templates_travel(tmp_path, monkeypatch, is_on_hub):
    templates = {"default": "A", "tool_use": "B"}
    source = model = tmp_path / "model"
    transformers.AutoTokenizer.from_pretrained(hub_name("gpt2"), chat_template=templates).save_pretrained(model)
    if is_on_hub:
        named, source = (model / "additional_chat_templates").rename(tmp_path / "remote"), "owner/name"
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, name, revision: model / name)
        monkeypatch.setattr(
            huggingface_hub, "snapshot_download", lambda *_, **__: named.rename(model / "additional_chat_templates")
        )
    Tokenizer.load(source).save(tmp_path / "saved.json")
    (loaded := Tokenizer.load(tmp_path / "saved.json")).export(tmp_path / "first")
    Tokenizer.load(tmp_path / "first").export(tmp_path / "second")
    for other in (to_transformers(loaded), transformers.AutoTokenizer.from_pretrained(tmp_path / "second")):
        assert other.chat_template == templates
