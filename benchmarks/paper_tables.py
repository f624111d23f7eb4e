"""Tables 3 to 7 of the tokenizer paper at all three sizes, each value with the published one in brackets.

Then: whether greedy inference wins in other languages, and how long Table 3 takes.
"""

import csv
import subprocess
import sys
import time
from pathlib import Path

import harness

from wordgrain.intrinsic import Benchmark
from wordgrain.intrinsic.plots import alignment_figure

SIZES = (40960, 32768, 49152)
METRICS = ["f1_paper", "cognitive", "renyi_efficiency", "tokens_per_word", "decoding_diff"]
CORRELATIONS = ["words_rt", "words_accuracy", "nonwords_rt", "nonwords_accuracy"]
MULTILINGUAL = {"XLM-R": "FacebookAI/xlm-roberta-base", "mBERT": "google-bert/bert-base-multilingual-cased"}
OTHER_LANGUAGES = {"tr": "morphochallenge2010", "fi": "morphochallenge2010", "cs": "sigmorphon2022", "ru": "tikhonov"}


def published(table):
    with Path(__file__).with_name("tokenizer_paper.csv").open() as file:
        return [row[1:] for row in csv.reader(file) if row[0] == str(table)]


def beside(value, theirs=""):
    return f"{value:.4f}".replace("0.", ".", 1 if abs(value) < 1 else 0) + (f" ({theirs})" if theirs else "")


def print_table(results, number, title, columns):
    """A column is a metric and a resource."""
    harness.print_header(f"Table {number}: {title}", "Vocabulary", "Method", *(column[-1] for column in columns))
    for name, size, method, *values in published(number):
        ours = (results.value(f"{name} {size}", method, *column) for column in columns)
        harness.print_row(
            f"{name} {size}" if number == 4 else name, method, *map(beside, ours, [*values, ""], strict=False)
        )


def paper_tables(data):
    vocabularies = {
        f"{name} {size}": path for size in SIZES for name, path in harness.paper_vocabularies(data, size).items()
    }
    benchmark = Benchmark(**harness.english_data(data), resamples=0)
    results = benchmark.run(vocabularies, fit=data / "subword" / "corpus" / "train.jsonl.xz")
    in_paper = {(f"{name} {size}", method) for name, size, method, *_ in published(3) + published(4)}
    results.rows = [row for row in results if row[:2] in in_paper]
    headline = [(metric,) for metric in [*METRICS, "f1_all"]]
    print_table(results, 3, "40,960 tokens", headline)
    print_table(results, 4, "32,768 and 49,152 tokens", headline)
    print_table(results, 5, "`f1_paper` by resource", [("f1_paper", name) for name in harness.ENGLISH_RESOURCES])
    print_table(results, 6, "cognitive correlations", [("cognitive", name) for name in CORRELATIONS])
    harness.print_header("Table 7: Pearson's r between metrics", "Metric", *METRICS[:4])
    correlations = results.correlations()
    for metric, _, _, *values in published(7):
        pairs = zip(METRICS, values, strict=False)
        harness.print_row(
            metric, *(beside(correlations[metric][other], theirs) if theirs else "" for other, theirs in pairs)
        )


def other_languages(data):
    methods = ["likelihood", "longest_prefix", "longest_token", "longest_suffix", "least_tokens"]
    harness.print_header("`f1_all` in other languages", "Language", "Gold", "Vocabulary", *methods)
    for language, resource in OTHER_LANGUAGES.items():
        benchmark = Benchmark(morphology=data / "subword" / "morphology" / language / f"{resource}.tsv.xz")
        results = benchmark.run(MULTILINGUAL, fit=data / "subword" / "corpus" / "multilingual.jsonl.xz")
        for name, default in results.defaults.items():
            rows = [results.row(name, method, "f1_all") for method in methods]
            marks = [r"\*" if row.method == default else "†" * (row.p_value < 0.05) for row in rows]
            harness.print_row(
                language, resource, name, *(beside(row.value) + mark for row, mark in zip(rows, marks, strict=True))
            )


def timings(data):
    harness.print_header("Table 3 from the command line", "Intervals", "Seconds")
    command = [
        sys.executable,
        "-m",
        "wordgrain",
        "vocab",
        "bench",
        *harness.paper_vocabularies(data, SIZES[0]).values(),
    ]
    for option, paths in harness.english_data(data).items():
        command += [f"--{option}={path}" for path in (paths if isinstance(paths, list) else [paths])]
    for answer, option in (("no", "--no-intervals"), ("yes", "--intervals")):
        started = time.perf_counter()
        subprocess.run([*command, option], check=True, capture_output=True)
        harness.print_row(answer, f"{time.perf_counter() - started:.0f}")


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--plot", type=Path, help="write the Pareto plot at 40,960 tokens to this image")
    options = parser.parse_args()
    harness.print_machine()
    for part in (paper_tables, other_languages, timings):
        part(options.data)
    if options.plot:
        benchmark = Benchmark(**harness.english_data(options.data), resamples=0)
        alignment_figure(benchmark.run(harness.paper_vocabularies(options.data, SIZES[0]))).savefig(
            options.plot, dpi=100
        )
