"""Time training beside other trainers. Each run is a fresh process, from a list of strings to a tokenizer."""

import io
import pickle
import resource
import statistics
import sys
import tempfile
from pathlib import Path

import harness
import training_corpora

PEERS = {
    "bpe": ["tokenizers", "rustbpe", "gigatoken"],
    "wordpiece": ["tokenizers"],
    "unigram": ["tokenizers", "sentencepiece"],
    "grain": [],
}
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
SIZES, WARM_UP_SIZE = {"English": 32768, "Mixed": 65536}, 600


def wordgrain(texts, algorithm, size):
    from wordgrain import Tokenizer

    Tokenizer.train(texts, algorithm, size, pattern="gpt2")


def tokenizers(texts, algorithm, size):
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    model, trainer = {
        "bpe": (models.BPE, trainers.BpeTrainer),
        "wordpiece": (models.WordPiece, trainers.WordPieceTrainer),
        "unigram": (models.Unigram, trainers.UnigramTrainer),
    }[algorithm]
    tokenizer = Tokenizer(model())
    tokenizer.pre_tokenizer = split = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.train_from_iterator(
        texts, trainer(vocab_size=size, initial_alphabet=split.alphabet(), show_progress=False)
    )


def rustbpe(texts, _, size):
    from rustbpe import Tokenizer

    Tokenizer().train_from_iterator(iter(texts), size, pattern=GPT2_PATTERN)


def gigatoken(texts, _, size):
    from gigatoken import train_bpe

    train_bpe("\n".join(texts).encode(), size, [])


def sentencepiece(texts, _, size):
    from sentencepiece import SentencePieceTrainer

    lines = (line for text in texts for line in text.split("\n"))
    settings = {"vocab_size": size, "byte_fallback": True, "max_sentence_length": 1 << 14, "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=lines, model_writer=io.BytesIO(), num_threads=1, **settings)


def run_job(contestant, algorithm, path, size, cores):
    harness.pin(cores)
    texts, train = pickle.loads(Path(path).read_bytes()), globals()[contestant]
    train(texts[:20], algorithm, WARM_UP_SIZE)
    seconds = harness.seconds(lambda: train(texts, algorithm, size))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def print_race(options, label, job):
    pythons, results, peers = dict(one.split("=", 1) for one in options.python), {}, PEERS[job["algorithm"]]
    for name in ["wordgrain", *peers] * options.rounds:
        result = harness.in_fresh_process(__file__, job | {"contestant": name}, pythons.get(name, sys.executable))
        results.setdefault(name, []).append(result)
    medians = {name: statistics.median(one[0] for one in own) for name, own in results.items() if None not in own}
    ours, peak = medians.pop("wordgrain"), max(one[1] for one in results["wordgrain"])
    listed = ", ".join(f"{name} {medians[name]:.1f}" if name in medians else f"{name} fails" for name in peers)
    ratio = f"{min(medians.values()) / ours:.1f}" if medians else ""
    harness.print_row(job["algorithm"], label, f"{ours:.2f}", f"{peak:.0f}", listed, ratio)


if __name__ == "__main__":
    harness.serve_job(run_job)
    parser = harness.parser(__doc__)
    parser.add_argument("--algorithms", nargs="+", default=list(PEERS), choices=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--python", nargs="+", default=[], metavar="PEER=PYTHON", help="another environment for a peer")
    options = parser.parse_args()
    harness.print_machine()
    harness.print_header("Seconds to train", "Algorithm", "Corpus", "wordgrain", "Its peak, MB", "Peers", "Ratio")
    corpora = {"English": harness.read_corpus(options.data, "train"), "Mixed": training_corpora.mixed(options.data)[0]}
    with tempfile.TemporaryDirectory() as folder:
        for label, texts in corpora.items():
            (path := Path(folder, label)).write_bytes(pickle.dumps(texts))
            for algorithm in options.algorithms:
                print_race(
                    options,
                    label,
                    {"algorithm": algorithm, "path": str(path), "size": SIZES[label], "cores": options.cores},
                )
