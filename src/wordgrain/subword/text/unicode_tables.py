"""Facts about each code point, for the kernels.

They are read off the installed `tokenizers`, whose parts follow several versions of Unicode. Python's own
tables would give other ids for new characters. Reading takes a second or so, and the result is kept on disk.
"""

import functools
import importlib.util
import json
import os
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordgrain import cache
from wordgrain.io.kernels.utf8 import CODE_POINTS
from wordgrain.io.packed import code_points
from wordgrain.jit.memory import I64, U32, Bytes
from wordgrain.subword.kernels import normalizing, splitting
from wordgrain.subword.kernels.state import DEEPSEEK, GPT2
from wordgrain.subword.text.pipeline import Family, library_parts

_PATTERN_CLASSES = {
    splitting.LETTER: r"\p{L}",
    splitting.NUMBER: r"\p{N}",
    splitting.WHITE: r"\s",
    splitting.UPPER: r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}",
    splitting.LOWER: r"\p{Ll}\p{Lm}\p{Lo}\p{M}",
}
HAN_AND_KANA = "\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff"  # as DeepSeek's pattern writes them
_HANGUL_VOWELS_AND_TAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
# Multiplying a combining class by the first puts it at both ends of an entry. The second masks the last end.
_BOTH_ENDS = 1 | 1 << normalizing.LAST_CLASS_SHIFT
_LAST_CLASS = normalizing.CLASS_MASK << normalizing.LAST_CLASS_SHIFT
_HANGUL_LEADS = range(0x1100, 0x1113)


@functools.cache
def library_versions() -> list[str]:
    """Those of the libraries whose rules end up in kept tables. Importing them to ask would delay a warm start."""
    versions = [unicodedata.unidata_version]
    for library in ("tokenizers", "regex"):
        spec = importlib.util.find_spec(library)
        assert spec is not None and spec.origin is not None
        installed = os.listdir(Path(spec.origin).parents[1])  # noqa: PTH208 (paths would take ten times as long)
        versions += sorted(name for name in installed if name.startswith(f"{library}-"))
    return versions


def kept_on_disk(name: str, build: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    key = name, cache.source_digest(build.__module__), library_versions()
    return cache.kept("unicode", key, lambda: {"table": build()})["table"]


def _all_characters() -> str:
    return np.r_[0:0xD800, 0xE000:CODE_POINTS].astype("<u4").tobytes().decode("utf-32-le")


def _members(listed: str) -> U32:
    """The code points of a class, which is written as within a pattern's square brackets."""
    import tokenizers

    others = tokenizers.normalizers.Replace(tokenizers.Regex(f"[^{listed}]+"), "")
    return code_points(others.normalize_str(_all_characters()))


def _read_classes() -> Bytes:
    import regex
    import tokenizers

    characters, classes = _all_characters(), np.zeros(CODE_POINTS, np.uint8)
    for bit, members in _PATTERN_CLASSES.items():
        classes[_members(members)] |= bit
    split = tokenizers.pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    for pretoken, _ in split(characters):
        if len(pretoken) == 1 and len(split(f"a{pretoken}")) == 2:
            classes[ord(pretoken)] |= splitting.PUNCTUATION
    # A joiner only sends its chunk to the library, so too many do no harm.
    joiners = regex.findall(r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{Cn}]+", characters)
    classes[code_points("".join(joiners))] |= splitting.JOINER
    in_words = code_points("".join(regex.findall(r"\w+", characters)))
    classes[np.setdiff1d(in_words, _members(r"\p{Cn}"))] |= splitting.WORD_CHARACTER  # `regex` may know newer ones.
    return classes


def _read_classes_with_digits() -> Bytes:
    """The pretokenizer Digits knows a later version of Unicode than the patterns do."""
    import tokenizers

    classes = character_classes().copy()
    for pretoken, _ in tokenizers.pre_tokenizers.Digits(True).pre_tokenize_str("aa".join(_all_characters())):
        classes[ord(pretoken[0])] |= splitting.NUMBER * (len(pretoken) == 1)
    return classes


def _read_deepseek_classes() -> Bytes:
    classes = character_classes() & ~np.uint8(splitting.PUNCTUATION | splitting.SET_APART)
    classes[_members(r"\p{P}\p{S}")] |= splitting.PUNCTUATION
    classes[_members(HAN_AND_KANA)] |= splitting.SET_APART
    return classes


def classes_of(family: Family) -> Bytes:
    if family.kind == DEEPSEEK:
        return kept_on_disk("classes of DeepSeek", _read_deepseek_classes)
    if family.kind == GPT2 and family.digits_first:
        return kept_on_disk("classes with digits", _read_classes_with_digits)
    return character_classes()


@functools.cache
def character_classes() -> Bytes:
    """The bits of `kernels.splitting` for each code point."""
    return kept_on_disk("classes", _read_classes)


def _combining_facts(composes: bool) -> I64:
    """For each character left as it is: its combining class twice, and how it may compose."""
    characters, facts = _all_characters(), np.zeros(CODE_POINTS, np.int64)
    facts[code_points(characters)] = np.fromiter(map(unicodedata.combining, characters), np.int64) * _BOTH_ENDS
    is_new = np.fromiter(map("Cn".__eq__, map(unicodedata.category, characters)), bool)
    facts[code_points(characters)[is_new]] |= normalizing.UNSURE
    if composes:
        facts[_HANGUL_VOWELS_AND_TAILS] |= normalizing.COMPOSES_BACK
        facts[_HANGUL_LEADS] |= normalizing.COMPOSES_FORWARD
        for character in characters:
            if not unicodedata.is_normalized("NFD", character):
                facts[ord(character)] |= normalizing.COMPOSES_FORWARD
                parts = unicodedata.decomposition(character).split()
                if len(parts) == 2 and unicodedata.is_normalized("NFC", character):
                    facts[int(parts[0], 16)] |= normalizing.COMPOSES_FORWARD
                    facts[int(parts[1], 16)] |= normalizing.COMPOSES_BACK
    return facts


def _read_normalizer(setting: dict[str, Any]) -> I64:
    """The table, and after it the replacements' bytes."""
    normalize = library_parts({"normalizer": setting}).normalizer.normalize_str
    characters = _all_characters().replace("|", "")  # No normalizer changes the bar, or composes with it.
    facts = _combining_facts(composes=setting["type"] == "NFC")
    table, replacements = facts.copy(), bytearray()
    for character, result in zip(characters, normalize("|".join(characters)).split("|"), strict=True):
        if result != character:
            entry = normalizing.DROPPED
            if result:
                entry = int(facts[ord(result[0])] & ~_LAST_CLASS | facts[ord(result[-1])] & _LAST_CLASS)
            table[ord(character)] = entry | normalizing.CHANGED | len(replacements) << normalizing.REPLACEMENT_SHIFT
            replacements += result.encode() + b"\0"
    return np.concatenate([table, np.frombuffer(replacements + bytes(-len(replacements) % 8), np.int64)])


@functools.cache
def normalizer_table(setting: str) -> tuple[I64, Bytes]:
    """The table and the replacements for NFC or a BertNormalizer, which is given as JSON."""
    data = kept_on_disk(setting, lambda: _read_normalizer(json.loads(setting)))
    return data[:CODE_POINTS], data[CODE_POINTS:].view(np.uint8)
