"""The benchmark against the data pack's expected values, and on real multilingual vocabularies."""

import csv

import harness
import pytest
from resources import DATA, data_file, real_vocabulary

from wordgrain.intrinsic import Benchmark

# The reference makes a pretoken of over 100 symbols unknown under longest prefix, on every vocabulary.
CORPUS_METRICS = {"renyi_efficiency", "tokens_per_word", "token_count", "decoding_diff"}


def tolerance(vocabulary, method, metric, resource, value):
    if method == "dropout":  # Five standard deviations of the difference between two runs.
        return 0.002 * value if metric == "token_count" else 0.06 if resource == "unblend" else 0.022
    uses_longest_prefix = method == "longest_prefix" or (metric == "decoding_diff" and "sage" in vocabulary)
    is_limited = metric in CORPUS_METRICS and uses_longest_prefix and "wordpiece" not in vocabulary
    return 0.01 * value if is_limited else 0.51e-6


def test_the_papers_vocabularies():
    with data_file("subword/reference.csv").open() as file:
        expected = {tuple(row[:4]): (float(row[4]), int(row[5])) for row in list(csv.reader(file))[1:]}
    vocabularies = list(harness.paper_vocabularies(DATA, 40960).values())
    results = Benchmark(**harness.english_data(DATA), resamples=0).run(vocabularies)
    compared = [(row, *expected[row[:4]]) for row in results if row[:4] in expected]
    assert len(compared) == 19 * 25
    assert [row for row, value, _ in compared if abs(row.value - value) > tolerance(*row[:4], value)] == []
    assert [row for row, _, n in compared if row.n != n and row.metric != "renyi_efficiency"] == []


@pytest.mark.parametrize(("name", "wanted"), [("gpt2", (0.438972, 0.633985)), ("bert-cased", (0.511939, 0.897540))])
def test_a_word_stands_as_inside_a_sentence(name, wanted):
    data_file("subword")
    benchmark = Benchmark(morphology=harness.english_data(DATA)["morphology"], resamples=0)
    method = "merges" if name == "gpt2" else "longest_prefix"
    results = benchmark.run({name: real_vocabulary(name)}, methods=method)
    assert [results.value(name, method, metric) for metric in ("f1_all", "f1_paper")] == pytest.approx(wanted, abs=1e-6)


def test_words_outside_ascii_and_a_treebank_as_gold():
    gold = [data_file("subword/morphology/ru/tikhonov.tsv.xz"), data_file("lemma/conllu/tr_imst-um-dev.conllu.xz")]
    names = ["xlm-r", "bert-multilingual", "mistral.model", "gpt2"]
    results = Benchmark(morphology=gold).run({name: real_vocabulary(name) for name in names}, methods="least_tokens")
    for name in names:
        assert 0.15 < results.value(name, "least_tokens", "f1_all") < 0.6
        assert 0.2 < results.value(name, "least_tokens", "recall", "tr_imst-um-dev") < 0.9
