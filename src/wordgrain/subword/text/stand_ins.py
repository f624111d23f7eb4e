"""The table that `kernels.transcoding` describes: for each character, its UTF-8 and the bytes of its shadow.

A character gets a stand-in only if the family's pattern treats it just as it treats that ASCII character, and if
no normalizer could change it. Any other stands for itself.
"""

import numpy as np

from wordgrain.io.kernels.utf8 import LAST_VISIBLE
from wordgrain.jit.memory import I64
from wordgrain.subword.kernels import normalizing, transcoding
from wordgrain.subword.kernels.cutting import MARK_BYTE
from wordgrain.subword.kernels.splitting import LETTER, LOWER, NUMBER, PUNCTUATION, SET_APART, UPPER, WHITE
from wordgrain.subword.kernels.state import BY_TABLE, DEEPSEEK, GPT2, O200K
from wordgrain.subword.text.pipeline import Family
from wordgrain.subword.text.unicode_tables import classes_of, kept_on_disk, normalizer_table

_SMALL, _CAPITAL, _DIGIT, _PUNCTUATION = b"aA0#"
_EACH_BYTE, _MIDDLE_BYTE = 0x010101, 0x00FF00
_SURROGATES = slice(0xD800, 0xE000)


def _stand_ins(family: Family) -> I64:
    """One byte for each character, or zero for none."""
    classes = classes_of(family)[: transcoding.TABLE_SIZE]
    kinds, is_in_words = classes & (LETTER | NUMBER | WHITE), classes & (UPPER | LOWER) != 0
    choices = [(kinds == NUMBER, _DIGIT)]
    if family.kind == DEEPSEEK:  # Han and kana are split off first, as digits are.
        choices += [
            (classes & SET_APART != 0, _DIGIT),
            (is_in_words, _SMALL),
            (classes & PUNCTUATION != 0, _PUNCTUATION),
        ]
    else:
        if family.kind == O200K:
            choices.append((is_in_words & (classes & LOWER == 0), _CAPITAL))
        if family.kind == O200K or family.joins_marks:
            choices.append((is_in_words & (kinds == 0), MARK_BYTE))
        choices += [(kinds == LETTER, _SMALL), (kinds == 0, _PUNCTUATION)]
    stand_ins = np.select([condition for condition, _ in choices], [byte for _, byte in choices])
    if family.normalizer == BY_TABLE:  # Composing with the next character keeps a character's class.
        facts = normalizer_table(family.rules)[0][: transcoding.TABLE_SIZE]
        stand_ins[facts & ~normalizing.COMPOSES_FORWARD != 0] = 0
    stand_ins[: LAST_VISIBLE + 2] = 0
    return stand_ins


def _build(family: Family | None) -> I64:
    encoded = [chr(point).encode(errors="surrogatepass") for point in range(transcoding.TABLE_SIZE)]
    shadows = utf8 = np.array(encoded, "S8").view("<i8")
    sizes = np.array(list(map(len, encoded)))
    if family is not None:
        stand_ins = _stand_ins(family)
        # These patterns let one punctuation mark lead a word, so the bytes of one must not look like two in a row.
        own_bytes = np.where((stand_ins == _PUNCTUATION) & (family.kind != GPT2), _MIDDLE_BYTE, 0)
        stood_in = stand_ins * _EACH_BYTE & ~own_bytes | utf8 & own_bytes
        shadows = np.where(stand_ins, stood_in & (1 << 8 * sizes) - 1, utf8)
    table = utf8 | sizes << transcoding.SIZE_SHIFT | shadows << transcoding.SHADOW_SHIFT
    table[_SURROGATES] |= transcoding.IS_SURROGATE
    return table


def character_table(family: Family | None) -> I64:
    """With no family, each character stands for itself."""
    name = family and (family.kind, family.digits_first, family.joins_marks, family.rules)
    return kept_on_disk(f"characters {name}", lambda: _build(family))
