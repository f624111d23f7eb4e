"""Results for each corpus or language, parity, and segmenters that are not ours."""

import json
from pathlib import Path

import pandas as pd
import pytest
import tiny
import tokenizers
from tiny_pipelines import trained

from wordgrain import WordgrainError
from wordgrain.intrinsic import Benchmark, benchmark
from wordgrain.subword.formats.token_lists import byte_level
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS

ROWS = [
    {"id": 1, "lang": "en", "text": "ab"},
    {"id": 2, "lang": "en", "text": "abcd"},
    {"id": 2, "lang": "ru", "text": "да да"},
    {"id": 1, "lang": "$de$", "text": "abc"},
    {"id": 2, "lang": "$de$", "text": "abcdef"},
    {"id": 3, "lang": "$de$", "text": "only here"},
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Each byte is a token of the vocabulary, and nothing else is."""
    monkeypatch.chdir(tmp_path)
    tiny.unigram(dict.fromkeys(BYTE_SYMBOLS, -9.0), pre_tokenizer=byte_level(prefix_space=False)).save("bytes.json")
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    pd.DataFrame(ROWS).to_csv("rows.csv", header=["ID", " Lang", "Text"], encoding="utf-8-sig")
    pd.DataFrame(ROWS).to_parquet("rows.parquet")
    Path("gold.tsv").write_text("undo\tun do\nuntie\tun tie\ntied\ttie d\n")
    Path("a.txt").write_text("undo undo\n")
    Path("b.txt").write_text("x\n")


def values(results, metric, name="bytes", method="likelihood"):
    return {row.resource: row.value for row in results if row[:3] == (name, method, metric)}


def test_each_corpus_has_its_own_results():
    results = benchmark("bytes.json", corpus=["a.txt", "b.txt"])
    assert values(results, "tokens_per_word") == {"a": 5.5, "b": 3, "mean": 4.25}
    assert results.value("bytes", "likelihood", "tokens_per_word") == 4.25


@pytest.mark.parametrize("file", ["rows.jsonl", "rows.csv", "rows.parquet"])
def test_results_by_a_field_and_parity(file):
    results = benchmark("bytes.json", corpus=file, by="lang", parallel=file)
    assert values(results, "token_count") == {"$de$": 24, "en": 10, "ru": 11, "mean": 15}
    assert values(results, "parity") == {"$de$": 9 / 6, "ru": 9 / 4, "mean": 1.875}
    assert values(benchmark("bytes.json", parallel=file, reference="ru"), "parity")["en"] == 4 / 9


def test_a_language_is_the_same_in_either_case():
    rows = [ROWS[0] | {"lang": "EN"}, ROWS[1], ROWS[2]]
    Path("mixed.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert values(benchmark("bytes.json", parallel="mixed.jsonl"), "parity")["ru"] == 9 / 4


def test_the_command_shows_and_plots_them(command):
    shown = command("vocab bench bytes.json --corpus rows.jsonl --by lang --parallel rows.csv --report page.html")
    assert "Tokens per word, by corpus" in shown and "Parity, by language" in shown and "2.2500" in shown
    assert "Tokens for the same content" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"corpus": "rows.jsonl", "by": "language"}, "line 1: the record needs .* language"),
        ({"corpus": "a.txt", "by": "lang"}, "needs a name or a number in the field lang"),
        ({"morphology": "gold.tsv", "by": "lang"}, "no corpus to divide"),
        ({"parallel": "rows.jsonl", "reference": "eng"}, "needs eng and another"),
        ({"parallel": ["rows.jsonl", "rows.csv"]}, "twice"),
    ],
)
def test_data_that_cannot_be_divided(data, message):
    with pytest.raises(WordgrainError, match=message):
        Benchmark(**data)


def test_a_function_as_the_segmenter():
    results = benchmark(
        {"mine": lambda word: [word[:2], word[2:]], "bytes": "bytes.json"},
        methods="likelihood",
        morphology="gold.tsv",
        corpus="a.txt",
    )
    assert results.value("mine", "function", "f1_all") == pytest.approx(2 / 3)
    assert results.value("mine", "function", "tokens_per_word") == 2
    assert results.row("mine", "function", "f1_paper").reason == "a function has no vocabulary"
    assert "function" in results._repr_html_()


@pytest.mark.parametrize("function", [lambda word: [word[0], "##" + word[1:]], str.upper, len, lambda _: [1, 2]])
def test_pieces_must_spell_the_word(function):
    with pytest.raises(WordgrainError, match="spell the word"):
        benchmark(function, morphology="gold.tsv")


def test_a_tokenizer_of_the_library():
    Path("file.json").write_text(trained("bert"), encoding="utf-8")
    sources = {"object": tokenizers.Tokenizer.from_str(trained("bert")), "file": "file.json"}
    results = benchmark(sources, morphology="gold.tsv", corpus="a.txt")
    assert [row[1:] for row in results if row[0] == "object"] == [row[1:] for row in results if row[0] == "file"] != []
    with pytest.raises(WordgrainError, match="pass a function"):
        benchmark(tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, "a")), corpus="a.txt")
