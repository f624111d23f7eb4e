"""A trained transformer on one core, beside the pipeline of Transformers; and how each method cuts its words."""

import statistics
from pathlib import Path

import harness
from lemmatizing import accuracy, read_split


def pipeline_lemmas(folder, scheme, batch_size):
    """The label of each word's first piece. One that does not fit leaves the form as it is."""
    import transformers

    from wordgrain import apply_script

    tag = transformers.pipeline("token-classification", str(folder), device="cpu", ignore_labels=[])

    def lemmas(words, pieces):
        found, start = [], 0
        for word in words:
            label = next(piece["entity"] for piece in pieces if piece["end"] > start)
            found.append(apply_script(word, label, scheme) or word)
            start += len(word) + 1
        return found

    return lambda sentences: list(
        map(lemmas, sentences, tag(list(map(" ".join, sentences)), batch_size=batch_size), strict=True)
    )


def speed(options, gold):
    from wordgrain import Lemmatizer

    sentences = [[word[0] for word in words] for words in gold]
    systems = {"wordgrain": Lemmatizer.load(options.model, device="cpu").lemmatize_batch}
    systems |= {f"pipeline, batches of {size}": pipeline_lemmas(options.model, options.scheme, size) for size in (1, 8)}
    times, lemmas = {name: [] for name in systems}, {}
    for _ in range(options.rounds):
        for name, lemmatize in systems.items():
            lemmatize(sentences[:2])
            times[name].append(harness.seconds(lambda name=name: lemmas.update({name: systems[name](sentences)})))
    harness.print_header("On one core", "System", "Lemma accuracy, %", "Words a second")
    for name, own in times.items():
        words = sum(map(len, sentences)) / statistics.median(own)
        harness.print_row(name, f"{accuracy(gold, lemmas[name]):.2f}", f"{words:,.0f}")


def methods(options, _):
    from wordgrain.intrinsic import benchmark

    treebank = options.data / "lemma" / "conllu" / "tr_imst-um-train.conllu.xz"
    names, metrics = ["likelihood", "longest_prefix"], ["recall", "pieces_per_word", "renyi_efficiency"]
    results = benchmark({"model": options.model}, methods=names, morphology=[treebank], corpus=treebank)
    harness.print_header("On the Turkish training words", "Method", *metrics)
    for name in names:
        harness.print_row(name, *(f"{results.value('model', name, metric):.3f}" for metric in metrics))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, methods)}
    parser = harness.parser(__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a transformer that was trained on Turkish")
    parser.add_argument("--scheme", default="udpipe")
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    harness.pin()
    harness.print_machine()
    for name in options.parts:
        parts[name](options, read_split(options.data, "tr", "test"))
