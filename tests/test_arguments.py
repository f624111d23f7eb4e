"""A path, a text, a list and a table are never taken for each other, and only hub names go to the hub."""

import unicodedata
from pathlib import Path

import huggingface_hub
import pandas
import polars
import pyarrow
import pytest

from wordgrain import Lemmatizer, Tokenizer, WordgrainError
from wordgrain.integrations import arrow
from wordgrain.io import downloads

COLUMNS = {"text": ["cats ran"], "more": ["dogs"]}


@pytest.fixture(scope="module")
def tok():
    return Tokenizer.load("en")


@pytest.fixture(scope="module")
def lem():
    return Lemmatizer.load("en")


@pytest.mark.parametrize(
    "table",
    [COLUMNS, pandas.DataFrame(COLUMNS), polars.DataFrame(COLUMNS), pyarrow.table(COLUMNS)],
    ids=lambda table: type(table).__module__,
)
def test_a_table_is_no_list(tok, lem, table):
    calls = [
        tok.encode_batch,
        tok.encode_words,
        tok.decode,
        tok.decode_batch,
        tok.fit,
        Tokenizer.train,
        Lemmatizer.train,
    ]
    calls += [lem.lemmatize, lem.lemmatize_batch, lem.lemmatize_texts, lem.candidates]
    for call in [*calls, lambda table: arrow.tokenize(table, tok), lambda table: arrow.lemmatize(table, lem)]:
        with pytest.raises(WordgrainError, match="pass one column"):
            call(table)
    column = table["text"]
    assert (
        Tokenizer.train(column, "bpe", 257).vocabulary_hash == Tokenizer.train(["cats ran"], "bpe", 257).vocabulary_hash
    )
    assert tok.encode_batch(column).tolist() == [tok.encode("cats ran")]
    assert lem.lemmatize_texts(column) == [["cat", "run"]]


def test_paths_are_no_texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("folder/de.jsonl").write_text('{"text": "Katzen Katzen liefen"}\n')
    Path("my data").mkdir()
    missing = [["folder/missing"], ["my data/b.txt"], ["train.de", "train.en"], ["hi.jsnol"], ["folder", "fodler"]]
    missing += [["folder/de.jsonl", "folder", "fodler"], ["folder", "b.txt", "fodler"], ["./fodler"]]
    domains = [f"site{number}.org" for number in range(100)]
    base = Tokenizer.train(["Katzen"], "bpe", 258)
    for learn in (
        lambda corpus: Tokenizer.train(corpus, "bpe", 260).vocabulary_hash,
        lambda corpus: base.fit(corpus).inference.fitted.tolist(),
    ):
        expected = learn(["Katzen Katzen liefen"])
        name = "folder/de.jsonl"
        for corpus in (name, Path(name), [name], (Path(name),), ["folder"], "folder", iter([name])):
            assert learn(corpus) == expected
        for corpus in ([name, "hi.jsnol"], [name, "my notes"], ["hi.jsonl"], "hi.txt", *missing):
            with pytest.raises(WordgrainError, match="no such file"):
                learn(corpus)
        for texts in (
            ["Open the folder", "folder", "See the file de.jsonl"],
            ["a", "folder", "and/or"],
            ["node.js", "is"],
            domains,
        ):
            assert learn(texts) != expected
    with pytest.raises(WordgrainError, match="field is for files"):
        Tokenizer.train(["Katzen"], field="body")


def test_a_set_of_special_tokens(tmp_path):
    tok, text = Tokenizer.train(["a"], "bpe", 258, special_tokens=["<a>", "<b>"]), "<a><b>"
    assert tok.segment(text, parse_special={"<a>"}) == ["<a>", "<", "b", ">"]
    assert tok.encode_batch([text], parse_special=["<b>"]).tolist() == [[*tok.encode("<a>"), 257]]
    assert tok.offsets(text, parse_special={"<a>", "<b>"}) == tok.offsets(text, parse_special=True) == [(0, 3), (3, 6)]
    assert tok.encode(text, parse_special=set()) == tok.encode(text)
    for wrong in ({"<c>"}, "<a>", [256]):
        with pytest.raises(WordgrainError, match="special"):
            tok.encode(text, parse_special=wrong)


def test_arrow_and_polars_columns_keep_their_nulls(tok, lem):
    texts = ["cats", None, "cats"]
    among_values = pyarrow.DictionaryArray.from_arrays([0, 1, 0], ["cats", None])
    for column in (
        among_values,
        pyarrow.chunked_array([among_values[:1], among_values[1:]]),
        polars.Series(texts),
        polars.Series(texts, dtype=polars.Categorical),
        pandas.Series(texts),
        pandas.Series(texts, dtype="category"),
    ):
        results = [arrow.tokenize(column, tok), arrow.lemmatize(column, lem)]
        ids, lemmas = (one if isinstance(one, list) else one.to_pylist() for one in results)
        assert ids == [text and tok.encode(text) for text in texts] and lemmas == [["cat"], None, ["cat"]]
    lists = polars.Series([["cats", "ran"], None])
    assert arrow.lemmatize(lists, lem) == [["cat", "run"], None]
    with pytest.raises(WordgrainError, match="not text"):
        arrow.tokenize(lists, tok)
    with pytest.raises(WordgrainError, match="offsets"):
        arrow.tokenize(texts, tok, offsets=True)


def test_a_word_of_endless_marks_is_never_normalized(monkeypatch):
    word, normalize = "a" + "\u0301\u0323" * 50_000, unicodedata.normalize

    def refuse_long(form, text):
        assert len(text) < 1000
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", refuse_long)
    lem = Lemmatizer.load("en", dictionary={"cats": "kitty", word + "s": word})
    assert lem.lemmatize([word, word + "s"]) == [word, word] and lem.annotate(word)[0].lemma == word
    assert Lemmatizer.train([[("cats", "cat"), (word, word)]]).lemmatize(["cats"]) == ["cat"]


@pytest.mark.parametrize(
    ("load", "name", "message"),
    [
        (Tokenizer.load, "models/acme-secret", "did you mean models/acme-secrets"),
        (Lemmatizer.load, "models/acme-secret", "did you mean models/acme-secrets"),
        (
            lambda name: Lemmatizer.train([[("a", "a")]], engine="transformer", backbone=name),
            "models/x",
            "no such file",
        ),
        (Tokenizer.load, "EN", "did you mean en"),
        (Lemmatizer.load, "EN", "did you mean en"),
        (Lemmatizer.load, "fi_tdt", "lemma install fi_tdt"),
        (Lemmatizer.load, "HU", "lemma install hu"),
        (Lemmatizer.load, "modles", "did you mean models"),
    ],
)
def test_local_names_are_not_sent_to_the_hub(load, name, message, tmp_path, monkeypatch, mirror):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("the hub was asked"))
    Path("models/acme-secrets").mkdir(parents=True)
    with pytest.raises(WordgrainError, match=message):
        load(name)


@pytest.mark.parametrize("load", [Tokenizer.load, Lemmatizer.load])
@pytest.mark.parametrize(
    ("kind", "message"), [("GatedRepoError", "accept its terms"), ("RepositoryNotFoundError", "private")]
)
def test_the_hubs_reason_is_explained(load, kind, message, monkeypatch):
    def refuse(*_, **__):
        error = getattr(huggingface_hub.errors, kind)
        raise error.__new__(error)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(WordgrainError, match=f"{message}.*hf auth login"):
        load("owner/name")


@pytest.mark.parametrize("name", ["o200k", "gpt-4o", "cl100k"])
def test_a_name_like_an_encoding_gets_the_right_ones(name, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(WordgrainError, match="o200k_base for GPT-4o"):
        Tokenizer.load(name)


@pytest.mark.parametrize("call", [arrow.tokenize, arrow.lemmatize, arrow.analyze])
def test_a_name_is_no_loaded_model(call):
    with pytest.raises(WordgrainError, match=r"'en' is not a \w+; get one from \w+\.load"):
        call(["cats"], "en")


def test_a_missing_text_is_named(lem):
    with pytest.raises(WordgrainError, match='text 1: nan is not a string; give ""'):
        lem.lemmatize_texts(pandas.Series(["cats", None]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["lemmatize", "analyze"])
def test_a_sentence_in_the_place_of_a_word_gets_a_warning(lem, method):
    assert len(getattr(lem, method)(["1 000 000", "cats"])) == len(getattr(lem, method)(["Rio de Janeiro", "is"])) == 2
    with pytest.warns(UserWarning, match="use lemmatize_texts"):
        getattr(lem, method)(["The children ran."])


def test_a_busy_server_is_tried_again(mirror):
    mirror.update({"/busy": [429, 503, b"data"], "/down": [503] * 5, "/gone": [404, b"data"]})
    assert downloads.fetch("a/b", "c", "busy", downloads.blob_hash(b"data")) == b"data"
    for name, status in [("down", "503"), ("gone", "404")]:
        with pytest.raises(WordgrainError, match=status):
            downloads.fetch("a/b", "c", name, downloads.blob_hash(b"data"))
    assert mirror["/down"] == []


def test_a_given_dictionary_wins_over_a_saved_one(tmp_path):
    Lemmatizer.load("en", dictionary={"Media": "old", "data": "old"}).save(tmp_path)
    lem = Lemmatizer.load(tmp_path, dictionary={"media": "new", "Data": "new"})
    assert lem.lemmatize(["Media", "media", "Data", "data"]) == ["new", "new", "new", "old"]
