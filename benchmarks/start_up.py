"""The time from starting a process to its result for one sentence, beside a script with the peer.

The package is compiled to bytecode first, as pip does for every peer. Each contestant runs twice to fill its caches.
Then they take turns, and the median counts.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from real_vocabularies import vocabulary_path

import wordgrain

SIMPLEMMA = "import simplemma, sys; print(*simplemma.text_lemmatizer(open(sys.argv[1]).read(), 'en'))"
GIGATOKEN = "import gigatoken, sys; print(*gigatoken.Tokenizer(sys.argv[1]).encode(open(sys.argv[2]).read()))"
TIKTOKEN = "import tiktoken, sys; print(*tiktoken.get_encoding('o200k_base').encode(open(sys.argv[1]).read()))"
OURS = (
    "import sys, wordgrain; "
    "print(*wordgrain.Tokenizer.load(sys.argv[1], pattern='o200k_base').encode(open(sys.argv[2]).read()))"
)


def races(text):
    gpt2, o200k, command = vocabulary_path("gpt2"), vocabulary_path("o200k"), ["-m", "wordgrain"]
    os.environ["TIKTOKEN_CACHE_DIR"] = str(o200k.parent)  # The file is there under tiktoken's name for it.
    ids = [*command, "tokenize", text, "--format", "ids", "-v"]
    return {
        "`lemmatize`": ([*command, "lemmatize", text], "simplemma", ["-c", SIMPLEMMA, text]),
        "`tokenize`, GPT-2": ([*ids, gpt2], "gigatoken", ["-c", GIGATOKEN, gpt2, text]),
        "`tokenize`, o200k": ([*ids, o200k, "--pattern", "o200k_base"], "tiktoken", ["-c", TIKTOKEN, text]),
        "A script, o200k": (["-c", OURS, o200k, text], "tiktoken", ["-c", TIKTOKEN, text]),
    }


def run(arguments):
    started = time.perf_counter()
    output = subprocess.run([sys.executable, *arguments], check=True, capture_output=True).stdout
    return time.perf_counter() - started, output


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--rounds", type=int, default=21)
    rounds = options.parse_args().rounds
    compileall.compile_dir(Path(wordgrain.__file__).parent, quiet=1)
    harness.print_machine()
    harness.pin()
    harness.print_header(
        "One sentence, as a whole process", "Job", "Ours, ms", "Peer", "Its ms", "Ours over the peer's"
    )
    with tempfile.TemporaryDirectory() as folder:
        (text := Path(folder, "sentence.txt")).write_text("the children were running .\n")
        for title, (ours, name, theirs) in races(text).items():
            outputs = {run(one)[1] for one in (ours, theirs) * 2}
            assert len(outputs) == 1, outputs
            times = zip(*([run(one)[0] for one in (ours, theirs)] for _ in range(rounds)), strict=True)
            own, peer = (1000 * statistics.median(column) for column in times)
            harness.print_row(title, f"{own:.0f}", name, f"{peer:.0f}", f"{own / peer:.2f}")


if __name__ == "__main__":
    main()
