"""Building the table of characters, and learning from a treebank how it cases and spells its lemmas."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np

from wordgrain import cache
from wordgrain.io.unicode import composed
from wordgrain.jit.memory import I64
from wordgrain.lemma.schemes.alignment import common_prefix_length
from wordgrain.lemma.text.kernels.characters import (
    DROPPED,
    EXTENDS,
    FIELD_MASK,
    IS_DIGIT,
    IS_LETTER,
    IS_SPACE,
    IS_TYPESET,
    LOWER_SHIFT,
    MAY_COMPOSE,
    PLAIN_SHIFT,
    TABLE_SIZE,
    UPPER_SHIFT,
)

# An accent counts as left out if that happens this often, and if at most one lemma in _RARELY keeps it.
_FEWEST_DROPS, _RARELY = 20, 20
_VARIANTS = {"'": "’‘‚‛ʼ′´", '"': "“”„‟«»″", "-": "‐‑‒–—―−"}
PLAIN_FORMS = {variant: plain for plain, variants in _VARIANTS.items() for variant in variants}
PLAIN_FORMS |= {chr(0xFEE0 + point): chr(point) for point in range(0x21, 0x7F)}  # full width

_LIGATURES = {point: unicodedata.normalize("NFKC", chr(point)) for point in range(ord("ﬀ"), ord("ﬆ") + 1)}
# A soft hyphen, spaces of no width, and marks of direction. The joiners are spelling in Persian, so they stay.
_INVISIBLE = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
TYPESET = _LIGATURES | dict.fromkeys(map(ord, _INVISIBLE), "")
_JOINERS, _SKIN_TONES = "\u200c\u200d", range(0x1F3FB, 0x1F400)


def without_typesetting(word: str) -> str:
    """A word in NFC, with its ligatures spelled out and without invisible marks, unless it has nothing else."""
    return composed(word.translate(TYPESET) or word)


def plain_word(word: str) -> str:
    """Also without an underscore at its edge, which marks italics, unless it has more, as a program's names do."""
    bare = word.removeprefix("_").removesuffix("_")
    return without_typesetting(bare if bare and "_" not in bare else word)


def is_word(form: str) -> bool:
    """Whether a token has a letter or a digit. Any other counts as punctuation."""
    return form.isalnum() or any(map(str.isalnum, form))


def _entry(character: str) -> int:
    capital, category = character.upper(), unicodedata.category(character)
    is_jamo = "\u1160" <= character <= "\u11ff"
    may_compose = category[0] == "M" or is_jamo or not unicodedata.is_normalized("NFC", character)
    cases = ord(character.lower()[0]) << LOWER_SHIFT | ord(capital if len(capital) == 1 else character) << UPPER_SHIFT
    flags = IS_LETTER * (category[0] in "LM") | IS_DIGIT * (category[0] == "N") | MAY_COMPOSE * may_compose
    flags |= IS_SPACE * character.isspace() | IS_TYPESET * (ord(character) in TYPESET)
    flags |= EXTENDS * (category[0] == "M" or character in _JOINERS or ord(character) in _SKIN_TONES)
    return cases | ord(character) << PLAIN_SHIFT | flags


@functools.cache
def unicode_table() -> I64:
    def build() -> cache.Contents:
        return {"table": np.array([_entry(chr(point)) for point in range(TABLE_SIZE)], np.int64)}

    return cache.kept("cases", (cache.source_digest(__name__), unicodedata.unidata_version), build)["table"]


def character_table(lower_cases: Mapping[str, str], plain_forms: Mapping[str, str]) -> I64:
    table = unicode_table().copy()
    capitals = {small: capital for capital, small in lower_cases.items()}
    for shift, mapping in ((LOWER_SHIFT, lower_cases), (UPPER_SHIFT, capitals), (PLAIN_SHIFT, plain_forms)):
        for old, new in mapping.items():
            table[ord(old)] = table[ord(old)] & ~(FIELD_MASK << shift) | (ord(new) & FIELD_MASK) << shift
    return table


def folding(table: I64) -> dict[int, int]:
    """The table's lower-casing, for `str.translate`."""
    changed = np.flatnonzero(table & FIELD_MASK != np.arange(TABLE_SIZE))
    return dict(zip(changed.tolist(), (table[changed] & FIELD_MASK).tolist(), strict=True))


def learn_lower_cases(pairs: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """Capitals that the lemmas lower-case in their own way, as Turkish does with I and İ."""
    votes: Counter[tuple[str, str]] = Counter()
    for form, lemma in pairs:
        if form[0].isupper() and lemma[0].islower() and common_prefix_length(form[1:].lower(), lemma[1:]):
            votes[form[0], lemma[0]] += 1
    learned: dict[str, str] = {}
    for (capital, small), _ in votes.most_common():
        if small.upper() == capital or capital.lower()[0] == small:
            learned.setdefault(capital, small)
    return {capital: small for capital, small in learned.items() if small != capital.lower()}


def learn_plain_forms(pairs: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """PLAIN_FORMS, without the variants that the lemmas keep."""
    kept: Counter[str] = Counter()
    for (form, lemma), count in pairs.items():
        for variant in PLAIN_FORMS.keys() & set(form + lemma) if not (form + lemma).isascii() else ():
            kept[variant] += count if variant in lemma else -count
    return {variant: plain for variant, plain in PLAIN_FORMS.items() if kept[variant] <= 0}


def learn_dropped_accents(pairs: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """Accents that lemmas nearly always leave out, as those of some Russian treebanks do with stress marks."""
    dropped, kept, met = Counter[str](), Counter[str](), Counter[str]()
    for form, lemma in ((form.lower(), lemma.lower()) for form, lemma in pairs if not form.isascii()):
        for at, character in enumerate(form):
            if (bare := _without_accent(character)) != character:
                met[character] += 1
                kept[character] += character in lemma
                dropped[character] += lemma.startswith(form[:at] + bare + form[at + 1 : at + 2])
    found = [
        one
        for one, count in met.items()
        if dropped[one] >= max(_FEWEST_DROPS, count / 2) and kept[one] <= count / _RARELY
    ]
    cases = (case for one in found for case in (one, one.upper()) if len(case) == 1 and ord(case) < TABLE_SIZE)
    return {case: _without_accent(case) or DROPPED for case in cases}


@functools.cache
def _without_accent(character: str) -> str:
    first, *others = list(unicodedata.normalize("NFD", character))
    return "" if unicodedata.combining(first) else first if all(map(unicodedata.combining, others)) else character


def plain_spelling(plain_forms: Mapping[str, str]) -> dict[int, str]:
    """The plain form of each variant character, as a table for `str.translate`."""
    return {ord(variant): plain.replace(DROPPED, "") for variant, plain in plain_forms.items()}
