"""Rebuild the bundled vocabulary from the data pack's training corpus."""

import argparse
from pathlib import Path

import tokenizers

from wordgrain.files import write_bytes
from wordgrain.reading import InputOptions
from wordgrain.records import read_texts

TARGET = Path(__file__).parents[1] / "src" / "wordgrain" / "bundled" / "vocabularies" / "en" / "tokenizer.json.gz"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data pack")
    corpus = parser.parse_args().data / "subword" / "corpus" / "train.jsonl.xz"
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=40960, special_tokens=["<|endoftext|>"], initial_alphabet=alphabet
    )
    tokenizer.train_from_iterator(read_texts([corpus], InputOptions()), trainer)
    write_bytes(TARGET, tokenizer.to_str().encode())
