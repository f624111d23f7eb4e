"""Each parser and loader, on damaged input. It may refuse with a WordgrainError, and may do nothing else wrong.

These runs are seeded and quick. See docs/contributing.md for long ones.
"""

import base64
import copy
import functools
import gzip
import io
import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import sentencepiece
import tiny
from hypothesis import given
from hypothesis import strategies as st

from wordgrain import Lemmatizer, Tokenizer, WordgrainError, apply_script
from wordgrain.intrinsic import resources
from wordgrain.io.lines import line_blocks
from wordgrain.io.options import InputOptions
from wordgrain.io.readers import read_texts
from wordgrain.lemma.dictionary import Dictionary
from wordgrain.lemma.schemes import SCHEMES
from wordgrain.lemma.tools.output import Lemmatizing
from wordgrain.subword.corpora.streaming import Tokenizing, decode_file

SAVED = Path(__file__).with_name("saved")
TEXTS = ["The lazy  fox 🦉 naïve<end> [UNK] 12", "", "ab" * 200]
FRAGMENTS = [bytes([byte]) for byte in b'\n\r\t ,;"\\{}[]:-0159.eE_#\x00\x80\xc3\xed\xf4\xff']
FRAGMENTS += [
    b"\\u",
    b"\\ud83e",
    b"\\udd89",
    b"null",
    b"true",
    b"NaN",
    b"\xef\xbb\xbf",
    b"\xe2\x80\xa8",
    b'"text"',
    b"9" * 30,
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    255,
    2**21,
    2**31,
    2**64,
    1e308,
    0.5,
    "",
    "a",
    "\ud800",
    "▁",
    [],
    {},
    [[]],
    ["a"],
    {"a": 0},
]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "a", "é"]), inner),
    max_leaves=6,
)
SAMPLES = {
    "in.txt": "The cats\r\n\nran 🦉",
    "in.jsonl": '{"n": [1.5e3, {"a": null}], "text": "caf\\u00e9s\\n\\ud83e\\udd89"}\n\n{"text": "ran"}\n',
    "in.csv": 'Title\nid;text\n1;"two\nlines"\n2;cats\n',
    "in.tsv": "form\tlemma\ncats\tcat\n\nran\trun\n",
    "in.conllu": "# text = del\n1-2\tdel" + "\t_" * 8 + "\n1\tde\tde" + "\t_" * 7 + "\n2\tel\tel" + "\t_" * 7 + "\n\n",
    "gold.csv": "Word,Gold_standard_segmentation,Origin\nflies,\"['flie', 's']\",set\n",
    "segments.tsv": "word\tsegments\ncats\tcat s\n",
    "times.csv": "spelling;lexicality;rt;accuracy\ncat;W;512,5;0,9\nblorf;N;700;95%\n",
}


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@functools.cache
def tools():
    return Tokenizer.load(SAVED / "tokenizer-1.json"), Lemmatizer.load(SAVED / "model-1")


def damaged(data, random):
    for _ in range(random.choice([0, 1, 1, 1, 2, 5])):
        at, size = random.randint(0, len(data)), random.choice([0, 1, 1, 4, len(data)])
        new = random.choice(
            [b"", random.choice(FRAGMENTS), random.randbytes(1), data[random.randint(0, len(data)) :][:20]]
        )
        data = data[:at] + new + data[at + size :]
    return data


def altered(document, random):
    """A copy with a few values replaced or removed, at any depth."""
    document = copy.deepcopy(document)
    for _ in range(random.randint(1, 3)):
        node = document
        while node:
            key = random.choice(list(node)) if isinstance(node, dict) else random.randrange(len(node))
            if isinstance(node[key], dict | list) and node[key] and random.random() < 0.85:
                node = node[key]
            elif random.random() < 0.2:
                del node[key]
                break
            else:
                others = list(node.values()) if isinstance(node, dict) else node
                node[key] = copy.deepcopy(random.choice(random.choice([ODD_VALUES, others])))
                break
    return json.dumps(document).encode()


def outcome(read):
    try:
        return read()
    except WordgrainError:
        return None


@given(
    st.lists(st.text() | st.binary(max_size=4) | st.just("a" * 61) | st.just("\n")), st.randoms(use_true_random=True)
)
def test_lines_agree_with_pythons_decoder(folder, parts, random):
    data = damaged(b"x" + b"".join(part if isinstance(part, bytes) else part.encode() for part in parts), random)
    (folder / "lines.txt").write_bytes(data := b" " + data)
    expected = []
    for number, line in enumerate(io.BytesIO(data), 1):
        with suppress(UnicodeDecodeError):
            expected.append((number, line.decode()))
    blocks = line_blocks(folder / "lines.txt", InputOptions(skip_errors=True))
    assert [line for first, lines in blocks for line in enumerate(lines, first)] == expected


@given(st.dictionaries(st.text(max_size=2), JSON_VALUES, max_size=3), st.text(), st.randoms(use_true_random=True))
def test_json_lines_agree_with_pythons_parser(folder, fields, text, random):
    items = random.sample([*fields.items(), ("text", text * random.choice([1, 9]))], len(fields) + 1)
    spacing = random.choice([(",", ":"), (" , ", "\t: ")])
    line = json.dumps(dict(items), ensure_ascii=random.random() < 0.5, separators=spacing)
    line = b" " + damaged(line.encode(), random).replace(b"\n", b"").replace(b"\r", b"")
    (folder / "one.jsonl").write_bytes(line + random.choice([b"", b"\n", b"\r\n\n"]))
    expected = None
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        expected = [] if line.decode().isspace() else [json.loads(line.decode())["text"].encode().decode()]
    assert outcome(lambda: list(read_texts([folder / "one.jsonl"], InputOptions()))) == expected


@given(st.sampled_from(list(SAMPLES)), st.randoms(use_true_random=True))
def test_records_and_tables(folder, name, random):
    path, (tokenizer, lemmatizer) = folder / name, tools()
    path.write_bytes(damaged(SAMPLES[name].encode(), random))
    options = InputOptions(
        encoding=random.choice(["utf-8"] * 4 + ["cp1252", "utf-16"]), skip_errors=random.random() < 0.3
    )
    kind = random.choice(["text", "tsv", "csv", "conllu", "jsonl", "parquet"])
    outcome(lambda: Lemmatizing(lemmatizer, kind).write([path], folder / "out", options))
    outcome(lambda: Dictionary(path))
    outcome(lambda: resources.read_gold(path, name, False, options))
    outcome(lambda: resources.read_stimuli(path, options))
    with suppress(WordgrainError):
        Tokenizing(tokenizer, "jsonl", None, {}).write([path], folder / "out", options)
        ids = [json.loads(line)["ids"] for line in io.BytesIO((folder / "out").read_bytes())]
        assert tokenizer.decode_batch(ids) == list(read_texts([path], options))


@functools.cache
def vocabularies():
    normalizer, words = {"type": "Lowercase"}, ["a", "b", "##a", "ab", "▁", "▁a"]
    small = [
        tools()[0],
        tiny.wordpiece(words, normalizer=normalizer, pre_tokenizer={"type": "BertPreTokenizer"}),
        tiny.unigram(dict.fromkeys(words, -1.0), pre_tokenizer={"type": "Metaspace", "replacement": "▁"}),
        tiny.bpe(["a", "b", "<unk>"], [("a", "b"), ("ab", "ab")], unk_token="<unk>"),
    ]
    files = {f"{at}.json": tokenizer.vocabulary.source["file"] for at, tokenizer in enumerate(small)}
    files["ours.json"] = json.loads((SAVED / "tokenizer-1.json").read_bytes())
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"abab"]
    files["ranks.tiktoken"] = b"".join(b"%s %d\n" % (base64.b64encode(token), at) for at, token in enumerate(tokens))
    files["sage.vocab"] = b"\n".join(token.hex().encode() for token in tokens)
    files["vocab.txt"] = b"[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n##b\nfox\n"
    for kind in ("unigram", "bpe"):
        model, rules = io.BytesIO(), {"normalization_rule_name": "nmt_nfkc" if kind == "bpe" else "identity"}
        options = {"model_type": kind, "vocab_size": 30, "hard_vocab_limit": False, "minloglevel": 2, **rules}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXTS), model_writer=model, **options)
        files[f"{kind}.model"] = model.getvalue()
    return files


@given(st.randoms(use_true_random=True))
def test_vocabularies(folder, random):
    name, content = random.choice(list(vocabularies().items()))
    (folder / name).write_bytes(damaged(content, random) if isinstance(content, bytes) else altered(content, random))
    with suppress(WordgrainError):
        tokenizer = Tokenizer.load(folder / name, pattern="gpt2" if name.endswith("tiktoken") else None)
        tokenizer = tokenizer.with_method(random.choice(tokenizer.methods))
        batch = tokenizer.encode_batch(TEXTS, parse_special=True, offsets=random.random() < 0.5)
        assert batch.ids.max(initial=0) < tokenizer.vocab_size
        tokenizer.encode(TEXTS[0])
        tokenizer.decode_batch(batch)
        tokenizer.save(folder / "again.json")
        tokenizer.export(folder / "exported")


@given(st.randoms(use_true_random=True))
def test_models(folder, random):
    model = shutil.copytree(SAVED / "model-1", folder / "model", dirs_exist_ok=True)
    data = gzip.decompress((model / "model.safetensors.gz").read_bytes())
    arrays = {name: array.copy() for name, array in sorted(safetensors.numpy.load(data).items())}
    for name in random.sample(list(arrays), random.randint(0, 2)):
        flat = arrays[name].reshape(-1)
        if random.random() < 0.2 or not len(flat):
            arrays[name] = np.resize(flat, random.randint(0, 2 * len(flat)))
        elif random.random() < 0.5:
            places = random.choices(range(len(flat)), k=3)
            flat[places] = flat[places[::-1]]
        else:
            flat[random.randrange(len(flat))] = np.array(
                random.choice([-1, 0, 1, 24, 100, 0xD800, 2**20 - 1, 2**31 - 1])
            ).astype(flat.dtype)
    data = safetensors.numpy.save(arrays)
    (model / "model.safetensors.gz").write_bytes(
        gzip.compress(damaged(data, random) if random.random() < 0.1 else data, 0)
    )
    if random.random() < 0.2:
        (model / "model.json").write_bytes(altered(json.loads((model / "model.json").read_bytes()), random))
    with suppress(WordgrainError):
        words = Lemmatizer.load(model).annotate("Mice don't mi badumiok gelunapit İlaçlar a¦b " + "ge" * 50)
        assert all(word.lemma and 0 <= word.confidence <= 1 for word in words)


@given(st.sampled_from(["ids", "jsonl", "bin", "parquet"]), st.randoms(use_true_random=True))
def test_files_of_ids(folder, kind, random):
    job, output = Tokenizing(tools()[0], kind, "<end>" if kind == "bin" else None, {}), folder / f"ids.{kind}"
    (folder / "texts.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    job.write([folder / "texts.txt"], output, InputOptions())
    file = random.choice(job.files(output))
    data = file.read_bytes()
    file.write_bytes(altered(json.loads(data), random) if file.suffix == ".json" else damaged(data, random))
    with suppress(WordgrainError):
        if kind == "parquet":
            texts = list(read_texts([output], InputOptions()))
        else:
            batches = decode_file(job.tokenizer, output, None, InputOptions(), slice(None), False)
            texts = [record["text"] for records in batches for record in records]
        assert all(isinstance(text, str) for text in texts)


@given(st.text("aİß0|", max_size=4), st.text("↑↓019-;¦da+→=RDIO|sl_ri", max_size=12), st.sampled_from(SCHEMES))
def test_scripts(form, script, scheme):
    for label in (script, f"↑0;d{script}"):
        assert apply_script(form, label, scheme) != ""
