"""Seeded random text that is hard on tokenizers."""

import random

from tokenizers import AddedToken

_FRAGMENTS = [
    *" " * 12, *"\n\n\r\t\x0b\x0c\x1c\x85\xa0\u1680\u2003\u2028\u3000\u200b\u200d\ufeff\x00\x01\x7f\xad\ufffd",
    *"aaesSTtlLdvrmAZ01299", *"''''///..,(#-=<>_|",
    "'s", "'LL", "'ve", "'ſ", "\r\n", "the", " the", "Hello", "HTML", "ing", "1234567", "###", "......",
    *"éÉßİıǅʰſKΣςя中文あ한٣²½Ⅷ▁▁“’…™©ﬁ／；`",
    *"\u0301\u0323\u0338\u0345\u0344\u093c\u094d\u0958\u09c7\u09be\u0e33\u0e48\u0600\u1100\u1161\u11a8\uff9e\uff76",
    *"\u302e\U0001d165\U0001d16d\ufe0f🦉\U0001fae9\U0001f1ea\U0001e6c0\U0010ffff",
    "<s>", "</s>", "<mask>", "[MASK]", "[UNK]", "<|endoftext|>", "<UNK>", "<0x41>", "[REFERENCE_DOC_1]",
]  # fmt: skip

HARD_INPUTS = [
    "",
    " ",
    "x🦉 naïve",
    "  a\t\tb\r\n",
    "write </s> at the end",
    "90210 1234567",
    " \U0001fae9",
    "a\u0301\u0323",
    "z" * 3000,
    " " * 3000,
    "a" * 100 + " " + "a" * 101,
    "中" * 200,
    "trailing\n  ",
]

# Kinds of added token that are matched after normalizing. Each occurs often in the random text.
NORMALIZED_TOKENS = {
    "words": [AddedToken("Hello"), AddedToken("the"), AddedToken("É"), AddedToken("ing")],
    "punctuation": [AddedToken("'s"), AddedToken("a."), AddedToken("###"), AddedToken("中")],
    "spaces": [AddedToken("  "), AddedToken("   "), AddedToken(" the")],
    "phrases": [AddedToken("the the"), AddedToken("a ")],
    "single_word": [AddedToken("the", single_word=True), AddedToken("'s", single_word=True)],
    "lstrip": [AddedToken("Hello", lstrip=True), AddedToken("ing")],
    "rstrip": [AddedToken("Hello", rstrip=True), AddedToken("ing", lstrip=True)],
}


def _fragment(generator):
    if generator.random() < 0.03:
        point = generator.randrange(generator.choice([0x800, 0xD800, 0x20000, 0x110000]))
        return "?" if 0xD800 <= point < 0xE000 else chr(point)
    return generator.choice(_FRAGMENTS)


def awkward_texts(count, seed=0):
    generator = random.Random(seed)
    lengths = [generator.choice([2, 4, 8, 16, 90]) for _ in range(count)]
    return ["".join(_fragment(generator) for _ in range(length)) for length in lengths]
