"""Small vocabularies, made on the spot."""

from wordgrain import Tokenizer
from wordgrain.subword import storage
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
