"""Training the fast engine with more than a treebank: a lexicon, a base, and very much data."""

import lzma
import random
import tempfile
import time
from pathlib import Path

import harness
from bundled import read_gold

from wordgrain import Lemmatizer
from wordgrain.io.options import InputOptions
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.treebank import read_file

ADAPTING_WORDS = 5000
LARGEST_TREEBANK = 2_800_000


def scores(lemmatizer, gold):
    return Outcome(gold, predict(lemmatizer, gold)).scores()


def timed_command(*arguments):
    started = time.perf_counter()
    megabytes = harness.peak_megabytes(*arguments)
    return f"{time.perf_counter() - started:.0f}", f"{megabytes:,.0f}"


def with_lexicon(data, scratch):
    """No bundled model takes part: they have seen some of the paper's test sentences."""
    columns = "Training words", "Test", "Out of domain", "Training, s", "Peak memory, MB"
    harness.print_header("The paper's files, with a lexicon and frequencies", "Language", *columns)
    for language in ("en", "es", "ru", "pl"):
        train, *tests = (data / "lemma" / language / f"{name}.tsv.xz" for name in ("train", "test", "ood"))
        knowledge = ["--lexicon", data / "models" / language / "lexicon"]
        knowledge += ["--frequencies", data / "models" / language / "frequencies.tsv.xz"]
        costs = timed_command("lemma", "train", train, *knowledge, "-o", scratch / language)
        lemmatizer = Lemmatizer.load(scratch / language)
        words = sum(len(sentence.forms) for sentence in read_file(train, InputOptions()))
        accuracies = (f"{scores(lemmatizer, read_file(path, InputOptions()))['word_accuracy']:.2%}" for path in tests)
        harness.print_row(language, f"{words:,}", *accuracies, *costs)


def adapting(data, scratch):
    """The first words of a test treebank adapt the bundled model, and the rest score it."""
    harness.print_header(
        "Lemmas and UPOS after 5,000 words of another treebank", "Language", "Base", "From scratch", "Adapted"
    )
    for language in ("en", "es", "ru", "pt", "sv"):
        gold, first = read_gold(data, language), []
        while sum(len(sentence.forms) for sentence in first) < ADAPTING_WORDS:
            first.append(gold.pop(0))
        (path := scratch / "first.conllu").write_text("".join(line for one in first for line in one.lines), "utf-8")
        models = Lemmatizer.load(language), Lemmatizer.train(path), Lemmatizer.train(path, base=language)
        cells = ("{word_accuracy:.1%}, {upos_accuracy:.1%}".format(**scores(model, gold)) for model in models)
        harness.print_row(language, *cells)


def largest(data, scratch):
    """Czech files are repeated, each time with another letter in most long words, so that new forms keep coming."""
    texts = [
        lzma.decompress(path.read_bytes()).decode()
        for path in sorted((data / "models/cs/train").glob("*[tvn].conllu.xz"))
    ]
    rows, chance, words = [line.split("\t") for line in "".join(texts).split("\n")[:-1]], random.Random(0), 0
    with (path := scratch / "large.conllu").open("w", encoding="utf-8") as file:
        while words < LARGEST_TREEBANK:
            letter = chance.choice("abcdefghijklmnopqrstuvwxyz")
            for row in rows:
                is_word = len(row) > 2 and row[0].isdigit()
                changed = (
                    [cell[:3] + letter + cell[3:] for cell in row[1:3]] if is_word and len(row[2]) > 6 else row[1:3]
                )
                file.write("\t".join([row[0], *changed, *row[3:]]) + "\n")
                words += is_word
    harness.print_header(
        "A treebank with tags, as large as the catalogue's largest", "Words", "Training, s", "Peak memory, MB"
    )
    harness.print_row(f"{words:,}", *timed_command("lemma", "train", path, "-o", scratch / "large"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (with_lexicon, adapting, largest)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts:
            parts[name](options.data, Path(folder))
