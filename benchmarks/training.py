"""Train vocabularies with each algorithm, on English and on many languages, and print how they do."""

import itertools
import tempfile
from pathlib import Path

import harness
import numpy as np
import training_corpora as corpora
from matplotlib.figure import Figure

from wordgrain import Tokenizer
from wordgrain.intrinsic import Benchmark
from wordgrain.io.packed import pack
from wordgrain.subword.text.alphabet import Alphabet, unspell
from wordgrain.subword.text.pipeline import Steps
from wordgrain.subword.training import grain, sage
from wordgrain.subword.training.embedding import embed
from wordgrain.subword.training.trainers import ALGORITHMS

ENGLISH_SIZE, MIXED_SIZE = 32768, 65536
SAGE_SAMPLE_BYTES = 20_000_000


def sample_lines(texts):
    lines = sum(text.count("\n") + (not text.endswith("\n")) for text in texts)
    return lines * SAGE_SAMPLE_BYTES // sum(len(text.encode()) for text in texts)


def trained(options, texts, size):
    """Each contestant's name and tokenizer. BPE comes first."""
    for algorithm in dict.fromkeys(["bpe", *options.algorithms]):
        variants = {f"grain, {dial:g}": {"dial": dial} for dial in options.dials} if algorithm == "grain" else None
        usual = {"sample_lines": sample_lines(texts)} if algorithm == "sage" else {}
        for name, settings in (variants or {algorithm: usual}).items():
            yield name, Tokenizer.train(texts, algorithm, size, **settings)


def measured(benchmark, tokenizer, metric="f1_all"):
    return benchmark.run({"it": tokenizer}, methods=tokenizer.method).value("it", tokenizer.method, metric)


def english(options):
    """Return each contestant's tokens over BPE's, and its F1."""
    folder, test = options.data / "subword" / "morphology" / "en", harness.read_corpus(options.data, "test")
    benchmark = Benchmark(morphology=[folder / f"{name}.tsv.xz" for name in corpora.HELD_OUT_ENGLISH], resamples=0)
    harness.print_header(f"English, {ENGLISH_SIZE:,} tokens", "Trainer", "Tokens over BPE's", "f1_all")
    lengths, points = {}, {}
    for name, tokenizer in trained(options, harness.read_corpus(options.data, "train"), ENGLISH_SIZE):
        lengths[name] = sum(tokenizer.count_batch(test))
        points[name] = lengths[name] / lengths["bpe"], measured(benchmark, tokenizer)
        harness.print_row(name, *(f"{value:.3f}" for value in points[name]))
    return points


def mixed(options):
    """As `english`."""
    texts, test = corpora.mixed(options.data)
    languages = corpora.REPORTED_LANGUAGES
    benchmarks = [Benchmark(morphology=corpora.gold_files(options.data, one), resamples=0) for one in languages]
    columns = "Tokens over BPE's", "In the worst language", "Lone spaces", "f1_all", "Below `unigram` in"
    harness.print_header(f"Many languages, {MIXED_SIZE:,} tokens", "Trainer", *columns)
    lengths, scores, points, rows = {}, {}, {}, {}
    for name, tokenizer in trained(options, texts, MIXED_SIZE):
        ids = [tokenizer.encode_batch(own).ids for own in test.values()]
        lengths[name] = np.array(list(map(len, ids)))
        scores[name] = np.array([measured(benchmark, tokenizer) for benchmark in benchmarks])
        points[name], each = (
            (lengths[name].sum() / lengths["bpe"].sum(), scores[name].mean()),
            lengths[name] / lengths["bpe"],
        )
        lone = (np.concatenate(ids) == tokenizer.token_to_id("Ġ")).mean()
        rows[name] = f"{each.max():.2f} ({list(test)[each.argmax()]})", f"{lone:.1%}"
    for name, (worst, lone) in rows.items():
        below = np.array(languages)[scores[name] < scores.get("unigram", 0)]
        listed = " ".join(below) if len(below) <= 4 else f"{len(below)} languages"
        harness.print_row(name, f"{points[name][0]:.3f}", worst, lone, f"{points[name][1]:.3f}", listed)
    return points


def one_sage_step(tokenizer, lines, size):
    """Prune any byte-level vocabulary once, as our SaGe does."""
    spelled = unspell(tokenizer.vocabulary.pieces, Alphabet.BYTES)[0].as_bytes()
    tokens = list(dict.fromkeys([*(bytes([byte]) for byte in range(256)), *filter(None, spelled)]))
    sample = sage.tokenized(lines, pack(tokens), np.ones(len(tokens), bool))
    vectors = embed(sample.tokens, sample.line_ends, len(tokens), np.random.default_rng(0), lambda _: None)
    is_active = np.bincount(sample.tokens, minlength=len(tokens)) > 0
    is_active[:256] = True
    is_active[sage.least_missed(sample, vectors, is_active, max(is_active.sum() - size, 0))] = False
    return list(itertools.compress(tokens, is_active))


def sage_steps(options):
    """Whether our pruning or our starting vocabulary keeps our SaGe below the paper's."""
    texts = harness.read_corpus(options.data, "train")
    sampler = sage.LineSampler(sample_lines(texts), 0, Steps())
    list(sampler.passing(texts))
    lines, benchmark = (
        sampler.shuffled(),
        Benchmark(morphology=harness.english_data(options.data)["morphology"], resamples=0),
    )
    starts = harness.paper_vocabularies(options.data, 49152)
    starts = {f"The paper's {name}": Tokenizer.load(starts[name]) for name in ("sage", "unigram")}
    starts["Our unigram"] = Tokenizer.train(texts, "unigram", 49152, pattern="gpt2", prefix_space=True)
    harness.print_header("`f1_paper` under longest prefix", "Start", "At 49,152", "After our step to 40,960")
    for name, start in starts.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pruned.vocab")
            path.write_text("".join(f"{token.hex()}\n" for token in one_sage_step(start, lines, 40960)))
            pair = start.with_method("longest_prefix"), Tokenizer.load(path)
        harness.print_row(name, *(f"{measured(benchmark, one, 'f1_paper'):.3f}" for one in pair))
    harness.print_header(
        "The paper's SaGe at 40,960 tokens, from each start", "File", "f1_paper", "paper_share", "f1_all"
    )
    for path in sorted((options.data / "subword" / "vocabs").glob("sage_*_40960.*")):
        values = (measured(benchmark, Tokenizer.load(path), metric) for metric in ("f1_paper", "paper_share", "f1_all"))
        harness.print_row(path.name, *(f"{value:.3f}" for value in values))


def plot(curves, path):
    figure = Figure(figsize=(4.6 * len(curves), 3.8), layout="constrained")
    for axes, (title, points) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        axes.plot(*zip(*(point for name, point in points.items() if name.startswith("grain")), strict=True), color="C0")
        for name, point in points.items():
            axes.scatter(*point, color="C0" if name.startswith("grain") else "C1", zorder=2)
            label = name.removeprefix("grain, ")
            offset = (5, -10) if label == name else (-12, 6)
            axes.annotate(label, point, xytext=offset, textcoords="offset points", fontsize=9)
        axes.legend(axes.lines, ["grain, by its dial"], loc="upper right", frameon=False)
        axes.set(title=title, xlabel="Tokens over BPE's (fewer is better)", ylabel="Morphological F1, held out")
        axes.margins(0.15, 0.15)
        axes.grid(alpha=0.25)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (english, mixed, sage_steps)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    parser.add_argument("--algorithms", nargs="+", default=ALGORITHMS, choices=ALGORITHMS)
    parser.add_argument("--dials", nargs="+", type=float, default=[0, 5, grain.DIAL, 40])
    parser.add_argument("--plot", type=Path, help="write the curve that the dial traces to this image")
    options = parser.parse_args()
    harness.print_machine()
    results = {name.capitalize(): parts[name](options) for name in options.parts}
    if options.plot:
        plot({title: points for title, points in results.items() if points}, options.plot)
