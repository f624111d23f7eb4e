"""SentencePiece's compiled normalization rules: a Darts double array, then the replacements."""

import base64
import re

import numpy as np

from wordgrain.io.kernels.utf8 import LAST_VISIBLE, SPACE
from wordgrain.jit.memory import U32
from wordgrain.subword.kernels.normalizing import (
    FAR_SHIFT,
    HAS_VALUE,
    IS_FAR,
    IS_VALUE,
    LABEL_MASK,
    OFFSET_SHIFT,
    REPLACEMENT_LIMIT,
)
from wordgrain.subword.text.alphabet import SPACE_MARK
from wordgrain.subword.text.pipeline import Family

_BECOME_SPACES = ("\t", "\n", "\r", SPACE_MARK)
# Characters that join the grapheme after them, in up to three bytes.
_PREPENDED = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e"


class _Rules:
    def __init__(self, charsmap: str) -> None:
        self.units, self.replacements = split_charsmap(charsmap)
        units = self.units.astype(np.int64)
        offsets = (units >> OFFSET_SHIFT) << np.where(units & IS_FAR, FAR_SHIFT, 0)
        self.bases = np.arange(len(units)) ^ offsets
        self.labels = units & (IS_VALUE | LABEL_MASK)
        is_node = self.labels < IS_VALUE
        self.is_safe = bool(is_node[0] and (self.bases[is_node] | LABEL_MASK).max() < len(units))
        # Unused units hold any label, but never one that their would-be parent could reach.
        self.parents = np.where(is_node, np.arange(len(units)) ^ self.labels, -1)
        self.is_edge = np.isin(self.parents, self.bases[is_node & (offsets != 0)], kind="table") & (self.labels > 0)
        self.has_value = is_node & (units & HAS_VALUE != 0)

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
        return self.replacements.startswith(b" \0", int(self.units[self.bases[unit]]) & ~IS_VALUE)

    def keeps_ascii(self) -> bool:
        """Whether printable ASCII stays as it is: no rule is one such character, and none has two in a row."""
        printable = np.flatnonzero(self.is_edge & (self.labels >= SPACE) & (self.labels <= LAST_VISIBLE))
        first = printable[self.parents[printable] == self.bases[0]]
        return not (self.has_value[first].any() or np.isin(self.parents[printable], self.bases[printable]).any())

    def count_edges(self, character: str) -> int:
        return int((self.is_edge & (self.labels == ord(character))).sum())

    def has_sound_replacements(self) -> bool:
        import regex

        starts = self.units[self.bases[self.has_value]] & np.uint32(IS_VALUE - 1)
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


def split_charsmap(charsmap: str) -> tuple[U32, bytes]:
    """The double array and the replacements of a character map in base 64."""
    data = base64.b64decode(charsmap)
    size = int.from_bytes(data[:4], "little")
    return np.frombuffer(data, "<u4", size // 4, 4).astype(np.uint32), data[4 + size :]


def with_rules(family: Family, charsmap: str, kind: int) -> Family | None:
    """The family with these rules as its normalizer, if they are well formed and apply a word at a time.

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
    except ValueError, IndexError:
        return None
    return family._replace(normalizer=kind, rules=charsmap, keeps_ascii=rules.keeps_ascii()) if is_regular else None
