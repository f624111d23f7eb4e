"""Rebuild the bundled vocabulary from the data pack's training corpus. Once released, its ids must never change."""

import argparse
from pathlib import Path

from wordgrain import Tokenizer

TARGET = Path(__file__).parents[1] / "src" / "wordgrain" / "bundled" / "vocabularies" / "en" / "tokenizer.json.gz"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data pack")
    corpus = parser.parse_args().data / "subword" / "corpus" / "train.jsonl.xz"
    Tokenizer.train(corpus, "grain", 40960, special_tokens=["<|endoftext|>"], verbose=True).save(TARGET)
