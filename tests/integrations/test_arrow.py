import datetime
import gzip
import json
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordgrain import Lemmatizer, Tokenizer, WordgrainError
from wordgrain.integrations import arrow
from wordgrain.io import parquet

TOKENIZER, LEMMATIZER = Tokenizer.load("en"), Lemmatizer.load("en")
TEXTS = ["Cats ran. She left.", None, "", "naïve 🦉"]
LEMMAS = [["cat", "run", ".", "she", "leave", "."], None, [], ["naïve", "🦉"]]


def ids(texts):
    return [None if text is None else TOKENIZER.encode(text) for text in texts]


@given(
    st.lists(st.none() | st.text()),
    st.sampled_from([pa.string(), pa.large_string(), pa.string_view()]),
    st.integers(0, 3),
)
def test_any_column_gives_the_ids_of_its_texts(texts, kind, cut):
    column = pa.array(texts, kind)
    assert arrow.tokenize(column[cut:], TOKENIZER).to_pylist() == ids(texts[cut:])
    for other in (
        pa.chunked_array([column[:cut], column[cut:]]),
        pa.array(texts, pa.string()).dictionary_encode(),
    ):
        assert arrow.tokenize(other, TOKENIZER).to_pylist() == ids(texts)


def test_seeded_dropout_does_not_depend_on_chunks(monkeypatch):
    monkeypatch.setattr(arrow, "_CHUNK_BYTES", 100)
    texts = ["thunderstorms " * 5] * 9
    tokenizer = Tokenizer.train(texts, "bpe", 266).with_method("dropout")
    column = arrow.tokenize(pa.chunked_array([texts]), tokenizer, seed=3)
    assert column.num_chunks > 1 and column.to_pylist() == tokenizer.encode_batch(texts, seed=3).tolist()


def test_lemmas_of_texts_and_of_words():
    assert arrow.lemmatize(pa.chunked_array([TEXTS]), LEMMATIZER).to_pylist() == LEMMAS
    assert arrow.lemmatize([["cats"], None], LEMMATIZER) == [["cat"], None]


@given(
    st.lists(
        st.text(max_size=90).map(str.encode) | st.sampled_from([b"\xc3", b"\xa9", b"\xa9" * 300, b"a" * 130]),
        max_size=5,
    )
)
def test_a_column_is_refused_exactly_if_some_text_is_not_utf8(texts):
    column = pa.array(texts, pa.binary()).view(pa.string())
    if all(text.decode(errors="ignore").encode() == text for text in texts):
        assert arrow.tokenize(column, TOKENIZER).to_pylist() == ids(map(bytes.decode, texts))
    else:
        with pytest.raises(WordgrainError, match="damaged"):
            arrow.tokenize(column, TOKENIZER)


def test_bad_columns():
    broken = pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(np.int32([0, 1])), pa.py_buffer(b"\xf0")])
    for column, message in ((pa.array([1]), "not text"), (broken, "damaged"), ("text", "one string")):
        with pytest.raises(WordgrainError, match=message):
            arrow.tokenize(column, TOKENIZER)


def test_datasets_map_in_two_processes():
    def add(batch):
        return {"ids": arrow.tokenize(batch["text"], TOKENIZER), "lemmas": arrow.lemmatize(batch["text"], LEMMATIZER)}

    rows = datasets.Dataset.from_dict({"text": TEXTS * 2})
    for mapped in (
        rows.map(add, batched=True, num_proc=2),
        rows.with_format("arrow").map(lambda table: pa.table(add(table)), batched=True, num_proc=2).with_format(None),
    ):
        assert mapped[:]["ids"] == ids(TEXTS * 2) and mapped[:]["lemmas"] == LEMMAS * 2


def test_the_commands_read_and_write_parquet(command):
    table = pa.table({"day": [datetime.date(2020, 1, 2)] * 4, "body": TEXTS})
    pq.write_table(table, "in.parquet", row_group_size=3)
    command("tokenize in.parquet --field body -o ids.parquet")
    assert pq.read_table("ids.parquet").to_pydict() == table.to_pydict() | {"ids": ids(TEXTS)}
    command("lemmatize in.parquet --field body -o lemmas.parquet")
    assert pq.read_table("lemmas.parquet")["lemmas"].to_pylist() == LEMMAS
    Path("in.parquet.gz").write_bytes(gzip.compress(Path("in.parquet").read_bytes()))
    rows = list(map(json.loads, command("lemmatize in.parquet.gz --field body --format jsonl").splitlines()))
    assert [row["lemmas"] for row in rows] == LEMMAS and rows[0]["day"] == "2020-01-02"
    assert command("lemmatize in.parquet --field body --format text").splitlines()[1:3] == ["", ""]
    assert "cat run" in command("lemmatize in.parquet --field body --format csv")
    assert "--field" in command("tokenize in.parquet", status=1)
    assert "-o" in command("lemmatize in.parquet --field body", status=1)
    assert "would be replaced" in command("tokenize ids.parquet --field body -o again.parquet", status=1)
    Path("cut.parquet").write_bytes(Path("in.parquet").read_bytes()[:-9])
    assert "cut.parquet: not a whole Parquet file" in command("tokenize cut.parquet", status=1)
    pq.write_table(table[:0], "none.parquet")
    command("tokenize none.parquet --field body -o none-ids.parquet")
    assert pq.read_table("none-ids.parquet").column_names == ["day", "body", "ids"]


def test_other_formats_to_parquet(command, monkeypatch):
    Path("a.jsonl").write_text('{"text": "a", "n": null}\n')
    Path("b.jsonl").write_text('{"n": 2, "text": "b", "more": [1]}\n')
    command("tokenize a.jsonl b.jsonl -o both.parquet")
    expected = {"text": ["a", "b"], "n": [None, 2], "more": [None, [1]], "ids": ids("ab")}
    assert pq.read_table("both.parquet").to_pydict() == expected
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 0)
    assert "b.jsonl, line 1" in command("tokenize a.jsonl b.jsonl -o both.parquet", status=1)
    command("tokenize b.jsonl a.jsonl -o both.parquet")
    assert pq.read_table("both.parquet")["n"].to_pylist() == [2, None]
    Path("c.jsonl").write_text('{"text": "a", "m": {"x": 1}}\n')
    Path("d.jsonl").write_text('{"text": "a", "m": {"x": 1, "y": "lost?"}}\n')
    assert "field m is new, or of a new type" in command("tokenize c.jsonl d.jsonl -o both.parquet", status=1)
    command("lemmatize -o empty.parquet")
    assert pq.read_table("empty.parquet").to_pydict() == {"text": [], "forms": [], "lemmas": []}
    Path("e.csv").write_text("id,text,,\n1,a,,\n")
    command("tokenize e.csv -o e.parquet")
    assert pq.read_table("e.parquet").column_names == ["id", "text", "ids"]


def test_values_that_json_lacks(command):
    pq.write_table(pa.table({"text": [""], "x": [[float("nan"), 1.5]], "raw": [b"\xff"]}), "in.parquet")
    assert command("tokenize in.parquet --format jsonl") == '{"text": "", "x": [null, 1.5], "raw": "/w==", "ids": []}\n'


def test_analyzing_a_column():
    wanted = [{"lemmas": ["mouse", "."], "upos": ["NOUN", "PUNCT"], "feats": ["Number=Plur", ""]}, None]
    for column in (pa.array(["mice.", None]), pa.chunked_array([[["mice", "."], None]])):
        assert arrow.analyze(column, Lemmatizer.load("en")).to_pylist() == wanted


def test_an_empty_column_of_pandas_is_all_missing():
    assert arrow.lemmatize(pd.Series([float("nan")] * 2), Lemmatizer.load("en")) == [None, None]
