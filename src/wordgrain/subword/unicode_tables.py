"""Facts about each code point, for the kernels.

They are read off the installed `tokenizers`, whose parts follow several versions of Unicode. Python's own
tables would give other ids for new characters. Reading takes a second or so, and the result is kept on disk.
"""

import functools
import json
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import regex
import tokenizers
from numpy.typing import NDArray

from wordgrain.jit.compiling import cached_table
from wordgrain.jit.memory import I64, Bytes
from wordgrain.jit.utf8 import CODE_POINTS
from wordgrain.subword.alphabet import code_points
from wordgrain.subword.kernels import normalizing, splitting
from wordgrain.subword.kernels.state import BY_TABLE, Normalizer
from wordgrain.subword.pipeline import library_parts

_PATTERN_CLASSES = {
    splitting.LETTER: r"\p{L}",
    splitting.NUMBER: r"\p{N}",
    splitting.WHITE: r"\s",
    splitting.UPPER: r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}",
    splitting.LOWER: r"\p{Ll}\p{Lm}\p{Lo}\p{M}",
}
_HANGUL_VOWELS_AND_TAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
_HANGUL_LEADS = range(0x1100, 0x1113)


def _kept_on_disk(name: str, build: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    return cached_table(__name__, f"{name} {tokenizers.__version__} {regex.__version__}", build)


def _all_characters() -> str:
    return np.r_[0:0xD800, 0xE000:CODE_POINTS].astype("<u4").tobytes().decode("utf-32-le")


def _read_classes() -> Bytes:
    characters, classes = _all_characters(), np.zeros(CODE_POINTS, np.uint8)
    for bit, members in _PATTERN_CLASSES.items():
        others = tokenizers.normalizers.Replace(tokenizers.Regex(f"[^{members}]+"), "")
        classes[code_points(others.normalize_str(characters))] |= bit
    split = tokenizers.pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    for pretoken, _ in split(characters):
        if len(pretoken) == 1 and len(split(f"a{pretoken}")) == 2:
            classes[ord(pretoken)] |= splitting.PUNCTUATION
    # A joiner only sends its chunk to the library, so too many do no harm.
    joiners = regex.findall(r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{Cn}]+", characters)
    classes[code_points("".join(joiners))] |= splitting.JOINER
    return classes


def _read_classes_with_digits() -> Bytes:
    classes = character_classes().copy()
    for pretoken, _ in tokenizers.pre_tokenizers.Digits(True).pre_tokenize_str("aa".join(_all_characters())):
        classes[ord(pretoken[0])] |= splitting.NUMBER * (len(pretoken) == 1)
    return classes


@functools.cache
def classes_with_digits() -> Bytes:
    """The pretokenizer Digits knows a later version of Unicode than the patterns do."""
    return _kept_on_disk("classes with digits", _read_classes_with_digits)


@functools.cache
def character_classes() -> Bytes:
    """The bits of `kernels.splitting` for each code point."""
    return _kept_on_disk("classes", _read_classes)


def _combining_facts(composes: bool) -> I64:
    """For each character left as it is: its combining class twice, and how it may compose."""
    characters, facts = _all_characters(), np.zeros(CODE_POINTS, np.int64)
    facts[code_points(characters)] = np.fromiter(map(unicodedata.combining, characters), np.int64) * 0x101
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
                entry = int(facts[ord(result[0])] & ~0xFF00 | facts[ord(result[-1])] & 0xFF00)
            table[ord(character)] = entry | normalizing.CHANGED | len(replacements) << normalizing.REPLACEMENT_SHIFT
            replacements += result.encode() + b"\0"
    return np.concatenate([table, np.frombuffer(replacements + bytes(-len(replacements) % 8), np.int64)])


@functools.cache
def table_normalizer(setting: str) -> Normalizer:
    """NFC or a BertNormalizer, given as JSON, for the kernels."""
    data = _kept_on_disk(setting, lambda: _read_normalizer(json.loads(setting)))
    return Normalizer(kind=BY_TABLE, table=data[:CODE_POINTS], replacements=data[CODE_POINTS:].view(np.uint8))
