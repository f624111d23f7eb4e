"""Universal parts of speech, and what UniMorph's tags say of them."""

from wordgrain.errors import WordgrainError, shown

UPOS = (*"NOUN VERB ADJ ADV PROPN AUX ADP CCONJ DET INTJ NUM PART PRON PUNCT SCONJ SYM X".split(),)  # noqa: SIM905
NOUN, VERB, ADJ, ADV, PROPN, AUX, ADP, CCONJ = range(8)
NO_TAG = len(UPOS)
# Training has for each word a set of tags, a bit for each. This further bit marks a set that other tags only imply.
IMPLIED = 1 << 20
NUMBERS = {name: number for number, name in enumerate(UPOS)}

# The parts of speech that each of UniMorph's may be, the likeliest first. Its finer tags come before its coarser.
_FROM_UNIMORPH = {
    "PROPN": "PROPN",
    "N": "NOUN",
    "ADJ": "ADJ",
    "V.PTCP": "VERB AUX ADJ",
    **dict.fromkeys(["V", "V.CVB", "V.MSDR"], "VERB AUX"),
    "ADV": "ADV PART",
    "ADP": "ADP",
    "NUM": "NUM",
    **dict.fromkeys(["PRO", "DET", "ART"], "PRON DET"),
    "CONJ": "CCONJ SCONJ",
    "COMP": "SCONJ",
    "AUX": "AUX",
    "PART": "PART",
    "INTJ": "INTJ",
}


def from_unimorph(tags: str) -> list[int]:
    """The parts of speech that tags such as `V;PST;3` allow. It is empty if they name none."""
    parts = tags.split(";")
    return next(
        ([NUMBERS[name] for name in names.split()] for tag, names in _FROM_UNIMORPH.items() if tag in parts), []
    )


def tag_number(upos: str | None) -> int:
    if upos is None:
        return NO_TAG
    if not isinstance(upos, str) or upos not in NUMBERS:
        raise WordgrainError(f"{shown(upos)} is not a universal part of speech; use None or one of {', '.join(UPOS)}")
    return NUMBERS[upos]
