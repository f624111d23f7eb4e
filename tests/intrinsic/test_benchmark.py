"""Each metric on data small enough to work out by hand, and each way of writing the results."""

import csv
import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tiny
from resources import unavailable

from wordgrain import WordgrainError
from wordgrain.intrinsic import Benchmark, benchmark, resources
from wordgrain.intrinsic.plots import pareto_front
from wordgrain.io.downloads import blob_hash
from wordgrain.subword.formats.token_lists import byte_level
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS

GOLD = "undo\tun do\nredo\tre do\nuntie\tun tie\nétie\té tie\n"
TIMES = (
    "spelling,lexicality,rt,accuracy\nredo,W,500,1\nundo,W,600,0.9\nnan,W,700,0.5\nzz,N,800,0.7\nun,N,900,0.6\nx,N,,1\n"
)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = dict.fromkeys(BYTE_SYMBOLS, -9.0) | dict.fromkeys(["Ġun", "Ġre", "do", "tie", "Ġredo"], -1.0)
    scores |= {"Ġunt": -5.0, "ie": -5.0}
    tiny.unigram(scores, pre_tokenizer=byte_level(prefix_space=False)).save("toy.json")
    for name, content in {"gold.tsv": GOLD, "times.csv": TIMES, "corpus.txt": "undo undo\nuntie"}.items():
        Path(name).write_text(content)


def test_alignment(files):
    """Ġun|do and Ġun|tie are right; Ġredo misses one; Ġ|Ã|©|tie has a lone marker, a wrong cut and a right one."""
    results = benchmark("toy.json", morphology="gold.tsv")
    assert results.defaults == {"toy": "likelihood"}
    values = [results.value("toy", "likelihood", metric) for metric in ("precision", "recall", "f1_all")]
    assert values == pytest.approx([3 / 4, 3 / 4, 3 / 4])
    assert [results.value("toy", method, "f1_paper") for method in ("likelihood", "longest_prefix")] == [1, 0.5]
    assert results.value("toy", "likelihood", "paper_share") == 0.5
    assert "untie" in {example.word for example in results.examples}


def test_partial_gold_stays_out_of_the_mean(files):
    Path("partial.tsv").write_text("untie\tun tie\nuntie\tunt ie\n")
    words = [("undoing", "undo"), ("was", "be"), ("untied", "untie"), ("made", "make"), ("do", "do")]
    Path("bank.conllu").write_text("".join(f"1\t{form}\t{lemma}" + "\t_" * 7 + "\n\n" for form, lemma in words))
    results = benchmark("toy.json", morphology=["gold.tsv", "bank.conllu"], partial_morphology="partial.tsv")
    assert results.row("toy", "likelihood", "recall", "partial")[4:6] == (0.5, 2)
    assert results.row("toy", "likelihood", "recall", "bank")[4:6] == (1, 2)
    assert results.value("toy", "likelihood", "pieces_per_word", "bank") == 4
    assert results.row("toy", "likelihood", "recall", "mean")[4:6] == (0.75, 1)


@pytest.mark.parametrize("alpha", [2.5, 1, 300])
def test_corpus_metrics(files, alpha):
    results = benchmark("toy.json", corpus="corpus.txt", alpha=alpha)
    shares = np.array([3, 2, 2, 1]) / 8  # Ġun, do, Ċ, tie
    entropy = -(shares * np.log(shares)).sum() if alpha == 1 else math.log((shares**alpha).sum()) / (1 - alpha)
    metrics = "renyi_efficiency", "token_count", "tokens_per_word", "bytes_per_token", "vocabulary_use"
    assert [results.value("toy", "likelihood", metric) for metric in metrics] == pytest.approx(
        [entropy / math.log(4), 8, 8 / 3, 2, 4 / 264]
    )
    assert results.value("toy", "longest_prefix", "decoding_diff") == pytest.approx(1 / 3)


def test_cognitive_plausibility(files):
    results = benchmark("toy.json", cognitive="times.csv")
    wanted = np.corrcoef([1 - 1 / 4, 1 - 2 / 4, 1 - 4 / 3], [500, 600, 700])[0, 1]
    assert results.row("toy", "likelihood", "cognitive", "words_rt")[4:6] == (pytest.approx(wanted), 3)
    assert results.row("toy", "likelihood", "cognitive", "nonwords_accuracy")[4:6] == (pytest.approx(-1), 2)


def test_tables_as_people_save_them(files):
    clean = benchmark("toy.json", morphology="gold.tsv", cognitive="times.csv").rows
    saved = TIMES.replace(",", ";").replace(".", ",").replace("rt;", " RT ;").replace("\n", "\r\n;;;\r\n")
    Path("times.csv").write_text(f"\ufeffMy study\r\n{saved}")
    Path("gold.tsv").write_text("Gold\nWord,Segments\n" + GOLD.replace("\t", ",").replace("é", "e\u0301") + "\n\n")
    assert benchmark("toy.json", morphology="gold.tsv", cognitive="times.csv").rows == clean
    Path("gold.tsv").write_text(GOLD + "ran\trun ed\n")
    with pytest.raises(WordgrainError, match="line 5: the segments 'run ed' do not spell 'ran'"):
        benchmark("toy.json", morphology="gold.tsv")


def test_undefined_metrics_are_missing_with_a_reason(files):
    Path("corpus.txt").write_text("")
    Path("gold.tsv").write_text("redo\tre do\n")
    Path("times.csv").write_text("spelling,lexicality,rt,accuracy\nredo,W,500,1\n")
    results = benchmark(
        "toy.json", morphology="gold.tsv", cognitive="times.csv", corpus="corpus.txt", methods="likelihood"
    )
    missing = {row.metric for row in results if row.value is None and row.reason}
    assert missing == {
        "precision",
        "f1_paper",
        "cognitive",
        "renyi_efficiency",
        "tokens_per_word",
        "decoding_diff",
        "bytes_per_token",
    }
    assert "no token fits" in benchmark(tiny.bpe("r", []), morphology="gold.tsv").rows[0].reason


def test_intervals_and_the_paired_test(files):
    """Half of the words are right under likelihood, so the recall is binomial."""
    endings = [chr(0x4E00 + number) for number in range(1000)]
    Path("gold.tsv").write_text("".join(f"untie{end}\tun tie{end}\nredo{end}\tre do{end}\n" for end in endings))
    results = benchmark("toy.json", partial_morphology="gold.tsv", seed=1)
    row = results.row("toy", "likelihood", "recall")
    assert (row.value, (row.high - row.low) / 2) == (0.5, pytest.approx(1.96 * math.sqrt(0.25 / 2000), rel=0.15))
    assert results.row("toy", "longest_prefix", "recall").p_value < 0.01
    assert results.row("toy", "longest_suffix", "recall").p_value == 1
    assert results.rows == benchmark("toy.json", partial_morphology="gold.tsv", seed=1).rows


def test_the_pareto_front():
    assert pareto_front([(1, 1), (2, 3), (2, 2), (3, 3), (0.5, 1), (4, 5)]) == [(0.5, 1), (2, 3), (4, 5)]


DATA = "--morphology gold.tsv --cognitive times.csv --corpus corpus.txt"


def test_formats_keep_names_as_text(files, command):
    for folder in ("=a|b", r"\input{x}"):
        Path(folder).mkdir()
        shutil.copy("toy.json", folder)
    line = rf"vocab bench '=a|b/toy.json' '\input{{x}}/toy.json' {DATA}"
    rows = list(csv.reader(command(f"{line} --format csv").splitlines()))
    assert rows[0] == ["vocabulary", "method", "metric", "resource", "value", "n", "low", "high"]
    assert rows[1][:6] == ["'=a|b/toy", "longest_prefix", "f1_all", "gold", "0.500000", "4"]
    content = json.loads(command(f"{line} --format json"))
    assert (len(content["rows"]), content["settings"]["alpha"], len(content["data_sha256"])) == (len(rows) - 1, 2.5, 3)
    assert r"| =a\|b/toy | likelihood\* | **0.7500" in command(f"{line} --format markdown")
    assert r"\input" not in command(f"{line} --format latex")
    assert all(mark in command(line) for mark in ("likelihood*", "▲", "=a|b/toy"))


def test_the_papers_files_are_downloaded_and_checked(files, command, mirror, monkeypatch):
    combined = (
        "Origin,Word,Gold_standard_segmentation\nLadec,undo,\"['un', 'do']\"\nUnBlend,it's,\"['it', \"\"'s\"\"]\"\n"
    )
    contents = dict(zip(resources.PAPER_FILES, [combined.encode(), TIMES.encode(), b"undo\n"], strict=True))
    monkeypatch.setattr(resources, "PAPER_FILES", {path: blob_hash(content) for path, content in contents.items()})
    assert "cannot download http://127.0.0.1" in command("vocab bench toy.json", status=1)
    mirror.update({path: content[:-1] for path, content in contents.items()})
    assert "wrong hash" in command("vocab bench toy.json", status=1)
    assert not Path("home/downloads").exists()
    mirror.update(contents)
    first = command("vocab bench toy.json --format csv")
    assert "toy,likelihood,f1_all,Ladec,1.000000,1" in first
    assert "CC BY-NC" in command.messages
    mirror.clear()
    assert command("vocab bench toy.json --format csv") == first


def test_the_report_in_a_browser(files, command, tmp_path):
    browser = shutil.which("chromium") or unavailable("chromium is not installed")
    attack = "<script>document.title='run'</script>"
    scores = dict.fromkeys([*attack, "▁"], -9.0) | {attack[:8]: -1.0, attack[8:]: -1.0, attack[:9]: -5.0}
    name = "<img src=x onerror=document.title='run'>$_$.json"
    tiny.unigram(scores, pre_tokenizer={"type": "Metaspace", "replacement": "▁"}).save(name)
    Path("gold.tsv").write_text(f"{GOLD}{attack}\t{attack[:8]} {attack[8:]}\n")
    command(f'vocab bench "{name}" toy.json {DATA} --report report.html')
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}"] + ["--no-sandbox"] * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    address = (tmp_path / "report.html").as_uri()
    page = subprocess.run([browser, *flags, "--dump-dom", address], capture_output=True, text=True, timeout=120).stdout
    assert "<title>Tokenizer benchmark</title>" in page
    assert '<span class="piece">&lt;script&gt;</span>' in page
    assert "<script" not in page
    assert page.count("<img") == page.count('<img src="data:image/svg+xml') == 2


def test_means_are_over_the_resources_that_all_have(tmp_path):
    """The first vocabulary lacks a morph of the hard resource, which leaves it no word there to get wrong."""
    (tmp_path / "easy.tsv").write_text("abcd\tab cd\n")
    (tmp_path / "hard.tsv").write_text("efg\tef g\n")
    lacking = dict.fromkeys(["ab", "cd", "e", "fg", "g", *"abcdf"], -1.0)
    vocabularies = {"lacking": lacking, "full": lacking | {"ef": -5.0}, "neither": dict.fromkeys("abcdefg", -1.0)}
    spaces = {"type": "WhitespaceSplit"}
    tokenizers = {name: tiny.unigram(scores, pre_tokenizer=spaces) for name, scores in vocabularies.items()}
    results = Benchmark(morphology=tmp_path).run(tokenizers, methods="likelihood")
    assert [results.value(name, "likelihood", "f1_paper", "hard") for name in tokenizers] == [None, 0, None]
    assert [results.value(name, "likelihood", "f1_paper") for name in tokenizers] == [1, 1, None]
