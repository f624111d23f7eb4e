"""Accuracy and speed of the eleven bundled lemmatizers beside the tools that people use, as a Markdown table.

Each system brings its own model. Each run is a fresh process on one core that loads it, warms it up on two words,
and goes through the test treebank's words twice. Systems take turns, and the median counts. A system that is not
installed, or lacks the language, has no row.
"""

import statistics
import time
from pathlib import Path

import harness
import numpy as np
from lemmatizer_peers import READY_MADE

LANGUAGES = ["en", "es", "ru", "de", "fr", "it", "pt", "pl", "cs", "sv", "fi"]
SCORES = {
    "content_accuracy": "Content words",
    "content_margin": "±",
    "word_accuracy": "All words",
    "upos_accuracy": "UPOS",
    "feats_accuracy": "Features",
    "calibration_error": "Calibration error",
}


def read_gold(data, language):
    """Without the mark that the Finnish lemmas have between the parts of a compound."""
    from wordgrain.io.options import InputOptions
    from wordgrain.lemma.treebank import read_file

    gold = read_file(Path(data, "models", language, "test"), InputOptions())
    for sentence in gold:
        sentence.lemmas = [lemma and (lemma.replace("#", "") or lemma) for lemma in sentence.lemmas]
    return gold


def scores_of(system, language, gold, results):
    from wordgrain import Lemmatizer
    from wordgrain.lemma.tools.evaluation import CONTENT_TAGS, Outcome, Predictions, predict, wilson_interval

    words = [word for sentence in results for word in sentence]
    if isinstance(words[0], str):
        predictions = Predictions(words)
    elif system.startswith("wordgrain"):
        predictions = predict(Lemmatizer.load(language), gold)
    else:
        predictions = Predictions([word[0] for word in words], tags=[word[1:] for word in words])
    scores = Outcome(gold, predictions).scores()
    content = sum(upos in CONTENT_TAGS for sentence in gold for upos, _ in sentence.tags())
    low, high = wilson_interval(np.arange(content) < scores["content_accuracy"] * content)
    scores["content_margin"] = (high - low) / 2
    return [scores[key] and 100 * scores[key] for key in SCORES]


def run_job(system, data, language):
    harness.pin()
    analyze, speeds = READY_MADE[system](language), []
    analyze([["warm", "ups"]])
    for _ in range(2):
        gold = read_gold(data, language)  # New strings, whose hashes no system has cached.
        forms = [sentence.forms for sentence in gold]
        started = harness.start_clock()
        results = analyze(forms)
        speeds.append(sum(map(len, forms)) / (time.perf_counter() - started) / 1000)
    return [*scores_of(system, language, gold, results), *speeds]


if __name__ == "__main__":
    harness.serve_job(run_job)
    parser = harness.parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, choices=LANGUAGES)
    parser.add_argument("--systems", nargs="+", default=list(READY_MADE), choices=READY_MADE)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    harness.print_machine()
    columns = *SCORES.values(), "First pass, k words/s", "Second pass"
    harness.print_header("In percent, and speed", "Language", "System", *columns)
    for language in options.languages:
        runs = {system: [] for system in options.systems}
        for _ in range(options.rounds):
            for system in list(runs):
                job = {"system": system, "data": str(options.data), "language": language}
                runs[system].append(harness.in_fresh_process(__file__, job))
                if runs[system][-1] is None:
                    del runs[system]
        for system, rows in runs.items():
            medians = [column[0] and statistics.median(column) for column in zip(*rows, strict=True)]
            cells = zip(medians, (1, 1, 1, 1, 1, 1, 0, 0), strict=True)
            harness.print_row(language, system, *("" if value is None else f"{value:,.{n}f}" for value, n in cells))
