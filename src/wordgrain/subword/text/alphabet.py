"""How a vocabulary's spellings relate to the bytes that the kernels match."""

import enum
from collections.abc import Sequence

import numpy as np

from wordgrain.io.packed import Packed, bounds_of, code_points, padded
from wordgrain.jit.memory import I64

SPACE_MARK = "▁"


def _byte_symbols() -> str:
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    stand_ins = iter(range(256, 512))
    return "".join(chr(byte if byte in visible else next(stand_ins)) for byte in range(256))


# GPT-2's visible symbol for each byte: a space is "Ġ" and a newline "Ċ".
BYTE_SYMBOLS = _byte_symbols()
_BYTE_OF_SYMBOL = np.full(ord(max(BYTE_SYMBOLS)) + 2, -1, np.int16)
_BYTE_OF_SYMBOL[[ord(symbol) for symbol in BYTE_SYMBOLS]] = range(256)


class Alphabet(enum.Enum):
    BYTES = "one of BYTE_SYMBOLS for each byte"
    SPACED = "characters, with SPACE_MARK for a space"
    TEXT = "characters"


def spell_bytes(token: bytes) -> str:
    return token.decode("latin-1").translate(BYTE_SYMBOLS)


def readable_bytes(piece: str) -> str:
    """`ĠÅ¾` gives `␣ž`. Blanks stay visible, and a part of a character is shown as its bytes."""
    if not set(piece) <= set(BYTE_SYMBOLS):
        return piece
    text = bytes(map(BYTE_SYMBOLS.index, piece)).decode(errors="surrogateescape").replace(" ", "␣")
    return "".join(
        one if one.isprintable() else "".join(f"<0x{byte:02X}>" for byte in one.encode(errors="surrogateescape"))
        for one in text
    )


def unspell(pieces: Sequence[str], alphabet: Alphabet) -> tuple[Packed, I64]:
    """The bytes of all pieces, and the indexes of those that the alphabet cannot spell."""
    joined, bounds = "".join(pieces), bounds_of(pieces)
    points = code_points(joined)
    if alphabet is Alphabet.BYTES:
        values = _BYTE_OF_SYMBOL.take(points, mode="clip")
        foreign, text = values < 0, values.astype(np.uint8).tobytes()
    else:
        foreign = (points == ord(" ")) & (alphabet is Alphabet.SPACED)
        text = (joined.replace(SPACE_MARK, " ") if alphabet is Alphabet.SPACED else joined).encode()
    unspellable = np.searchsorted(bounds, np.flatnonzero(foreign), "right") - 1
    if len(text) != len(points):
        bounds = np.flatnonzero(np.frombuffer(text + b"\0", np.uint8) & 0xC0 != 0x80)[bounds]
    return Packed(padded(text), bounds), unspellable
