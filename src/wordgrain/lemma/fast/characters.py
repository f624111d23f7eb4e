"""Case and typography, one code point at a time.

A table entry holds a character's lower case, upper case and plain form (18 bits each), then flags.
"""

import functools
import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np

from wordgrain.jit.compiling import cached_table, inline
from wordgrain.jit.memory import I64
from wordgrain.lemma.alignment import common_prefix_length

TABLE_SIZE = 0x20000  # Past this, nothing has case.
_LOWER, _UPPER, _PLAIN, _FIELD = 0, 18, 36, (1 << 18) - 1
IS_LETTER, IS_DIGIT, MAY_COMPOSE = 1 << 54, 1 << 55, 1 << 56

DROPPED = "\uffff"  # the plain form of a character that is left out
_VARIANTS = {"'": "’‘‚‛ʼ′´", '"': "“”„‟«»″", "-": "‐‑‒–—―−"}
PLAIN_FORMS = {variant: plain for plain, variants in _VARIANTS.items() for variant in variants}
PLAIN_FORMS |= {chr(0xFEE0 + point): chr(point) for point in range(0x21, 0x7F)}  # full width


@inline
def lower(table: I64, point: int) -> int:
    return table[point] & _FIELD if point < TABLE_SIZE else point


@inline
def upper(table: I64, point: int) -> int:
    return table[point] >> _UPPER & _FIELD if point < TABLE_SIZE else point


@inline
def plain(table: I64, point: int) -> int:
    return table[point] >> _PLAIN & _FIELD if point < TABLE_SIZE else point


@inline
def has_flag(table: I64, point: int, flag: int) -> bool:
    return table[point] & flag != 0 if point < TABLE_SIZE else flag != IS_DIGIT


def _entry(character: str) -> int:
    capital, category = character.upper(), unicodedata.category(character)
    is_jamo = "\u1160" <= character <= "\u11ff"
    may_compose = category[0] == "M" or is_jamo or not unicodedata.is_normalized("NFC", character)
    cases = ord(character.lower()[0]) << _LOWER | ord(capital if len(capital) == 1 else character) << _UPPER
    flags = IS_LETTER * (category[0] in "LM") | IS_DIGIT * (category[0] == "N") | MAY_COMPOSE * may_compose
    return cases | ord(character) << _PLAIN | flags


@functools.cache
def _unicode_table() -> I64:
    return cached_table(__name__, "unicode", lambda: np.array([_entry(chr(point)) for point in range(TABLE_SIZE)]))


def character_table(lower_cases: Mapping[str, str], plain_forms: Mapping[str, str]) -> I64:
    table = _unicode_table().copy()
    capitals = {small: capital for capital, small in lower_cases.items()}
    for shift, mapping in ((_LOWER, lower_cases), (_UPPER, capitals), (_PLAIN, plain_forms)):
        for old, new in mapping.items():
            table[ord(old)] = table[ord(old)] & ~(_FIELD << shift) | (ord(new) & _FIELD) << shift
    return table


def folding(table: I64) -> dict[int, int]:
    """The table's lower-casing, for `str.translate`."""
    changed = np.flatnonzero(table & _FIELD != np.arange(TABLE_SIZE))
    return dict(zip(changed.tolist(), (table[changed] & _FIELD).tolist(), strict=True))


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
    found = [one for one, count in met.items() if dropped[one] >= max(20, count / 2) and kept[one] <= count / 20]
    cases = (case for one in found for case in (one, one.upper()) if len(case) == 1 and ord(case) < TABLE_SIZE)
    return {case: _without_accent(case) or DROPPED for case in cases}


@functools.cache
def _without_accent(character: str) -> str:
    first, *others = list(unicodedata.normalize("NFD", character))
    return "" if unicodedata.combining(first) else first if all(map(unicodedata.combining, others)) else character


def plain_spelling(plain_forms: Mapping[str, str]) -> dict[int, str]:
    """For `str.translate`."""
    return {ord(variant): plain.replace(DROPPED, "") for variant, plain in plain_forms.items()}
