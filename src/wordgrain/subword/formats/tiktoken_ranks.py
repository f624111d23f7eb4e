"""tiktoken's rank files: a token in base 64 and its rank on each line. Mistral's Tekken files hold the same."""

import binascii
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats import encodings
from wordgrain.subword.formats.decoders import byte_level_texts
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.decoding import Decoding
from wordgrain.subword.model.vocabulary import Vocabulary, check_size, pieces_by_id
from wordgrain.subword.text import families
from wordgrain.subword.text.alphabet import spell_bytes
from wordgrain.subword.text.pipeline import PatternSteps, Pipeline, compile_pattern

FORMAT = "tiktoken"
# Early Tekken files do not list their special tokens.
_FIRST_TEKKEN_SPECIALS = """<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
[/SYSTEM_PROMPT] [TOOL_CONTENT]"""


def _read_ranks(lines: list[str]) -> dict[str, int]:
    ranks = {}
    for number, line in enumerate(lines, 1):
        try:
            if line:
                token, rank = line.split()
                ranks[spell_bytes(binascii.a2b_base64(token, strict_mode=True))] = int(rank)
        except ValueError:
            raise WordgrainError(f"line {number}: {shown(line)} is not a token in base 64 and its rank") from None
    return ranks


def source_of(lines: list[str], pattern: str | None, special_tokens: dict[str, int] | None) -> dict[str, Any]:
    ranks, special = _read_ranks(lines), dict[str, int]()
    name = encodings.recognise(ranks) if pattern is None else encodings.name_in(pattern)
    if name is not None:
        encodings.check_name(name, ranks)
        pattern, special = encodings.ENCODINGS[name]
    elif pattern is None:
        raise WordgrainError(
            f"a rank file does not say how to split text, and this is no published one; {encodings.PATTERN_ADVICE}"
        )
    source = {"format": FORMAT, "pattern": pattern, "special": special | (special_tokens or {}), "ranks": ranks}
    return source | {"nfc": True} if name == "qwen" else source


def is_tekken(document: dict[str, Any]) -> bool:
    return isinstance(document.get("config"), dict) and isinstance(document.get("vocab"), list)


def tekken_source(document: dict[str, Any]) -> dict[str, Any]:
    """Mistral's `tekken.json` numbers its special tokens first, and lists more ranks than the model uses."""
    config = document["config"]
    first, size = config["default_num_special_tokens"], config["default_vocab_size"]
    check_size(max(first, size))
    names = {entry["rank"]: entry["token_str"] for entry in document.get("special_tokens") or ()}
    names = names or dict(enumerate(_FIRST_TEKKEN_SPECIALS.split()))
    lines = [f"{entry['token_bytes']} {first + entry['rank']}" for entry in document["vocab"][: size - first]]
    special = {names.get(token, f"<SPECIAL_{token}>"): token for token in range(first)}
    return {"format": FORMAT, "pattern": config["pattern"], "special": special, "ranks": _read_ranks(lines)}


def with_model_start(source: dict[str, Any]) -> dict[str, Any]:
    """The models of Llama and Mistral take a token at the start of each text, which their files do not say."""
    start = [source["special"][name] for name in ("<|begin_of_text|>", "<s>") if name in source["special"]]
    return source | {"start": start[:1]} if start else source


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
        template=(tuple(source.get("start", ())), ()),
        merge_ranks=np.arange(len(pieces)),
        whole_first=True,
    )
