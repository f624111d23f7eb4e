"""tiktoken's rank files: a token in base 64 and its rank on each line."""

import binascii
import hashlib
import heapq
import re
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats.decoders import byte_level_texts
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.decoding import Decoding
from wordgrain.subword.model.vocabulary import Vocabulary, pieces_by_id
from wordgrain.subword.text import families
from wordgrain.subword.text.alphabet import spell_bytes
from wordgrain.subword.text.pipeline import PatternSteps, Pipeline, compile_pattern

FORMAT = "tiktoken"


def _named(first: int, names: str) -> dict[str, int]:
    return {f"<|{name}|>": first + index for index, name in enumerate(names.split())}


def _numbered(name: str, numbers: range) -> str:
    return " ".join(f"{name}_{number}" for number in numbers)


_R50K = families.R50K_PATTERN, _named(50256, "endoftext")
_HARMONY = (
    "startoftext endoftext reserved_200000 reserved_200001 return constrain reserved_200004 channel start end "
    f"message reserved_200009 reserved_200010 reserved_200011 call {_numbered('reserved', range(200013, 201088))}"
)
_LLAMA3 = (
    "begin_of_text end_of_text reserved_special_token_0 reserved_special_token_1 finetune_right_pad_id step_id "
    "start_header_id end_header_id eom_id eot_id python_tag image " + _numbered("reserved_special_token", range(2, 246))
)
# By a hash of a published file's first tokens, and then by its number of tokens: the names that fit it.
_KNOWN_START = 1024
_PUBLISHED: dict[str, dict[int, tuple[str, ...]]] = {
    "fed5cce1697a": {50256: ("r50k_base", "gpt2"), 50280: ("p50k_base", "p50k_edit", "gpt2", "r50k_base")},
    "f720857bfb89": {100256: ("cl100k_base",), 128000: ("llama3",)},
    "df839768b65f": {199998: ("o200k_base", "o200k_harmony")},
    "7323183d9c2c": {151643: ("qwen",)},
}
# By name: the pattern, and the special tokens.
ENCODINGS = {
    "gpt2": _R50K,
    "r50k_base": _R50K,
    "p50k_base": _R50K,
    "p50k_edit": (_R50K[0], _R50K[1] | _named(50281, "fim_prefix fim_middle fim_suffix")),
    "cl100k_base": (
        families.CL100K_PATTERN,
        _named(100257, "endoftext fim_prefix fim_middle fim_suffix") | _named(100276, "endofprompt"),
    ),
    "o200k_base": (families.O200K_PATTERN, _named(199999, "endoftext") | _named(200018, "endofprompt")),
    "o200k_harmony": (families.O200K_PATTERN, _named(199998, _HARMONY) | _named(200018, "endofprompt")),
    "llama3": (families.LLAMA3_PATTERN, _named(128000, _LLAMA3)),
    "qwen": (families.QWEN_PATTERN, _named(151643, f"endoftext im_start im_end {_numbered('extra', range(205))}")),
}


def _check_name(name: str, ranks: dict[str, int]) -> None:
    """A file that starts as a published one must be the named one, and whole. A file of one's own may take any name."""
    start = " ".join(heapq.nsmallest(_KNOWN_START, ranks, ranks.__getitem__))
    by_size = _PUBLISHED.get(hashlib.sha256(start.encode()).hexdigest()[:12], {})
    if by_size and name not in (names := by_size.get(len(ranks), ())):
        if names:
            raise WordgrainError(f"these are the ranks of {names[0]}, not of {name}; give that name as the pattern")
        raise WordgrainError(
            f"its {len(ranks):,} ranks are not those of {name}, though they start as a published file does; "
            "get the file again if it is cut short, or give a regular expression as the pattern"
        )


def source_of(lines: list[str], pattern: str | None, special_tokens: dict[str, int] | None) -> dict[str, Any]:
    special, name = dict[str, int](), None
    if pattern is None or re.fullmatch(r"[\w-]+", pattern):
        name = pattern if pattern in ENCODINGS else f"{pattern}_base"
        if name not in ENCODINGS:
            problem = (
                "a rank file does not say how to split text" if pattern is None else f"no encoding is named {pattern}"
            )
            raise WordgrainError(
                f"{problem}; give pattern= (--pattern) a regular expression or one of {', '.join(ENCODINGS)}"
            )
        pattern, special = ENCODINGS[name]
    ranks = {}
    for number, line in enumerate(lines, 1):
        try:
            if line:
                token, rank = line.split()
                ranks[spell_bytes(binascii.a2b_base64(token, strict_mode=True))] = int(rank)
        except ValueError:
            raise WordgrainError(f"line {number}: {shown(line)} is not a token in base 64 and its rank") from None
    if name is not None:
        _check_name(name, ranks)
    source = {"format": FORMAT, "pattern": pattern, "special": special | (special_tokens or {}), "ranks": ranks}
    return source | {"nfc": True} if name == "qwen" else source


def make_steps(settings: dict[str, Any], _: object) -> PatternSteps:
    return PatternSteps(settings["pattern"], settings["normalizer"])


def make_decoding(vocabulary: Vocabulary) -> Decoding:
    texts = byte_level_texts(vocabulary.pieces)
    for token in vocabulary.special:
        texts[token] = vocabulary.pieces[token].encode()
    return Decoding(texts=texts)


def read(source: dict[str, Any]) -> Vocabulary:
    pieces = pieces_by_id(source["ranks"])
    named = pieces_by_id({content: token for token, content in {t: c for c, t in source["special"].items()}.items()})
    pieces += [""] * (len(named) - len(pieces))
    for token in source["special"].values():
        if pieces[token] not in ("", named[token]):
            raise WordgrainError(f"the id {token} of {named[token]} is taken; is this the file of that encoding?")
        pieces[token] = named[token]
    settings = {"pattern": source["pattern"], "normalizer": {"type": "NFC"} if source.get("nfc") else None}
    compile_pattern(source["pattern"])
    return Vocabulary(
        format=FORMAT,
        read_source=lambda: source,
        settings=settings,
        tokens=pieces,
        pipeline=Pipeline(
            make_steps(settings, None), families.tiktoken_family(source["pattern"], settings["normalizer"])
        ),
        make_decoding=make_decoding,
        method="merges",
        added=[AddedToken(token, content) for content, token in source["special"].items()],
        special=frozenset(source["special"].values()),
        merge_ranks=np.arange(len(pieces)),
        whole_first=True,
    )
