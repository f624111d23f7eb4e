"""tiktoken's rank files: a token in base 64 and its rank on each line."""

import binascii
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


def source_of(lines: list[str], pattern: str | None, special_tokens: dict[str, int] | None) -> dict[str, Any]:
    special: dict[str, int] = {}
    if pattern is None or re.fullmatch(r"[\w-]+", pattern):
        known = ENCODINGS.get(pattern or "") or ENCODINGS.get(f"{pattern}_base")
        if known is None:
            problem = (
                "a rank file does not say how to split text" if pattern is None else f"no encoding is named {pattern}"
            )
            raise WordgrainError(
                f"{problem}; give pattern= (--pattern) a regular expression or one of {', '.join(ENCODINGS)}"
            )
        pattern, special = known
    ranks = {}
    for number, line in enumerate(lines, 1):
        try:
            if line:
                token, rank = line.split()
                ranks[spell_bytes(binascii.a2b_base64(token, strict_mode=True))] = int(rank)
        except ValueError:
            raise WordgrainError(f"line {number}: {shown(line)} is not a token in base 64 and its rank") from None
    return {"format": FORMAT, "pattern": pattern, "special": special | (special_tokens or {}), "ranks": ranks}


def make_steps(settings: dict[str, Any], _: object) -> PatternSteps:
    return PatternSteps(settings["pattern"])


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
    settings = {"pattern": source["pattern"]}
    compile_pattern(source["pattern"])
    return Vocabulary(
        format=FORMAT,
        read_source=lambda: source,
        settings=settings,
        tokens=pieces,
        pipeline=Pipeline(make_steps(settings, None), families.tiktoken_family(source["pattern"])),
        make_decoding=make_decoding,
        method="merges",
        added=[AddedToken(token, content) for content, token in source["special"].items()],
        special=frozenset(source["special"].values()),
        merge_ranks=np.arange(len(pieces)),
        whole_first=True,
    )
