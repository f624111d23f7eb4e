"""Train all five algorithms on one corpus, with the tokenizer paper's pipeline and sizes, and benchmark them.

Then: `grain` against Unigram in Czech and Russian, and the speed of training beside other trainers. Training uses
all cores, as the other trainers do.
"""

import io
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
from lemmatizing import read_split

from wordgrain import Tokenizer
from wordgrain.intrinsic import Benchmark
from wordgrain.intrinsic.plots import alignment_figure
from wordgrain.io.packed import pack
from wordgrain.subword.training import sage, unigram
from wordgrain.subword.training.counting import count_pretokens
from wordgrain.subword.training.embedding import embed
from wordgrain.subword.training.trainers import ALGORITHMS

SIZES = [32768, 40960, 49152]
# No setting of `grain` was chosen on these.
HELD_OUT = ["ladec", "morpholex", "unblend"]
SAGE_SAMPLE_BYTES = 20_000_000


def timed(function, *args, **keywords):
    started = time.perf_counter()
    return function(*args, **keywords), time.perf_counter() - started


def sample_lines(texts):
    lines = sum(text.count("\n") + (not text.endswith("\n")) for text in texts)
    return lines * SAGE_SAMPLE_BYTES // sum(len(text.encode()) for text in texts)


def comparison(options, texts):
    benchmark = Benchmark(**harness.english_data(options.data), resamples=0)
    metrics = ["f1_all", "f1_paper", "cognitive", "renyi_efficiency", "tokens_per_word"]
    harness.print_header(
        "Each under its own method", "Algorithm", "Size", *metrics, "f1_all, held out", "Seconds, all sizes"
    )
    middle = {}
    for algorithm in options.algorithms:
        Tokenizer.train(texts[:20], algorithm, 1000)  # Compiling is not training.
        trained, seconds = timed(
            Tokenizer.train, texts, algorithm, SIZES, prefix_space=True, sample_lines=sample_lines(texts)
        )
        middle[algorithm] = trained[1]
        for tokenizer in trained:
            results = benchmark.run({algorithm: tokenizer}, methods=tokenizer.method)
            values = [results.value(algorithm, tokenizer.method, metric) for metric in metrics]
            values.append(np.mean([results.value(algorithm, tokenizer.method, "f1_all", name) for name in HELD_OUT]))
            cost = f"{seconds:.0f}" if tokenizer is trained[0] else ""
            harness.print_row(algorithm, tokenizer.vocab_size, *(f"{value:.3f}" for value in values), cost)
    if options.plot:
        alignment_figure(benchmark.run(middle)).savefig(options.plot, dpi=100)


def other_languages(options, _):
    harness.print_header("8,000 tokens on a treebank's text", "Language", "Algorithm", "f1_all", "tokens_per_word")
    for language, gold in {"cs": "sigmorphon2022", "ru": "tikhonov"}.items():
        train, test = (
            [" ".join(word[0] for word in sentence) for sentence in read_split(options.data, language, split)]
            for split in ("train", "test")
        )
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "test.txt").write_text("\n".join(test), encoding="utf-8")
            morphology = options.data / "subword" / "morphology" / language / f"{gold}.tsv.xz"
            benchmark = Benchmark(morphology=morphology, corpus=Path(folder, "test.txt"), resamples=0)
        for algorithm in ("unigram", "grain"):
            results = benchmark.run(
                {algorithm: Tokenizer.train(train, algorithm, 8000, prefix_space=True)}, methods="likelihood"
            )
            values = (results.value(algorithm, "likelihood", metric) for metric in ("f1_all", "tokens_per_word"))
            harness.print_row(language, algorithm, *(f"{value:.3f}" for value in values))


def with_tokenizers(texts, algorithm):
    import tokenizers
    from tokenizers import models, pre_tokenizers, trainers

    model, trainer = {
        "bpe": (models.BPE, trainers.BpeTrainer),
        "wordpiece": (models.WordPiece, trainers.WordPieceTrainer),
        "unigram": (models.Unigram, trainers.UnigramTrainer),
    }[algorithm]
    tokenizer = tokenizers.Tokenizer(model())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(texts, trainer(vocab_size=SIZES[1], initial_alphabet=alphabet, show_progress=False))
    return tokenizer


def with_sentencepiece(texts):
    import sentencepiece

    lines = (line for text in texts for line in text.split("\n"))
    settings = {"vocab_size": SIZES[1], "byte_fallback": True, "max_sentence_length": 1 << 14, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=io.BytesIO(), num_threads=2, **settings
    )


def speed(options, texts):
    harness.print_header(
        "Seconds to train 40,960 tokens, one run each", "Algorithm", "wordgrain", "Peer", "Its seconds", "Ratio"
    )
    for algorithm in ("bpe", "wordpiece", "unigram"):
        ours, seconds = timed(Tokenizer.train, texts, algorithm, SIZES[1], prefix_space=True)
        theirs, peer_seconds = timed(with_tokenizers, texts, algorithm)
        harness.print_row(
            algorithm, f"{seconds:.1f}", "tokenizers", f"{peer_seconds:.1f}", f"{peer_seconds / seconds:.1f}"
        )
    peer_seconds = timed(with_sentencepiece, texts)[1]
    harness.print_row(
        "unigram", f"{seconds:.1f}", "sentencepiece", f"{peer_seconds:.1f}", f"{peer_seconds / seconds:.1f}"
    )
    test = harness.read_corpus(options.data, "test")
    share = len(ours.encode_batch(test).ids) / sum(map(len, theirs.encode_batch_fast(test)))
    print(f"\nOn the test corpus our Unigram gives {share:.1%} as many tokens as that of `tokenizers`.")

    sampler = sage.LineSampler(sample_lines(texts) // 4, 0)
    counts = count_pretokens(ours.vocabulary.pipeline, [], sampler.passing(texts))
    tokens, lines = pack(unigram.train(counts, [131072], lambda _: None)[0].tokens), sampler.shuffled()
    is_working = np.ones(len(tokens.bounds) - 1, bool)
    sample = sage.tokenized(lines, tokens, is_working)
    vectors = embed(sample.tokens, sample.line_ends, len(is_working), np.random.default_rng(0), lambda _: None)
    seconds = timed(lambda: sage.ablation_losses(sage.tokenized(lines, tokens, is_working), vectors))[1]
    print(f"One round of SaGe's ablation takes {seconds / len(lines.text) * 1e6:.3f} s for each MB of the sample.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (comparison, other_languages, speed)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    parser.add_argument("--algorithms", nargs="+", default=ALGORITHMS, choices=ALGORITHMS)
    parser.add_argument("--plot", type=Path, help="write the Pareto plot at 40,960 tokens to this image")
    options = parser.parse_args()
    harness.print_machine()
    corpus = harness.read_corpus(options.data, "train")
    for name in options.parts:
        parts[name](options, corpus)
