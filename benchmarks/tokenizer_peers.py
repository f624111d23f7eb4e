"""Each tokenizer library behind one interface, through its fastest public calls.

A contestant is a function of a vocabulary's files that returns its calls, by task. Beside each call stands a
function that turns its result into flat ids or texts for checking, which is not timed.
"""

import functools
import itertools
import json
from pathlib import Path

import numpy as np

CHUNK_TOKENS = 256


def _sizes(results):
    return list(map(len, results))


def flat(rows):
    return np.fromiter(itertools.chain.from_iterable(rows), np.uint32)


def same(result):
    return result


def wordgrain(files, method=None, threads=1):
    from wordgrain import Tokenizer

    tok = Tokenizer.load(files["json"])
    if method in ("likelihood", "sampling") and method not in tok.methods:
        tok = tok.fit(["Scores that are equal everywhere would do: only the time counts."])
    tok = tok.with_method(method) if method else tok
    sampling = functools.cache(lambda: tok.with_method("sampling", alpha=0.1))
    options = {"add_special_tokens": False, "threads": threads}
    return {
        "encode": (lambda texts: tok.encode_batch(texts, **options), lambda batch: batch.ids),
        "count": (lambda texts: tok.count_batch(texts, **options), same),
        "sentence count": (lambda text: tok.count(text, add_special_tokens=False), same),
        "offsets": (lambda texts: tok.encode_batch(texts, offsets=True, **options), lambda batch: batch.ids),
        "sentence": (lambda text: tok.encode(text, add_special_tokens=False), flat),
        "decode": (tok.decode_batch, same),
        "one offsets": lambda text: tok.offsets(text, add_special_tokens=False),
        "one decode": tok.decode,
        "sample": (lambda texts: sampling().encode_batch(texts, **options), lambda batch: batch.ids),
        "chunks": (lambda texts: [tok.chunks(text, CHUNK_TOKENS) for text in texts], _sizes),
        "file": (lambda path: _to_bin(tok, Path(path), options), lambda path: np.fromfile(path, "<u2")),
    }


def _to_bin(tok, path, options):
    """What `wordgrain tokenize --format bin --no-eod` does once it has started."""
    from wordgrain.io.options import InputOptions
    from wordgrain.subword.corpora.streaming import Tokenizing

    Tokenizing(tok, "bin", None, options).write([path], path.with_suffix(".bin"), InputOptions())
    return path.with_suffix(".bin")


def gigatoken(files):
    import awkward
    import gigatoken

    tok = gigatoken.Tokenizer(files["json"])

    def to_bin(path):
        rows = tok.encode_files(gigatoken.JsonlFileSource([path]), parallel=False)
        awkward.flatten(rows).to_numpy().astype("<u2").tofile(f"{path}.bin")
        return f"{path}.bin"

    return {
        "file": (to_bin, lambda path: np.fromfile(path, "<u2")),
        "encode": (
            lambda texts: tok.encode_batch(texts, parallel=False),
            lambda rows: awkward.flatten(rows).to_numpy(),
        ),
        "count": (lambda texts: awkward.num(tok.encode_batch(texts, parallel=False)), np.asarray),
        "sentence": (tok.encode, flat),
        "decode": (lambda rows: [tok.decode(row).decode(errors="replace") for row in rows], same),
    }


def fastokens(files):
    import fastokens

    tok = fastokens.Tokenizer.from_file(files["json"])
    return {
        "encode": (tok.encode_batch_flat, lambda result: np.frombuffer(result[0], np.uint32)),
        "count": (lambda texts: np.diff(np.frombuffer(tok.encode_batch_flat(texts)[1], np.uint64)), same),
        "sentence": (lambda text: tok.encode(text).ids, flat),
        "decode": (tok.decode_batch, same),
    }


def tokie(files):
    import tokie

    tok = tokie.Tokenizer.open(files["json"])
    tok.threads(1)
    return {
        "encode": (tok.batch, lambda result: result[0]),
        "count": (tok.count_tokens_batch, same),
        "sentence count": (tok.count_tokens, same),
        "sentence": (tok.encode, flat),
        "decode": (lambda rows: [tok.decode(np.asarray(row, np.uint32)) for row in rows], same),
    }


def nanotoken(files):
    import nanotoken

    tok = nanotoken.Tokenizer(files["json"])
    return {
        "encode": (
            lambda texts: tok.encode_batch(texts, add_special_tokens=False, parallel=False),
            lambda rows: rows.ids,
        ),
        "sentence": (lambda text: tok.encode(text, add_special_tokens=False), flat),
        "decode": (tok.decode_batch, same),
    }


def _ids_of_encodings(encodings):
    return flat(encoding.ids for encoding in encodings)


def tokenizers(files):
    import tokenizers

    def encode_file(path):
        with Path(path).open(encoding="utf-8") as lines:
            return tok.encode_batch_fast([json.loads(line)["text"] for line in lines], add_special_tokens=False)

    tok = tokenizers.Tokenizer.from_file(files["json"])
    return {
        "file": (encode_file, _ids_of_encodings),
        "count": (lambda texts: list(map(len, tok.encode_batch_fast(texts, add_special_tokens=False))), same),
        "encode": (lambda texts: tok.encode_batch_fast(texts, add_special_tokens=False), _ids_of_encodings),
        "offsets": (lambda texts: tok.encode_batch(texts, add_special_tokens=False), _ids_of_encodings),
        "sentence": (lambda text: tok.encode(text, add_special_tokens=False).ids, flat),
        "one offsets": lambda text: tok.encode(text, add_special_tokens=False).offsets,
        "decode": (lambda rows: tok.decode_batch(rows, skip_special_tokens=False), same),
    }


def tokenizers_1(files):
    import tokenizers

    tok = tokenizers.Tokenizer.from_file(files["json"]).compile()
    return {
        "encode": (lambda texts: tok.encode_batch(texts, add_special_tokens=False), _ids_of_encodings),
        "sentence": (lambda text: tok.encode(text, add_special_tokens=False).ids, flat),
        "decode": (lambda rows: [tok.decode(row, skip_special_tokens=False) for row in rows], same),
    }


def sentencepiece(files):
    import sentencepiece

    def renumbered(rows):
        """XLM-R numbers the pieces of its SentencePiece file in another way."""
        import tokenizers

        ids = tokenizers.Tokenizer.from_file(files["json"]).get_vocab()
        return np.array([ids[tok.id_to_piece(piece)] for piece in range(len(tok))])[np.concatenate(rows).astype(int)]

    if "model" not in files:
        return {}
    tok = sentencepiece.SentencePieceProcessor(files["model"])
    return {
        "encode": (lambda texts: tok.encode(texts, num_threads=1, out_type="numpy"), renumbered),
        "sentence": (tok.encode, renumbered),
        "sample": (
            lambda texts: tok.encode(texts, enable_sampling=True, alpha=0.1, nbest_size=-1, num_threads=1),
            flat,
        ),
    }


def tiktoken(files):
    import tiktoken
    from real_vocabularies import read_ranks

    if "ranks" not in files:
        return {}
    tok = tiktoken.Encoding("", pat_str=files["pattern"], mergeable_ranks=read_ranks(files["ranks"]), special_tokens={})
    return {
        "encode": (lambda texts: [tok.encode_to_numpy(text, disallowed_special=()) for text in texts], np.concatenate),
        "sentence": (tok.encode_ordinary, flat),
        "decode": (lambda rows: [tok.decode(row) for row in rows], same),
    }


def semchunk(files):
    """It counts with tokie, which has the peers' fastest count of one text."""
    import semchunk

    chunker = semchunk.chunkerify(tokie(files)["sentence count"][0], CHUNK_TOKENS)
    return {"chunks": (lambda texts: [chunker(text, offsets=True)[0] for text in texts], _sizes)}


def chonkie_recursive(files):
    """chonkie's own adapter is for an earlier tokie."""
    import chonkie
    import tokie

    class Adapter(chonkie.tokenizer.Tokenizer):
        def __repr__(self):
            return "tokie"

        def encode(self, text):
            return tok.encode(text).tolist()

        def decode(self, ids):
            return tok.decode(np.array(ids, np.uint32))

        def count_tokens(self, text):
            return tok.count_tokens(text)

        tokenize = encode

    tok = tokie.Tokenizer.open(files["json"])
    chunker = chonkie.RecursiveChunker(Adapter(), CHUNK_TOKENS)
    return {"chunks": (lambda texts: list(map(chunker.chunk, texts)), _sizes)}


def chonkie_tokens(files):
    """It cuts the ids and decodes them, so it keeps neither to the budget nor to boundaries."""
    import chonkie
    import tiktoken
    from real_vocabularies import read_ranks

    if "ranks" not in files:
        return {}
    tok = tiktoken.Encoding("", pat_str=files["pattern"], mergeable_ranks=read_ranks(files["ranks"]), special_tokens={})
    chunker = chonkie.TokenChunker(tok, CHUNK_TOKENS)
    return {"chunks": (lambda texts: list(map(chunker.chunk, texts)), _sizes)}


CHUNKERS = ["semchunk", "chonkie_recursive", "chonkie_tokens"]
PEERS = ["gigatoken", "fastokens", "tokie", "nanotoken", "tokenizers_1", "sentencepiece", "tiktoken", "tokenizers"]
