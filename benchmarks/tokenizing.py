"""Time tokenizing beside its peers, and print Markdown tables.

Every timing is a fresh process on one core, with compiled code and a cold cache. Contestants take turns, and
the median counts; one that is half again as slow as the best peer in the first round drops out.
A peer counts only if its ids agree with those of the file's own library.
"""

import hashlib
import json
import pickle
import random
import statistics
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
import tokenizer_peers

VOCABULARIES = ["gpt2", "llama3", "o200k", "qwen", "bert-uncased", "xlm-r", "t5", "mistral.model"]
TABLES = [
    "english",
    "multilingual",
    "methods",
    "dropout",
    "decode",
    "offsets",
    "sentence",
    "threads",
    "load",
    "file",
    "scale",
]
ENGLISH_BYTES = 24_000_000
WARM_UP = ["Warming up.", "Ещё"]


def digest(result):
    data = "\0".join(result).encode() if isinstance(result[0], str) else np.asarray(result, np.uint32).tobytes()
    return hashlib.sha256(data).hexdigest()


def run_job(contestant, files, task, texts, options):
    """In a process of its own: return the seconds that a task takes, and a digest of its result."""
    harness.pin(options.get("threads", 1))
    texts, make = pickle.loads(Path(texts).read_bytes()), getattr(tokenizer_peers, contestant)
    if task == "load":
        make({**files, "json": files["small"]})
        started = time.perf_counter()
        make(files)
        return time.perf_counter() - started, ""
    calls = make(files, **options)
    call, checkable = calls[task]
    if task == "decode":
        texts = calls.get("decode_input", lambda batch: batch.tolist())(texts)
        call([texts[0]])
    elif task == "file":
        call(texts[0])
        texts = texts[1]
    else:
        call(WARM_UP[0] if task == "sentence" else WARM_UP)
    started = harness.start_clock()
    result = list(map(call, texts)) if task == "sentence" else call(texts)
    seconds = time.perf_counter() - started
    return seconds, digest(tokenizer_peers.flat(result) if task == "sentence" else checkable(result))


class Race:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        english = harness.read_corpus(options.data, "train")
        step = sum(len(text.encode()) for text in english) / ENGLISH_BYTES
        english = [english[int(at)] for at in np.arange(0, len(english), step)]
        sentences = [line for text in english for line in text.split(". ") if 40 < len(line) < 120 and "\n" not in line]
        self.texts = {"english": english, "multilingual": harness.read_corpus(options.data, "multilingual")}
        self.texts |= {"sentences": sentences[:20_000], "quarter": english[::4]}
        for name, texts in self.texts.items():
            (folder / name).write_bytes(pickle.dumps(texts))

    def megabytes(self, texts):
        return sum(len(text.encode()) for text in self.texts[texts]) / 1e6

    def files(self, name):
        """Every contestant that can gets the same `tokenizer.json`."""
        from real_vocabularies import ENCODING_NAMES, vocabulary_path

        from wordgrain import Tokenizer

        files = {"json": str(vocabulary_path(name)), "small": str(vocabulary_path("t5"))}
        if name in ENCODING_NAMES or name.endswith(".model"):
            tok = Tokenizer.load(files["json"], pattern=ENCODING_NAMES.get(name))
            tok.export(self.folder / name)
            pattern = tok.vocabulary.source.get("pattern")
            files |= {"ranks": files["json"], "pattern": pattern} if pattern else {"model": files["json"]}
            files["json"] = str(self.folder / name / "tokenizer.json")
        elif name == "t5":
            files["model"] = str(vocabulary_path("t5.model"))
        return files

    def time_once(self, contestant, files, task, texts, **options):
        job = {
            "contestant": contestant,
            "files": files,
            "task": task,
            "texts": str(self.folder / texts),
            "options": options,
        }
        if contestant != "tokenizers_1":
            return harness.in_fresh_process(__file__, job)
        return self.options.tokenizers_1 and harness.in_fresh_process(__file__, job, self.options.tokenizers_1)

    def against_peers(self, files, task, texts, checked=True):
        """Our seconds, the fastest right peer and its seconds, and the peers that are wrong."""
        first = {name: self.time_once(name, files, task, texts) for name in ["wordgrain", *self.options.peers]}
        right = (first.get("tokenizers") or first["wordgrain"])[1]
        assert not checked or first["wordgrain"][1] == right, "our result differs from the library's"
        wrong = [name for name, result in first.items() if result and checked and result[1] != right]
        times = {name: [result[0]] for name, result in first.items() if result and name not in wrong}
        best = min(seconds[0] for name, seconds in times.items() if name != "wordgrain")
        times = {name: seconds for name, seconds in times.items() if name == "wordgrain" or seconds[0] < 1.5 * best}
        for _ in range(self.options.rounds - 1):
            for name, seconds in times.items():
                seconds.append(self.time_once(name, files, task, texts)[0])
        medians = {name: statistics.median(seconds) for name, seconds in times.items()}
        ours, fastest = medians.pop("wordgrain"), min(medians, key=medians.get)
        return ours, fastest, medians[fastest], wrong

    def against_ourselves(self, files, variants):
        rounds = range(self.options.rounds)
        times = [
            [self.time_once("wordgrain", files, "encode", "english", **one)[0] for one in variants] for _ in rounds
        ]
        return np.median(times, axis=0)

    def peer_table(self, title, names, task, texts, figure=None, prepare=None, checked=True):
        harness.print_header(title, "Vocabulary", "wordgrain", "Fastest right peer", "Its figure", "Ratio", "Wrong")
        figure = figure or (lambda seconds: f"{self.megabytes(texts) / seconds:.0f}")
        for name in (name for name in names if name in self.options.vocabularies):
            files = self.files(name)
            given = prepare(files) if prepare else texts
            ours, peer, theirs, wrong = self.against_peers(files, task, given, checked)
            harness.print_row(name, figure(ours), peer, figure(theirs), f"{theirs / ours:.2f}", ", ".join(wrong))

    def english(self):
        self.peer_table("English, MB/s", VOCABULARIES, "encode", "english")

    def multilingual(self):
        self.peer_table("Multilingual, MB/s", VOCABULARIES, "encode", "multilingual")

    def offsets(self):
        self.peer_table("With offsets, MB/s", ["gpt2", "bert-uncased", "xlm-r"], "offsets", "quarter")

    def load(self):
        self.peer_table("Loading, seconds", ["xlm-r"], "load", "sentences", lambda seconds: f"{seconds:.2f}")

    def corpus_file(self, name, texts, repeats=1):
        lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()
        with (self.folder / f"{name}.jsonl").open("wb") as file:
            file.writelines([lines] * repeats)
        return str(self.folder / f"{name}.jsonl")

    def file(self):
        self.texts["train"] = harness.read_corpus(self.options.data, "train")
        paths = self.corpus_file("warm", WARM_UP), self.corpus_file("train", self.texts["train"])
        (self.folder / "paths").write_bytes(pickle.dumps(paths))
        self.peer_table("From a JSON Lines file to `bin`, MB/s", ["gpt2"], "file", "train", prepare=lambda _: "paths")

    def scale(self):
        from wordgrain import Tokenizer

        tok = Tokenizer.load(self.files("gpt2")["json"]).fit(self.texts["quarter"])
        harness.print_header("A run of letters without a break, seconds", "MB", *tok.methods)
        for size in (1, 10):
            text, seconds = "".join(random.Random(0).choices("etaoinsz", k=size * 10**6)), []
            for method in tok.methods:
                encode, started = tok.with_method(method).encode_batch, time.perf_counter()
                encode([text])
                seconds.append(f"{time.perf_counter() - started:.2f}")
            harness.print_row(size, *seconds)
        path = self.corpus_file("large", self.texts["english"], repeats=10**9 // ENGLISH_BYTES + 1)
        peak = harness.peak_megabytes(
            "tokenize", path, "-v", self.files("gpt2")["json"], "-o", f"{path}.bin", "--no-eod"
        )
        print(f"\nTokenizing 1 GB to `bin` takes {peak:.0f} MB of memory at its peak.")

    def sentence(self):
        def microseconds(seconds):
            return f"{seconds / len(self.texts['sentences']) * 1e6:.1f}"

        self.peer_table(
            "One sentence a call, µs", ["gpt2", "bert-uncased", "xlm-r"], "sentence", "sentences", microseconds
        )

    def decode(self):
        def encoded(files):
            from wordgrain import Tokenizer

            batch = Tokenizer.load(files["json"]).encode_batch(self.texts["english"], add_special_tokens=False)
            (self.folder / "ids").write_bytes(pickle.dumps(batch))
            return "ids"

        self.peer_table("Decoding, MB/s", ["gpt2", "bert-uncased", "xlm-r"], "decode", "english", prepare=encoded)

    def dropout(self):
        def with_dropout(files):
            file = json.loads(Path(files["json"]).read_bytes())
            file["model"]["dropout"] = 0.1
            files["json"] = str(self.folder / "dropout.json")
            Path(files["json"]).write_text(json.dumps(file))
            plain = self.time_once("wordgrain", self.files("gpt2"), "encode", "quarter")[1]
            results = {name: self.time_once(name, files, "encode", "quarter") for name in peers}
            # A peer that ignores the rate is not doing this job.
            self.options.peers = [name for name, result in results.items() if result and result[1] != plain]
            return "quarter"

        peers = self.options.peers
        self.peer_table("Dropout at 0.1, MB/s", ["gpt2"], "encode", "quarter", prepare=with_dropout, checked=False)
        self.options.peers = peers

    def methods(self):
        methods = ["longest_prefix", "longest_suffix", "longest_token", "least_tokens", "likelihood"]
        harness.print_header("Speed of each method, over that of the default", "Vocabulary", *methods)
        for name in (name for name in ["gpt2", "bert-uncased", "xlm-r"] if name in self.options.vocabularies):
            own, *others = self.against_ourselves(self.files(name), [{}, *({"method": method} for method in methods)])
            harness.print_row(name, *(f"{own / seconds:.2f}" for seconds in others))

    def threads(self):
        harness.print_header("Threads, MB/s", "Vocabulary", "One", "Two", "Ratio")
        for name in (name for name in ["gpt2", "xlm-r"] if name in self.options.vocabularies):
            one, two = self.megabytes("english") / self.against_ourselves(self.files(name), [{}, {"threads": 2}])
            harness.print_row(name, f"{one:.0f}", f"{two:.0f}", f"{two / one:.2f}")


if __name__ == "__main__":
    harness.serve_job(run_job)
    parser = harness.parser(__doc__)
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=TABLES)
    parser.add_argument("--vocabularies", nargs="+", default=VOCABULARIES, choices=VOCABULARIES)
    parser.add_argument("--peers", nargs="+", default=tokenizer_peers.PEERS, choices=tokenizer_peers.PEERS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tokenizers-1", metavar="PYTHON", help="the Python of an environment with tokenizers 1.x")
    options = parser.parse_args()
    harness.print_machine()
    with tempfile.TemporaryDirectory() as folder:
        race = Race(options, Path(folder))
        for table in options.tables:
            getattr(race, table)()
