"""Recognising the pipelines that the kernels can run. Only exact settings count."""

import json
import re
from collections.abc import Sequence
from typing import Any

from wordgrain.subword.kernels.state import (
    ALWAYS,
    BERT,
    BY_SHORTEST_RULE,
    BY_TABLE,
    CL100K,
    DEEPSEEK,
    FIRST_UNLESS_SPACED,
    GPT2,
    NEVER,
    O200K,
    SPACES,
    UNLESS_SPACED,
    UNMARK,
    WORDS,
)
from wordgrain.subword.text.alphabet import SPACE_MARK
from wordgrain.subword.text.charsmap import with_rules
from wordgrain.subword.text.pipeline import Family
from wordgrain.subword.text.unicode_tables import HAN_AND_KANA

_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BLANKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
R50K_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K_PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
LLAMA3_PATTERN = _CONTRACTIONS + "|" + _LEAD + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _BLANKS
QWEN_PATTERN = LLAMA3_PATTERN.replace("{1,3}", "")
O200K_PATTERN = (
    f"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?|"
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _BLANKS
)
TEKKEN_PATTERN = O200K_PATTERN.replace(f"{_CONTRACTIONS}?", "").replace("{1,3}", "")
# `tokenizers` reads `{1,3}+` as a repetition, not as possessive, so it needs cl100k's pattern in other words.
CL100K_LIBRARY_PATTERN = CL100K_PATTERN.replace("{1,3}+", "{1,3}")
# DeepSeek V3 splits by one after another. Its file has the line ends as characters, not as escapes.
DEEPSEEK_PATTERNS = [
    r"\p{N}{1,3}",
    f"[{HAN_AND_KANA}]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
]
_DEEPSEEK_STEPS = [
    {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    for pattern in DEEPSEEK_PATTERNS
]

# Our own for training: GPT-2's, but a word keeps its combining marks.
MARKS_PATTERN = GPT2_PATTERN.replace(r" ?\p{L}+", r" ?[\p{L}\p{M}]+")
# A pattern's alternative for digits. Its group is the most that one pretoken holds, where that is written.
DIGIT_RULE = re.compile(r"(?<=\|)(?: \?\\p\{N\}\++|\\p\{N\}(?:\{1,([1-9]\d?)\})?)(?=\|)")

# Both tiktoken and `tokenizers` read these alike. Each is known with groups of digits of any size.
_FAMILIES = {
    DIGIT_RULE.sub("", pattern): family
    for pattern, family in {
        GPT2_PATTERN: Family(GPT2),
        R50K_PATTERN: Family(GPT2),
        MARKS_PATTERN: Family(GPT2, joins_marks=True),
        CL100K_LIBRARY_PATTERN: Family(CL100K, anchored=True),
        LLAMA3_PATTERN: Family(CL100K),
        O200K_PATTERN: Family(O200K),
        TEKKEN_PATTERN: Family(O200K, cuts_contractions=True),
    }.items()
}
PREPEND_SPACE = {"type": "Prepend", "prepend": " "}
STRIP_ONE_SPACE = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}
PREPEND_MARK = {"type": "Prepend", "prepend": SPACE_MARK}
_SQUEEZE_SPACES = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
METASPACE = {"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": "always", "split": True}
_PREFIXES = {"always": UNLESS_SPACED, "first": FIRST_UNLESS_SPACED, "never": NEVER}


def _pattern_family(pattern: str) -> Family | None:
    family, rule = _FAMILIES.get(DIGIT_RULE.sub("", pattern)), DIGIT_RULE.search(pattern)
    if family is None or rule is None:
        return None
    if rule[0].startswith(" "):  # any number of digits
        return family if family.kind == GPT2 else None
    return family._replace(digits=int(rule[1] or 1))


def tiktoken_family(pattern: str, normalizer: dict[str, Any] | None) -> Family | None:
    family = _pattern_family(CL100K_LIBRARY_PATTERN if pattern == CL100K_PATTERN else pattern)
    return _with_table(family, normalizer) if family and normalizer else family


def spaces_family(prefix: int, *, splits_at_spaces: bool = False) -> Family:
    return Family(SPACES, prefix=prefix, splits_at_spaces=splits_at_spaces, normalizer=UNMARK)


def stays_within_words(pieces: Sequence[str]) -> bool:
    """Whether no token reaches from one word into the next, so that words can be segmented one by one."""
    return not re.search(f"{SPACE_MARK}(?<=[^{SPACE_MARK}\n]{SPACE_MARK})", "\n".join(pieces)) and not any(
        f"\n{SPACE_MARK}" in piece for piece in pieces
    )


def members(setting: Any) -> list[Any]:
    """A component of a `tokenizer.json` as a flat list of steps."""
    if setting is None or setting["type"] != "Sequence":
        return [] if setting is None else [setting]
    (steps,) = (value for key, value in setting.items() if key != "type")
    return [member for step in steps for member in members(step)]


def _byte_level(steps: list[Any]) -> Family | None:
    match steps:
        case [{"type": "ByteLevel", "use_regex": True, "add_prefix_space": adds_space}]:
            return Family(GPT2, prefix=UNLESS_SPACED if adds_space else NEVER)
        case [
            {"type": "Digits", "individual_digits": True},
            {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False},
        ]:
            return Family(GPT2, digits=1, digits_first=True)
        case [
            {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ] if behavior == "Isolated" or (behavior == "Removed" and invert):
            return _pattern_family(pattern)
        case [*splits, {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False}] if (
            splits == _DEEPSEEK_STEPS
        ):
            return Family(DEEPSEEK, digits=3, digits_first=True)
    return None


def _with_table(family: Family, setting: dict[str, Any]) -> Family:
    return family._replace(normalizer=BY_TABLE, rules=json.dumps(setting))


def _sentencepiece_style(normalizers: list[Any], steps: list[Any], may_cut_words: bool) -> Family | None:
    match normalizers, steps:
        case [{"type": "Precompiled", "precompiled_charsmap": charsmap}, *rest], _:
            if rest in ([], [_SQUEEZE_SPACES]) and steps == [{"type": "WhitespaceSplit"}, METASPACE]:
                return with_rules(Family(WORDS, any_whitespace=True), charsmap, BY_SHORTEST_RULE)
            if rest == [_SQUEEZE_SPACES] and steps == [METASPACE]:
                return with_rules(Family(WORDS, anchored=True), charsmap, BY_SHORTEST_RULE)
        case [], [{"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": splits}]:
            if splits or may_cut_words:
                return spaces_family(_PREFIXES[scheme], splits_at_spaces=splits)
        case _, [] if may_cut_words and normalizers in ([MARK_SPACES], [PREPEND_MARK, MARK_SPACES]):
            return spaces_family(ALWAYS if len(normalizers) == 2 else NEVER)
    return None


def library_family(normalizer: Any, pre_tokenizer: Any, model: dict[str, Any], pieces: Sequence[str]) -> Family | None:
    """The family of a `tokenizer.json`. Its components come with the library's defaults filled in."""
    normalizers, steps = members(normalizer), members(pre_tokenizer)
    if (family := _byte_level(steps)) is not None:
        if model.get("byte_fallback"):  # It would fall back on the bytes of the symbols.
            return None
        if normalizers[-1:] == [PREPEND_SPACE] and family.prefix == NEVER:
            family, normalizers = family._replace(prefix=ALWAYS), normalizers[:-1]
        if normalizers == [{"type": "NFC"}]:
            return _with_table(family, normalizers[0])
        return None if normalizers else family
    if steps == [{"type": "BertPreTokenizer"}]:
        if [step["type"] for step in normalizers] == ["BertNormalizer"]:
            return _with_table(Family(BERT), normalizers[0])
        return None if normalizers else Family(BERT)
    if SPACE_MARK not in pieces or model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        return None
    # Where the whole text is one pretoken, a Unigram model's rounding depends on all that came before.
    is_local = model["type"] == "BPE" and not model.get("ignore_merges")
    return _sentencepiece_style(normalizers, steps, is_local and stays_within_words(pieces))
