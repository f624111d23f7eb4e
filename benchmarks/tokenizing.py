"""Time tokenizing beside its peers, and print Markdown tables. `tokenizer_race.py` has the rules."""

import functools
import hashlib
import json
import pickle
import random
import tempfile
from pathlib import Path

import harness
import numpy as np
import tokenizer_peers
from real_vocabularies import ENCODING_NAMES, vocabulary_path
from tokenizer_race import WARM_UP, Race, fastest_peer

from wordgrain import Tokenizer

BYTE_LEVEL = ["gpt2", "llama3", "o200k", "qwen"]
VOCABULARIES = [*BYTE_LEVEL, "deepseek", "mistral.model", "bert-uncased", "xlm-r", "t5"]
ONE_OF_EACH = ["gpt2", "bert-uncased", "xlm-r"]
TABLES = ["english", "multilingual", "kinds", "sentence", "file", "count", "chunks", "methods", "dropout", "sampling"]
TABLES += ["decode", "offsets", "threads", "load", "scale"]
ENGLISH_BYTES = 24_000_000
GIGABYTE = 10**9


def read_texts(data):
    train = harness.read_corpus(data, "train")
    step = sum(len(text.encode()) for text in train) / ENGLISH_BYTES
    english = [train[int(at)] for at in np.arange(0, len(train), step)]
    sentences = [line for text in english for line in text.split(". ") if 40 < len(line) < 120 and "\n" not in line]
    return {
        "train": train,
        "english": english,
        "quarter": english[::4],
        "sentences": sentences[:20_000],
        "multilingual": harness.read_corpus(data, "multilingual"),
        "Chinese": harness.read_corpus(data, "multilingual", "zh"),
        "Thai": harness.read_corpus(data, "multilingual", "th"),
        "Source code": harness.source_code(),
    }


class Tables:
    def __init__(self, race, texts, vocabularies):
        self.race, self.folder, self.texts, self.vocabularies = race, race.folder, texts, vocabularies
        for name, own in texts.items():
            self.keep(name, own)

    def keep(self, name, given):
        (self.folder / name).write_bytes(pickle.dumps(given))
        return name

    def speed(self, texts, repeats=1):
        """A function that turns seconds into MB/s."""
        megabytes = repeats * sum(len(text.encode()) for text in self.texts[texts]) / 1e6
        return lambda seconds: f"{megabytes / seconds:.0f}"

    def files(self, name):
        """Every contestant that can gets the same `tokenizer.json`."""
        files = {"json": str(vocabulary_path(name)), "small": str(vocabulary_path("t5"))}
        if name in ENCODING_NAMES or name.endswith(".model"):
            tok = Tokenizer.load(files["json"], pattern=ENCODING_NAMES.get(name))
            tok.export(self.folder / name)
            pattern = tok.vocabulary.source.get("pattern")
            files |= {"ranks": files["json"], "pattern": pattern} if pattern else {"model": files["json"]}
            files["json"] = str(self.folder / name / "tokenizer.json")
        elif name in ("t5", "xlm-r"):
            files["model"] = str(vocabulary_path(f"{name}.model"))
        return files

    def each(self, names):
        return ((name, self.files(name)) for name in names if name in self.vocabularies)

    def start(self, title, also_touched=False):
        ratios = ["Ratio", "Memory touched first"] if also_touched else ["Ratio"]
        harness.print_header(title, "", "wordgrain", "Fastest right peer", "Its figure", *ratios, "Remarks")

    def row(self, label, figure, files, task, given, **options):
        outcome = self.race.run(files, task, given, **options)
        results = [fastest_peer(times) for times in (outcome.seconds, outcome.touched) if times]
        (ours, peer, theirs), ratios = results[0], [f"{theirs / ours:.2f}" for ours, _, theirs in results]
        harness.print_row(label, figure(ours), peer, figure(theirs), *ratios, "; ".join(outcome.remarks))

    def _encoding(self, title, texts):
        self.start(title, also_touched=True)
        for name, files in self.each(VOCABULARIES):
            self.row(name, self.speed(texts), files, "encode", texts, also_touched=True)

    def english(self):
        self._encoding("English, MB/s", "english")

    def multilingual(self):
        self._encoding("Multilingual, MB/s", "multilingual")

    def kinds(self):
        self.start("Other kinds of text, MB/s")
        for name, files in self.each(BYTE_LEVEL):
            for kind in ("Chinese", "Thai", "Source code"):
                self.row(f"{kind}, {name}", self.speed(kind), files, "encode", kind)

    def sentence(self):
        self.start("One sentence a call, µs")
        calls = len(self.texts["sentences"])
        for name, files in self.each(["llama3", *ONE_OF_EACH]):
            for label, task in {
                f"{name}, to a list": "sentence as a list",
                f"{name}, or to an array": "sentence",
            }.items():
                self.row(label, lambda seconds: f"{seconds / calls * 1e6:.2f}", files, task, "sentences")

    def count(self):
        self.start("Counting English, MB/s")
        for name, files in self.each(["o200k", *ONE_OF_EACH]):
            self.row(name, self.speed("english"), files, "count", "english")
        harness.print_header("Counting over our own encoding", "Vocabulary", "Batch", "One sentence")
        for name, files in self.each(["o200k", *ONE_OF_EACH]):
            pairs = [("english", "encode", "count"), ("sentences", "sentence", "sentence count")]
            rounds = [
                [[self.race.time_once("wordgrain", files, task, texts)[0] for task in tasks] for texts, *tasks in pairs]
                for _ in range(self.race.rounds)
            ]
            harness.print_row(name, *(f"{encoding / counting:.2f}" for encoding, counting in np.median(rounds, axis=0)))

    def chunks(self):
        self.start(f"Chunks of {tokenizer_peers.CHUNK_TOKENS} tokens, MB/s")
        for name, files in self.each(["o200k", "bert-uncased"]):
            for texts in ("quarter", "multilingual"):
                label, peers = f"{name}, {texts.replace('quarter', 'English')}", tokenizer_peers.CHUNKERS
                self.row(label, self.speed(texts), files, "chunks", texts, peers=peers, right=False)

    def sampling(self):
        self.start("Sampling at 0.1, MB/s")
        for name, files in self.each(["xlm-r", "t5"]):
            self.row(name, self.speed("quarter"), files, "sample", "quarter", peers=["sentencepiece"], right=False)

    def offsets(self):
        self.start("With offsets, MB/s")
        for name, files in self.each(ONE_OF_EACH):
            self.row(name, self.speed("quarter"), files, "offsets", "quarter")

    def load(self):
        self.start("Loading, seconds")
        for name, files in self.each(["xlm-r"]):
            peers = [peer for peer in self.race.peers if peer not in ("tiktoken", "sentencepiece")]
            self.row(name, lambda seconds: f"{seconds:.2f}", files, "load", "sentences", peers=peers)

    def decode(self):
        self.start("Decoding, MB/s")
        for name, files in self.each(ONE_OF_EACH):
            batch = Tokenizer.load(files["json"]).encode_batch(self.texts["english"], add_special_tokens=False)
            for form, rows in {"lists": batch.tolist(), "arrays": list(batch)}.items():
                self.row(f"{name}, from {form}", self.speed("english"), files, "decode", self.keep("ids", rows))

    def corpus_file(self, name, texts, repeats=1):
        lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()
        with (self.folder / f"{name}.jsonl").open("wb") as file:
            file.writelines([lines] * repeats)
        return str(self.folder / f"{name}.jsonl")

    def file(self):
        self.start("From a JSON Lines file to `bin`, MB/s")
        files, train, warm_up = self.files("gpt2"), self.texts["train"], self.corpus_file("warm", WARM_UP)
        paths = self.keep("paths", (warm_up, self.corpus_file("train", train)))
        self.row("gpt2, 54 MB, cold", self.speed("train"), files, "file", paths)
        # The row above has shown that our ids are the reference's, which would take many minutes on a gigabyte.
        ids, right = Tokenizer.load(files["json"]).encode_batch(train, add_special_tokens=False).ids, hashlib.sha256()
        for _ in range(repeats := GIGABYTE // sum(len(text.encode()) for text in train) + 1):
            right.update(ids)
        paths = self.keep("paths", (warm_up, self.corpus_file("large", train, repeats)))
        options = {"peers": ["gigatoken"], "right": right.hexdigest()}
        self.row("The same, repeated to 1 GB, warm", self.speed("train", repeats), files, "file", paths, **options)
        command = "tokenize", self.folder / "large.jsonl", "-v", files["json"], "-o", self.folder / "command.bin"
        print(f"\nThe command takes {harness.peak_megabytes(*command, '--no-eod'):.0f} MB of memory for the gigabyte.")

    def scale(self):
        tok = Tokenizer.load(self.files("gpt2")["json"]).fit(self.texts["quarter"])
        harness.print_header("A run of letters without a break, seconds", "MB", *tok.methods)
        for size in (1, 10):
            texts = ["".join(random.Random(0).choices("etaoinsz", k=size * 10**6))]
            calls = (functools.partial(tok.with_method(name).encode_batch, texts) for name in tok.methods)
            harness.print_row(size, *(f"{harness.seconds(call):.2f}" for call in calls))

    def dropout(self):
        self.start("Dropout at 0.1, MB/s")
        files = self.files("gpt2")
        plain = self.race.time_once("wordgrain", files, "encode", "quarter")[1]
        file = json.loads(Path(files["json"]).read_bytes())
        file["model"]["dropout"] = 0.1
        files["json"] = str(self.folder / "dropout.json")
        Path(files["json"]).write_text(json.dumps(file))
        # A peer that ignores the rate is not doing this job.
        results = {name: self.race.time_once(name, files, "encode", "quarter") for name in self.race.peers}
        peers = [name for name, result in results.items() if not result or result[1] != plain]
        self.row("gpt2", self.speed("quarter"), files, "encode", "quarter", peers=peers, right=False)

    def against_ourselves(self, files, variants):
        times = [
            [self.race.time_once("wordgrain", files, "encode", "english", **one)[0] for one in variants]
            for _ in range(self.race.rounds)
        ]
        return np.median(times, axis=0)

    def methods(self):
        methods = ["longest_prefix", "longest_suffix", "longest_token", "least_tokens", "likelihood"]
        harness.print_header("Speed of each method, over that of the default", "Vocabulary", *methods)
        for name, files in self.each(ONE_OF_EACH):
            own, *others = self.against_ourselves(files, [{}, *({"method": method} for method in methods)])
            harness.print_row(name, *(f"{own / seconds:.2f}" for seconds in others))

    def threads(self):
        harness.print_header("Threads, MB/s", "Vocabulary", "One", "Two", "Ratio")
        for name, files in self.each(["gpt2", "xlm-r"]):
            one, two = self.against_ourselves(files, [{"threads": 1}, {"threads": 2}])
            harness.print_row(name, *map(self.speed("english"), (one, two)), f"{one / two:.2f}")


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=TABLES)
    parser.add_argument("--vocabularies", nargs="+", default=VOCABULARIES, choices=VOCABULARIES)
    parser.add_argument("--peers", nargs="+", default=tokenizer_peers.PEERS, choices=tokenizer_peers.PEERS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--python", nargs="+", default=[], metavar="PEER=PYTHON", help="for peers that need another environment"
    )
    options = parser.parse_args()
    harness.print_machine()
    with tempfile.TemporaryDirectory() as folder:
        race = Race(Path(folder), options.peers, dict(one.split("=", 1) for one in options.python), options.rounds)
        tables = Tables(race, read_texts(options.data), options.vocabularies)
        for table in options.tables:
            getattr(tables, table)()
