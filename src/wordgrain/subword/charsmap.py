"""SentencePiece's compiled normalization rules: a Darts double array, then the replacements."""

import re

import numpy as np
import regex

from wordgrain.subword.alphabet import SPACE_MARK
from wordgrain.subword.kernels.normalizing import REPLACEMENT_LIMIT
from wordgrain.subword.kernels.state import Normalizer

_IS_VALUE, _HAS_VALUE = 1 << 31, 1 << 8
_BECOME_SPACES = ("\t", "\n", "\r", SPACE_MARK)
# Characters that join the grapheme after them, in up to three bytes.
_PREPENDED = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e"


class _Rules:
    def __init__(self, charsmap: bytes) -> None:
        size = int.from_bytes(charsmap[:4], "little")
        self.units = np.frombuffer(charsmap, "<u4", size // 4, 4).astype(np.uint32)
        self.replacements = charsmap[4 + size :]
        units = self.units.astype(np.int64)
        offsets = (units >> 10) << ((units & 0x200) >> 6)
        self.bases = np.arange(len(units)) ^ offsets
        self.labels = units & (_IS_VALUE | 0xFF)
        is_node = self.labels < _IS_VALUE
        self.is_safe = bool(is_node[0] and (self.bases[is_node] | 0xFF).max() < len(units))
        # Unused units hold any label, but never one that their would-be parent could reach.
        self.parents = np.where(is_node, np.arange(len(units)) ^ self.labels, -1)
        self.is_edge = np.isin(self.parents, self.bases[is_node & (offsets != 0)], kind="table") & (self.labels > 0)
        self.has_value = is_node & (units & _HAS_VALUE != 0)

    def follow(self, text: str) -> int | None:
        """The unit that a whole string leads to."""
        unit = 0
        for byte in text.encode():
            unit = int(self.bases[unit]) ^ byte
            if self.labels[unit] != byte:
                return None
        return unit

    def gives_only_a_space(self, text: str) -> bool:
        unit = self.follow(text)
        if unit is None or not self.has_value[unit] or (self.is_edge & (self.parents == self.bases[unit])).any():
            return False
        return self.replacements.startswith(b" \0", int(self.units[self.bases[unit]]) & ~_IS_VALUE)

    def keeps_ascii(self) -> bool:
        """No rule is one printable character, and none starts with two."""
        printable = np.flatnonzero(self.is_edge & (self.labels >= 0x20) & (self.labels <= 0x7E))
        first = printable[self.parents[printable] == self.bases[0]]
        return not (self.has_value[first].any() or np.isin(self.parents[printable], self.bases[first]).any())

    def count_edges(self, character: str) -> int:
        return int((self.is_edge & (self.labels == ord(character))).sum())

    def has_sound_replacements(self) -> bool:
        starts = self.units[self.bases[self.has_value]] & np.uint32(_IS_VALUE - 1)
        text = np.frombuffer(self.replacements, np.uint8)
        return bool(
            self.replacements.endswith(b"\0")
            and (starts < len(text)).all()
            and (text[starts] & 0xC0 != 0x80).all()
            and not re.search(rb"[^\0]{%d}" % REPLACEMENT_LIMIT, self.replacements)
            and not regex.search(rf"  |[^\S ]|{SPACE_MARK}", self.replacements.decode())
        )

    def has_whole_characters(self) -> bool:
        """Whether each rule ends where a character does, which keeps the normalized text valid."""
        lengths = np.array([1] * 0x80 + [0] * 0x40 + [2] * 0x20 + [3] * 0x10 + [4] * 0x10)
        edges = np.flatnonzero(self.is_edge)
        owed = np.zeros(len(self.units), np.int64)  # By base, bit n: reachable with n bytes of a character to come.
        owed[self.bases[0]] = 1
        while True:
            before, size = owed[self.parents[edges]], lengths[self.labels[edges]]
            after = np.where(size == 0, before >> 1, (before & 1) << np.maximum(size - 1, 0))
            if not (after & ~owed[self.bases[edges]]).any():
                return not (after[self.has_value[edges]] > 1).any()
            np.bitwise_or.at(owed, self.bases[edges], after)


def rule_normalizer(charsmap: bytes, kind: int) -> Normalizer | None:
    """The rules for the kernels, if they are well formed and let text be normalized a word at a time.

    That holds for SentencePiece's own `nmt_nfkc` maps: blanks become spaces and are part of no longer rule.
    """
    try:
        rules = _Rules(charsmap)
        is_regular = (
            rules.is_safe
            and rules.has_sound_replacements()
            and rules.has_whole_characters()
            and all(map(rules.gives_only_a_space, _BECOME_SPACES))
            and [rules.count_edges(blank) for blank in " \t\n\r"] == [0, 1, 1, 1]
            and all(rules.follow(character) is None for character in _PREPENDED)
        )
    except (ValueError, IndexError):
        return None
    replacements = np.frombuffer(rules.replacements, np.uint8)
    if not is_regular:
        return None
    return Normalizer(kind=kind, rules=rules.units, replacements=replacements, keeps_ascii=rules.keeps_ascii())
