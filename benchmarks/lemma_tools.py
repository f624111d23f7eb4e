"""The bundled lemmatizers beyond plain accuracy: casing, costs, and `lemma check`."""

import random
import statistics
import tempfile
import time
from pathlib import Path

import harness
from bundled import LANGUAGES, read_gold
from lemmatizing import megabytes

from wordgrain import Lemmatizer
from wordgrain.io.options import InputOptions
from wordgrain.io.sources import BUNDLED
from wordgrain.lemma.tools.checking import find_suspects
from wordgrain.lemma.treebank import read_file


def split_of(data, language, name):
    return read_file(data / "lemma" / language / f"{name}.tsv.xz", InputOptions())


def caseless_accuracy(lemmatizer, sentences, recase):
    lemmas = lemmatizer.lemmatize_batch([list(map(recase, sentence.forms)) for sentence in sentences])
    pairs = (pair for one, own in zip(sentences, lemmas, strict=True) for pair in zip(one.lemmas, own, strict=True))
    return statistics.mean(gold.lower() == lemma.lower() for gold, lemma in pairs if gold)


def load_seconds(language):
    started = time.perf_counter()
    Lemmatizer.load(language)
    return time.perf_counter() - started


def bundled_models(data):
    columns = (
        "Caseless, as written",
        "In lower case",
        "In capitals",
        "Loading, s",
        "Size, MB",
    )
    harness.print_header("The bundled models", "Model", *columns)
    for language in LANGUAGES:
        lemmatizer, test = Lemmatizer.load(language), read_gold(data, language)
        caseless = (f"{caseless_accuracy(lemmatizer, test, recase):.2%}" for recase in (str, str.lower, str.upper))
        seconds = statistics.median(load_seconds(language) for _ in range(5))
        harness.print_row(language, *caseless, f"{seconds:.2f}", f"{megabytes(BUNDLED / 'models' / language):.1f}")


def plant_errors(sentences, generator):
    """In 1% of the words: the form left as it is, a letter too many or too few, or a neighbouring lemma."""
    lemmas = sorted({lemma for sentence in sentences for lemma in sentence.lemmas if lemma})
    following, planted = dict(zip(lemmas, lemmas[1:] + lemmas[:1], strict=True)), set()
    for number, sentence in enumerate(sentences):
        for index, (form, lemma) in enumerate(zip(sentence.forms, sentence.lemmas, strict=True)):
            if lemma and form.isalpha() and generator.random() < 0.01:
                wrong = {form.lower(), form.lower()[: len(lemma) + 1], lemma[:-1], following[lemma]} - {lemma, ""}
                sentence.lemmas[index] = generator.choice(sorted(wrong))
                planted.add((number, index))
    return planted


def checking(data):
    harness.print_header(
        "`lemma check`", "Treebank", "Planted errors", "Precision of the first 100", "Of as many as were planted"
    )
    for language in ("en", "ru", "tr"):
        sentences = split_of(data, language, "train")
        planted = plant_errors(sentences, random.Random(0))
        hits = [suspect[:2] in planted for suspect in find_suspects(sentences, 5, 0)]
        harness.print_row(
            language, len(planted), *(f"{statistics.mean(hits[:count]):.0%}" for count in (100, len(planted)))
        )


def streaming(_):
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        lines = (
            " ".join("".join(generator.choices("etaoinshrdlu", k=8)) for _ in range(12)) + "\n" for _ in range(150_000)
        )
        Path(folder, "in.txt").write_text("".join(lines))
        peak = harness.peak_megabytes("lemmatize", Path(folder, "in.txt"), "-o", Path(folder, "out.txt"))
    print(f"\n`wordgrain lemmatize` takes {peak:.0f} MB at its peak on 1.8 million words that hardly ever repeat.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bundled_models, checking, streaming)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    options = parser.parse_args()
    harness.print_machine()
    for name in options.parts:
        parts[name](options.data)
