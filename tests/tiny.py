"""Small vocabularies and treebanks, made on the spot."""

import random

from wordgrain import Tokenizer
from wordgrain.subword.formats import storage
from wordgrain.subword.formats.token_lists import tokenizer_file, wordpiece_model

WHITESPACE = {"type": "WhitespaceSplit"}


def ids_of(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def from_file(file):
    return Tokenizer(*storage.from_library_file(file))


def unigram(scores, **components):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", min(scores.values())], *map(list, scores.items())]}
    return from_file(tokenizer_file(model, **components))


def wordpiece(tokens, unknown="<unk>", **components):
    return from_file(
        tokenizer_file(wordpiece_model(ids_of(["<unk>", *tokens]), unknown=unknown, continuation="##"), **components)
    )


def bpe_model(symbols, rules, extra=(), **settings):
    vocabulary = ids_of([*symbols, *(left + right for left, right in rules), *extra])
    return {"type": "BPE", "vocab": vocabulary, "merges": list(map(list, rules)), **settings}


def bpe(symbols, rules, extra=(), pre_tokenizer=None, **settings):
    return from_file(tokenizer_file(bpe_model(symbols, rules, extra, **settings), pre_tokenizer=pre_tokenizer))


def invented_language(count, seed):
    """Plurals end in -ok, and participles are wrapped in ge- and -t. After `ta`, a word in -ok is no plural."""
    generator, sentences = random.Random(seed), []
    for _ in range(count):
        noun, verb, name = (
            "".join(generator.choice("bdlmnprs") + generator.choice("aeiu") for _ in range(3)) for _ in range(3)
        )
        phrases = [
            [("mi", "mi"), (f"{noun}ok", noun)],
            [(f"ge{verb}t", f"{verb}n")],
            [("ta", "ta"), (f"{name}ok", f"{name}ok")],
        ]
        sentences.append([pair for phrase in generator.sample(phrases, 3) for pair in phrase])
    return sentences


def write_treebank(path, sentences):
    path.write_text("".join("".join(f"{form}\t{lemma}\n" for form, lemma in one) + "\n" for one in sentences))
    return path
