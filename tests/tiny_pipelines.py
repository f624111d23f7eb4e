"""Every kind of pipeline in a `tokenizer.json`, each with a small vocabulary that the library trains."""

import functools

import tokenizers
from awkward_text import awkward_texts
from tokenizers import Regex, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre

from wordgrain.subword.text import families

BYTES = pre.ByteLevel(add_prefix_space=False, use_regex=False)


def split(*patterns):
    return pre.Sequence([*(pre.Split(Regex(pattern), "isolated") for pattern in patterns), BYTES])


def bpe(**markers):
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=["<unk>"], initial_alphabet=BYTES.alphabet(), show_progress=False, **markers
    )
    return models.BPE(unk_token="<unk>", **markers), trainer


def wordpiece():
    return models.WordPiece(unk_token="<unk>"), trainers.WordPieceTrainer(
        vocab_size=900, special_tokens=["<unk>"], show_progress=False
    )


def unigram():
    return models.Unigram(), trainers.UnigramTrainer(
        vocab_size=700, special_tokens=["<unk>"], unk_token="<unk>", show_progress=False
    )


# A model, a normalizer, a pretokenizer, a decoder, and whether the kernels can run them.
PIPELINES = {
    "gpt2": (bpe, None, pre.ByteLevel(add_prefix_space=True), decoders.ByteLevel(), True),
    "llama3": (bpe, None, split(families.LLAMA3_PATTERN), decoders.ByteLevel(), True),
    "cl100k": (bpe, None, split(families.CL100K_LIBRARY_PATTERN), decoders.ByteLevel(), True),
    "o200k": (bpe, None, split(families.O200K_PATTERN), decoders.ByteLevel(), True),
    "qwen": (bpe, normalizers.NFC(), split(families.QWEN_PATTERN), decoders.ByteLevel(), True),
    "deepseek": (bpe, normalizers.Sequence([]), split(*families.DEEPSEEK_PATTERNS), decoders.ByteLevel(), True),
    "llama2": (
        bpe,
        normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        None,
        decoders.Metaspace(),
        True,
    ),
    "bert": (wordpiece, normalizers.BertNormalizer(), pre.BertPreTokenizer(), decoders.WordPiece(), True),
    "metaspace": (unigram, None, pre.Metaspace(prepend_scheme="first"), decoders.Metaspace(), True),
    "digits": (bpe, None, pre.Sequence([pre.Digits(True), pre.ByteLevel(False)]), decoders.ByteLevel(), True),
    "two digits": (bpe, None, split(families.LLAMA3_PATTERN.replace("{1,3}", "{1,2}")), decoders.ByteLevel(), True),
    "possessive": (bpe, None, split(families.CL100K_PATTERN), decoders.ByteLevel(), False),
    "end of word": (
        functools.partial(bpe, end_of_word_suffix="</w>"),
        normalizers.Sequence([normalizers.NFKD(), normalizers.Lowercase()]),
        pre.Whitespace(),
        decoders.BPEDecoder(),
        False,
    ),
    "both markers": (
        functools.partial(bpe, end_of_word_suffix="</w>", continuing_subword_prefix="@@"),
        None,
        pre.Sequence([pre.WhitespaceSplit(), pre.Digits(True), pre.Punctuation()]),
        decoders.Sequence([decoders.Replace("@@", ""), decoders.BPEDecoder()]),
        False,
    ),
    "stripped": (unigram, normalizers.Strip(), pre.Metaspace(prepend_scheme="first"), decoders.Metaspace(), False),
}


@functools.cache
def trained(name):
    make_model, normalizer, pretokenizer, decoder, _ = PIPELINES[name]
    model, trainer = make_model()
    theirs = tokenizers.Tokenizer(model)
    theirs.normalizer, theirs.pre_tokenizer, theirs.decoder = normalizer, pretokenizer or pre.Metaspace(), decoder
    theirs.train_from_iterator(awkward_texts(400, seed=2), trainer)
    theirs.pre_tokenizer = pretokenizer
    return theirs.to_str()
