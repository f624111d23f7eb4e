"""Accuracy, speed, training time and size of the fast engine beside its peers, as a Markdown table.

Systems train on the same files. Each timing is a fresh process on one core that lemmatizes the test file
twice, from Python lists. Systems take turns, and the median counts.
"""

import json
import lzma
import statistics
import time
from pathlib import Path

import harness
from lemmatizer_peers import SYSTEMS

IN_CONLLU = {"el": "el_gdt", "hu": "hu_szeged", "ko": "ko_gsd"}
LANGUAGES = ["en", "es", "ru", "eu", "tr", "pl", "cs", *IN_CONLLU]
PARTS_OF_SPEECH = "PROPN N V ADJ ADV PRO DET ADP CONJ NUM PART INTJ".split()  # noqa: SIM905


def read_split(data, language, split):
    """Sentences of (form, lemma, part of speech); none if the language has no such split."""
    path, columns = Path(data, "lemma", language, f"{split}.tsv.xz"), (0, 1, 5)
    if language in IN_CONLLU:
        path, columns = Path(data, "lemma", "conllu", f"{IN_CONLLU[language]}-um-{split}.conllu.xz"), (1, 2, 5)
    sentences = []
    for block in lzma.decompress(path.read_bytes()).decode().strip().split("\n\n") if path.exists() else ():
        rows = (line.split("\t") for line in block.split("\n") if "\t" in line)
        words = [[row[column] for column in columns] for row in rows if columns[0] == 0 or row[0].isdigit()]
        sentences.append([(form, lemma, part_of_speech(tags)) for form, lemma, tags in words])
    return sentences


def part_of_speech(tags):
    return next((tag for tag in PARTS_OF_SPEECH if tag in tags.split(";")), "X")


def accuracy(sentences, lemmas, fold=str):
    pairs = [pair for one in zip(sentences, lemmas, strict=True) for pair in zip(*one, strict=True)]
    right = [fold(guess) == fold(lemma) for (form, lemma, _), guess in pairs if lemma != "_" or form == "_"]
    return 100 * statistics.mean(right) if right else None


def run_job(system, data, language, path, task):
    if task == "train":
        train, dev = (read_split(data, language, split) for split in ("train", "dev"))
        if system == "wordgrain":  # Compiling is not training.
            SYSTEMS[system].train(language, train[:20], dev[:20], path)
        started = time.process_time()
        SYSTEMS[system].train(language, train, dev, path)
        return time.process_time() - started
    harness.pin()
    lemmatize, test = SYSTEMS[system].load(language, path), read_split(data, language, "test")
    lemmatize([["warm", "ups"]])
    speeds = []
    for _ in range(2):
        forms = [[form for form, _, _ in sentence] for sentence in read_split(data, language, "test")]
        started = harness.start_clock()
        lemmas = lemmatize(forms)
        speeds.append(sum(map(len, forms)) / (time.perf_counter() - started))
    if task == "time":
        return speeds
    ood = read_split(data, language, "ood")
    ood_lemmas = lemmatize([[form for form, _, _ in sentence] for sentence in ood])
    return accuracy(test, lemmas), accuracy(test, lemmas, str.lower), accuracy(ood, ood_lemmas)


def training_seconds(job):
    """A peer's model is trained once and kept. Ours is trained every time."""
    record = Path(f"{job['path']}.seconds")
    if SYSTEMS[job["system"]].train and (job["system"] == "wordgrain" or not record.exists()):
        seconds = harness.in_fresh_process(__file__, job | {"task": "train"})
        if seconds is not None:
            record.write_text(json.dumps(seconds))
    return json.loads(record.read_text()) if record.exists() else None


def megabytes(path):
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file()) / 1e6 or None


def measure(options, language):
    jobs, rows = {}, {}
    for system in options.systems:
        where = {"udpipe": options.slow_peers_on, "spacy": options.slow_peers_on, "stanza": options.stanza_on}
        if language not in where.get(system, LANGUAGES):
            continue
        path = options.models / f"{system}-{language}"
        job = {"system": system, "data": str(options.data), "language": language, "path": str(path)}
        seconds = training_seconds(job)
        if scores := harness.in_fresh_process(__file__, job | {"task": "score"}):
            jobs[system], rows[system] = job | {"task": "time"}, [*scores, seconds, megabytes(path)]
    rounds = [
        {name: harness.in_fresh_process(__file__, job) for name, job in jobs.items()} for _ in range(options.rounds)
    ]
    for system, row in rows.items():
        yield system, row + [statistics.median(one[system][run] for one in rounds) / 1000 for run in (0, 1) if rounds]


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for system, marker in zip(SYSTEMS, "osD^v", strict=True):
        points = {language: (1000 * row[5], row[0]) for (language, name), row in results.items() if name == system}
        if points:
            axes.scatter(*zip(*points.values(), strict=True), label=system, marker=marker)
        for language, point in points.items():
            axes.annotate(language, point, xytext=(5, 2), textcoords="offset points", fontsize=8)
    axes.set(xscale="log", xlabel="Words a second, first pass", ylabel="Lemma accuracy, %")
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 75), top=100)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    harness.serve_job(run_job)
    parser = harness.parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, choices=LANGUAGES)
    parser.add_argument("--systems", nargs="+", default=list(SYSTEMS), choices=SYSTEMS)
    parser.add_argument("--slow-peers-on", nargs="*", default=LANGUAGES, help="where UDPipe and spaCy take part")
    parser.add_argument("--stanza-on", nargs="*", default=["tr"], help="where Stanza does")
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="keeps the trained models")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, help="write accuracy against speed to this image")
    options = parser.parse_args()
    options.models.mkdir(parents=True, exist_ok=True)
    harness.print_machine()
    columns = "Test", "Caseless", "Out of domain", "Training, s", "Size, MB", "First pass, k words/s", "Second pass"
    harness.print_header("Lemma accuracy in percent, and costs", "Language", "System", *columns)
    results = {}
    for language in options.languages:
        for system, row in measure(options, language):
            results[language, system] = row
            digits = zip(row, (2, 2, 2, 0, 1, 0, 0), strict=False)
            harness.print_row(language, system, *("" if value is None else f"{value:,.{n}f}" for value, n in digits))
    if options.plot:
        plot(results, options.plot)
